import numpy as np
import pytest

from binaural_localization.cues.interface import Cues
from binaural_localization.cues.spectral import SLOTS
from binaural_localization.training.steered import Templates, fit_scatter


def test_the_scatter_of_weighted_phases_and_levels_is_recovered():
    rng, count = np.random.default_rng(0), 6000
    phases, direct = np.full((1, 1, SLOTS), 3.1), np.array([[20.0]])
    templates = Templates(phases, direct, 0 * direct)
    # A third each: the direct sound, the same in a room, and rubbish that has no weight.
    kinds = np.arange(count) % 3
    turns = rng.vonmises(np.choose(kinds, [3.1, 3.1, 0]), np.choose(kinds, [12, 1.5, 50]))
    levels = rng.normal(np.choose(kinds, [20, 8, -20]), np.choose(kinds, [2, 3, 1]))
    slots = np.repeat([np.cos(turns), np.sin(turns)], SLOTS, axis=0) / SLOTS
    cues = Cues(np.vstack([slots, levels]).T[:, None, None], 1.0 * (kinds < 2)[:, None, None])

    scatter = fit_scatter(templates, [(cues, 0)], log_floor=-30)
    assert scatter.weights.ravel() == pytest.approx([0.5, 0.5], abs=0.03)
    assert scatter.concentrations.ravel() == pytest.approx([12, 1.5], rel=0.15)
    assert scatter.shadows.ravel() == pytest.approx([1, 0.4], abs=0.03)
    assert scatter.level_variances.ravel() == pytest.approx([4, 9], rel=0.15)
