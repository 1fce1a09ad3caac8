"""Real speech, and sounds that are none, from known directions. Everything is 16 kHz."""

import math
from functools import cache

import numpy as np
import soundfile
from scipy.signal import lfilter

from binaural_localization.shipped import shipped_path
from testbed.sounds import EARS, array_talker

RATE = 16_000
START = 0.4
"""Seconds that `array_talker` waits before a sound."""


@cache
def _recording(name):
    return soundfile.read(shipped_path("config", "demo", f"{name}.ogg"))[0]


def words(seconds, name="reader", skip=0.0):
    """Of unit power, from the first loud sample after `skip` seconds."""
    recording = _recording(name)[round(skip * RATE) :]
    cut = recording[np.argmax(np.abs(recording) > recording.std()) :][: round(seconds * RATE)]
    return cut / cut.std()


def knocks(seconds, seed=0):
    """Bursts of noise that die away, five a second."""
    time = np.arange(round(seconds * RATE)) / RATE
    noise = lfilter([1], [1, -0.5], np.random.default_rng(seed).standard_normal(len(time)))
    sound = noise * np.exp(-(time % 0.2) / 0.04)
    return sound / sound.std()


def heard(sound, azimuth_deg, start, seconds, positions=EARS, elevation_deg=0):
    """(frames, microphones) of `seconds`, in which `sound` begins at `start`."""
    padded = np.pad(sound, (round((start - START) * RATE), round(seconds * RATE)))
    seed = abs(round(azimuth_deg + 1000 * start))
    return array_talker(positions, azimuth_deg, elevation_deg, seconds, RATE, seed, padded)


def source_at(estimate, azimuth_deg):
    """The one source within 10° of there."""
    (found,) = [s for s in estimate.sources if abs(math.degrees(s.azimuth) - azimuth_deg) < 10]
    return found
