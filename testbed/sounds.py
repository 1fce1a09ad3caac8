"""Sound from a known direction, by a plain delay and not by the package's renderer."""

import math

import numpy as np

from binaural_localization.acoustics.synthetic import speech_like

SPACING = 0.15
EARS = [[0, SPACING, 0], [0, 0, 0]]
MODEL = f"pair:{SPACING}"
"""The model that fits these sounds."""


def talker(azimuth_deg, seconds, rate, seed=0):
    """Float32 (frames, 2): 0.4 s of microphone noise, then speech-like sound in that noise."""
    return array_talker(EARS, azimuth_deg, 0, seconds, rate, seed)


def array_talker(positions, azimuth_deg, elevation_deg, seconds, rate, seed=0, sound=None):
    """The same at bare microphones, (count, 3) in metres. `sound` replaces the speech-like one."""
    rng = np.random.default_rng(seed)
    frames = round(seconds * rate)
    sound = speech_like(rng, seconds, rate) if sound is None else np.resize(sound, frames)
    source = np.concatenate([np.zeros(round(0.4 * rate)), sound])[:frames]
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    towards = [math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]
    # A microphone that is further from the talker than the first one hears them later.
    delays = np.subtract(positions[0], positions) @ towards * math.cos(elevation) / 343
    shifts = np.exp(-2j * np.pi * np.outer(np.fft.rfftfreq(frames, 1 / rate), delays))
    heard = np.fft.irfft(np.fft.rfft(source)[:, None] * shifts, frames, axis=0)
    return (0.04 * heard + 0.0005 * rng.standard_normal(heard.shape)).astype(np.float32)


def late(audio, samples):
    """With the right channel that many samples late."""
    return np.column_stack([audio[:, 0], np.roll(audio[:, 1], samples)])
