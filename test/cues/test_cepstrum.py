import numpy as np
import pytest

from binaural_localization.cues.cepstrum import CepstrumCues, cosine_basis, ild_cepstrum
from binaural_localization.training.conditions import LEAD_BLOCKS, observe

BOTH = np.arange(2)


def rippled_noise(rate):
    """The left ear is 6 dB louder, plus two periods of a 4 dB ripple up to 14 kHz."""
    frequencies = np.fft.rfftfreq(rate, 1 / rate)
    right = np.fft.rfft(np.random.default_rng(0).standard_normal(rate))
    left = right * 10 ** ((6 + 4 * np.cos(2 * np.pi * frequencies / 7000)) / 20)
    return np.fft.irfft([left, right]).astype(np.float32).reshape(2, 25, -1)


def test_equation_2_is_the_inverse_fourier_transform():
    ratio = np.random.default_rng(0).uniform(0.2, 5, 33).astype(np.float32)
    expected = np.fft.irfft(10 * np.log10(ratio))[:16]
    np.testing.assert_allclose(ild_cepstrum(ratio, cosine_basis(33, 15)), expected, atol=1e-5)


@pytest.mark.parametrize(("rate", "band"), [(8000, 0), (16_000, 1), (44_100, 1), (96_000, 1)])
def test_a_known_ripple_lands_in_its_coefficient_of_the_widest_band(rate, band):
    values, valid = CepstrumCues().open(rate, BOTH).frames(rippled_noise(rate))
    expected = np.zeros(16)
    expected[[0, band + 1]] = 3, 1
    np.testing.assert_allclose(values[:, :, band].mean(axis=(0, 1)), expected, atol=0.06)
    assert valid[1:, :, band].all()
    assert not valid[:, :, 1 - band].any()


def test_cues_do_not_depend_on_batching_or_gain():
    audio = rippled_noise(22_050)
    whole = CepstrumCues().open(22_050, BOTH).frames(audio)
    stream = CepstrumCues().open(22_050, BOTH)
    parts = [stream.frames(part) for part in np.split(1e-4 * audio, [1, 9], axis=1)]
    np.testing.assert_allclose(np.concatenate([p.values for p in parts]), whole.values, atol=0.01)
    assert (np.concatenate([p.weights for p in parts]) == whole.weights).all()


def test_frames_in_which_an_ear_is_nearly_silent_are_left_out():
    audio = rippled_noise(16_000)
    audio[1, 3, :320] *= 1e-4
    values, valid = CepstrumCues().open(16_000, BOTH).frames(audio)
    assert not valid[3, 5:29].any()
    assert valid[3, 35:, 1].all()
    assert np.isfinite(values).all()


def test_a_loud_low_tone_does_not_leak_over_the_spectrum():
    audio = rippled_noise(16_000)
    tone = 30 * np.sin(2 * np.pi * 100 * np.arange(16_000) / 16_000).reshape(25, -1)
    values, _ = CepstrumCues().open(16_000, BOTH).frames(audio + tone.astype(np.float32))
    assert values[:, :, 1, 0].mean() == pytest.approx(3, abs=0.6)


def test_in_a_stream_a_block_counts_by_how_far_it_is_above_the_noise():
    def weight(snr_db):
        rng = np.random.default_rng(0)
        audio = rng.normal(0, 1e-3, (17_280, 2))
        audio[16_000:] += rng.normal(0, 1e-3 * 10 ** (snr_db / 20), (1280, 1))
        return observe(CepstrumCues(), audio).weights[25 - LEAD_BLOCKS].sum()

    assert weight(40) == pytest.approx(1, abs=0.05)
    assert weight(10) < 0.25
