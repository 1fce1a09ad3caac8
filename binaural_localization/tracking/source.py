"""A tracked talker, as the localizer reports it."""

from dataclasses import dataclass

SPEECH_THRESHOLD = 0.5
"""The probability above which speech is likelier than not."""
NO_VOICE = 0.05


def is_other_sound(speech: float | None) -> bool:
    """Whether a source with this probability of speech is known to be something else."""
    return speech is not None and speech <= SPEECH_THRESHOLD


@dataclass(frozen=True, slots=True)
class Source:
    """A tracked talker. `id` survives pauses; `azimuth` is in radians, in the head's frame."""

    id: int
    azimuth: float
    confidence: float
    active: bool = True
    """Heard just now, as against remembered through a pause."""
    behind: float = 0.0
    """The probability that they are behind the ears."""
    speed: float = 0.0
    """Radians a second at which they walk to the left, in the fixed frame."""
    spoken: float = 0.0
    """Seconds for which they have been heard in all, without the gaps."""
    elevation: float | None = None
    """Radians above the horizon. None where the microphones cannot tell."""
    speech: float | None = None
    """The probability that its present or latest sound is speech. None without a speech model."""
    all_round: bool = False
    """Heard by microphones that have no front and back to confuse."""

    @property
    def talking(self) -> bool:
        """Active, and probably speech. Without a speech model, any sound counts."""
        return self.active and (self.speech is None or self.speech > SPEECH_THRESHOLD)

    @property
    def speech_ruled_out(self) -> bool:
        """It has shown that it is no voice. A new sound is neither this nor `talking` at first."""
        return self.speech is not None and self.speech < NO_VOICE
