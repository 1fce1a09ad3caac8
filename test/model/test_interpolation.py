from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from binaural_localization import angles
from binaural_localization.model.interpolation import (
    folded,
    interpolate_mixtures,
    posterior_spline,
    spline_weights,
    widened_to_neighbours,
)
from binaural_localization.model.mixtures import Mixtures, Scorer
from binaural_localization.model.steering import unwrapped

GRID = angles.grid(72)


def test_weights_give_scipys_periodic_spline_on_uneven_spacing():
    knots = np.radians([0, 25, 70, 100, 160, 200, 250, 300, 330])
    values = np.random.default_rng(0).standard_normal(9)
    spline = CubicSpline([*knots, 2 * np.pi], [*values, values[0]], bc_type="periodic")
    ours = spline_weights(angles.wrap(knots[::-1]), GRID) @ values[::-1]
    np.testing.assert_allclose(ours, spline(GRID), atol=1e-6)


def test_noise_in_close_measurements_is_not_magnified_across_a_gap():
    weights = spline_weights(np.radians(np.arange(-150, 151)), GRID)
    assert np.abs(weights).sum(axis=1).max() < 4


def test_a_posterior_of_the_front_is_mirrored_to_the_back():
    front = np.radians(np.arange(-90, 91, 30))
    np.testing.assert_allclose(
        np.sin(front) @ posterior_spline(front, GRID), np.sin(GRID), atol=0.01
    )


@pytest.mark.parametrize("arc", [range(-90, 91, 30), range(-80, 81, 20), [0, 30, 60], [-90, 0, 70]])
def test_all_of_an_unmeasured_rear_is_folded_and_none_of_the_front(arc):
    expected = np.arcsin(np.sin(GRID))
    np.testing.assert_allclose(folded(np.radians(arc), GRID), expected, atol=1e-7)


def core_and_skirt(azimuths):
    """A narrow and a wide component."""
    core = np.stack([0.7 * np.sin(azimuths), 10 * np.cos(azimuths)], axis=-1)[None]
    means = np.stack([core, core + np.array([0, 3])], axis=2)
    variances = np.exp(np.cos(azimuths))[:, None, None] * [[0.01], [1]] + 0 * means
    return Mixtures(np.array([0.8, 0.2]) + 0 * means[..., 0], means, variances)


@pytest.mark.parametrize("polarity", [1, -1])
def test_phases_that_turn_many_times_between_directions_are_unwrapped_and_splined(polarity):
    measured, hz = angles.grid(12), np.geomspace(200, 7000, 40)

    def phasors(azimuths):
        return polarity * np.exp(2j * np.pi * hz * 1e-3 * np.sin(azimuths)[:, None])

    phases, delays = unwrapped(phasors(measured), hz)
    assert delays == pytest.approx(1e-3 * np.sin(measured), abs=3e-6)
    steered = replace(core_and_skirt(measured), steering=phases[None])
    found = interpolate_mixtures(steered, measured, GRID).steering[0]
    assert np.abs(np.exp(1j * found) - phasors(GRID)).max() < 0.03


def test_parameters_are_matched_and_splined():
    measured = np.random.default_rng(0).permutation(angles.grid(12))
    mixtures = core_and_skirt(measured)
    for values in (mixtures.weights, mixtures.means, mixtures.variances):
        values[:, ::2] = values[:, ::2, ::-1].copy()
    found, truth = interpolate_mixtures(mixtures, measured, GRID), core_and_skirt(GRID)
    found = found.take(np.argsort(-found.weights[0, 0]), axis=2)
    np.testing.assert_allclose(found.weights, truth.weights, atol=1e-6)
    np.testing.assert_allclose(found.means, truth.means, atol=0.02)
    np.testing.assert_allclose(found.variances, truth.variances, rtol=0.01)


def test_mixtures_of_unequal_size_keep_their_densities_where_they_were_measured():
    measured = angles.grid(4)
    weights = np.array([[[0.7, 0.3, 0], [0.2, 0.3, 0.5]] * 2])
    means = np.random.default_rng(0).normal(0, 3, (1, 4, 3, 1))
    mixtures = Mixtures(weights, means, np.ones_like(means))
    values = np.linspace(-5, 5, 11)[:, None, None]
    before, after = (
        Scorer(each, -50).log_likelihoods(values)
        for each in (mixtures, interpolate_mixtures(mixtures, measured, measured))
    )
    np.testing.assert_allclose(after, before, atol=1e-6)


def test_widened_mixtures_reach_half_way_to_their_neighbours():
    means = np.array([6.0, 0, 12]).reshape(1, 3, 1, 1)
    mixtures = Mixtures(np.ones((1, 3, 1)), means, np.ones_like(means))
    widened = widened_to_neighbours(mixtures, np.radians([0, -30, 30]))
    assert widened.variances == pytest.approx(1 + 3**2)
