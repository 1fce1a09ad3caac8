"""A neck's limits, and movements that keep them. Positions are radians, left or up positive."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple


class Waypoint(NamedTuple):
    time: float
    position: float
    velocity: float = 0.0


def _hermite(first: Waypoint, second: Waypoint) -> tuple[float, float]:
    """(a, b) of the cubic whose velocity, a share s of the way, is v₀ + 2as + 3bs²."""
    slope = (second.position - first.position) / (second.time - first.time)
    square = 3 * slope - 2 * first.velocity - second.velocity
    return square, first.velocity + second.velocity - 2 * slope


@dataclass(frozen=True)
class Motion:
    """Cubic segments through waypoints, as a trajectory controller plays them, then a hold."""

    waypoints: tuple[Waypoint, ...]

    @property
    def end(self) -> float:
        return self.waypoints[-1].time

    @property
    def goal(self) -> float:
        return self.waypoints[-1].position

    def delayed(self, seconds: float) -> Motion:
        return Motion(tuple(Waypoint(t + seconds, x, v) for t, x, v in self.waypoints))

    def scaled(self, sign: int) -> Motion:
        """From yaws or tilts to joint positions, or back."""
        return Motion(tuple(Waypoint(t, sign * x, sign * v) for t, x, v in self.waypoints))

    def fitted(self, start: float, goal: float) -> Motion:
        """With the same timing from `start` to `goal`. It must itself begin at rest at 0."""
        ratio = (goal - start) / self.goal
        on_the_way = (Waypoint(t, start + ratio * x, ratio * v) for t, x, v in self.waypoints[:-1])
        return Motion((*on_the_way, Waypoint(self.end, goal)))

    def at(self, time: float) -> Waypoint:
        """Where the neck should be at `time`, and how fast."""
        index = bisect_right(self.waypoints, time, key=lambda waypoint: waypoint.time)
        if index == 0:
            return self.waypoints[0]._replace(time=time)
        if index == len(self.waypoints):
            return Waypoint(time, self.goal)
        first, second = self.waypoints[index - 1 : index + 1]
        span = second.time - first.time
        share = (time - first.time) / span
        square, cube = _hermite(first, second)
        return Waypoint(
            time,
            first.position + span * share * (first.velocity + share * (square + share * cube)),
            first.velocity + share * (2 * square + 3 * share * cube),
        )


@dataclass(frozen=True)
class NeckLimits:
    """Range, speed and acceleration of one joint."""

    lowest: float
    highest: float
    speed: float
    acceleration: float

    def clamp(self, position: float) -> float:
        return min(max(position, self.lowest), self.highest)

    def allow(self, start: Waypoint, end: Waypoint) -> bool:
        """Whether the cubic between them keeps the acceleration, and gains no excess speed."""
        square, cube = _hermite(start, end)
        share = min(max(-square / (3 * cube), 0.0), 1.0) if cube else 0.0
        fastest = abs(start.velocity + share * (2 * square + 3 * share * cube))
        hardest = 2 * max(abs(square), abs(square + 3 * cube)) / (end.time - start.time)
        speed = max(self.speed, abs(start.velocity))
        return max(fastest / speed, hardest / self.acceleration) < 1 + 1e-6

    def plan(self, start: Waypoint, goal: float) -> Motion:
        """The quickest way from `start` to rest at `goal`, or at the limit on the way there."""
        goal = self.clamp(goal)
        side = math.copysign(1, goal - self._rest(start))
        speed, way = side * start.velocity, side * (goal - start.position)
        peak = min(self.speed, math.sqrt(max(0.0, self.acceleration * way + speed**2 / 2)))
        rise, fall = abs(peak - speed) / self.acceleration, peak / self.acceleration
        cruise_from = start.position + side * (speed + peak) / 2 * rise
        cruise_to = goal - side * peak / 2 * fall
        cruise = abs(cruise_to - cruise_from) / peak if peak == self.speed else 0.0
        corners = (
            start,
            Waypoint(start.time + rise, cruise_from, side * peak),
            Waypoint(start.time + rise + cruise, cruise_to, side * peak),
            Waypoint(start.time + rise + cruise + fall, goal),
        )
        lasting = [corners[i] for i in range(3) if corners[i + 1].time - corners[i].time > 1e-5]
        return Motion((*lasting, corners[-1]))

    def brake(self, start: Waypoint) -> Motion:
        """The quickest stop."""
        end = start.time + abs(start.velocity) / self.acceleration
        return Motion((start, Waypoint(end, self._rest(start))))

    def _rest(self, start: Waypoint) -> float:
        return start.position + start.velocity * abs(start.velocity) / (2 * self.acceleration)
