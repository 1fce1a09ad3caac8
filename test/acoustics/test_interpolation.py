from dataclasses import replace

import numpy as np
import pytest

from binaural_localization import angles
from binaural_localization.acoustics.guided import guided_responses
from binaural_localization.acoustics.interpolation import (
    interpolate_responses,
    signal_to_deviation_ratio,
    spectral_distortion,
)
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.io.sofa import read_sofa
from binaural_localization.training.preparation import every, only

GRID = angles.grid(72)


def pulses(degrees, left_delays, gains):
    """Smooth pulses at known times; the right ear's is always at tap 40."""
    centres = np.stack([left_delays, np.full(len(degrees), 40)], axis=1)
    shapes = np.exp(-0.25 * (np.arange(100)[:, None] - centres[:, None]) ** 2)
    return HeadResponses(np.radians(degrees), shapes * np.array(gains)[:, None, None], 48_000)


def ratio_error(head, truth):
    """Per direction, the mean |log| error of the ratio between the ears from 0.2 to 4 kHz."""
    spectra = [np.fft.rfft(h.impulses, 1600, axis=1)[:, 20:400] for h in (head, truth)]
    ours, true = (spectrum[..., 0] / spectrum[..., 1] for spectrum in spectra)
    return np.abs(np.log(ours / true)).mean(axis=1)


def test_arrival_time_and_level_move_in_step_on_uneven_spacing():
    measured = pulses([40, -10, 0], [28, 44, 40], [2, 1, 1])
    found = interpolate_responses(measured, np.radians([10, 40, -3]))
    expected = pulses([10, 40, -3], [37, 28, 41.2], [1.25, 2, 1])
    np.testing.assert_allclose(found.impulses, expected.impulses, atol=2e-3)


def test_an_unmeasured_rear_mirrors_the_front_and_a_measured_one_does_not():
    front = pulses([-60, 0, 60], [50, 40, 30], [1, 1, 1])
    found = interpolate_responses(front, np.radians([20, 160])).impulses
    np.testing.assert_allclose(found[0], found[1], atol=2e-3)
    cross = pulses([-90, 0, 90, 180], [40] * 4, [1, 1, 1, 3])
    assert interpolate_responses(cross, np.radians(-135)).impulses.max() == pytest.approx(2)


def test_a_known_gain_gives_the_known_distortions():
    impulse = np.random.default_rng(0).standard_normal((64, 2))
    assert signal_to_deviation_ratio(impulse, 0.9 * impulse) == pytest.approx([20, 20])
    assert spectral_distortion(impulse, 0.1 * impulse) == pytest.approx([20, 20])


def test_spectral_distortion_is_a_root_mean_square():
    flat, tilted = np.array([[1.0], [0]]), np.array([[1.0], [0.5]])
    expected = np.sqrt(np.mean((20 * np.log10([1.5, 0.5])) ** 2))
    assert spectral_distortion(flat, tilted, bins=2) == pytest.approx(expected)


@pytest.mark.parametrize(
    "head",
    [
        pair_responses(0.058),
        pair_responses(0.4),
        sphere_responses(0.06, (1.3, -1.75), gains=(0.5, -1.0)),
    ],
    ids=["close pair", "wide pair", "lopsided sphere"],
)
@pytest.mark.parametrize("shared", ["as measured", "scrambled"])
def test_the_guide_fills_an_uneven_arc_whatever_the_ears_share(head, shared):
    head = head.resampled(16_000)
    arc = only(head, [-80, -55, -20, 0, 35, 60, 90])
    if shared == "scrambled":
        filters = np.random.default_rng(0).standard_normal((7, 6))
        impulses = [
            np.apply_along_axis(np.convolve, 0, *p) for p in zip(arc.impulses, filters, strict=True)
        ]
        arc = replace(arc, impulses=np.array(impulses))
    found = guided_responses(arc, GRID)
    errors = ratio_error(found, head)
    assert errors[np.isin(GRID, arc.azimuths)].max() < 0.005
    assert errors[np.cos(GRID) > 0].mean() < 0.06
    np.testing.assert_allclose(
        found.nearest(np.radians(170)), found.nearest(np.radians(10)), atol=1e-9
    )


def test_the_guide_beats_blending_on_a_measured_head(data_dir):
    head = only(read_sofa(data_dir / "heads/KEMAR_HRTFs_lfcorr.sofa"), range(0, 360, 5))
    head = head.resampled(16_000)
    guided, blended = (
        ratio_error(method(every(head, 30), head.azimuths), head).mean()
        for method in (guided_responses, interpolate_responses)
    )
    assert guided < 0.6 * blended


def test_the_guide_keeps_measured_directions_that_are_unlike_any_sphere():
    head = only(sphere_responses(0.08).resampled(16_000), [-60, -45, -30, 0, 30, 45, 60])
    head = replace(
        head, impulses=head.impulses * np.random.default_rng(0).uniform(0.5, 2, (7, 1, 2))
    )
    found = only(guided_responses(head, GRID), np.degrees(head.azimuths))
    assert ratio_error(found, head).max() < 0.004
