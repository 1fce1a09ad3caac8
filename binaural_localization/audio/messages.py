"""The audio messages of ROS drivers, decoded alike from live topics and from bags."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binaural_localization.audio.channels import NO_MODEL, Microphones, check_format
from binaural_localization.audio.pcm import pcm_format
from binaural_localization.audio.rate_check import RateCheck
from binaural_localization.audio.timeline import AudioChunk, stamp_of
from binaural_localization.errors import BinauralError

AUDIO_DATA_STAMPED = "audio_common_msgs/msg/AudioDataStamped"
AUDIO_STAMPED = "audio_common_msgs/msg/AudioStamped"
AUDIO_BUFFER = "naoqi_bridge_msgs/msg/AudioBuffer"
AUDIO_FRAME = "audio_utils_msgs/msg/AudioFrame"
ROS1_AUDIO_FRAME = "audio_utils/msg/AudioFrame"
AUDIO_DATA = "audio_common_msgs/msg/AudioData"
FLOAT32_ARRAY = "std_msgs/msg/Float32MultiArray"
INT16_ARRAY = "std_msgs/msg/Int16MultiArray"
INFO_TYPE = "audio_common_msgs/msg/AudioInfo"

MAX_MESSAGE_BYTES = 32 * 2**20

PORTAUDIO_FORMATS = {
    1: ("float32_data", "F32LE"),
    2: ("int32_data", "S32LE"),
    8: ("int16_data", "S16LE"),
    16: ("int8_data", "S8"),
    32: ("uint8_data", "U8"),
}
_RATE_LABEL = re.compile(r"frames@(\d{1,9})Hz")
_STAMP_LABEL = re.compile(r"stamp@(\d{1,12}\.\d+)s")
_NAOQI_EARS = ((0, 2), (3, 5), (6, 7))
"""Left and right in NAOqi's channel map: the front, rear and surround pairs."""
NAOQI_ARRAY = (3, 5, 0, 2)
"""Rear left and right, front left and right: the order in which naoqi_driver2 sends four."""


class UnknownFormatError(BinauralError):
    """Nothing has said yet what the samples are. An `AudioInfo` may still come."""


class DamagedMessageError(BinauralError):
    """This message is unusable, but the next may be sound."""


@dataclass(frozen=True, slots=True)
class _Payload:
    """What one message says. A zero or an empty string is something that it leaves open."""

    data: Any
    sample_format: str = ""
    sample_rate: int = 0
    channels: int = 0
    stamp: float | None = None
    on_arrival: bool = False
    places: Sequence[int] = ()
    """NAOqi's channel map."""


def _audio_data(message: Any) -> _Payload:
    if not hasattr(message, "data"):
        raise BinauralError(
            "This audio_common_msgs/AudioData carries no rate or channel count. "
            "Publish audio_common_msgs/AudioStamped instead."
        )
    return _Payload(message.data)


def _audio_data_stamped(message: Any) -> _Payload:
    return _Payload(message.audio.data, stamp=stamp_of(message, 0.0) or None)


def _audio_stamped(message: Any) -> _Payload:
    info = message.audio.info
    if info.format not in PORTAUDIO_FORMATS:
        raise BinauralError(
            f"The audio has the unknown PortAudio format {info.format}. "
            "Start the driver with format:=8, which is 16 bits."
        )
    field, sample_format = PORTAUDIO_FORMATS[info.format]
    data = getattr(message.audio.audio_data, field)
    return _Payload(data, sample_format, info.rate, info.channels, stamp_of(message, 0.0) or None)


def _audio_buffer(message: Any) -> _Payload:
    places = list(message.channelMap if hasattr(message, "channelMap") else message.channel_map)
    return _Payload(
        message.data,
        "S16LE",
        message.frequency,
        len(places),
        stamp_of(message, 0.0) or None,
        on_arrival=True,
        places=places,
    )


def _mapped(places: Sequence[int], microphones: Microphones) -> list[int]:
    """The channels that NAOqi's map gives these microphones; none if it does not tell."""
    as_driver = [NAOQI_ARRAY[one] for one in microphones.channels or () if one < len(NAOQI_ARRAY)]
    for wanted in [as_driver] if microphones.channels else [*_NAOQI_EARS, NAOQI_ARRAY]:
        if len(wanted) == (microphones.count or 2) and set(wanted) <= set(places):
            return [places.index(one) for one in wanted]
    return []


def _audio_frame(message: Any) -> _Payload:
    name = {"float": "F32", "double": "F64"}.get(message.format, message.format)
    name = name.replace("padded_24", "24_32").replace("unsigned_", "U").replace("signed_", "S")
    return _Payload(
        message.data,
        name if name.endswith("8") else f"{name}LE",
        message.sampling_frequency,
        message.channel_count,
        stamp_of(message, 0.0) or None,
        on_arrival=True,
    )


def _multi_array(message: Any) -> _Payload:
    dimensions = message.layout.dim
    sample_rate, channels, stamp = 0, 0, None
    for place, dimension in enumerate(dimensions):
        if match := _RATE_LABEL.fullmatch(dimension.label):
            sample_rate = int(match[1])
        elif match := _STAMP_LABEL.fullmatch(dimension.label):
            stamp = float(match[1])
        elif dimension.label == "channels":
            if place == 0 and len(dimensions) > 1:
                raise BinauralError(
                    "The audio array holds one channel after the other. Interleave them, and "
                    "label its dimensions frames@48000Hz (with your rate) and channels."
                )
            channels = dimension.size
    data = np.asarray(message.data)[message.layout.data_offset :]
    sample_format = "F32LE" if data.dtype.kind == "f" else "S16LE"
    return _Payload(data, sample_format, sample_rate, channels, stamp)


CODECS: dict[str, Callable[[Any], _Payload]] = {
    AUDIO_DATA_STAMPED: _audio_data_stamped,
    AUDIO_STAMPED: _audio_stamped,
    AUDIO_BUFFER: _audio_buffer,
    AUDIO_FRAME: _audio_frame,
    ROS1_AUDIO_FRAME: _audio_frame,
    AUDIO_DATA: _audio_data,
    FLOAT32_ARRAY: _multi_array,
    INT16_ARRAY: _multi_array,
}
"""Every type that is read, the most informative first."""
NEEDS_INFO = (AUDIO_DATA_STAMPED, AUDIO_DATA)
"""The types whose format comes in an `AudioInfo`."""


def is_labelled_audio(message: Any) -> bool:
    """True for a `MultiArray` whose layout says that it is audio, unlike a posterior's."""
    return any(dimension.label.startswith("frames") for dimension in message.layout.dim)


class AudioDecoder:
    """Turns one topic's messages into chunks of `microphones`, or with `mono` of a single one.

    `ears` are the channels that the user names. The next arguments stand in for what the stream
    does not say; zero means unknown. `recorded` says that arrivals are a bag's. Live ones may come
    from a player at any speed, so they can refute only a rate that the user gave.
    """

    def __init__(
        self,
        ears: Sequence[int] | None = None,
        sample_rate: int = 0,
        channels: int = 0,
        sample_format: str = "S16LE",
        *,
        microphones: Microphones = NO_MODEL,
        recorded: bool = False,
        mono: bool = False,
    ) -> None:
        self._recorded, self._mono = recorded, mono
        self._rate_check = RateCheck(0)
        self._ears, self._microphones = ears, microphones
        self._given = _Payload(b"", sample_format, sample_rate, 1 if mono else channels)
        self._info = _Payload(b"")
        self._coding = ""
        self._ragged: deque[bool] = deque(maxlen=8)

    def set_info(self, message: Any) -> None:
        """Take an `AudioInfo`, whenever it comes. It overrules the constructor's arguments."""
        if hasattr(message, "coding_format"):  # The other package's AudioInfo has none.
            self._info = _Payload(b"", message.sample_format, message.sample_rate, message.channels)
            self._coding = message.coding_format

    def decode(self, type_name: str, message: Any, arrival: float) -> AudioChunk:
        """`arrival`, in seconds, stands in for a missing stamp. Raises `BinauralError`."""
        payload = CODECS[type_name](message)
        fallback = self._given
        known = self._info if type_name in NEEDS_INFO else payload
        if known is self._info and self._coding.lower() not in ("", "wave", "wav", "pcm", "raw"):
            raise BinauralError(
                f"The audio is coded as {self._coding!r}, and a direction needs PCM from two "
                "ears. Start the driver with format:=wave channels:=2."
            )
        sample_rate = int(known.sample_rate or fallback.sample_rate)
        channels = int(known.channels or fallback.channels)
        if not (sample_rate and channels):
            raise UnknownFormatError(_unknown_format(type_name))
        check_format(sample_rate, channels, "The audio")
        if self._mono and channels > 1:
            raise BinauralError(
                f"The audio has {channels} channels. Name one topic, or mono topics only."
            )
        if channels == 1 and not self._mono:
            raise BinauralError(
                "The audio is mono, and a direction needs two ears. "
                "Start the driver with channels:=2. If it has a topic for each microphone, name "
                "them: --topic LEFT,RIGHT, or the parameter channel_topics."
            )
        pcm = pcm_format(known.sample_format or fallback.sample_format)
        data = np.frombuffer(payload.data, np.uint8)
        self._check_size(len(data), channels * pcm.width)
        samples = pcm.decode(data).reshape(-1, channels)
        if not self._mono:
            named = self._ears or (payload.places and _mapped(payload.places, self._microphones))
            samples = self._microphones.pick(samples, "The audio", named)
        if self._rate_check.sample_rate != sample_rate:
            self._rate_check = RateCheck(sample_rate)
        if payload.stamp or self._recorded or not known.sample_rate:
            self._rate_check.add(payload.stamp or arrival, len(samples))
        if payload.stamp is None:
            return AudioChunk(samples, sample_rate, arrival, on_arrival=True)
        return AudioChunk(samples, sample_rate, payload.stamp, payload.on_arrival)

    def _check_size(self, size: int, frame_size: int) -> None:
        if size > MAX_MESSAGE_BYTES:
            raise DamagedMessageError(
                f"An audio message is larger than {MAX_MESSAGE_BYTES >> 20} MB. "
                "Publish chunks of about 40 ms."
            )
        self._ragged.append(size % frame_size != 0)
        # Where a driver cuts inside frames, a message of whole length may begin with either ear.
        if self._ragged[-1] or sum(self._ragged) >= 3:
            raise DamagedMessageError(
                f"Audio messages are not whole frames of {frame_size} bytes, so the ears cannot be "
                "told apart. Check the channel count and sample format, and that the audio is PCM."
            )


def _unknown_format(type_name: str) -> str:
    source = "no AudioInfo has come on audio_info"
    if type_name in (FLOAT32_ARRAY, INT16_ARRAY):
        source = "the array's dimensions are not labelled like frames@48000Hz and channels"
    elif type_name not in NEEDS_INFO:
        source = "the messages leave them at zero"
    return (
        f"The audio's sample rate and channel count are unknown: {source}. "
        "Mend that, or state both yourself. The audio must be PCM with at least two channels."
    )
