"""What sound devices and wiring do to a channel. Each takes (frames, microphones) at 16 kHz."""

import numpy as np
from scipy.signal import istft, lfilter, stft

from binaural_localization.acoustics.synthetic import speech_like

RATE = 16_000


def with_channel(audio, channel, signal):
    changed = audio.copy()
    changed[:, channel] = signal
    return changed


def late(signal, seconds):
    return np.pad(signal, (round(seconds * RATE), 0))[: len(signal)]


def hiss(audio, rng):
    """A preamplifier's, with no microphone before it."""
    return rng.normal(0, 0.01 * audio.std(), len(audio))


def beam(audio):
    """The sum of all, with one a sample later."""
    return (audio.sum(axis=1) - audio[:, 0] + late(audio[:, 0], 1 / RATE)) / audio.shape[1]


def suppressed(signal, most_db=15):
    """Spectral subtraction, down to `most_db`."""
    spectra = stft(signal, nperseg=256)[2]
    power = lfilter([0.5], [1, -0.5], np.abs(spectra) ** 2)
    noise = 3 * np.quantile(power, 0.2, axis=1, keepdims=True)
    gains = np.maximum(1 - noise / (power + 1e-30), 10 ** (-most_db / 20))
    return istft(spectra * gains)[1][: len(signal)]


def levelled(signal, most_db=20, seconds=0.3):
    """Automatic gain control: the inverse of the recent level, up to `most_db`."""
    rate = 1 / (seconds * RATE)
    level = np.sqrt(lfilter([rate], [1, rate - 1], signal**2))
    return signal / np.maximum(level / level.max(), 10 ** (-most_db / 20))


def playback(audio, rng):
    """Another voice, which never passed through the room."""
    return audio.std() * speech_like(rng, len(audio) / RATE + 1, RATE)[: len(audio)]


FAULTS = {
    "digital silence": ("dead channel", lambda audio, one, rng: 0),
    "only hiss": ("dead channel", lambda audio, one, rng: hiss(audio, rng)),
    "only crosstalk": (
        "dead channel",
        lambda audio, one, rng: 0.005 * audio[:, one - 1] + hiss(audio, rng) / 3,
    ),
    "a copy": ("copied channel", lambda audio, one, rng: 0.7 * audio[:, one - 1]),
    "playback": ("playback channel", lambda audio, one, rng: playback(audio, rng)),
    "a beam": ("processed channel", lambda audio, one, rng: beam(audio)),
    "noise suppression": ("processed channel", lambda audio, one, rng: suppressed(audio[:, one])),
    "gain control": ("processed channel", lambda audio, one, rng: levelled(audio[:, one])),
    "all three, 30 ms late": (
        "processed channel",
        lambda audio, one, rng: late(levelled(suppressed(beam(audio))), 0.03),
    ),
    "1 ms late": ("late channel", lambda audio, one, rng: late(audio[:, one], 0.001)),
    "inverted": ("inverted polarity", lambda audio, one, rng: -audio[:, one]),
}
"""By name: what `binaural check` should call it, and what is on channel `one` instead."""


def spoilt(audio, fault, channel, rng):
    return with_channel(audio, channel, FAULTS[fault][1](audio, channel, rng))
