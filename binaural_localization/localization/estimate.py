"""What the localizer answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from binaural_localization.tracking.source import Source


class Status(str, Enum):
    """Whether a source is heard and, if not, why. Each member is also its own plain text."""

    ACTIVE = "active"
    QUIET = "quiet"
    MUTED = "muted"
    SILENCE = "digital silence"
    DEAD_LEFT = "dead left ear"
    DEAD_RIGHT = "dead right ear"
    MONO = "same signal in both ears"
    CORRUPT = "invalid samples"
    UNRELATED = "the ears hear unrelated sound"
    DELAYED = "one channel is late"
    TOO_FEW = "too few working microphones"

    def __str__(self) -> str:
        return str(self.value)

    @property
    def is_fault(self) -> bool:
        """True where the microphones, not the room, are the reason."""
        return self not in (Status.ACTIVE, Status.QUIET, Status.MUTED)

    @property
    def advice(self) -> str:
        """The cause and the fix, in a sentence or two."""
        return _ADVICE[self]


_DEAD_EAR = (
    "The {} ear is dead: it gives zeros or only noise. "
    "Check its wiring and gain, and that the right two channels are chosen."
)
_ADVICE = {
    Status.ACTIVE: "A source is being heard.",
    Status.QUIET: (
        "It is quiet: nothing stands above the steady background. A tone or a hum counts as that."
    ),
    Status.MUTED: "Hearing is muted while the robot speaks.",
    Status.SILENCE: (
        "The channels are digital silence. Unmute the input, or choose another device or channels."
    ),
    Status.DEAD_LEFT: _DEAD_EAR.format("left"),
    Status.DEAD_RIGHT: _DEAD_EAR.format("right"),
    Status.MONO: (
        "Both ears carry the same signal: mono copied to two channels. "
        "Record in stereo from two microphones, and turn off any downmix in the driver."
    ),
    Status.CORRUPT: (
        "The audio holds NaN, infinity or absurd values. "
        "Check that its sample format is the one that the driver really sends."
    ),
    Status.UNRELATED: (
        "The two ears hear unrelated sound, so one may be dead or giving only noise. "
        "Check the wiring, and that the right two channels are chosen."
    ),
    Status.DELAYED: (
        "One channel is later than these microphones can make it. Record both with one device, "
        "since two are never in step, and check that the model is not for a much smaller head."
    ),
    Status.TOO_FEW: (
        "Fewer than two of the microphones work. Check their wiring and gains, and that the raw "
        "channels are chosen: `binaural check` says what each one holds."
    ),
}
INVERTED_ADVICE = (
    "One microphone's polarity is inverted. That is corrected once a talker has been heard. "
    "To mend it, exchange that microphone's two signal wires, or run `binaural calibrate`."
)


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    """The belief after one 40 ms block of audio."""

    time: float
    """Seconds of audio from the stream's start to the end of the block."""
    azimuth: float
    """Radians in the head's frame, left positive. Finite, but only to be acted on while active."""
    active: bool
    status: Status
    confidence: float
    """Probability that the source is within 10° of `azimuth`."""
    posterior: NDArray[np.float32]
    """Probability of each entry of the model's `azimuths`."""
    sources: tuple[Source, ...]
    """Talkers now tracked, oldest first."""
    head_yaw: float = 0.0
    """The head's yaw in the fixed frame at `time`."""
    miswiring: float = 0.0
    """Log odds, from all turns so far, that the ears are swapped or `head_yaw` is reversed."""
    inverted: bool = False
    """One microphone's polarity is the opposite of the model's, and is being corrected."""
    elevation: float | None = None
    """Radians above the horizon, with `azimuth`. None where the microphones cannot tell."""
    head_tilt: float = 0.0
    """Radians by which the head looks up at `time`. The other angles are as if it were level."""
    left_out: tuple[int, ...] = ()
    """An array's microphones that have failed, counted from 0. The others go on without them."""
    speech: float | None = None
    """The probability that the source at `azimuth` is speech. None without a speech model."""
    voice: NDArray[np.float32] | None = None
    """If asked for: 40 ms of the current talker, mono, `Localizer.voice_delay` frames behind."""
    voices: Mapping[int, NDArray[np.float32]] | None = None
    """If asked for: the same 40 ms of each talker alone, by their `Source.id`."""
    lead_ins: Mapping[int, NDArray[np.float32]] | None = None
    """With `voices`, for each id that is new: what comes just before, with its first word."""
