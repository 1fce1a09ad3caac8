"""What one block says about where a sound is."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from binaural_localization.cues.interface import Cues
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.model.mixtures import Floats, Scorer
from binaural_localization.model.model import Model
from binaural_localization.tracking.circle import COUNT, MIRROR, Density, refining

_QUARTER = COUNT // 4
FLAT = 5.0
"""In dB²: the variance over the bands that noise alone gives an ILD."""
HEIGHT_DEVIATION = math.radians(20)
"""That of the talkers' elevations in training."""


class Measurement(NamedTuple):
    """Log-likelihoods are per unit of weight, in the cue set's own scale times its sharpness."""

    lateral: Density
    """Of each azimuth or its mirror image, whichever is higher, less the highest of all."""
    lean: float
    """By how much the best azimuth in front beats the best behind."""
    shape: float
    """By how much the ILD correlates better, over the bands, with that azimuth's in front than
    behind. Unlike the likelihood, it is blind to how far a room or clipping has shrunk the ILD."""
    fit: float
    """The best azimuth's, from 0 for an outlier in every band to 1 for the model's own cues."""
    weight: float
    """About 1 for a block of clear speech."""
    heights: Density | None = None
    """(an array's elevations, azimuths): what `lateral` is the highest of."""


class Evidence(NamedTuple):
    """One block's cues, scored."""

    row: Density
    """The weighted sum of each direction's log-likelihoods."""
    weight: float
    best_possible: float
    """What a perfect fit would have above the floor."""
    levels: Floats
    trust: Floats
    """Each band's ILD and weight."""


class Measurer(ABC):
    """Scores cues against a model, and puts the result on the tracker's grid."""

    def __init__(self, model: Model, spread: Floats) -> None:
        """`spread` takes the mixtures' log-likelihoods to `Evidence.row`."""
        self._scorer = Scorer(model.mixtures, model.cues.log_floor)
        self._sharpness, self._floor = model.cues.sharpness, model.cues.log_floor
        self._spread, self._pairs = spread.astype(np.float32), pairs_of(model.microphones).count
        mixtures = model.mixtures
        own = self._scorer.log_likelihoods(mixtures.as_cues(mixtures.peaks()[None, :, 0, 0], 0))
        ranges = own[:, 0, 0] - self._floor
        self._ones_and_ranges = np.column_stack((np.ones_like(ranges), ranges)).astype(np.float32)

    def evidence(self, cues: Cues) -> list[Evidence | None]:
        """Each block's, or None where nothing stood above the background."""
        by_band = np.add.reduce(cues.weights, 1)
        sums = by_band.dot(self._ones_and_ranges).tolist()
        found: list[Evidence | None] = [None] * len(sums)
        if present := [index for index, (weight, _) in enumerate(sums) if weight > 1e-9]:
            values, trust = cues if len(present) == len(found) else (part[present] for part in cues)
            scores = self._scorer.evidence(values, trust, self._pairs)
            rows = scores.astype(np.float32, copy=False).dot(self._spread)
            for place, index in enumerate(present):
                (weight, best_possible), levels = sums[index], cues.values[index, 0, :, -1]
                found[index] = Evidence(rows[place], weight, best_possible, levels, by_band[index])
        return found

    @abstractmethod
    def measure(self, evidence: Evidence, tilt: float, towards: float) -> Measurement:
        """For microphones whose side that faces `towards` is raised by `tilt`, in radians."""


class EarsMeasurer(Measurer):
    """Keeps the side apart, because a head errs about it in the same way however long it listens.

    A tilt leaves the angle from the ears' axis as it is, but brings heights that were not trained.
    """

    def __init__(self, model: Model) -> None:
        spread = refining(len(model.scored_azimuths))
        spread = spread if model.expansion is None else model.expansion @ spread
        # The grid begins at the right ear, so that a side is a slice.
        super().__init__(model, np.roll(spread, _QUARTER, axis=1))
        self._folding = np.minimum(
            (np.arange(COUNT) + _QUARTER) % COUNT, (MIRROR + _QUARTER) % COUNT
        )
        self._levels = None
        if model.mixtures.steering is not None and model.sounds_different_behind:
            levels = model.mixtures.means[:, :, 0, 1] @ self._spread
            self._levels = levels.T.astype(np.float32, order="C")

    def measure(self, evidence: Evidence, tilt: float, towards: float) -> Measurement:
        row, weight, best_possible, heard, trust = evidence
        front, behind = row[: 2 * _QUARTER + 1], row[2 * _QUARTER :]
        peaks = front.argmax(), behind.argmax() + 2 * _QUARTER
        best_front, best_behind = row.item(peaks[0]), row.item(peaks[1])
        shape = 0.0
        if self._levels is not None:
            levels = np.array([heard, self._levels[peaks[0]], self._levels[peaks[1]]])
            shape = _shape(levels, trust)
        best, scale = max(best_front, best_behind), self._sharpness / weight
        np.maximum(front[1:], behind[::-1], out=front[1:])
        lateral: Density = (front - best).take(self._folding)
        lateral *= scale
        fit = (best - weight * self._floor) / best_possible
        # The overlap of the heights that were trained with those that a tilted head meets.
        trained = math.exp(-((tilt / HEIGHT_DEVIATION) ** 2) / 4)
        lean = (best_front - best_behind) * scale
        return Measurement(lateral, lean * trained, shape * trained, fit, weight)


def _shape(levels: Floats, trust: Floats) -> float:
    """Of (3, bands): the first row's weighted correlation with the second, less the third's."""
    shares = np.sqrt(trust)
    shares /= np.add.reduce(shares)
    levels -= levels.dot(shares)[:, None]
    (own, front, behind), (_, in_front, _), (_, _, at_back) = (
        (levels * shares).dot(levels.T).tolist()
    )
    difference = front / math.sqrt(in_front + FLAT) - behind / math.sqrt(at_back + FLAT)
    return float(difference / math.sqrt(own + FLAT))
