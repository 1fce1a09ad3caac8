"""Interaural phases as a delay and a remainder, which is what lets them be interpolated."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles

Array = NDArray[np.float64]
DELAYS = np.linspace(-2e-3, 2e-3, 1001)
"""Seconds, to past those of microphones 0.5 m apart."""
GRIDS = (72, 90, 120, 180, 360)
"""The numbers of azimuths at which a model may be scored."""
WIDEST_STEP = 2.0
"""Radians of phase between neighbouring azimuths. From π on, a peak can fall between them."""


def best_delays(
    phasors: NDArray[Any], frequencies: Array, expected: Array | None = None
) -> tuple[Array, bool]:
    """The delays of (directions, frequencies) phasors, and whether the polarity is inverted.

    A few frequencies fit many delays equally well. Of those, the nearest to `expected` is taken.
    """
    correlation = (phasors @ np.exp(-1j * math.tau * frequencies[:, None] * DELAYS)).real
    cost = 0.0 if expected is None else np.abs(DELAYS - expected[:, None]) / np.ptp(DELAYS)
    cost = cost * np.abs(phasors).sum(axis=1, keepdims=True)
    upright, flipped = correlation - cost, -correlation - cost
    inverted = bool(flipped.max(axis=1).sum() > upright.max(axis=1).sum())
    return DELAYS[np.argmax(flipped if inverted else upright, axis=1)], inverted


def free_field_delays(phasors: NDArray[Any], frequencies: Array, azimuths: Array) -> Array:
    """The delays of the bare pair whose phases, over all the directions, go most like these."""
    delays = DELAYS[::4, None] * np.sin(azimuths)
    turns: NDArray[Any] = np.exp(-1j * math.tau * frequencies * delays[..., None])
    sums: NDArray[Any] = np.sum(phasors * turns, axis=1)
    return np.asarray(delays[np.abs(sums).sum(axis=1).argmax()])


def unwrapped(
    phasors: NDArray[Any], frequencies: Array, expected: Array | None = None
) -> tuple[Array, Array]:
    """The phases and the delays of (directions, frequencies) phasors, each as long as it is sure.

    A phase is a delay's, plus what the microphones add in every direction, plus less than π.
    """
    turns, (delays, _) = math.tau * frequencies, best_delays(phasors, frequencies, expected)
    remainders = phasors * np.exp(-1j * turns * delays[:, None])
    shared = np.angle(remainders.sum(axis=0))
    return turns * delays[:, None] + shared + angles.wrap(np.angle(remainders) - shared), delays


def scoring_grid(delays: Array, highest_hz: float) -> Array:
    """Azimuths close enough for microphones with these delays. A delay goes as a sine."""
    radians_per_radian = math.tau * highest_hz * np.ptp(delays) / 2
    fine = (count for count in GRIDS if radians_per_radian * math.tau / count <= WIDEST_STEP)
    return angles.grid(next(fine, GRIDS[-1]))
