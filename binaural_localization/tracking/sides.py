"""Front or back: what a still head's spectrum may say about it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.model.model import Model

Row = NDArray[np.float32]
REAR_PRIOR = math.log(1 / 3)
UNMEASURED_REAR_PRIOR = math.log(1 / 24)
MOST_ODDS = 4.0
"""Nats. On another head the spectrum errs in the same way however long it listens."""
GENERIC_DOUBT = 3.5
DOUBT_WIDTH = 0.2
"""Near the median plane, a little asymmetry of another head looks like a side."""
WALKING_PRIOR = -2.0
"""More for the front with a walker, who is bound to pass some angle at which another head's front
sounds like this one's back."""
WIDEST_PEAK = math.radians(15)
EVIDENCE_PRIOR = 0.12
OWN_FAITH, GENERIC_FAITH = 4.0, 1.3
"""How far the spectrum is believed about the side: on the measured head, and on others."""
SIDE_EVIDENCE_PRIOR = 16.0
"""The side takes far more sound to judge than the lateral angle does."""
SPECTRAL_MEMORY = 0.97


def fold(azimuth: float) -> float:
    """`azimuth`, mirrored to the front if it is behind."""
    return math.asin(math.sin(azimuth))


class Peaks(NamedTuple):
    """The best azimuth in front and the best behind, and their evidence."""

    front: float
    rear: float
    front_height: float
    rear_height: float
    folded: float
    """The better of the two, mirrored to the front if it is behind."""
    variance: float
    """Of `folded`, from how sharp that peak is."""


class Sides:
    """Reads rows of evidence over the model's azimuths."""

    def __init__(self, model: Model) -> None:
        self.is_rear = np.cos(model.azimuths) < -1e-6
        self._front, self._rear = np.flatnonzero(~self.is_rear), np.flatnonzero(self.is_rear)
        self._count = len(self.is_rear)
        self.sharpness = model.cues.sharpness
        self._curvature = self.sharpness * (self._count / math.tau) ** 2
        self.walking_prior = WALKING_PRIOR if model.generic else 0.0
        self._doubt = GENERIC_DOUBT if model.generic else 0.0
        self._side_sharpness = self.sharpness * (GENERIC_FAITH if model.generic else OWN_FAITH)
        measured_behind = np.cos(model.measured_azimuths).min() < -0.6
        self.rear_prior = REAR_PRIOR if measured_behind else UNMEASURED_REAR_PRIOR

    def peaks(self, evidence: Row) -> Peaks:
        """Each side's peak, refined by a parabola through its neighbours."""
        front, front_height, front_bend = self._refine(evidence, self._front)
        rear, rear_height, rear_bend = self._refine(evidence, self._rear)
        best, bend = (front, front_bend) if front_height >= rear_height else (rear, rear_bend)
        variance = 1 / (max(bend, 0) * self._curvature + WIDEST_PEAK**-2)
        return Peaks(front, rear, front_height, rear_height, fold(best), variance)

    def _refine(self, evidence: Row, side: NDArray[np.intp]) -> tuple[float, float, float]:
        index = side.item(evidence.take(side).argmax())
        before, height = evidence.item(index - 1), evidence.item(index)
        after = evidence.item(index + 1 - self._count)
        bend, offset = 2 * height - before - after, 0.0
        # A side's best may be only the flank of the other side's peak.
        if bend > 0 and before <= height >= after:
            offset = (after - before) / (2 * bend)
        azimuth = angles.wrap((index + offset) * math.tau / self._count)
        return azimuth, height + (after - before) * offset / 4, bend

    def scale(self, weight: float) -> float:
        """Nats of log posterior per unit of evidence, when its weights sum to `weight`."""
        return self.sharpness / (weight + EVIDENCE_PRIOR)

    def doubt(self, azimuth: float) -> float:
        """Nats of front/back evidence that another head's asymmetry could fake at `azimuth`."""
        return self._doubt * math.exp(-((math.sin(azimuth) / DOUBT_WIDTH) ** 2))

    def spectral_odds(self, advantage: float, weight: float, doubt: float) -> float:
        """The log odds that the spectrum gives a side whose evidence is higher by `advantage`."""
        nats = advantage * self._side_sharpness / (weight + SIDE_EVIDENCE_PRIOR)
        return math.copysign(min(max(abs(nats) - doubt, 0), MOST_ODDS), nats)


class Leaning:
    """How one talker's spectrum has lately favoured one side over the other."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._advantage = self._weight = self._doubt = 0.0

    @property
    def odds(self) -> float:
        doubt = self._doubt / (self._weight + 1e-30)
        return self._sides.spectral_odds(self._advantage, self._weight, doubt)

    def add(self, advantage: float, weight: float, folded: float) -> None:
        self.fade(1)
        self._advantage += advantage
        self._weight += weight
        self._doubt += weight * self._sides.doubt(folded)

    def fade(self, blocks: int) -> None:
        kept = SPECTRAL_MEMORY**blocks
        self._advantage *= kept
        self._weight *= kept
        self._doubt *= kept

    def reverse(self) -> None:
        """Speak of the other side from now on."""
        self._advantage = -self._advantage
