"""A neck's controller and servo, written from ros2_control's behaviour and none of our code."""

import math

import numpy as np
from scipy.interpolate import CubicHermiteSpline

STARTS = ("at rest", "at its velocity", "at its setpoint")
"""A trajectory begins at the measured position, or with `interpolate_from_desired_state` not."""


class Controller:
    """One joint, in radians and seconds. It records how each trajectory would be played."""

    def __init__(self, position=0.0, lag=0.05, start=STARTS[0], top_speed=math.inf):
        self.time, self.position, self.velocity = 0.0, position, 0.0
        self.lag, self.start, self.top_speed = lag, start, top_speed
        self.splines, self.setpoints = [], []
        self._held, self._spline = position, None

    def setpoint(self):
        """Position and velocity."""
        if self._spline is None or self.time >= self._spline.x[-1]:
            return self._held, 0.0
        return float(self._spline(self.time)), float(self._spline(self.time, 1))

    def follow(self, points):
        """Play (seconds from now, position, velocity) points."""
        starts = [(self.position, 0.0), (self.position, self.velocity), self.setpoint()]
        table = np.array([(0, *starts[STARTS.index(self.start)]), *points])
        self._spline = CubicHermiteSpline(self.time + table[:, 0], table[:, 1], table[:, 2])
        self._held = table[-1, 1]
        self.splines.append(self._spline)

    def hold(self, position):
        """Take one of a stream of setpoints."""
        self._held, self._spline = position, None
        self.setpoints.append((self.time, position))

    def put(self, position):
        """As by hand, with the motor off."""
        self.position, self.velocity, self._held, self._spline = position, 0.0, position, None

    def advance(self, seconds):
        steps = max(1, math.ceil(seconds / 0.005))
        step = max(seconds, 1e-9) / steps
        for _ in range(steps):
            self.time += step
            wanted = (self.setpoint()[0] - self.position) / (self.lag + step)
            self.velocity = min(max(wanted, -self.top_speed), self.top_speed)
            self.position += step * self.velocity

    def extremes(self):
        """The lowest and highest position commanded, and the most speed and acceleration."""
        rows = []
        for spline in self.splines:
            times = np.concatenate([np.linspace(*spline.x[[0, -1]], 100), spline.x[1:] - 1e-7])
            points = spline(spline.x[1:])
            rows.append(
                [-points.min(), points.max(), *(abs(spline(times, n)).max() for n in (1, 2))]
            )
        if len(self.setpoints) > 2:
            times, positions = np.transpose(self.setpoints)
            speeds = np.diff(positions) / np.diff(times)
            changes = np.diff(speeds) / ((times[2:] - times[:-2]) / 2)
            rows.append([-positions.min(), positions.max(), abs(speeds).max(), abs(changes).max()])
        lowest, *rest = np.max(rows or [[0, 0, 0, 0]], axis=0)
        return -lowest, *rest
