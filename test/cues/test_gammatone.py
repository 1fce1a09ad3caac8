import numpy as np
import pytest
from scipy import signal

from binaural_localization.cues.filterbank import Filterbank
from binaural_localization.cues.gammatone import (
    GammatoneCues,
    cross_correlation,
    hair_cells,
    time_difference,
)
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.training.conditions import LEAD_BLOCKS, observe
from testbed.sounds import talker

ALL = np.arange(32)


def delayed_noise(rate, itd=0.0, gain=1.0, seconds=0.8):
    """(2, blocks, samples) of the same noise below 7 kHz at any rate, the right ear later."""
    bins = min(round(7000 * seconds), round(rate * seconds / 2))
    spectrum = np.random.default_rng(1).standard_normal((bins, 2)) @ [1, 1j]
    late = spectrum * np.exp(-2j * np.pi * np.arange(bins) / seconds * itd) / gain
    ears = np.fft.irfft([spectrum, late], round(rate * seconds)) * rate / 1000
    return ears.astype(np.float32).reshape(2, round(seconds * 25), -1)


def test_centres_are_the_papers():
    assert GammatoneCues().centres[[0, 6, 16, 31]].round().tolist() == [80, 296, 1042, 4558]


@pytest.mark.parametrize("band", [0, 6, 16, 31])
def test_filters_match_scipy(band):
    rate, centres = 32_000, GammatoneCues().centres[[band]]
    impulse = np.zeros((2, 4, 1280), np.float32)
    impulse[:, 0, 0] = 1
    ours = Filterbank(centres, rate, rate).filter(impulse)[0, 0].ravel()
    reference, _ = signal.gammatone(centres[0], "fir", numtaps=len(ours), fs=rate)
    assert np.abs(ours - reference).max() < 0.01 * np.abs(reference).max()


def test_correlation_is_pearsons_at_every_lag():
    left, right = np.random.default_rng(0).random((2, 206), np.float32)
    ours = cross_correlation(left[3:-3], right, shift=50, reach=3)
    expected = [
        [np.corrcoef(left[start + 3 :][:100], right[start + lag :][:100])[0, 1] for lag in range(7)]
        for start in (0, 50, 100)
    ]
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_exponential_interpolation_is_exact_on_a_gaussian_peak():
    peak = np.exp(-0.1 * (np.arange(-5, 6) - 1.3) ** 2).astype(np.float32)
    assert time_difference(peak[None]) == pytest.approx(1.3, abs=1e-3)


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100, 96_000])
def test_known_delay_and_gain_are_found_at_any_rate(rate):
    values, valid = GammatoneCues().open(rate, ALL).frames(delayed_noise(rate, 0.00023, 2.0))
    itd, ild = np.median(values[2:], axis=(0, 1)).T
    heard = valid[2:].all(axis=(0, 1))
    assert heard.sum() == (28 if rate == 8000 else 31 if rate == 11_025 else 32)
    np.testing.assert_allclose(itd[:24], 0.23, atol=0.01)
    np.testing.assert_allclose(ild[heard], 6.02, atol=0.1)


def test_cues_do_not_depend_on_batching_gain_offset_or_the_other_bands():
    audio = delayed_noise(48_000, -0.0004)
    whole = GammatoneCues().open(48_000, ALL).frames(audio).values
    bands = np.array([20, 1, 6])
    stream = GammatoneCues().open(48_000, bands)
    parts = [stream.frames(part).values for part in np.split(1e-3 * audio + 1e-3, [1, 4], axis=1)]
    np.testing.assert_allclose(np.concatenate(parts)[3:], whole[3:, :, bands], atol=0.02)


def test_silence_is_finite_and_not_valid():
    values, valid = GammatoneCues().open(16_000, ALL).frames(np.zeros((2, 3, 640), np.float32))
    assert np.isfinite(values).all()
    assert not valid.any()


def test_hair_cells_keep_the_root_of_the_positive_half():
    assert hair_cells(np.array([-4, 0, 9], np.float32)).tolist() == [0, 0, 3]


def test_in_a_stream_a_band_counts_only_where_the_source_is_above_the_noise():
    rng = np.random.default_rng(0)
    audio = rng.normal(0, 1e-3, (24_000, 2))
    low_pass = signal.butter(8, 1500, fs=16_000, output="sos")
    audio[16_000:] += signal.sosfilt(low_pass, rng.normal(0, 0.1, 8000))[:, None]
    weights = observe(GammatoneCues(), audio).weights[..., [10, 31]]
    heard, drowned = weights[26 - LEAD_BLOCKS :].sum(axis=(0, 1))
    assert heard > 20 * drowned


def test_a_block_of_speech_in_noise_weighs_about_what_it_does_with_the_default_cues():
    noise = np.random.default_rng(0).normal(0, 0.01, (32_000, 2))
    audio = talker(30, 2, 16_000) + noise
    own, default = (observe(c, audio).weights.sum() for c in (GammatoneCues(), SpectralCues()))
    assert own > default / 2
