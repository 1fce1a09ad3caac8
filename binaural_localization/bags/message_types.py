"""Definitions of the audio drivers' messages, for bags that embed none and for writing bags."""

from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from binaural_localization.audio import messages as types

_HEADER = "std_msgs/Header header"
_FRAME_SIZES = ("uint32 channel_count", "uint32 sampling_frequency", "uint32 frame_sample_count")
_FRAME = (_HEADER, "string format", *_FRAME_SIZES, "uint8[] data")
_OTHERS = {
    types.AUDIO_BUFFER: (_HEADER, "uint16 frequency", "uint8[] channel_map", "int16[] data"),
    types.AUDIO_FRAME: _FRAME,
    types.ROS1_AUDIO_FRAME: _FRAME,
}
_GSTREAMER_FIELDS = {
    types.AUDIO_DATA: ("uint8[] data",),
    types.AUDIO_DATA_STAMPED: (_HEADER, "audio_common_msgs/AudioData audio"),
    types.INFO_TYPE: (
        "uint8 channels",
        "uint32 sample_rate",
        "string sample_format",
        "uint32 bitrate",
        "string coding_format",
    ),
}
_PORTAUDIO_FIELDS = {
    types.AUDIO_DATA: tuple(
        f"{field.removesuffix('_data')}[] {field}" for field, _ in types.PORTAUDIO_FORMATS.values()
    ),
    types.INFO_TYPE: ("int32 format", "int32 channels", "int32 rate", "int32 chunk"),
    "audio_common_msgs/msg/Audio": (
        "audio_common_msgs/AudioData audio_data",
        "audio_common_msgs/AudioInfo info",
    ),
    types.AUDIO_STAMPED: (_HEADER, "audio_common_msgs/Audio audio"),
}


def typestore_for(type_name: str) -> Any:
    """A `rosbags` type store that knows `type_name`.

    Two packages are called audio_common_msgs, and their types cannot share one.
    """
    return _typestore(portaudio=type_name == types.AUDIO_STAMPED)


@cache
def _typestore(*, portaudio: bool) -> Any:
    store = get_typestore(Stores.ROS2_HUMBLE)
    common = _PORTAUDIO_FIELDS if portaudio else _GSTREAMER_FIELDS
    for name, fields in (_OTHERS | common).items():
        store.register(get_types_from_msg("\n".join(fields), name))
    return store
