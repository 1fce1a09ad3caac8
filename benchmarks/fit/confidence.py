"""The regressions behind the posterior, by maximum likelihood, and the margin on the side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.fit.filter import played
from benchmarks.fit.streams import PAIRS, TURNS, WALKS, Stream
from benchmarks.world.families import ROOM_FAMILY
from benchmarks.world.models import model_for
from binaural_localization import angles
from binaural_localization.tracking.circle import SIDE
from binaural_localization.tracking.fitted import Fitted
from binaural_localization.tracking.posterior import (
    BINS,
    TOLERANCE,
    WITHIN,
    Locator,
    guarded,
)

EVERY = 4
"""Blocks. Those between say little that is new."""
SHAPE_UNIT = 10.0
"""Brings that coefficient to the size of the others, for the search."""
RIDGE = 1e-4
"""On each squared coefficient, per estimate."""
SURE, WRONG_SIDE, MOST_WRONG = 0.8, math.radians(45), 0.025
"""Of the sure estimates that a still head has from the spectrum, that share may be so far out."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Some active estimates, one to a row."""

    families: np.ndarray
    features: np.ndarray
    leans: np.ndarray
    errors: np.ndarray
    masses: np.ndarray
    """(estimates, 3, 5): in all, at the truth and near the answer; of the fine and the rough
    posterior, of those times the side, and of the prior."""

    @classmethod
    def of(cls, streams: Sequence[Stream], fitted: Fitted) -> "Sample":
        locators = {name: Locator(model_for(name), fitted) for name in {s.model for s in streams}}
        sides, rows = np.array([np.ones_like(SIDE), SIDE]), []
        for stream in streams:
            for index, tracker, active in played(stream, fitted):
                if not active or index % EVERY or stream.family == PAIRS:
                    continue
                track, locator = tracker.current, locators[stream.model]
                anywhere, truth = tracker.prior @ BINS, stream.truths[index, 0]
                parts = (track.density * sides @ locator.kernels).reshape(4, -1) * (anywhere > 1e-6)
                azimuth, *_, elevation = locator.place(track, anywhere)
                at, near = BINS[round(math.degrees(truth))], WITHIN[round(math.degrees(azimuth))]
                masses = [np.ones_like(at), at, near] @ np.vstack([parts, anywhere]).T
                lean, error = locator.leanings(track), angles.distance(azimuth, truth)
                rows.append(
                    (stream.family, locator.features(track, elevation), lean, error, masses)
                )
        return cls(*map(np.array, zip(*rows, strict=True)))

    def predicted(self, flat: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """The posterior at the truth, and the confidence, by those parameters."""
        gain, rough, astray = np.exp(np.clip(flat[3:].reshape(3, -1) @ self.features.T, -20, 20))
        leans = self.leans @ [1, SHAPE_UNIT * flat[2], -flat[1]]
        odds = flat[0] * np.tanh(gain * leans / flat[0])
        tilt = np.tanh((np.vectorize(guarded)(odds, margin) if margin else odds) / 2)
        mix = [np.ones_like(tilt), rough, tilt, tilt * rough]
        own = np.einsum("npk,kn->pn", self.masses[..., :4], mix)
        return (own[1:] / (own[0] + 1e-30) + astray * self.masses[:, 1:, 4].T) / (1 + astray)

    def share_wrong(self, confidences: np.ndarray) -> float:
        sure = (confidences > SURE) & ~np.isin(self.families, (ROOM_FAMILY, TURNS, WALKS))
        return float(np.mean(self.errors[sure] > WRONG_SIDE))


def _best(sample: Sample, fitted: Fitted, rough: list[float], astray: list[float]) -> np.ndarray:
    """The loss is the posterior's log density at the truth, plus the confidence's log loss."""

    def loss(flat: np.ndarray) -> float:
        at_truth, confidences = sample.predicted(flat)
        said = np.clip(np.where(sample.errors <= TOLERANCE, confidences, 1 - confidences), 1e-6, 1)
        return float(RIDGE * flat[3:] @ flat[3:] - np.mean(np.log((at_truth + 1e-9) * said**2)))

    of_side = [fitted.side_limit, fitted.front_bias, fitted.shape / SHAPE_UNIT, *fitted.side]
    start = np.array([*of_side, *rough, *astray])
    bounds = [(0.5, 6.0)] + [(None, None)] * (len(start) - 1)
    best = minimize(loss, start, bounds=bounds, options={"maxiter": 80, "maxfun": 10**5}).x.round(3)
    print(f"Loss on {len(sample.errors)} estimates: {loss(start):.3f} to {loss(best):.3f}")
    return best


def fit_all_round(streams: Sequence[Stream], fitted: Fitted) -> Fitted:
    """For arrays that hear all round, whose side is never in doubt."""
    sample = Sample.of(streams, fitted)
    best = _best(sample, fitted, fitted.all_round_rough, fitted.all_round_astray)
    _, rough, astray = best[3:].reshape(3, -1).tolist()
    return replace(fitted, all_round_rough=rough, all_round_astray=astray)


def fit_confidence(streams: Sequence[Stream], fitted: Fitted) -> Fitted:
    """For two ears."""
    sample = Sample.of(streams, fitted)
    best = _best(sample, fitted, fitted.rough, fitted.astray)
    for margin in np.arange(0, 3.1, 0.25).tolist():
        share = sample.share_wrong(sample.predicted(best, margin)[1])
        print(f"With a margin of {margin}, {share:.1%} of sure estimates are on the wrong side")
        if share <= MOST_WRONG:
            break
    side, rough, astray = best[3:].reshape(3, -1).tolist()
    return replace(
        fitted,
        side_limit=best[0],
        front_bias=best[1],
        shape=round(SHAPE_UNIT * best[2], 1),
        side_margin=margin,
        side=side,
        rough=rough,
        astray=astray,
    )
