"""What one block says about where a sound is."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from binaural_localization.cues.interface import Cues
from binaural_localization.model.mixtures import Floats, Scorer
from binaural_localization.model.model import Model
from binaural_localization.tracking.circle import COUNT, MIRROR, Density

_QUARTER = COUNT // 4
FLAT = 5.0
"""In dB²: the variance over the bands that noise alone gives an ILD."""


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


class Measurer:
    """Scores cues against a model, and puts the result on the tracker's grid.

    The side is kept apart because a head errs about it in the same way however long it listens.
    """

    def __init__(self, model: Model) -> None:
        self._scorer = Scorer(model.mixtures, model.cues.log_floor)
        self._sharpness, self._floor = model.cues.sharpness, model.cues.log_floor
        mixtures, scored = model.mixtures, len(model.scored_azimuths)
        # Fourier interpolation, to a grid that begins at the right ear so that a side is a slice.
        spread = np.fft.irfft(np.fft.rfft(np.eye(scored)), COUNT) * COUNT / scored
        spread = spread if model.expansion is None else model.expansion @ spread
        self._spread = np.roll(spread, _QUARTER, axis=1).astype(np.float32)
        self._folding = np.minimum(
            (np.arange(COUNT) + _QUARTER) % COUNT, (MIRROR + _QUARTER) % COUNT
        )
        own = self._scorer.log_likelihoods(mixtures.as_cues(mixtures.peaks()[None, :, 0, 0], 0))
        self._ranges = (own[:, 0, 0] - self._floor).astype(np.float32)
        self._levels = None
        if mixtures.steering is not None and model.sounds_different_behind:
            self._levels = (mixtures.means[:, :, 0, 1] @ self._spread).T.astype(
                np.float32, order="C"
            )

    def measure(self, cues: Cues) -> list[Measurement | None]:
        """Each block's, or None where nothing stood above the background."""
        by_band = np.add.reduce(cues.weights, 1)
        weights = np.add.reduce(by_band, 1).tolist()
        found: list[Measurement | None] = [None] * len(weights)
        if present := [index for index, weight in enumerate(weights) if weight > 1e-9]:
            chosen = cues if len(present) == len(found) else (part[present] for part in cues)
            rows = self._scorer.evidence(*chosen).astype(np.float32, copy=False) @ self._spread
            ranges = by_band.dot(self._ranges).tolist()
            for index, row in zip(present, rows, strict=True):
                found[index] = self._of(
                    row, weights[index], ranges[index], cues.values[index, 0, :, -1], by_band[index]
                )
        return found

    def _of(
        self, row: Floats, weight: float, best_possible: float, levels: Floats, trust: Floats
    ) -> Measurement:
        front, behind = row[: 2 * _QUARTER + 1], row[2 * _QUARTER :]
        peaks = front.argmax(), behind.argmax() + 2 * _QUARTER
        best_front, best_behind = row.item(peaks[0]), row.item(peaks[1])
        shape = 0.0
        if self._levels is not None:
            shape = _shape(
                np.array([levels, self._levels[peaks[0]], self._levels[peaks[1]]]), trust
            )
        best, scale = max(best_front, best_behind), self._sharpness / weight
        np.maximum(front[1:], behind[::-1], out=front[1:])
        lateral = (front - best).take(self._folding)
        lateral *= scale
        fit = (best - weight * self._floor) / best_possible
        return Measurement(lateral, (best_front - best_behind) * scale, shape, fit, weight)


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


@lru_cache(maxsize=4)
def measurer_for(model: Model) -> Measurer:
    """It holds nothing of a stream, so all streams share it."""
    return Measurer(model)
