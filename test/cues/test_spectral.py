import numpy as np
import pytest
from scipy.signal import stft

from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.cues.foreground import ForegroundStream, Use
from binaural_localization.cues.noise import NoiseTracker
from binaural_localization.cues.spectra import Spectra
from binaural_localization.cues.spectral import SLOTS, SpectralCues


def test_the_spectra_are_scipys():
    audio = np.random.default_rng(0).standard_normal((2, 6400)).astype(np.float32)
    ours = Spectra(16_000).covariances(audio.reshape(2, 10, 640))
    _, _, frames = stft(np.pad(audio, ((0, 0), (352, 0))), nperseg=512, noverlap=352, boundary=None)
    left, right = frames[:, 2:250].transpose(0, 2, 1).reshape(2, 10, 4, -1) / 2
    cross = left * right.conj()
    expected = np.stack([abs(left) ** 2, abs(right) ** 2, cross.real, cross.imag], axis=1)
    assert ours == pytest.approx(expected, abs=1e-7)


def test_the_noise_estimate_ignores_bursts_above_it():
    rng = np.random.default_rng(0)
    audio = rng.standard_normal((2, 100, 640)).astype(np.float32)
    steady = Spectra(16_000).covariances(audio).mean(axis=(0, 2))
    audio[:, np.arange(100) % 20 > 8] *= 10
    tracker = NoiseTracker(248)
    for block in Spectra(16_000).covariances(audio).mean(axis=2):
        tracker.learn(block)
    assert sum(tracker.background.powers) == pytest.approx(steady[:2].sum(), rel=0.15)


def heard_with(cues, rate, delay, gain):
    """A voice whose right ear is late, weaker by `gain`, and 6 dB more so above 1.5 kHz."""
    rng, block = np.random.default_rng(0), rate // 25
    source = np.concatenate([np.zeros(12 * block), speech_like(rng, 3, rate)])
    frequencies = np.fft.rfftfreq(len(source), 1 / rate)
    shadow = np.where(frequencies > 1500, 0.5, 1) * np.exp(-2j * np.pi * frequencies * delay)
    audio = np.array([source, gain * np.fft.irfft(np.fft.rfft(source) * shadow)])
    samples = np.float32(audio + rng.normal(0, 1e-4, audio.shape)).reshape(2, -1, block)
    foreground = ForegroundStream(rate).hear(samples, [Use.STILL] * samples.shape[1])
    values, weights = cues.open(rate, np.arange(32)).observe(foreground)
    return values[:, 0], weights[:, 0]


@pytest.mark.parametrize("rate", [8000, 48_000])
@pytest.mark.parametrize("delay", [150e-6, 1.2e-3])
def test_a_band_steered_by_its_delay_adds_up_even_on_a_wide_pair(rate, delay):
    cues = SpectralCues()
    values, weights = heard_with(cues, rate, delay, 1.0)
    carried = cues.centres < 0.4875 * rate
    assert (
        weights[:, carried].any(axis=0).all() and not weights[:, cues.slots[:, 0] > rate / 2].any()
    )
    slots = values[..., :SLOTS] + 1j * values[..., SLOTS:-1]
    steered = np.sum(slots * np.exp(-2j * np.pi * cues.slots * delay), axis=2).real
    assert np.average(steered[:, carried], axis=0, weights=weights[:, carried]).min() > 0.85


@pytest.mark.parametrize(
    ("gain_db", "shadow_db", "kept"), [(0, 0, 0), (0, 2, 2), (0, 9, 4), (3, 9, 1)]
)
def test_level_is_the_shadow_less_what_only_the_microphones_can_have_added(
    gain_db, shadow_db, kept
):
    cues = SpectralCues(gain_db=gain_db, shadow_db=shadow_db)
    values, weights = heard_with(cues, 16_000, 150e-6, 10 ** (-4 / 20))
    levels = np.average(values[..., -1], axis=0, weights=weights)
    assert levels[cues.centres < 1200] == pytest.approx(kept, abs=0.3)
    assert levels[cues.centres > 1900] == pytest.approx(kept + 6.02, abs=0.3)
