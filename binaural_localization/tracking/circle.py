"""The grid that the tracker's densities lie on: entry i is i degrees left of the head's front."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles

Density = NDArray[np.float32]
COUNT = 360
AZIMUTHS = angles.grid(COUNT)


def mirror_about(broadside: int) -> NDArray[np.intp]:
    """Each entry's image about a line of microphones that faces so many degrees to the left."""
    return (COUNT // 2 + 2 * broadside - np.arange(COUNT)) % COUNT


MIRROR = mirror_about(0)
"""Each entry's image about the axis through the ears."""
SIDE = np.sign(np.cos(AZIMUTHS).round(9)).astype(np.float32)
"""1 in front of the ears, and -1 behind."""
IN_FRONT = 0.75
"""The share of talkers who address a robot from before its ears."""
PRIOR = ((1 + SIDE * (2 * IN_FRONT - 1)) / COUNT).astype(np.float32)
_SECTORS = 10
"""Of the circle, in `Banded`. Their number changes only the cost."""


def turned(values: Density, degrees: int) -> Density:
    """As the head has them once it has turned so far to the left."""
    start = degrees % COUNT
    return np.concatenate((values[..., start:], values[..., :start]), -1) if start else values


def each_turned(values: Density, turns: Iterable[int]) -> Density:
    """A row of `turned` for each."""
    twice = np.concatenate((values, values))
    return np.array([twice[degrees % COUNT :][:COUNT] for degrees in turns])


def refining(count: int) -> NDArray[np.float64]:
    """The (count, COUNT) matrix of Fourier interpolation from that many even steps."""
    return np.fft.irfft(np.fft.rfft(np.eye(count)), COUNT) * COUNT / count


def kernel(offsets: NDArray[Any]) -> Density:
    """Gaussian rows that sum to 1, from offsets in standard deviations."""
    shares = np.exp(-0.5 * np.minimum(offsets**2, 60))
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True), np.float32)


class Banded:
    """A (from, to) matrix that moves nothing further than `reach` radians round the circle.

    Each sector is worked out from the cells near it, at a third of the whole product's cost.
    """

    def __init__(self, matrix: Density, reach: float) -> None:
        sectors, cells = np.arange(COUNT).reshape(_SECTORS, -1), round(reach / math.tau * COUNT)
        self._near = (sectors[:, :1] + np.arange(-cells, sectors.shape[1] + cells)) % COUNT
        self._parts = matrix[self._near[:, :, None], sectors[:, None]]

    def times(self, values: Density) -> Density:
        """`values` @ the matrix."""
        near = values.reshape(-1, COUNT).take(self._near, axis=1)
        product: Density = near.swapaxes(0, 1) @ self._parts
        return product.swapaxes(0, 1).reshape(values.shape)
