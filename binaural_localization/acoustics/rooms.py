"""Synthetic rooms round a head: reverberant tails and diffuse noise."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.signal import oaconvolve

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.synthetic import coloured_noise

Audio: TypeAlias = "NDArray[np.floating[Any]]"
FIELD_DIRECTIONS = 24
REFLECTIONS = 8


def convolve(source: Audio, impulse: Audio) -> Audio:
    """A mono source through a (taps, microphones) response, cut to the source's length."""
    return np.asarray(oaconvolve(source[:, None], impulse, axes=0)[: len(source)])


def diffuse_noise(
    rng: np.random.Generator, head: HeadResponses, frames: int, corner_hz: float = 270.0
) -> Audio:
    """Audio of unit power: independent `coloured_noise` from all round. It loops cleanly."""
    length = max(frames, head.impulses.shape[1])
    spectrum = sum(
        np.fft.rfft(coloured_noise(rng, length, head.sample_rate, corner_hz))[:, None]
        * np.fft.rfft(head.nearest(azimuth), length, axis=0)
        for azimuth in angles.grid(FIELD_DIRECTIONS)
    )
    noise = np.fft.irfft(spectrum, length, axis=0)[:frames]
    return np.asarray(noise / noise.std())


def reverberant_tail(
    rng: np.random.Generator, head: HeadResponses, rt60: float, direct_to_reverberant_db: float
) -> Audio:
    """A response of a few reflections and a diffuse decay, with no direct sound.

    It starts at the same instant as the head's responses, and its energy is set against their mean.
    """
    rate = head.sample_rate
    time = np.arange(round((0.03 + 0.8 * rt60) * rate)) / rate
    decay = 10 ** (-3 * time / rt60)
    arrivals = rng.standard_normal((FIELD_DIRECTIONS, len(time)))
    arrivals *= decay * np.clip((time - 0.004) / 0.02, 0, 1)
    arrivals /= np.linalg.norm(arrivals)
    delays = (rng.uniform(0.003, 0.03, REFLECTIONS) * rate).astype(int)
    arrivals[rng.integers(FIELD_DIRECTIONS, size=REFLECTIONS), delays] += 0.3 * decay[delays]
    impulses = np.stack([head.nearest(azimuth) for azimuth in angles.grid(FIELD_DIRECTIONS)])
    tail = oaconvolve(arrivals[:, :, None], impulses, axes=1).sum(axis=0)
    gain = np.sqrt(np.sum(impulses**2) / FIELD_DIRECTIONS / np.sum(tail**2))
    return np.asarray(tail * gain * 10 ** (-direct_to_reverberant_db / 20))
