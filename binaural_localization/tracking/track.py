"""One talker: a grid Bayes filter over bearing and angular speed.

The equations are the histogram filter's (Thrun, Burgard and Fox, Probabilistic Robotics, 4.1).
Bearings are fixed in the room. They are stored from the head's front, and turned against it.
"""

import math
from functools import cache

import numpy as np

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.tracking.circle import (
    AZIMUTHS,
    COUNT,
    PRIOR,
    SIDE,
    Banded,
    Density,
    kernel,
    mirror_about,
    turned,
)
from binaural_localization.tracking.measurement import Measurement
from binaural_localization.tracking.talkers import PAUSE_BLOCKS, SAME_PLACE, STRANGER

SPEEDS = np.radians(np.linspace(-50, 50, 7)).astype(np.float32)
"""Radians a second: up to a stroll of 1.3 m/s at 1.5 m."""
STANDING_SECONDS, WALKING_SECONDS, PACE_SECONDS = 30.0, 5.0, 1.5
"""The mean times for which a talker stands, walks, and keeps one speed."""
MEMORY_SECONDS = 1.5
"""Of how a talker's sound has fitted, and which way it has leant."""
TURN_STEP = 3
"""Degrees of a turn of the head for which `_BLUR` is applied once."""
SLIP = math.radians(1.2), math.radians(3.0)
"""The change in a bearing's error over that step, ahead and at an ear. It comes to 4° and 10° in
30°, which is how adults' heads, and talkers' heights, bend an angle."""
MOST_STEPS = 10
"""That error is bounded, so it grows for no more than these while the talker is not heard."""

_OFFSETS = angles.wrap(AZIMUTHS - AZIMUTHS[:, None])
_BLUR = kernel(_OFFSETS / (SLIP[0] + (SLIP[1] - SLIP[0]) * np.sin(AZIMUTHS[:, None]) ** 4))
_blurred = Banded(_BLUR, 6 * SLIP[1]).times  # Standard deviations: 2e-9 lies beyond.
_NEAR = (np.abs(_OFFSETS) <= SAME_PLACE).astype(np.float32)
# A speed of 2/3 of a cell a block is played as 1, 0 and 1 cells in turn.
_CELLS = np.diff(np.rint(np.outer(range(4), SPEEDS * BLOCK_SECONDS / math.tau * COUNT)), axis=0)
_ORIGINS = (np.arange(COUNT) - _CELLS[..., None].astype(int)) % COUNT
_ORIGINS += COUNT * np.arange(len(SPEEDS))[:, None]
_NOTHING = np.zeros((2, COUNT), np.float32)
_ONES = np.ones(len(SPEEDS), np.float32)


def _speed_changes() -> Density:
    """(to, from): the chance of each change of speed in a block."""
    walks, steps = SPEEDS != 0, np.arange(len(SPEEDS))
    rates = (np.abs(steps[:, None] - steps) == 1) * np.outer(walks, walks) / (2 * PACE_SECONDS)
    rates += np.outer(walks, ~walks) / (walks.sum() * STANDING_SECONDS)
    rates += np.outer(~walks, walks) / WALKING_SECONDS
    chances = rates * BLOCK_SECONDS
    return np.asarray(chances + np.diag(1 - chances.sum(axis=0)), np.float32)


@cache
def _paused(broadside: int | None) -> Density:
    """(from, to): where the next voice from about a place is, after a pause."""
    about = kernel(_OFFSETS / SAME_PLACE)
    about = (about if broadside is None else about + about[:, mirror_about(broadside)]) * PRIOR
    return np.asarray((1 - STRANGER) * _BLUR + STRANGER * about / about.sum(axis=1, keepdims=True))


_CHANGES = _speed_changes()
_CHANGES_AND_SUM = np.vstack((_CHANGES, _ONES))
_LEAST = np.float32(1e-15)  # Denormal numbers are slow.
_USUAL_SPEEDS = np.linalg.matrix_power(_CHANGES, 2**12)[:, :1]


class Track:
    """A talker's density, and how their sound has been. One with no `id` is not confirmed yet."""

    def __init__(self, density: Density) -> None:
        self.id = 0
        self.density = density
        """Over bearing, whatever the speed."""
        self.speaking = 1.0
        """The probability that the present or latest voice is this one."""
        self.share = 1.0
        """The probability that the last measurement was of this one."""
        self.spoken = 0.0
        """Seconds of the blocks that stood out as a source and were this talker's."""
        self.silent_blocks = 0
        self.weight = self.fit = self.all_weight = 0.0
        """Leaky sums: of its share of the blocks' weight, of that times their fit, and of all."""
        self.heights: Density | None = None
        """Likewise, of that share times the log-likelihoods of an array's elevations."""
        self._lean = self._shape = self._faded = 0.0
        self._said, self._yaw = _NOTHING, 0
        """By bearing from where the head faced at first, and the degrees that it has turned."""
        self._joint: Density | None = None
        """Over speed and bearing, while the talker speaks."""
        self._blocks = self._turned = self._unheard = self._steps = 0

    @property
    def speed(self) -> float:
        """The mean, in radians a second to the left."""
        return 0.0 if self._joint is None else float(SPEEDS.dot(self._joint).sum())

    @property
    def has_turned(self) -> bool:
        """Whether the head has, by enough to have moved the talker's mirror image off them."""
        return math.radians(self._turned) >= SAME_PLACE

    def predict(self, broadside: int | None) -> None:
        """Let a block pass: p(θ, v) ← Σ p(v | v′) p(θ − v′Δt, v′). See `Tracker.broadside`."""
        self._blocks += 1
        self.silent_blocks += 1
        self._unheard += 1
        if self._joint is not None:
            both = _CHANGES_AND_SUM.dot(self._joint.take(_ORIGINS[self._blocks % 3], mode="clip"))
            both += _LEAST
            self._joint, self.density = both[:-1], both[-1]
            if self._unheard > PAUSE_BLOCKS:
                # One who probably stands is left there. Had they walked off, they would be new.
                standing = self._joint[len(SPEEDS) // 2]
                last = standing / standing.sum() if standing.sum() > 0.5 else self.density
                self._joint, self.density = None, last.dot(_paused(broadside))
                self._turned = 0
                self.forget(STRANGER)

    def turn(self, degrees: int) -> None:
        """The head has turned. As with odometry, the error's variance grows with the way gone."""
        state = turned(self.density if self._joint is None else self._joint, degrees)
        steps = (self._turned % TURN_STEP + abs(degrees)) // TURN_STEP
        self._turned += abs(degrees) * bool(self.id or self.spoken)
        for _ in range(min(steps, MOST_STEPS - self._steps)):
            self._steps += 1
            state = _blurred(state)
        if self._joint is None:
            self.density = state
        else:
            self._joint, self.density = state, _ONES.dot(state)
        # An ear may pass the talker, so what the spectrum said of a side stays with each bearing.
        if self._lean or self._shape:
            sums = np.array(((self._lean,), (self._shape,)), np.float32)
            said = sums * turned(SIDE, -self._yaw)
            said += self._faded * self._said
            self._said, self._faded, self._lean, self._shape = said, 1.0, 0.0, 0.0
        self._yaw += degrees

    def leaning(self, cell: int) -> tuple[float, float]:
        """The leaky sums of the blocks' lean and shape, as for the side that `cell` is on now."""
        if not self._faded:
            return self._lean, self._shape
        lean, shape = self._said[:, (cell + self._yaw) % COUNT].tolist()
        kept = self._faded * SIDE.item(cell)
        return self._lean + kept * lean, self._shape + kept * shape

    def correct(self, likelihood: Density) -> None:
        """p(θ, v) ← L(θ) p(θ, v), for a `likelihood` whose mean under the density is 1."""
        self.density = self.density * likelihood
        if self._joint is not None:
            self._joint *= likelihood

    def hear(self, measurement: Measurement, share: float, hit: bool) -> None:
        """Note a block that is this talker's with probability `share`."""
        self.forget(math.exp(-BLOCK_SECONDS / MEMORY_SECONDS))
        self.share, weight = share, share * measurement.weight
        self.weight += weight
        self.all_weight += measurement.weight
        self.fit += weight * measurement.fit
        self._lean += weight * measurement.lean
        self._shape += weight * measurement.shape
        if measurement.heights is not None:
            heights = weight * measurement.heights[:, self.density.argmax()]
            self.heights = heights if self.heights is None else self.heights + heights
        if share > 0.5:
            self._unheard = self._steps = 0
        if hit and (share > 0.5 or not self.id):
            self.spoken += BLOCK_SECONDS * (1 if self.id else share)
            self.silent_blocks = 0
            if self.id and self._joint is None:
                self._joint = _USUAL_SPEEDS * self.density

    def forget(self, kept: float) -> None:
        """Keep that share of how the sound has been."""
        self.weight *= kept
        self.all_weight *= kept
        self.fit *= kept
        self._lean *= kept
        self._shape *= kept
        self._faded *= kept
        if self.heights is not None:
            self.heights *= kept

    def adopt(self, newcomer: "Track") -> None:
        """The newcomer is this talker, who has moved: their place is new, but not their side."""
        near = self.density.dot(_NEAR)
        density = newcomer.density * (near + 1e-4)
        self.density = density / density.sum()
        self._joint = _USUAL_SPEEDS * self.density
        self.speaking += newcomer.speaking
        self.share = 1.0
        self.spoken += newcomer.spoken
        self.silent_blocks = self._unheard = 0

    def closeness(self, other: "Track", broadside: int | None = None) -> float:
        """The probability that the two are within `SAME_PLACE` or, for a line of microphones,
        are mirror images that are."""
        theirs = other.density
        if broadside is not None:
            theirs = theirs + theirs[mirror_about(broadside)]
        return float(self.density.dot(_NEAR).dot(theirs))
