"""The pairs' delays against azimuth, as any compact head or array has them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.acoustics.direct_sound import fit_plane_wave
from binaural_localization.calibration.sound import Array, size_of
from binaural_localization.model.array import THIN

STRAY = 0.22
"""A delay further off the curve than this share of its amplitude belongs to another direction."""
NEAR_AN_EAR = math.radians(35)
"""As far from it as the tuning heads' delays jump to the longer way."""
_SOLIDITIES = np.linspace(0, 1, 5)
_TILTS = np.radians(np.arange(-30, 31, 3))
_SKEWS = np.linspace(-0.3, 0.3, 7)
_MOST_PAIRS = 80
ARRAY_STRAY = 0.42
"""`STRAY` for an array, whose amplitude is a mean over all azimuths: a label that is 24° wrong."""
_IN_STEP = 0.05
"""The weight, in takes, of the belief that an array's channels have no delay of their own."""
_MOST_TRIPLES = 200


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

    def azimuth_of(self, delay: Array, near: float) -> float:
        """The direction with this (1,) delay, in front of the ears or behind them as `near` is."""
        half = np.radians(np.arange(-90.0, 91)) + (math.pi if math.cos(near) < -1e-6 else 0)
        candidates = angles.wrap(half + self.tilt)
        return float(candidates[np.argmin(np.abs(self(candidates) - delay))])

    def strays(self, azimuths: Array, delays: Array) -> Array:
        """Each (1,) delay's distance from those that its azimuth can have, where 1 is too far.

        From near an ear, sound reaches the other by two ways round the head, and the longer may be
        the louder. So there, any delay that is too long is still that of the side.
        """
        both = self(azimuths), delays[:, 0]
        expected, heard = ((one - self.offset) / self.amplitude for one in both)
        near_an_ear = np.abs(np.sin(azimuths - self.tilt)) > math.cos(NEAR_AN_EAR)
        detour = near_an_ear & (heard * np.sign(expected) > np.abs(expected))
        return np.where(detour, 0, np.abs(heard - expected) / STRAY)


@dataclass(frozen=True, eq=False)
class PlaneWave:
    """The delays of bare microphones anywhere. A shell stretches them, but keeps their course."""

    terms: Array
    """(3, pairs) in seconds: the constant, and what the azimuth's cosine and sine add."""

    def __call__(self, azimuths: Array) -> Array:
        return np.asarray(self.terms[0] + _directions(azimuths) @ self.terms[1:])

    @property
    def offset(self) -> float:
        """The size of the delays that no direction changes."""
        return float(size_of(self.terms[0]))

    @property
    def amplitude(self) -> float:
        """The size of the others, over all azimuths."""
        return float(size_of(self.terms[1:].ravel()))

    @property
    def tilt(self) -> float | None:
        """As a `DelayCurve`'s, for microphones in a line. None for those that hear all round."""
        axes, extents, _ = np.linalg.svd(self.terms[1:], full_matrices=False)
        if extents[1] >= THIN * extents[0]:
            return None
        return math.atan2(axes[1, 0], axes[0, 0]) % math.pi - math.pi / 2

    def azimuth_of(self, delays: Array, near: float) -> float:
        """The direction with these delays: of a line's two, that on the side of `near`."""
        candidates = angles.grid(360)
        candidates = candidates[same_side(candidates, near, self.tilt)]
        return float(candidates[np.argmin(size_of(self(candidates) - delays))])

    def strays(self, azimuths: Array, delays: Array) -> Array:
        """Each take's distance from the delays of its azimuth, where 1 is too far."""
        return np.asarray(size_of(self(azimuths) - delays) / (ARRAY_STRAY * self.amplitude))


def same_side(azimuths: Array, near: float, tilt: float | None) -> NDArray[np.bool_]:
    """Which are before the microphones' line, or behind it, as `near` is. With no line, all."""
    if tilt is None:
        return np.ones(len(azimuths), bool)
    return np.asarray(np.cos(azimuths - tilt) * np.copysign(1, np.cos(near - tilt)) >= 0)


def fit_curve(azimuths: Array, delays: Array) -> DelayCurve | PlaneWave:
    """The curve through most of (takes, pairs) delays, whatever a minority of them does.

    Two ears are known to be left and right. Of an array, nothing is known.
    """
    if delays.shape[1] == 1:
        return _fit_ears(azimuths, delays[:, 0])
    rng = np.random.default_rng(0)
    tolerance = ARRAY_STRAY * np.median(size_of(delays)) + 1e-9
    triples = [rng.permutation(len(delays))[:3] for _ in range(_MOST_TRIPLES)]
    waves = [plane_wave(azimuths[some], delays[some]) for some in triples]
    misses = min((size_of(wave(azimuths) - delays) / tolerance for wave in waves), key=_cost)
    near = misses < max(1, np.median(misses))
    return plane_wave(azimuths[near], delays[near])


def plane_wave(azimuths: Array, delays: Array) -> PlaneWave:
    """The least-squares fit to all of (takes, pairs) delays."""
    return PlaneWave(fit_plane_wave(_directions(azimuths), delays, _IN_STEP))


def _directions(azimuths: Array) -> Array:
    return angles.unit_vectors(azimuths)[:, :2]


def _fit_ears(azimuths: Array, delays: Array) -> DelayCurve:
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
