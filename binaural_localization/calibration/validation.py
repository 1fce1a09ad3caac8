"""Leave one direction out: where a head made from all the others hears it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binaural_localization import angles
from binaural_localization.acoustics.guided import guided_responses
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.calibration.direct_path import DirectPath
from binaural_localization.calibration.head import arc_ends, head_responses
from binaural_localization.calibration.sound import FREQUENCIES, Array
from binaural_localization.training.trainer import Progress

MOST_LEFT_OUT = 24
_SEARCHED = angles.grid(144)
_STAGE = "Leaving out each direction"


@dataclass(frozen=True)
class LeftOut:
    """One direction, as the others hear it."""

    heard_at: float
    """Radians, on the label's own side of the ears, front or back."""
    error_deg: float
    margin: float
    """How much better that side matches than the other, where a perfect match scores 1."""


def leave_out(
    azimuths: Array, paths: Sequence[DirectPath], polarity: int, tilt: float, progress: Progress
) -> dict[int, LeftOut]:
    """By index, for all but an arc's two ends and some of very many directions.

    `tilt` is that of the axis through the ears, about which front and back mirror.
    """
    inner = np.setdiff1d(np.arange(len(paths)), arc_ends(azimuths))
    tried = np.unique(inner[np.linspace(0, len(inner) - 1, MOST_LEFT_OUT).round().astype(int)])
    results: dict[int, LeftOut] = {}
    for index in tried.tolist():
        progress(_STAGE, len(results), len(tried))
        others = [path for other, path in enumerate(paths) if other != index]
        head = head_responses(np.delete(azimuths, index), others, polarity)
        scores = _matches(guided_responses(head, _SEARCHED), paths[index])
        own_side = np.cos(_SEARCHED - tilt) * np.copysign(1, np.cos(azimuths[index] - tilt)) >= 0
        heard_at = _peak(scores, int(np.argmax(np.where(own_side, scores, -np.inf))))
        error = math.degrees(angles.distance(heard_at, float(azimuths[index])))
        results[index] = LeftOut(heard_at, error, scores[own_side].max() - scores[~own_side].max())
    progress(_STAGE, len(tried), len(tried))
    return results


def _matches(circle: HeadResponses, path: DirectPath) -> Array:
    """How like those of `path` each azimuth's phases and levels are, up to 1."""
    inside = np.flatnonzero(circle.sample_rate / 2 > FREQUENCIES)
    time = np.arange(circle.impulses.shape[1]) / circle.sample_rate
    transform = np.exp(-2j * np.pi * time[:, None] * FREQUENCIES[inside])
    left, right = circle.impulses.transpose(2, 0, 1) @ transform
    phases = np.angle(left * right.conj() * path.cross[inside].conj())
    levels = 20 * np.log10((np.abs(left) + 1e-9) / (np.abs(right) + 1e-9)) - path.level_db[inside]
    likeness = (2 * np.cos(phases) + np.exp(-((levels / 5) ** 2))) / 3
    return np.asarray(np.average(likeness, axis=1, weights=path.trust[inside] + 1e-9))


def _peak(scores: Array, best: int) -> float:
    before, peak, after = scores.take([best - 1, best, best + 1], mode="wrap")
    offset = np.clip((after - before) / max(2 * (2 * peak - before - after), 1e-9), -0.5, 0.5)
    return angles.wrap(float(_SEARCHED[best] + offset * _SEARCHED[1]))
