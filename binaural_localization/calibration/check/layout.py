"""Which order of the channels, and which mounting, best explain when a sound reached each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.calibration.sound import Array
from binaural_localization.model.array import SPEED_OF_SOUND

# Misfits are squared errors as a share of the squared delays, so a talker who is 10° from the
# stated place leaves 0.03. The limits were chosen on the tuning half of `benchmarks.calibration`.
FITS = 0.2
LEAST_GAIN = 0.04
"""By which another order must fit better, besides halving the misfit."""
SCALES = (0.8, 1.7)
"""Of the delays. A sphere lengthens those of bare microphones by up to a half."""
TURN_COST = 0.02
"""Per square radian from the stated mounting, which so wins where the delays cannot tell."""
PLACING = math.radians(12)
"""How well people find a direction by eye."""
_AZIMUTHS = angles.grid(72)
_ELEVATIONS = np.radians([-20, 0, 20, 40, 60])
_BATCH = 2048


@dataclass(frozen=True)
class Layout:
    order: tuple[int, ...]
    """The column of the audio that each of the model's microphones is on."""
    mounting_yaw: float
    misfit: float
    mirrored: bool = False
    """Whether left and right are exchanged in the model's positions."""


class Layouts:
    """Every order at every mounting, for (sounds, microphones) leads in seconds.

    `azimuths` are the sounds', from the robot's front. One that is NaN may be from anywhere.
    """

    def __init__(
        self, positions: Array, leads: Array, azimuths: Array, mounting_yaw: float
    ) -> None:
        self._positions = positions
        directions = angles.unit_vectors(_AZIMUTHS, _ELEVATIONS[:, None])
        self._expected = directions @ (positions - positions.mean(axis=0)).T / SPEED_OF_SOUND
        self._leads = leads - leads.mean(axis=1, keepdims=True)
        self._azimuths, self._stated = azimuths - mounting_yaw, mounting_yaw
        self._orders = np.array(list(permutations(range(len(positions)))))
        self.as_given = self._best(self._orders[:1])
        """With the channels in their order, at whichever mounting fits best."""

    def mirrored(self) -> Layout:
        """The same for the model's mirror image, as of a board that is upside down."""
        return self._best(self._orders[:1], mirrored=True)

    def reordered(self, turned: bool) -> Layout:
        """The best order, at the stated mounting unless the array may be `turned` too."""
        batches = np.array_split(self._orders, len(self._orders) // _BATCH + 1)
        return min((self._best(batch, turned=turned) for batch in batches), key=self._cost)

    def odd_one_out(self) -> int | None:
        """The microphone without which the others fit, if that holds of no other."""
        count, azimuths = len(self._positions), self._azimuths + self._stated
        # Any three delays fit some direction.
        if count < (5 if np.isnan(azimuths).any() or len(azimuths) < 3 else 4):
            return None
        rests = [np.delete(range(count), one) for one in range(count)]
        without = [
            Layouts(self._positions[rest], self._leads[:, rest], azimuths, self._stated).as_given
            for rest in rests
        ]
        best, second = sorted(without, key=lambda layout: layout.misfit)[:2]
        stands_out = is_better(best, second) and is_better(best, self.as_given)
        return without.index(best) if stands_out else None

    def _cost(self, layout: Layout) -> float:
        """Of orders that fit alike, the one that moves the fewest channels."""
        return layout.misfit + float(_moving(np.array(layout.order)))

    def _best(
        self, orders: NDArray[np.intp], mirrored: bool = False, turned: bool = True
    ) -> Layout:
        misfits = np.zeros((len(orders), len(_AZIMUTHS)))
        for leads, azimuth in zip(self._leads, self._azimuths, strict=True):
            own = self._misfits(leads[orders])
            if math.isnan(azimuth):
                misfits += own.min(axis=1, keepdims=True)
            else:
                heard_at = (azimuth - _AZIMUTHS) * (-1 if mirrored else 1)
                misfits += own.take(np.rint(heard_at / _AZIMUTHS[1]).astype(int), 1, mode="wrap")
        misfits /= len(self._leads)
        costs = misfits + _moving(orders)[:, None] + TURN_COST * _AZIMUTHS**2
        costs[:, np.abs(_AZIMUTHS) > (math.pi if turned else PLACING)] = np.inf
        order, turn = np.unravel_index(np.argmin(costs), costs.shape)
        # The cost of turning would pull the answer towards the stated mounting.
        near = np.flatnonzero(angles.distance(_AZIMUTHS, _AZIMUTHS[turn]) < PLACING)
        turn = near[np.argmin(misfits[order, near] + 1e-6 * np.abs(_AZIMUTHS[near]))]
        mounting_yaw = angles.wrap(self._stated + float(_AZIMUTHS[turn]))
        return Layout(tuple(orders[order].tolist()), mounting_yaw, misfits[order, turn], mirrored)

    def _misfits(self, leads: Array) -> Array:
        """(orders, azimuths), at the elevation and the scale that suit each. At most 1."""
        sizes, size = np.sum(self._expected**2, axis=2), np.sum(leads[0] ** 2)
        products = np.tensordot(leads, self._expected, (1, 2))
        scales = np.clip(products / (sizes + 1e-20), *SCALES)
        errors = np.min(size + scales * (scales * sizes - 2 * products), axis=1)
        usual = max(sizes[_ELEVATIONS == 0].mean(), np.mean(np.sum(self._leads**2, axis=1)))
        return np.asarray(np.minimum(errors / usual, 1))


def is_better(other: Layout, given: Layout) -> bool:
    """Whether `other` fits, and so much better that `given` must be wrong."""
    return other.misfit < min(FITS, given.misfit / 2, given.misfit - LEAST_GAIN)


def _moving(orders: NDArray[np.intp]) -> Array:
    return np.asarray(LEAST_GAIN / 10 * np.sum(orders != np.arange(orders.shape[-1]), axis=-1))
