"""The delay between the ears against azimuth, as any compact head has it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from binaural_localization import angles
from binaural_localization.calibration.sound import Array

STRAY = 0.22
"""A delay further off the curve than this share of its amplitude belongs to another direction."""
NEAR_AN_EAR = math.radians(35)
"""As far from it as the tuning heads' delays jump to the longer way."""
_SOLIDITIES = np.linspace(0, 1, 5)
_TILTS = np.radians(np.arange(-30, 31, 3))
_SKEWS = np.linspace(-0.3, 0.3, 7)
_MOST_PAIRS = 80


@dataclass(frozen=True)
class DelayCurve:
    """From the sine of two bare microphones (`solidity` 0) to Woodworth's sphere (1)."""

    offset: float
    amplitude: float
    """Seconds at the left side, less `offset`. Negative if the labels are mirrored."""
    solidity: float = 0.0
    tilt: float = 0.0
    """Radians by which the axis through the ears is turned."""
    skew: float = 0.0
    """How much longer the delays are in front than on average. Ears set forward shorten them."""

    def __call__(self, azimuths: Array) -> Array:
        sine, cosine = np.sin(azimuths - self.tilt), np.cos(azimuths - self.tilt)
        shape = (sine + self.solidity * np.arcsin(sine)) / (1 + self.solidity * math.pi / 2)
        return np.asarray(self.offset + self.amplitude * shape * (1 + self.skew * cosine))

    def azimuth_of(self, delay: float, near: float) -> float:
        """The direction with this delay, in front of the ears or behind them as `near` is."""
        half = np.radians(np.arange(-90.0, 91)) + (math.pi if math.cos(near) < -1e-6 else 0)
        candidates = angles.wrap(half + self.tilt)
        return float(candidates[np.argmin(np.abs(self(candidates) - delay))])

    def strays(self, azimuths: Array, delays: Array) -> Array:
        """Each delay's distance from those that its azimuth can have, where 1 is too far.

        From near an ear, sound reaches the other by two ways round the head, and the longer may be
        the louder. So there, any delay that is too long is still that of the side.
        """
        expected, heard = ((one - self.offset) / self.amplitude for one in (self(azimuths), delays))
        near_an_ear = np.abs(np.sin(azimuths - self.tilt)) > math.cos(NEAR_AN_EAR)
        detour = near_an_ear & (heard * np.sign(expected) > np.abs(expected))
        return np.where(detour, 0, np.abs(heard - expected) / STRAY)


def fit_curve(azimuths: Array, delays: Array) -> DelayCurve:
    """The curve through most of the delays, whatever a minority of them does."""
    first, second = np.triu_indices(len(delays), 1)
    apart = np.abs(np.sin(azimuths[first]) - np.sin(azimuths[second]))
    pairs = np.random.default_rng(0).permutation(np.flatnonzero(apart >= 0.3 * apart.max()))
    first, second = first[pairs[:_MOST_PAIRS]], second[pairs[:_MOST_PAIRS]]
    # One scale for all candidates, or the steepest would always explain the most.
    tolerance = STRAY * np.ptp(np.quantile(delays, [0.1, 0.9])) / 2 + 1e-9
    best, least = DelayCurve(float(np.median(delays)), 0.0), math.inf
    both_sides = np.cos(azimuths).min() < -0.3 and np.cos(azimuths).max() > 0.3
    for solidity, tilt, skew in product(_SOLIDITIES, _TILTS, _SKEWS if both_sides else [0.0]):
        plain = DelayCurve(0.0, 1.0, solidity, tilt, skew)
        shape = plain(azimuths)
        slopes = (delays[first] - delays[second]) / (shape[first] - shape[second] + 1e-12)
        misses = delays - delays[first, None] - slopes[:, None] * (shape - shape[first, None])
        near = np.abs(misses[np.argmin(_cost(misses / tolerance))]) < tolerance
        basis = np.stack([np.ones_like(shape), shape], axis=1)
        offset, amplitude = np.linalg.lstsq(basis[near], delays[near], rcond=None)[0]
        # Few directions leave the shape open; then the plainest head wins.
        cost = _cost((delays - offset - amplitude * shape) / tolerance)
        cost += 2 * (tilt**2 + skew**2) + 0.05 * (solidity - 0.5) ** 2
        if cost < least:
            best, least = replace(plain, offset=offset, amplitude=amplitude), float(cost)
    return best


def _cost(misses: Array) -> Array:
    return np.asarray(np.minimum(misses**2, 1).sum(axis=-1))
