"""The limits on audio from outside, and the choice of two ears among its channels."""

from typing import Any

from numpy.typing import NDArray

from binaural_localization.audio.timebase import LOWEST_RATE
from binaural_localization.errors import BinauralError

MICROPHONE_LIMITS = (2, 8)
LAST_CHANNEL = 63
"""Of those that a setting can name."""
MAX_CHANNELS = 256
MAX_SAMPLE_RATE = 384_000
"""Of what is read. Responses and speech are resampled, so they may pass the localizer's limit."""


def check_format(sample_rate: int, channels: int, origin: str) -> None:
    """Refuse a rate or a channel count that no microphone gives."""
    if not 1 <= channels <= MAX_CHANNELS:
        raise BinauralError(
            f"{origin} claims {channels} channels, and the limit is 1 to {MAX_CHANNELS}. "
            "Record only the ears."
        )
    if not LOWEST_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise BinauralError(
            f"{origin} claims a sample rate of {sample_rate} Hz. Record at 16000 or 48000 Hz."
        )


def pick_ears(samples: NDArray[Any], ears: tuple[int, int] | None, origin: str) -> NDArray[Any]:
    """(frames, 2) from (frames, channels): `ears` is left and right, by default 0 and 1."""
    channels = samples.shape[1]
    left, right = ears or (0, 1)
    if channels == 1:
        raise BinauralError(
            f"{origin} is mono, and a direction needs two ears. "
            "Record in stereo, with the left microphone on channel 0."
        )
    if left == right or not (0 <= left < channels and 0 <= right < channels):
        raise BinauralError(
            f"{origin} has channels 0 to {channels - 1}, so the ears cannot be {left} and {right}. "
            "Choose two different ones among them."
        )
    return samples if (left, right, channels) == (0, 1, 2) else samples[:, [left, right]]
