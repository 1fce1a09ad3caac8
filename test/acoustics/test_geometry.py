import math

import numpy as np
import pytest
from scipy.signal import coherence, welch
from scipy.special import j0

from binaural_localization import angles
from binaural_localization.acoustics.rooms import diffuse_noise, reverberant_tail
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.acoustics.synthetic import coloured_noise


def interaural(impulse, hertz, rate=48_000):
    left, right = np.exp(-2j * np.pi * hertz * np.arange(len(impulse)) / rate) @ impulse
    return np.angle(left / right) / (2 * np.pi * hertz), abs(left), abs(right)


@pytest.mark.parametrize("rate", [48_000, 16_000])
def test_a_pair_is_a_plain_delay_at_any_rate(rate):
    impulse = pair_responses(0.2).resampled(rate).nearest(math.radians(30))
    assert interaural(impulse, 1000, rate) == pytest.approx((0.1 / 343, 1, 1), rel=2e-3)


def test_a_sphere_has_the_textbook_limits():
    impulse = sphere_responses(0.09).nearest(math.radians(90))
    # At low frequencies the delay is 3a/c, and at high ones the facing ear's pressure doubles.
    assert interaural(impulse, 93.75)[0] == pytest.approx(3 * 0.09 / 343, rel=0.02)
    assert interaural(impulse, 15_000)[1] == pytest.approx(2, rel=0.03)


def test_diffuse_noise_at_a_pair_has_the_coherence_of_a_ring_of_sources():
    noise = diffuse_noise(np.random.default_rng(0), pair_responses(0.1).resampled(16_000), 160_000)
    hertz, measured = coherence(*noise.T, 16_000)
    assert measured[2:60] == pytest.approx(j0(2 * np.pi * hertz[2:60] * 0.1 / 343) ** 2, abs=0.08)


def test_a_tail_has_its_decay_time_and_its_level():
    head = pair_responses(0.1).resampled(16_000)
    tail = reverberant_tail(np.random.default_rng(0), head, 0.5, 6)
    assert 10 * np.log10(np.sum(head.nearest(0) ** 2) / np.sum(tail**2)) == pytest.approx(
        6, abs=0.3
    )
    early, late = (np.sum(tail[start : start + 1600] ** 2) for start in (1600, 4000))
    assert 10 * np.log10(early / late) == pytest.approx(60 * 0.15 / 0.5, abs=1)


def test_behind_is_plus_pi():
    assert angles.wrap(-math.pi) == angles.mirror(0.0) == angles.grid(72)[36] == math.pi


def test_each_ear_of_a_sphere_has_its_own_gain():
    plain, uneven = sphere_responses(0.09), sphere_responses(0.09, gains=(0.5, -1))
    np.testing.assert_allclose(uneven.impulses, plain.impulses * [0.5, -1], atol=1e-12)


def test_coloured_noise_is_half_down_at_its_corner_and_falls_6_db_an_octave():
    hertz, power = welch(coloured_noise(np.random.default_rng(0), 160_000, 16_000, 1000), 16_000)
    flattened = (power * (1 + (hertz / 1000) ** 2))[2:-1]
    assert flattened == pytest.approx(flattened.mean(), rel=0.15)
