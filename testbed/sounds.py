"""Sound from a known direction, by a plain delay and not by the package's renderer."""

import math

import numpy as np

from binaural_localization.acoustics.synthetic import speech_like

SPACING = 0.15
MODEL = f"pair:{SPACING}"
"""The model that fits these sounds."""


def talker(azimuth_deg, seconds, rate, seed=0):
    """Float32 (frames, 2): 0.4 s of microphone noise, then speech-like sound in that noise."""
    rng = np.random.default_rng(seed)
    frames = round(seconds * rate)
    source = np.concatenate([np.zeros(round(0.4 * rate)), speech_like(rng, seconds, rate)])[:frames]
    # A talker on the left reaches the right ear later.
    delay = SPACING * math.sin(math.radians(azimuth_deg)) / 343
    shift = np.exp(-2j * np.pi * np.fft.rfftfreq(frames, 1 / rate) * delay)
    ears = np.column_stack([source, np.fft.irfft(np.fft.rfft(source) * shift, frames)])
    return (0.04 * ears + 0.0005 * rng.standard_normal(ears.shape)).astype(np.float32)


def late(audio, samples):
    """With the right channel that many samples late."""
    return np.column_stack([audio[:, 0], np.roll(audio[:, 1], samples)])
