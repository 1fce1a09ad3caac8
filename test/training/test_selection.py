import numpy as np
import pytest

from binaural_localization.cues.gammatone import GammatoneCues
from binaural_localization.cues.interface import Cues
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.training.selection import (
    Trials,
    band_merits,
    rank_by_error,
    rank_greedily,
    vote,
)


def trials(means, spread=1.0):
    """Four directions, with `means` (bands, 4) of a cue that is drawn as it is modelled."""
    means = np.array(means, float)[..., None, None]
    mixtures = Mixtures(np.ones(means.shape[:3]), means, np.full_like(means, spread**2))
    noise = np.random.default_rng(0).normal(0, spread, (4, 10, 100, len(means), 1))
    heard = [
        Cues(means[:, index, 0] + noise[index], np.ones(noise.shape[1:4], np.float32))
        for index in range(4)
    ]
    return Trials(GammatoneCues("itd"), mixtures, np.radians([0, 10, 20, 30]), heard)


def test_the_vote_counts_frames_and_not_likelihood():
    frames = np.array([[0, 0, 0]] * 3 + [[0, 1, 0]] * 2 + [[0, 0, 99]], float)
    assert vote(frames) == 1


def test_bands_without_error_are_ordered_by_discrimination():
    scenes = trials([[0, 0, 0, 0], [0, 2, 4, 6], [0, 20, 40, 60]])
    ranking = rank_by_error(scenes)
    assert ranking.order.tolist() == [2, 1, 0]
    assert ranking.band_errors == pytest.approx([15, 0, 0])
    assert ranking.enough == 1
    assert band_merits(scenes)[1][[0, 2]] == pytest.approx([0, 2], abs=0.01)


def test_two_bands_are_kept_where_neither_is_enough():
    ranking = rank_by_error(trials([[0, 0, 9, 9], [0, 0, 0, 0], [0, 9, 0, 9]]))
    assert ranking.order.tolist() == [0, 2, 1]
    assert ranking.enough == 2


def test_greedy_ranking_prefers_a_band_that_adds_something_to_a_copy():
    ranking = rank_greedily(trials([[0, 0, 9, 9], [0, 0, 9, 9], [0, 9, 0, 9]]))
    assert ranking.order[1] == 2
