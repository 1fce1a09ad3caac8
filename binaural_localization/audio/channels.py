"""The limits on audio from outside, and the choice of microphones among its channels."""

from collections.abc import Sequence
from dataclasses import dataclass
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
            "Record only the microphones."
        )
    if not LOWEST_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise BinauralError(
            f"{origin} claims a sample rate of {sample_rate} Hz. Record at 16000 or 48000 Hz."
        )


def check_named(channels: Sequence[int], name: str) -> None:
    """Refuse a user's list of channels that no model could take. An empty one names none."""
    fewest, most = MICROPHONE_LIMITS
    if channels and not fewest <= len(set(channels)) == len(channels) <= most:
        raise BinauralError(
            f"{name} must be two different channels, left then right, such as [0, 1], or one for "
            f"each of an array's microphones, up to {most}. It is {list(channels)}."
        )


def chosen_receivers(
    count: int, wanted: Sequence[int] | None, origin: str, word: str = "channel"
) -> list[int]:
    """Which of a response's `count` receivers to read: all, unless some are `wanted`."""
    least, most = MICROPHONE_LIMITS
    if count < least:
        raise BinauralError(
            f"{origin} has {count} {word}(s). Save it in stereo, left ear first, or with a {word} "
            "for each microphone of an array."
        )
    if not wanted and count > most:
        raise BinauralError(
            f"{origin} has {count} {word}s, and a model has at most {most} microphones. "
            "Choose them with --ears, such as --ears 0,1,2,3."
        )
    if wanted and max(wanted) >= count:
        raise BinauralError(
            f"{origin} has {word}s 0 to {count - 1}, so it has no {max(wanted)}. Correct --ears."
        )
    return list(wanted or range(count))


@dataclass(frozen=True)
class Microphones:
    """What a model needs of a stream. Channels that the user has `named` overrule the model's.

    A stream with just as many channels as there are microphones holds them alone, in the order
    that they have on the device. That is what `audio_capture` publishes.
    """

    count: int | None = None
    """None without a model: as many as the user names, or else two."""
    channels: tuple[int, ...] | None = None
    """Where they are in the device's own stream, if the model knows."""

    @property
    def is_array(self) -> bool:
        return (self.count or 2) > 2

    def check(self, named: Sequence[int] | None) -> None:
        """Refuse channels that cannot be this model's, whatever the stream."""
        check_named(named or (), "The choice of channels")
        if named and self.count and len(named) != self.count:
            raise BinauralError(
                f"The model has {self.count} microphones, but {len(named)} channels are chosen: "
                f"{list(named)}. Name one for each, or none to take the model's own."
            )

    def wanted(self, named: Sequence[int] | None = None) -> tuple[int, ...]:
        """Their channels on a device that has enough."""
        return tuple(named or self.channels or range(self.count or 2))

    def on_device(
        self, available: int, origin: str, named: Sequence[int] | None = None
    ) -> tuple[int, ...]:
        """The microphones' channels, in the model's order, among all that a device has."""
        self.check(named)
        chosen = self.wanted(named)
        if available == 1 and len(chosen) == 2:
            raise BinauralError(
                f"{origin} is mono, and a direction needs two ears. "
                "Record in stereo, with the left microphone on channel 0."
            )
        if named and not 0 <= min(chosen) <= max(chosen) < available:
            what = "ears" if len(chosen) == 2 else "microphones"
            raise BinauralError(
                f"{origin} has channels 0 to {available - 1}, so the {what} cannot be "
                f"{list(chosen)}. Choose different ones among them, or another input."
            )
        if max(chosen) >= available:
            raise BinauralError(
                f"{origin} has {available} channel(s), counted from 0, but the model's "
                f"{len(chosen)} microphones are on {list(chosen)}. Record all the raw channels: "
                "a ReSpeaker needs its six-channel firmware, and audio_capture the same model."
            )
        if self.is_array and not (named or self.channels) and available > len(chosen):
            raise BinauralError(
                f"{origin} has {available} channels, and the model does not say which are its "
                f"{len(chosen)} microphones. Name them with --ears, with the parameter 'ears' "
                "(of audio_capture: 'channels'), or with 'channels' in the array's file."
            )
        return chosen

    def among(
        self, available: int, origin: str, named: Sequence[int] | None = None
    ) -> tuple[int, ...]:
        """The same among a stream's channels, of which the others may have been left out."""
        if not named and self.channels and available == len(self.channels):
            return tuple(map(sorted(self.channels).index, self.channels))
        return self.on_device(available, origin, named)

    def pick(
        self, samples: NDArray[Any], origin: str, named: Sequence[int] | None = None
    ) -> NDArray[Any]:
        """(frames, microphones) from (frames, channels)."""
        return _taken(samples, self.among(samples.shape[1], origin, named))

    def as_stream(self, samples: NDArray[Any]) -> NDArray[Any]:
        """(frames, microphones) in the order from which `pick` gives them back."""
        places = self.channels or range(samples.shape[1])
        return _taken(samples, tuple(map(places.index, sorted(places))))


NO_MODEL = Microphones()


def _taken(samples: NDArray[Any], channels: tuple[int, ...]) -> NDArray[Any]:
    whole = channels == tuple(range(samples.shape[1]))
    return samples if whole else samples.take(channels, axis=1)
