"""The direct sound's response between each pair of microphones, from a sound heard in a room."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from binaural_localization.calibration.sound import FREQUENCIES, Array, CrossSpectra

SMOOTHING_HZ = 80 + 0.06 * FREQUENCIES
"""A reflection ripples the spectrum once per 1/delay, a head's own shape much more slowly."""
HALF_TRUST = 0.3
MOST_LEVEL_DB = 35.0

_KERNEL = np.exp(-0.5 * ((FREQUENCIES[:, None] - FREQUENCIES) / SMOOTHING_HZ) ** 2)
_KERNEL /= _KERNEL.sum(axis=0)


@dataclass(frozen=True, eq=False)
class DirectPath:
    """Each pair's first microphone over its second, as the left ear over the right.

    But for `delays`, all are (pairs, FREQUENCIES).
    """

    delays: Array
    """Seconds by which the first leads."""
    remainder: NDArray[np.complex128]
    """The phase that the delay leaves, as unit vectors. An inverted ear's sign is in it."""
    level_db: Array
    trust: Array
    """From 0, where the source had no energy or the recording no bandwidth, to 1."""

    @property
    def cross(self) -> NDArray[np.complex128]:
        """The whole phase, as unit vectors."""
        return self.remainder * _turn(self.delays)


def direct_covariance(sound: CrossSpectra, polarity: Array) -> Array:
    """(rows, FREQUENCIES): the sum of the blocks, each counted as far as it agrees with the rest.

    That leaves out the ends of words, where the room dominates, and sounds from elsewhere.
    """
    cross = polarity[:, None] * _turn(sound.delays(polarity))
    for _ in range(2):
        weights = np.maximum(sound.agreement(cross), 0) ** 2
        weights /= max(np.quantile(weights, 0.9), 1e-9)
        covariance = np.asarray(weights @ sound.blocks)
        cross = direct_path([covariance], polarity).cross
    return covariance


def direct_path(covariances: Sequence[Array], polarity: Array) -> DirectPath:
    """One direction's path, from the `direct_covariance` of each of its takes."""
    total = CrossSpectra(np.stack(covariances, axis=1))
    delays = total.delays(polarity)
    left, right = np.maximum(total.powers @ _KERNEL, 0)[total.pairs.ends]
    cross = (total.cross / _turn(delays)) @ _KERNEL
    strength = np.abs(cross) + 1e-12
    # Smoothed, the room is noise of equal power in both ears, which leaves the principal
    # eigenvector alone. The plain ratio of the powers would be pulled towards 0 dB.
    level_db = 20 / math.log(10) * np.arcsinh((left - right) / (2 * strength))
    coherence = strength / (np.sqrt(left * right) + 1e-9)
    # Smoothing must not make up evidence beyond the end of a take's band.
    nearby = convolve1d(total.powers[total.pairs.ends].sum(axis=0), np.ones(9), mode="constant")
    evidence = np.clip(nearby, 0, left + right) * np.clip(coherence - 0.15, 0, 1) ** 2
    return DirectPath(
        delays,
        np.exp(1j * np.angle(cross)),
        np.clip(level_db, -MOST_LEVEL_DB, MOST_LEVEL_DB),
        evidence**2 / (evidence**2 + HALF_TRUST**2),
    )


def _turn(delays: Array) -> NDArray[np.complex128]:
    return np.asarray(np.exp(1j * math.tau * FREQUENCIES * delays[:, None]))
