"""Voices that are hard to notice. The soft and the breathy one are made from read speech."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, istft, sosfilt, stft

from benchmarks.corpus import SPEECH_RATE, Split, utterance
from binaural_localization.acoustics.rooms import Audio

VOICES = ("plain", "child", "soft", "breathy")
SOFT_CORNER_HZ = 700
"""Above this a soft voice falls by a further 6 dB an octave."""
SOFT_ATTACK_SECONDS = 0.1
BREATH_FRAME = 256
BREATH_SMOOTHING_HZ = 150
"""Enough to hide the harmonics and keep the formants."""


def spoken(rng: np.random.Generator, voice: str, split: Split, seconds: float) -> Audio:
    """An utterance in one of `VOICES`, at any level."""
    words = utterance(rng, split, seconds, children=voice == "child")
    if voice == "soft":
        attack = np.minimum(1, np.arange(len(words)) / (SOFT_ATTACK_SECONDS * SPEECH_RATE))
        return attack * sosfilt(butter(1, SOFT_CORNER_HZ, fs=SPEECH_RATE, output="sos"), words)
    return words + _breath(rng, words) if voice == "breathy" else words


def _breath(rng: np.random.Generator, words: Audio) -> Audio:
    """Noise with the words' power and spectral envelope."""
    frequencies, _, spectra = stft(words, SPEECH_RATE, nperseg=BREATH_FRAME)
    power = gaussian_filter1d(np.abs(spectra) ** 2, BREATH_SMOOTHING_HZ / frequencies[1], axis=0)
    phases = np.exp(2j * np.pi * rng.random(power.shape))
    breath = istft(np.sqrt(power) * phases)[1][: len(words)]
    return np.asarray(breath * words.std() / breath.std())
