"""One joint that is commanded: its limits, where it is, and what it has lately been told."""

from __future__ import annotations

from collections import deque

from binaural_localization.behaviour.joint import SLACK, Joint
from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.behaviour.settings import Axis

LAG = 0.4
"""Seconds by which a neck, with its joint states, may be behind its setpoint."""
ASTRAY = 3 * SLACK
"""A joint that rests further than this from its setpoint is not following."""


class Drive:
    """Only the gate adds to `motions`."""

    def __init__(self, axis: Axis) -> None:
        self.sign, self.limits, self.centre = axis
        self.joint = Joint()
        self.motions: deque[Motion] = deque(maxlen=64)
        self._corridor: tuple[float, float] | None = None

    @property
    def motion(self) -> Motion | None:
        """What the controller was last told, unless the neck has since been released."""
        return self.motions[-1] if self.motions else None

    @property
    def destination(self) -> float:
        """Where it will rest if nothing more is sent."""
        return self.motion.goal if self.motion else self.joint.position

    def setpoint_at(self, time: float) -> float:
        """What was asked for at a recent time. There must be a `motion`."""
        begun = (one for one in reversed(self.motions) if one.waypoints[0].time <= time)
        return next(begun, self.motions[0]).at(time).position

    def starts(self, now: float) -> list[Waypoint]:
        """The states in which a trajectory controller may begin now, the likeliest first."""
        joint, motion = self.joint, self.motion
        if motion is None or now >= motion.end:
            starts = [Waypoint(now, joint.position), Waypoint(now, joint.position, joint.velocity)]
            near = motion is not None and abs(motion.goal - joint.position) < ASTRAY
            return [*starts, Waypoint(now, motion.goal)] if motion and near else starts
        setpoint = motion.at(now)
        if joint.has_jumped(now):
            measured = motion.at(now - LAG / 2)._replace(time=now)
        else:  # Since it was last seen, it has gone as far as its setpoint has.
            since = setpoint.position - motion.at(joint.time).position
            measured = Waypoint(now, joint.position + since, joint.velocity)
        return [measured, setpoint, *(x._replace(velocity=0.0) for x in (measured, setpoint))]

    @property
    def is_stuck(self) -> bool:
        """Whether it rests far from where it should be by now."""
        return self.joint.rested > LAG and self._is_overdue_at(self.joint.position)

    @property
    def is_frozen(self) -> bool:
        """Whether it is stuck, and its reading has not changed at all since it was sent off."""
        return self.is_stuck and self._is_overdue_at(self.setpoint_at(self.joint.changed_at))

    def strays(self, now: float) -> bool:
        """Whether it has left the corridor from where it was to its recent setpoints.

        However slow, a joint that is ours alone stays in that. One sample alone may be a stray's.
        """
        position = self.joint.position
        ends = [position] if self._corridor is None else [*self._corridor]
        setpoints = [self.setpoint_at(now - LAG * step / 4) for step in range(5) if self.motion]
        low, high = min(ends + setpoints), max(ends + setpoints)
        latest = [sample.position for sample in list(self.joint.recent)[-2:]]
        if max(latest) < low - SLACK or min(latest) > high + SLACK:
            self._corridor = position, position
            return True
        ends = [min(max(position, low), high), *setpoints]
        self._corridor = min(ends), max(ends)
        return False

    def lose_sight(self) -> None:
        """Where it is next seen says nothing of who moved it."""
        self._corridor = None

    def _is_overdue_at(self, position: float) -> bool:
        return (
            bool(self.motion) and abs(self.setpoint_at(self.joint.time - LAG) - position) > ASTRAY
        )
