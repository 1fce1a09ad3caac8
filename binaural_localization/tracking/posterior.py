"""From a track's density, which is of where the sound seems to be, to where the talker is.

Listening for longer removes none of three errors: the spectrum's word on front and back, an angle
that height or another head has bent, and an echo that is as loud as the voice. How likely each is
comes from logistic regressions on how well the sound fits.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.model.interpolation import folded, neighbours
from binaural_localization.model.model import AZIMUTHS as POSTERIOR_AZIMUTHS
from binaural_localization.model.model import Model
from binaural_localization.tracking.circle import AZIMUTHS, IN_FRONT, MIRROR, SIDE, Density, kernel
from binaural_localization.tracking.fitted import FITTED, Fitted
from binaural_localization.tracking.height import Heights
from binaural_localization.tracking.track import Track

TOLERANCE = math.radians(10)
FINE = math.radians(2)
"""The error for a talker at ear level, on the model's own head."""
ROUGH_SINE = 0.08
"""The error in the sine of the angle otherwise, apart from height: 5° ahead."""
ROUGH = math.radians(8)
"""That error for microphones that hear all round, which no height misleads."""
ELEVATIONS = np.radians([-20, 0, 10, 20, 30, 45])
"""Evenly likely."""
NEAR_MEASURED = math.radians(20)
"""Further than this from any measured direction, confidence fades, by 1/e in as much again."""
WIDEST_SPACING = math.radians(30)
PAPERS_GAIN, PAPERS_HALF_WEIGHT = 3.0, 8.0
"""The log odds of a side for the papers' cue sets, which the regressions were not fitted to: their
gain, and the blocks of clear speech that earn half of it. Chosen on the tuning heads."""

_GRID = angles.grid(POSTERIOR_AZIMUTHS)
_APART = angles.distance(AZIMUTHS[:, None], _GRID)
WITHIN = np.clip((TOLERANCE - _APART) / _GRID[1] + 0.5, 0, 1).astype(np.float32)
"""(degrees, a posterior's azimuths): how much of each of those is within the tolerance."""


def _bent(broadside: float) -> Density:
    """Two ears hear only the angle from their axis: sin(seeming) = sin(azimuth) cos(elevation)."""
    seeming, true = AZIMUTHS[:, None] - broadside, _GRID - broadside
    sines = np.sin(true) * np.cos(ELEVATIONS)[:, None, None]
    shares = np.exp(-0.5 * ((np.sin(seeming) - sines) / ROUGH_SINE) ** 2).sum(axis=0)
    # Each keeps to its side, but for what is too near an ear to have one.
    shares *= 1 + np.tanh(np.cos(seeming) * np.cos(true) / ROUGH_SINE / 2)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True) + 1e-12, np.float32)


BINS = kernel(_APART / FINE)


def guarded(odds: float, margin: float) -> float:
    """The spectrum's log odds for the front, less `margin` where they would make a side sure.

    Up to the prior's own odds they choose the side in full. Taken at their word beyond those, they
    would be wrong in one sure answer in six, and at every block of that talker's.
    """
    prior = math.log(IN_FRONT / (1 - IN_FRONT))
    excess = abs(odds + prior) - prior
    return odds - math.copysign(min(max(excess, 0.0), margin), odds + prior)


class Place(NamedTuple):
    """Where one talker is."""

    azimuth: float
    posterior: Density
    behind: float
    """The probability that they are behind the ears."""
    side_odds: float
    """The log odds that the spectrum gives the front."""
    speed: float
    elevation: float | None


class Locator:
    """Places tracks, knowing what was measured of the model's head."""

    def __init__(self, model: Model, fitted: Fitted = FITTED, left_out: Sequence[int] = ()) -> None:
        array = model.array and model.array.without(left_out)
        self.broadside = array.broadside if array else 0
        """As in `Tracker`."""
        if self.broadside is None:
            errors, rough = (
                [fitted.all_round_rough, fitted.all_round_astray],
                kernel(_APART / ROUGH),
            )
        else:
            errors, rough = [fitted.rough, fitted.astray], _bent(math.radians(self.broadside))
        self._regressions, self._fitted = np.array([fitted.side, *errors]), fitted
        self.kernels = np.hstack((BINS, rough))
        """From a density to the fine posterior, and then the rough one."""
        self._heights = None
        if model.array and array and array.tells_elevation:
            self._heights = Heights(model.array.elevations, fitted.height_temper)
        measured = model.measured_azimuths
        gaps = angles.distance(_GRID[:, None], measured).min(axis=1) / NEAR_MEASURED
        self._credit = (WITHIN * np.exp(-(np.maximum(gaps - 1, 0) ** 2))).astype(np.float32)
        copied = AZIMUTHS if array else folded(measured, AZIMUTHS)
        # Where one side is only a copy of the other, any difference is the interpolation's.
        own = (copied == AZIMUTHS) & (copied == AZIMUTHS)[MIRROR]
        self._sided: list[bool] = (own & (not array and model.sounds_different_behind)).tolist()
        before, after, _ = neighbours(measured, copied)
        spacing = (measured[after] - measured[before]) % math.tau / WIDEST_SPACING
        self._spacings = np.minimum(spacing, 1).tolist()
        self._generic, self._steered = float(model.generic), model.mixtures.steering is not None
        self._shadowed = float(np.abs(model.mixtures.peaks()[..., -1]).mean() > 1)

    def features(self, track: Track, elevation: float | None = None) -> list[float]:
        """What the errors are regressed on: how well the talker's sound fits, how much there was,
        its share of all sound, how far aside it is, and what kind of model hears it there."""
        peak, weight = int(track.density.argmax()), track.weight + 1e-9
        # Microphones that hear all round are as unsure overhead as two ears are at the side.
        angle = (elevation or 0) if self.broadside is None else math.radians(peak - self.broadside)
        fit, aside = track.fit / weight, math.sin(angle) ** 2
        amount, share = weight / (weight + 1), weight / (track.all_weight + 1e-9)
        sound = (1.0, fit, fit * fit, amount, share, aside)
        kind = (self._generic, self._generic * fit, self._shadowed, self._spacings[peak])
        return [*sound, *kind, aside**4, aside * fit, aside * self._shadowed]

    def leanings(self, track: Track) -> tuple[float, float, float]:
        """The spectrum's word on the side, none where it cannot tell: the likelihoods', which has
        heavy tails and means little if neither side fits; the ILD's shape; and how far aside the
        talker is, since both lean to the front there."""
        peak, weight = int(track.density.argmax()), track.weight + 1e-9
        if not self._sided[peak]:
            return 0.0, 0.0, 0.0
        lean, shape = track.leaning(peak)
        lean = math.asinh(lean / weight) * (track.fit / weight) ** 2
        return lean, shape / weight, abs(math.sin(math.radians(peak)))

    def _side_odds(self, track: Track, gain: float) -> float:
        """The log odds that the spectrum gives the front."""
        fitted = self._fitted
        if self._steered:
            lean, shape, aside = self.leanings(track)
            odds = gain * (lean + fitted.shape * shape - fitted.front_bias * aside)
        else:
            peak, weight = int(track.density.argmax()), track.weight + 1e-9
            lean = math.asinh(track.leaning(peak)[0] / weight) * self._sided[peak]
            odds = PAPERS_GAIN * lean * weight / (weight + PAPERS_HALF_WEIGHT)
        return fitted.side_limit * math.tanh(odds / fitted.side_limit)

    def place(self, track: Track, anywhere: Density, bounded: bool = True) -> Place:
        """`anywhere` is the posterior of a talker of whom nothing is known. It has zeros only
        if `bounded`."""
        elevation = None
        if self._heights:
            sums = self._heights.unheard if track.heights is None else track.heights
            elevation = self._heights.elevation(sums, track.weight)
        features = self.features(track, elevation)
        gain, rough, astray = map(math.exp, self._regressions.dot(features).tolist())
        odds = self._side_odds(track, gain)
        density = track.density
        if odds:
            density = density * (1 + math.tanh(guarded(odds, self._fitted.side_margin) / 2) * SIDE)
        both = density.dot(self.kernels).reshape(2, POSTERIOR_AZIMUTHS)
        azimuth = _summit(density, int(_REWARD.dot(both[0]).argmax()))
        mass, front = _MASS_AND_SIDE.dot(density).tolist()
        behind, mass = (1 - front / mass) / 2, mass * (1 + rough)
        if bounded:
            both *= anywhere > 1e-6
            mass = float(both.sum(axis=1).dot((1, rough))) + 1e-30
        share = 1 / (mass * (1 + astray))
        posterior = np.array((share, share * rough), np.float32).dot(both)
        posterior += astray / (1 + astray) * anywhere
        return Place(azimuth, posterior, behind, odds, track.speed, elevation)

    def confidence(self, azimuth: float, posterior: Density) -> float:
        """The probability of being within the tolerance of `azimuth`."""
        return min(1.0, float(self._credit[round(math.degrees(azimuth))].dot(posterior)))


_REWARD = (np.exp(-_APART / TOLERANCE) + np.cos(_APART) / 20).astype(np.float32)
"""Of answering each degree: much for being near, and a little for not being far."""
_MASS_AND_SIDE = np.array([np.ones_like(SIDE), SIDE])
_REACH = np.arange(-11, 12)
_MIDDLE = (1 - 1e-5 * _REACH**2).astype(np.float32)  # Decides where the density is flat.


def _summit(density: NDArray[np.float32], near: int) -> float:
    """The highest point within the tolerance of a degree, by a Gaussian through three cells."""
    cells = density.take(near + _REACH, mode="wrap") * _MIDDLE
    top = int(cells[1:-1].argmax())
    before, peak, after = (math.log(x + 1e-30) for x in cells[top : top + 3].tolist())
    bend = 2 * peak - before - after
    offset = (after - before) / (2 * bend) if bend > 1e-6 and before <= peak >= after else 0.0
    return angles.wrap(math.radians(near + top - 10 + offset))


@lru_cache(maxsize=4)
def locator_for(model: Model, left_out: tuple[int, ...] = ()) -> Locator:
    """It holds nothing of a stream, so all streams share it."""
    return Locator(model, FITTED, left_out)
