"""Which of a stream's channels are heard before any model says so."""

from collections.abc import Sequence
from dataclasses import replace

from binaural_localization.audio.channels import MICROPHONE_LIMITS, Microphones
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.errors import BinauralError


class EveryChannel(Microphones):
    """All that a stream has, if a model could have so many."""

    @property
    def is_array(self) -> bool:
        return True

    def among(
        self, available: int, origin: str, named: Sequence[int] | None = None
    ) -> tuple[int, ...]:
        if not named and available > (most := MICROPHONE_LIMITS[1]):
            raise BinauralError(
                f"{origin} has {available} channels. Choose up to {most} with --ears."
            )
        return Microphones().among(available, origin, named or range(max(available, 2)))


def microphones_on(channels: Sequence[int]) -> Microphones:
    """Those on these of a device's channels, in a stream that has all its channels or just them."""
    return Microphones(len(channels), tuple(channels))


def reading_of(given: ReadOptions) -> ReadOptions:
    """With more than two `ears` taken as an array's channels on its device, as its model will."""
    if len(channels := given.ears or ()) <= 2:
        return given
    return replace(given, ears=None, microphones=microphones_on(channels))


def channels_of(reading: ReadOptions) -> tuple[int, ...]:
    """What the user calls the microphones that are read so. Empty if they count from 0."""
    return tuple(reading.ears or reading.microphones.channels or ())
