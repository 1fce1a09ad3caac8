"""From the log-likelihoods of a talker's sound at an array's elevations to their elevation."""

import math

import numpy as np
from numpy.typing import NDArray

from binaural_localization.tracking.circle import Density

PRIOR = math.radians(15), math.radians(25)
"""The mean and deviation of a talker's elevation, from a desk robot's to a tall one's."""
WINDOW = math.radians(15)
"""About the half width of a small flat array's peak at the horizon."""
STEPS = 4
"""From one scored elevation to the next."""


class Heights:
    """The posterior's mean about its mode.

    A flat array's likelihood has no clear peak near its own plane, and two once it is tilted.
    """

    def __init__(self, elevations: NDArray[np.float64], temper: float) -> None:
        count = len(elevations)
        self.unheard = np.zeros(count, np.float32)
        self._elevations = np.linspace(elevations[0], elevations[-1], STEPS * (count - 1) + 1)
        self._prior = -0.5 * ((self._elevations - PRIOR[0]) / PRIOR[1]) ** 2
        self._windows = -0.5 * ((self._elevations - self._elevations[:, None]) / WINDOW) ** 2
        # Each is on the parabola through the three nearest, by Lagrange's formula.
        places = np.arange(len(self._elevations)) / STEPS
        middles = np.rint(places).clip(1, count - 2).astype(int)
        x, self._refining = places - middles, np.zeros((count, len(places)))
        shares = np.array([x * (x - 1) / 2, 1 - x * x, x * (x + 1) / 2])
        self._refining[middles + np.arange(-1, 2)[:, None], range(len(places))] = temper * shares

    def elevation(self, sums: Density, weight: float) -> float:
        """`sums` are over blocks of that weight in all. A room's error does not average out."""
        logs = sums.dot(self._refining) / (weight + 1) + self._prior
        mode = logs.argmax()
        posterior = np.exp(logs - logs[mode] + self._windows[mode])
        return float(posterior.dot(self._elevations) / posterior.sum())
