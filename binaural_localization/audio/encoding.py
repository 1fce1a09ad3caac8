"""Audio as ROS messages, for live topics and bags. `messages` reads them back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio import messages as types
from binaural_localization.audio.pcm import to_float, to_int16
from binaural_localization.audio.ros_messages import Build, build_header, build_live, message_class
from binaural_localization.errors import BinauralError

_PREFERRED = (types.AUDIO_DATA_STAMPED, types.AUDIO_STAMPED, types.FLOAT32_ARRAY)
_FORMAT_NAMES = {"int16": "S16LE", "int32": "S32LE", "float32": "F32LE"}


def installed_audio_type(name: str) -> str:
    """The full name of the type that a user asks for; the best one for an empty `name`."""
    if not name:
        return next(filter(message_class, _PREFERRED), types.FLOAT32_ARRAY)
    installed = [each for each in types.CODECS if message_class(each)]
    if not message_class(types.AUDIO_DATA_STAMPED) and message_class(types.AUDIO_STAMPED):
        installed.remove(types.AUDIO_DATA)  # The other package's, which has no format.
    for each in installed:
        if name in (each, each.replace("/msg/", "/"), each.rpartition("/")[2]):
            return each
    raise BinauralError(
        f"{name!r} is not an installed audio message type. Choose among {', '.join(installed)}."
    )


def encode_audio(
    type_name: str,
    samples: NDArray[Any],
    sample_rate: int,
    stamp: float,
    frame_id: str = "",
    *,
    stamp_arrays: bool = False,
    build: Build = build_live,
) -> Any:
    """A message of (frames, channels) samples, the first of them captured at `stamp` seconds.

    `stamp_arrays` gives a `MultiArray` its stamp in the label of a third dimension, of size 1.
    """
    samples = _storable(samples)
    frames, channels = samples.shape
    if type_name in (types.FLOAT32_ARRAY, types.INT16_ARRAY):
        shape = [
            (f"frames@{sample_rate}Hz", frames, samples.size),
            ("channels", channels, channels),
        ]
        if stamp_arrays:
            shape.append((f"stamp@{stamp:.9f}s", 1, 1))
        dimensions = [
            build("std_msgs/msg/MultiArrayDimension", label=label, size=size, stride=stride)
            for label, size, stride in shape
        ]
        convert = to_float if type_name == types.FLOAT32_ARRAY else to_int16
        layout = build("std_msgs/msg/MultiArrayLayout", dim=dimensions, data_offset=0)
        return build(type_name, layout=layout, data=convert(samples).ravel())
    if type_name == types.AUDIO_BUFFER:
        return build(
            type_name,
            header=build_header(stamp + frames / sample_rate, frame_id, build),
            frequency=sample_rate,
            channel_map=np.array(_channel_map(channels), np.uint8),
            data=to_int16(samples).ravel(),
        )
    if type_name in (types.AUDIO_FRAME, types.ROS1_AUDIO_FRAME):
        return build(
            type_name,
            header=build_header(stamp + frames / sample_rate, frame_id, build),
            format="float" if samples.dtype.kind == "f" else f"signed_{8 * samples.itemsize}",
            channel_count=channels,
            sampling_frequency=sample_rate,
            frame_sample_count=frames,
            data=samples.ravel().view(np.uint8),
        )
    if type_name == types.AUDIO_STAMPED:
        audio = _portaudio_audio(samples, sample_rate, build)
    else:
        audio = build(types.AUDIO_DATA, data=samples.ravel().view(np.uint8))
        if type_name == types.AUDIO_DATA:
            return audio
    return build(type_name, header=build_header(stamp, frame_id, build), audio=audio)


def encode_info(samples: NDArray[Any], sample_rate: int, *, build: Build = build_live) -> Any:
    """The `AudioInfo` that goes with such samples, for the types in `NEEDS_INFO`."""
    samples = _storable(samples[:0])
    return build(
        types.INFO_TYPE,
        channels=samples.shape[1],
        sample_rate=sample_rate,
        sample_format=_FORMAT_NAMES[samples.dtype.name],
        bitrate=8 * samples.itemsize * samples.shape[1] * sample_rate,
        coding_format="wave",
    )


def _channel_map(channels: int) -> list[int]:
    """NAOqi's names for them: four as its driver sends them, and otherwise the ears first."""
    ears_first = [0, 2, 3, 5, 6, 7, 1, 4, *range(8, channels)]
    return list(types.NAOQI_ARRAY) if channels == len(types.NAOQI_ARRAY) else ears_first[:channels]


def _storable(samples: NDArray[Any]) -> NDArray[Any]:
    return samples if samples.dtype.name in _FORMAT_NAMES else to_float(samples)


def _portaudio_audio(samples: NDArray[Any], sample_rate: int, build: Build) -> Any:
    fields, code = {}, 0
    for each, (field, _) in types.PORTAUDIO_FORMATS.items():
        fields[field] = np.empty(0, field.removesuffix("_data"))
        if fields[field].dtype == samples.dtype:
            fields[field], code = samples.ravel(), each
    frames, channels = samples.shape
    return build(
        "audio_common_msgs/msg/Audio",
        audio_data=build(types.AUDIO_DATA, **fields),
        info=build(types.INFO_TYPE, format=code, channels=channels, rate=sample_rate, chunk=frames),
    )
