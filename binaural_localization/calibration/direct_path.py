"""The direct sound's response between the ears, from a sound heard in a room."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.calibration.sound import FREQUENCIES, Array, CrossSpectra
from binaural_localization.cues.spectra import REAL

SMOOTHING_HZ = 80 + 0.06 * FREQUENCIES
"""A reflection ripples the spectrum once per 1/delay, a head's own shape much more slowly."""
HALF_TRUST = 0.3
MOST_LEVEL_DB = 35.0

_KERNEL = np.exp(-0.5 * ((FREQUENCIES[:, None] - FREQUENCIES) / SMOOTHING_HZ) ** 2)
_KERNEL /= _KERNEL.sum(axis=0)


@dataclass(frozen=True, eq=False)
class DirectPath:
    """The left ear over the right, at each of `FREQUENCIES`."""

    delay: float
    """Seconds by which the left ear leads."""
    remainder: NDArray[np.complex128]
    """The phase that the delay leaves, as unit vectors. An inverted ear's sign is in it."""
    level_db: Array
    trust: Array
    """From 0, where the source had no energy or the recording no bandwidth, to 1."""

    @property
    def cross(self) -> NDArray[np.complex128]:
        """The whole phase, as unit vectors."""
        return self.remainder * _turn(self.delay)


def direct_covariance(sound: CrossSpectra, polarity: int) -> Array:
    """(4, FREQUENCIES): the sum of the blocks, each counted as far as it agrees with the rest.

    That leaves out the ends of words, where the room dominates, and sounds from elsewhere.
    """
    cross = polarity * _turn(sound.delay(polarity))
    for _ in range(2):
        weights = np.maximum(sound.agreement(cross), 0) ** 2
        weights /= max(np.quantile(weights, 0.9), 1e-9)
        covariance = np.asarray(weights @ sound.blocks)
        cross = direct_path([covariance], polarity).cross
    return covariance


def direct_path(covariances: Sequence[Array], polarity: int) -> DirectPath:
    """One direction's path, from the `direct_covariance` of each of its takes."""
    total = CrossSpectra(np.stack(covariances, axis=1))
    delay = total.delay(polarity)
    left, right = np.maximum(total.blocks[:REAL].sum(axis=1) @ _KERNEL, 0)
    cross = (total.cross / _turn(delay)) @ _KERNEL
    strength = np.abs(cross) + 1e-12
    # Smoothed, the room is noise of equal power in both ears, which leaves the principal
    # eigenvector alone. The plain ratio of the powers would be pulled towards 0 dB.
    level_db = 20 / math.log(10) * np.arcsinh((left - right) / (2 * strength))
    coherence = strength / (np.sqrt(left * right) + 1e-9)
    # Smoothing must not make up evidence beyond the end of a take's band.
    nearby = np.convolve(total.blocks[:REAL].sum(axis=(0, 1)), np.ones(9), "same")
    evidence = np.clip(nearby, 0, left + right) * np.clip(coherence - 0.15, 0, 1) ** 2
    return DirectPath(
        delay,
        np.exp(1j * np.angle(cross)),
        np.clip(level_db, -MOST_LEVEL_DB, MOST_LEVEL_DB),
        evidence**2 / (evidence**2 + HALF_TRUST**2),
    )


def _turn(delay: float) -> NDArray[np.complex128]:
    return np.asarray(np.exp(1j * math.tau * FREQUENCIES * delay))
