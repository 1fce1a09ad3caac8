import numpy as np
import pytest
from scipy import stats

from binaural_localization.model.mixtures import Mixtures, Scorer


@pytest.mark.parametrize("components", [1, 3])
def test_scores_are_scipys_von_mises_of_the_steered_slots_times_a_normal_density(components):
    rng = np.random.default_rng(0)
    weights, steering = rng.dirichlet(np.ones(components), (4, 6)), rng.uniform(-9, 9, (4, 6, 3))
    means, variances = (rng.uniform(*span, (4, 6, components, 2)) for span in ((-3, 3), (0.1, 4)))
    phases, shares = rng.uniform(-3, 3, (5, 2, 4, 3)), rng.dirichlet(np.ones(3), (5, 2, 4))
    levels, trust = rng.uniform(-3, 3, (5, 2, 4, 1)), rng.random((5, 2, 4))
    values = np.concatenate((shares * np.cos(phases), shares * np.sin(phases), levels), axis=3)

    left = (phases[..., None, :] - steering)[..., None, :]
    slots = stats.vonmises.logpdf(left, 1 / variances[..., :1], means[..., :1])
    phase = np.exp(np.sum(shares[..., None, None, :] * slots, axis=-1))
    level = stats.norm.pdf(levels[..., None], means[..., 1], np.sqrt(variances[..., 1]))
    density = np.maximum(np.sum(weights * phase * level, axis=-1), np.exp(-70))
    expected = np.einsum("tfb,tfba->ta", trust, np.log(density))

    scorer = Scorer(Mixtures(weights, means, variances, steering), log_floor=-70)
    assert scorer.evidence(values, trust) == pytest.approx(expected, abs=1e-3)
    assert scorer.evidence(np.float32(values), np.float32(trust)) == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("components", [1, 2])
def test_an_outlier_scores_the_floor_everywhere(components):
    ones = np.ones((1, 3, components, 1))
    mixtures = Mixtures(ones[..., 0] / components, ones * np.arange(3)[:, None, None], ones)
    assert Scorer(mixtures, -9).log_likelihoods(np.array([[[500.0]]])) == pytest.approx(-9)
