import numpy as np
import pytest

from binaural_localization.cues.gammatone import GammatoneCues
from binaural_localization.cues.interface import Cues
from binaural_localization.training.recipes import fit_frames


def clusters(rng, count):
    centres = np.array([[0, 0], [0.6, 4], [-0.5, 9]])[rng.integers(count, size=900)]
    return (centres + rng.normal(0, (0.03, 1), (900, 2))).astype(np.float32)


def fitted(values, weights):
    return fit_frames(GammatoneCues(), Cues(values[None], weights[None]), 0)


def test_each_band_gets_its_true_size_and_spread():
    rng = np.random.default_rng(0)
    values = np.stack([clusters(rng, count) for count in (3, 1, 2)], axis=1)
    mixtures = fitted(values, np.ones((900, 3)))
    assert np.count_nonzero(mixtures.weights, axis=2).ravel().tolist() == [3, 1, 2]
    assert np.sqrt(mixtures.variances[0, 0]) == pytest.approx(np.tile([0.03, 1], (3, 1)), rel=0.15)


def test_observations_without_weight_do_not_count():
    values = clusters(np.random.default_rng(0), 2)[:, None]
    mixtures = fitted(values, 1.0 * (values[..., 0] > 0.3))
    assert mixtures.means.ravel() == pytest.approx([0.6, 4], abs=0.15)


@pytest.mark.parametrize("weight", [0, 1])
def test_a_cue_that_never_varies_gets_its_own_floor(weight):
    mixtures = fitted(np.ones((50, 1, 2)), np.full((50, 1), weight))
    assert mixtures.variances.ravel() == pytest.approx([1e-6, 1e-2], rel=1e-3)
