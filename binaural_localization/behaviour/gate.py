"""The one way to a neck's controller. It takes goals, never commands, so none can break a limit."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace

from binaural_localization.behaviour.joint import SLACK, VELOCITY_SPAN, Joint
from binaural_localization.behaviour.motion import Motion, NeckLimits, Waypoint

LAG = 0.4
"""Seconds by which a neck, with its joint states, may be behind its setpoint."""
STOPPED = 0.12
"""Seconds within its jitter after which a joint has stopped: it is slower than 10° a second."""
FRESH = 0.12
"""Seconds. A motion begins only this soon after a joint state, lest the neck has moved since."""
LONGEST_STEP = 3
"""Periods. A stream goes no further at once, however long this process has stalled."""


class Gate:
    """Keeps the limits of position, speed and acceleration from where the joint is measured to be.

    With a `period` it streams setpoints, each a `Motion` of one waypoint. Without, it sends whole
    trajectories. ros2_control starts those at the measured position, at the measured speed or at
    none, or else at its last setpoint. The three agree only at rest, so only a stop may interrupt
    a trajectory, and each is slowed until it keeps the limits from all of them.
    """

    def __init__(
        self, limits: NeckLimits, joint: Joint, send: Callable[[Motion], None], period: float = 0.0
    ) -> None:
        self._motions: deque[Motion] = deque(maxlen=64)
        self._limits, self._joint, self._send, self._period = limits, joint, send, period
        self._streamed: Waypoint | None = None
        self._braking: Motion | None = None

    @property
    def motion(self) -> Motion | None:
        """What the controller was last told, unless the neck has since been released."""
        return self._motions[-1] if self._motions else None

    def setpoint_at(self, time: float) -> float:
        """What was asked for at a recent time. There must be a `motion`."""
        begun = (one for one in reversed(self._motions) if one.waypoints[0].time <= time)
        return next(begun, self._motions[0]).at(time).position

    def is_moving(self, now: float) -> bool:
        return self._streamed is not None or (self.motion is not None and now < self.motion.end)

    def go(self, now: float, goal: float, pace: float = 1.0) -> bool:
        """Turn to `goal`, or to the limit, at that share of the top speed. False: not now."""
        if not (math.isfinite(goal) and pace > 0 and now - self._joint.received < FRESH):
            return False
        limits = replace(self._limits, speed=min(pace, 1.0) * self._limits.speed)
        if self._period and self.motion:
            self._play(limits.plan(self._setpoint(now, self.motion), goal))
        elif self.is_moving(now) or self._joint.rested < STOPPED:
            return False
        elif self._period:
            self._play(limits.plan(Waypoint(now, self._joint.position), goal))
        else:
            self._play(self._from_rest(now, limits, limits.clamp(goal)))
        return True

    def stop(self, now: float) -> None:
        """Brake, unless the motion in force ends sooner."""
        motion = self.motion
        if motion is None or motion is self._braking or not self.is_moving(now):
            return
        if self._period:
            if len(motion.waypoints) > 2:  # One segment alone is a stop already.
                self._play(self._limits.brake(self._setpoint(now, motion)))
            return
        _, position, velocity = motion.at(now)
        # At this distance a cubic comes to rest without turning back.
        braking = self._join(
            self._starts(now), lambda span: self._limits.clamp(position + velocity * span / 3)
        )
        if abs(braking.goal - position) < abs(motion.goal - position):
            self._play(braking)
        self._braking = self.motion

    def release(self) -> None:
        """Send nothing more, not even a stop, and begin the next motion where the joint is."""
        self._motions.clear()
        self._streamed = None

    def stream(self, now: float) -> None:
        """Send the next setpoint, if one is due. Call it every `period`."""
        if self.motion and self._streamed:
            setpoint = self._setpoint(now, self.motion)
            self._streamed = setpoint if now < self.motion.end else None
            self._send(Motion((setpoint,)))

    def _play(self, motion: Motion) -> None:
        self._motions.append(motion)
        if self._period:
            self._streamed = self._streamed or motion.waypoints[0]
        else:
            self._send(motion)

    def _setpoint(self, now: float, motion: Motion) -> Waypoint:
        last = self._streamed
        if last and (stall := now - last.time - LONGEST_STEP * self._period) > 0:
            if stall < STOPPED:
                self._streamed, motion = (
                    last._replace(time=last.time + stall),
                    motion.delayed(stall),
                )
            else:
                self._streamed = Waypoint(now, last.position)
                motion = self._limits.plan(self._streamed, motion.goal)
            self._play(motion)
        return motion.at(now)

    def _starts(self, now: float) -> list[Waypoint]:
        """The states in which a trajectory controller may begin now."""
        joint, motion = self._joint, self.motion
        if motion is None or now >= motion.end:
            starts = [Waypoint(now, joint.position), Waypoint(now, joint.position, joint.velocity)]
            near = motion is not None and abs(motion.goal - joint.position) < 3 * SLACK
            return [*starts, Waypoint(now, motion.goal)] if motion and near else starts
        setpoint = motion.at(now)
        if joint.has_jumped(now):
            measured = motion.at(now - LAG / 2)._replace(time=now)
        else:  # Since it was last seen, it has gone as far as its setpoint has.
            since = setpoint.position - motion.at(joint.time).position
            measured = Waypoint(now, joint.position + since, joint.velocity)
        return [measured, setpoint, *(x._replace(velocity=0.0) for x in (measured, setpoint))]

    def _from_rest(self, now: float, limits: NeckLimits, goal: float) -> Motion:
        starts = self._starts(now)
        if limits.clamp(starts[0].position) == starts[0].position:
            for share in (1.0, 0.8, 0.6, 0.4):
                gentler = replace(limits, acceleration=share * limits.acceleration)
                motion = gentler.plan(starts[0], goal)
                if len(motion.waypoints) > 1 and self._allows(starts, motion.waypoints[1]):
                    return motion
        return self._join(starts, lambda _: goal)

    def _join(self, starts: list[Waypoint], goal_after: Callable[[float], float]) -> Motion:
        """The quickest single cubic to rest, within a tenth, that is right from every start."""
        span = VELOCITY_SPAN
        while True:
            end = Waypoint(starts[0].time + span, goal_after(span))
            if self._allows(starts, end):
                return Motion((starts[0], end))
            span *= 1.1

    def _allows(self, starts: Iterable[Waypoint], end: Waypoint) -> bool:
        return all(self._limits.allow(start, end) for start in starts)
