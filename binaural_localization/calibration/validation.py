"""Leave one direction out: where a head made from all the others hears it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binaural_localization import angles
from binaural_localization.acoustics.array import filled_in, fit_array
from binaural_localization.acoustics.guided import guided_responses
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.calibration.delay_curve import same_side
from binaural_localization.calibration.direct_path import DirectPath
from binaural_localization.calibration.head import arc_ends, head_responses
from binaural_localization.calibration.sound import FREQUENCIES, Array
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.training.trainer import Progress

MOST_LEFT_OUT = 24
_SEARCHED = angles.grid(144)
_STAGE = "Leaving out each direction"


@dataclass(frozen=True)
class LeftOut:
    """One direction, as the others hear it."""

    heard_at: float
    """Radians. For two ears or a line, on the label's own side of them, front or back."""
    error_deg: float
    margin: float
    """How much better that side matches than the other, where a perfect match scores 1.
    Infinite for an array that hears all round."""


def leave_out(
    azimuths: Array,
    paths: Sequence[DirectPath],
    polarity: Array,
    tilt: float | None,
    progress: Progress,
) -> dict[int, LeftOut]:
    """By index, for all but an arc's two ends and some of very many directions.

    `tilt` is that of the axis through the ears, about which front and back mirror. Without
    one, each direction is looked for round the full circle.
    """
    inner = np.setdiff1d(np.arange(len(paths)), arc_ends(azimuths))
    tried = np.unique(inner[np.linspace(0, len(inner) - 1, MOST_LEFT_OUT).round().astype(int)])
    results: dict[int, LeftOut] = {}
    for index in tried.tolist():
        progress(_STAGE, len(results), len(tried))
        others = [path for other, path in enumerate(paths) if other != index]
        head = head_responses(np.delete(azimuths, index), others, polarity)
        scores = _matches(_round_the_circle(head), paths[index])
        own_side = same_side(_SEARCHED, azimuths[index], tilt)
        heard_at = _peak(scores, int(np.argmax(np.where(own_side, scores, -np.inf))))
        error = math.degrees(angles.distance(heard_at, float(azimuths[index])))
        margin = scores[own_side].max() - scores[~own_side].max(initial=-np.inf)
        results[index] = LeftOut(heard_at, error, margin)
    progress(_STAGE, len(tried), len(tried))
    return results


def _round_the_circle(head: HeadResponses) -> HeadResponses:
    """At `_SEARCHED`, filled in as training does it."""
    if head.microphones == 2:
        return guided_responses(head, _SEARCHED)
    return filled_in(head, fit_array(head), _SEARCHED)


def _matches(circle: HeadResponses, path: DirectPath) -> Array:
    """How like those of `path` each azimuth's phases and levels are, up to 1."""
    inside = np.flatnonzero(circle.sample_rate / 2 > FREQUENCIES)
    time = np.arange(circle.impulses.shape[1]) / circle.sample_rate
    transform = np.exp(-2j * np.pi * time[:, None] * FREQUENCIES[inside])
    spectra = circle.impulses.transpose(0, 2, 1) @ transform
    units, decibels = np.exp(1j * np.angle(spectra)), 20 * np.log10(np.abs(spectra) + 1e-9)
    first, second = pairs_of(circle.microphones).ends
    cosines = (units[:, first] * (units[:, second] * path.cross[:, inside]).conj()).real
    levels = decibels[:, first] - decibels[:, second] - path.level_db[:, inside]
    likeness, trust = (2 * cosines + np.exp(-((levels / 5) ** 2))) / 3, path.trust[:, inside] + 1e-9
    return np.asarray(np.tensordot(likeness, trust / trust.sum()))


def _peak(scores: Array, best: int) -> float:
    before, peak, after = scores.take([best - 1, best, best + 1], mode="wrap")
    offset = np.clip((after - before) / max(2 * (2 * peak - before - after), 1e-9), -0.5, 0.5)
    return angles.wrap(float(_SEARCHED[best] + offset * _SEARCHED[1]))
