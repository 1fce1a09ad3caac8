"""Ranking subbands by how well they localize, and how many of them to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.cues.interface import Cues, CueSet
from binaural_localization.model.mixtures import Floats, Mixtures, Scorer

WORST_ERROR_DEG = 30.0
"""In greedy ranking all errors beyond this count the same, so that a few do not decide it."""
GREEDY_TOLERANCE = 1.02
LEAST_GREEDY_SHARE = 7 / 8
"""Synthetic scenes need few of the bands, but cannot show which a real noise will spoil."""

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Subbands from best to worst. Errors are mean degrees on scenes not used in fitting."""

    order: Indices
    band_errors: Array
    """Of each band alone, by band."""
    errors_by_count: Array
    """Of the best 1, 2, 3... bands together."""
    enough: int
    """The least count that reaches the best accuracy."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Scenes of known direction, to be told apart by `mixtures`."""

    cues: CueSet
    mixtures: Mixtures
    azimuths: Array
    """Of the mixtures."""
    heard: Sequence[Cues]
    """For each of the azimuths, arrays of (trials, frames, bands, ...)."""

    def scores(self, scorer: Scorer, index: int) -> Floats:
        """Weighted log-likelihoods (bands, trials, frames, azimuths) of one azimuth's scenes."""
        values, weights = self.heard[index].values, self.heard[index].weights
        each: Floats = np.stack([scorer.log_likelihoods(trial) for trial in values], axis=1)
        trust: Floats = weights.transpose(2, 0, 1)[..., None]
        return each * trust

    def errors(self, index: int) -> Array:
        """Equation 6 of Karthik and Ghosh: degrees from one azimuth to each of them."""
        return np.asarray(np.degrees(angles.distance(self.azimuths, self.azimuths[index])))


def frame_decisions(log_likelihoods: Floats) -> Indices:
    """Equations 4 and 5: each frame's likeliest direction, for a sum of bands or for one."""
    return np.asarray(np.argmax(log_likelihoods, axis=-1))


def vote(log_likelihoods: Floats) -> Indices:
    """From (..., frames, azimuths), the direction that most frames decide on.

    A frame that is at the floor for every direction abstains.
    """
    *outer, frames, count = log_likelihoods.shape
    decisions = frame_decisions(log_likelihoods).reshape(-1, frames)
    decided = (np.ptp(log_likelihoods, axis=-1) > 1e-4).ravel()
    cells = decisions + count * np.arange(len(decisions))[:, None]
    tally = np.bincount(cells.ravel(), decided, count * len(decisions))
    return np.asarray(tally.reshape(*outer, count).argmax(axis=-1))


def discrimination(log_likelihoods: Floats, truth: int) -> Array:
    """Bits that a frame tells about the direction, per band, from (bands, ..., azimuths).

    Averaged over directions this estimates the mutual information of cue and direction, which
    still differs between bands that all make no error.
    """
    relative = log_likelihoods - log_likelihoods[..., truth, None]
    surprise = np.log2(np.exp(np.clip(relative, -60, 60)).mean(axis=-1))
    return np.asarray(-surprise.reshape(len(surprise), -1).mean(axis=1), float)


def band_merits(trials: Trials) -> tuple[Array, Array]:
    """Equation 7, each band's mean error by vote, and its discrimination."""
    scorer = Scorer(trials.mixtures, trials.cues.log_floor)
    errors, bits = [], []
    for index in range(len(trials.azimuths)):
        scores = trials.scores(scorer, index)
        errors.append(trials.errors(index)[vote(scores)].mean(axis=1))
        bits.append(discrimination(scores, index))
    return np.mean(errors, axis=0), np.mean(bits, axis=0)


def errors_by_count(trials: Trials, order: Indices) -> Array:
    """The mean error by vote of the first 1, 2, 3... bands of `order` together."""
    scorer = Scorer(trials.mixtures, trials.cues.log_floor)
    errors = [
        trials.errors(index)[vote(np.cumsum(trials.scores(scorer, index)[order], axis=0))]
        for index in range(len(trials.azimuths))
    ]
    return np.asarray(np.mean(errors, axis=(0, 2)))


def rank_by_error(trials: Trials) -> Ranking:
    """Karthik and Ghosh's selection, with ties broken by discrimination."""
    errors, bits = band_merits(trials)
    order = np.lexsort((-bits, errors.round(9)))
    together = errors_by_count(trials, order)
    return Ranking(order, errors, together, int(np.argmin(together.round(9))) + 1)


def rank_greedily(trials: Trials) -> Ranking:
    """Add, again and again, the band that lowers the posterior's expected error most.

    In noise no band is right alone, and the best few together are not the few best.
    """
    scorer = Scorer(trials.mixtures, trials.cues.log_floor)
    directions = range(len(trials.azimuths))
    evidence = np.concatenate([trials.scores(scorer, i).sum(axis=2) for i in directions], axis=1)
    evidence = np.ascontiguousarray(evidence.transpose(0, 2, 1)) * trials.cues.sharpness
    weights = np.concatenate([heard.weights.sum(axis=1) for heard in trials.heard]).T
    # A scene with little in it must stay vague, however few the bands.
    weights = weights + np.float32(1 / len(weights))
    errors = np.minimum([trials.errors(index) for index in directions], WORST_ERROR_DEG)
    costs = np.repeat(errors.astype(np.float32), len(trials.heard[0].values), axis=1)

    def expected_error(bands_evidence: Floats, weight: Floats) -> float:
        log = bands_evidence / weight
        posterior = np.exp(np.maximum(log - log.max(axis=0), -60))
        return float(np.mean(np.einsum("at,at->t", posterior, costs) / posterior.sum(axis=0)))

    alone = np.array([expected_error(*band) for band in zip(evidence, weights, strict=True)])
    order: list[int] = []
    together = []
    while len(order) < len(evidence):
        so_far, weight = evidence[order].sum(axis=0), weights[order].sum(axis=0)
        error, band = min(
            (expected_error(so_far + evidence[band], weight + weights[band]), band)
            for band in set(range(len(evidence))) - set(order)
        )
        order.append(band)
        together.append(error)
    least = round(LEAST_GREEDY_SHARE * len(order))
    allowed = np.array(together[least - 1 :])
    enough = least + int(np.argmax(allowed <= GREEDY_TOLERANCE * allowed.min()))
    return Ranking(np.array(order), alone, np.array(together), enough)
