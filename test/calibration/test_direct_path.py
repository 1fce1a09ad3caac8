import math

import numpy as np
import pytest

from binaural_localization.calibration.delay_curve import fit_curve
from binaural_localization.calibration.direct_path import direct_covariance, direct_path
from binaural_localization.calibration.sound import FREQUENCIES, hear
from testbed.sounds import SPACING, talker
from testbed.takes import RATE, head, take


def path_of(sound):
    return direct_path([direct_covariance(sound, np.ones(1))], np.ones(1))


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
def test_a_plain_delay_and_gain_are_found_at_any_rate(rate):
    path = path_of(hear(talker(40, 3, rate) * [1, 0.5], rate).foreground)
    heard = path.trust[0] > 0.5
    assert path.delays[0] == pytest.approx(SPACING * math.sin(math.radians(40)) / 343, abs=4e-6)
    assert np.abs(path.level_db[0, heard] - 6.02).max() < 0.5
    assert FREQUENCIES[heard].max() == pytest.approx(min(rate / 2, 7800), abs=200)


@pytest.mark.parametrize("kind", ["speech", "noise"])
def test_the_room_is_taken_out(kind):
    analysis = hear(take(60, kind, seconds=5).audio, RATE)
    path = path_of(analysis.foreground if kind == "speech" else analysis.steady())
    left, right = np.fft.rfft(head().nearest(math.radians(60)), 512, axis=0)[2:].T
    true = (left / right)[: len(FREQUENCIES)]
    assert np.abs(np.angle(path.cross / true)).mean() < 0.12
    assert np.abs(path.level_db - 20 * np.log10(np.abs(true))).mean() < 2


def test_someone_who_speaks_up_from_elsewhere_is_left_out():
    alone = take(30, seconds=4).audio
    interrupted = np.concatenate([alone, 2 * take(-45, seconds=1.2).audio])
    clean, mixed = (path_of(hear(audio, RATE).foreground) for audio in (alone, interrupted))
    assert np.abs(np.angle(mixed.cross / clean.cross)).mean() < 0.03


def test_the_curve_ignores_a_minority():
    azimuths = np.radians(np.arange(-90, 91, 20))
    delays = 20e-6 + 170e-6 * np.sin(azimuths)[:, None]
    delays[[1, 7, 8]] = delays[[7, 1, 4]]
    curve = fit_curve(azimuths, delays)
    assert np.flatnonzero(curve.strays(azimuths, delays) > 1).tolist() == [1, 7, 8]
    assert math.degrees(curve.azimuth_of(delays[1], azimuths[1])) == pytest.approx(50, abs=2)
    assert math.degrees(curve.azimuth_of(delays[1], math.pi)) == pytest.approx(130, abs=2)
