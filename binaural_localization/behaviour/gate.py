"""The one way to a neck's controller. It takes goals, never commands, so none can break a limit."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from binaural_localization.behaviour.drive import Drive
from binaural_localization.behaviour.joint import VELOCITY_SPAN
from binaural_localization.behaviour.motion import Motion, NeckLimits, Waypoint

STOPPED = 0.12
"""Seconds within its jitter after which a joint has stopped: it is slower than 10° a second."""
FRESH = 0.12
"""Seconds. A motion begins only this soon after a joint state, lest the neck has moved since."""
LONGEST_STEP = 3
"""Periods. A stream goes no further at once, however long this process has stalled."""

Send = Callable[..., None]
"""Takes a `Motion` for each drive, all with the same times."""


class Gate:
    """Keeps the limits of position, speed and acceleration from where each joint is measured to be.

    With a `period` it streams setpoints, each a `Motion` of one waypoint. Without, it sends whole
    trajectories. ros2_control starts those at the measured position, at the measured speed or at
    none, or else at its last setpoint. The three agree only at rest, so only a stop may interrupt
    a trajectory, and each is slowed until it keeps the limits from all of them.

    A command replaces the last for all the joints, so the `drives` start, stop and stream together.
    They differ only in their range.
    """

    def __init__(self, drives: Sequence[Drive], send: Send, period: float = 0.0) -> None:
        self._drives, self._send, self._period = drives, send, period
        self._streamed: list[Waypoint] = []
        """The last setpoints, while more are to come."""
        self._braking = False

    @property
    def end(self) -> float:
        """When the motions in force end; -inf if there are none."""
        return max((motion.end for motion in self._motions), default=-math.inf)

    @property
    def rested(self) -> float:
        """Seconds for which all the joints have been seen still."""
        return min(drive.joint.rested for drive in self._drives)

    @property
    def _motions(self) -> list[Motion]:
        return [drive.motion for drive in self._drives if drive.motion]

    def is_moving(self, now: float) -> bool:
        return bool(self._streamed) or now < self.end

    def go(self, now: float, goals: Sequence[float], pace: float = 1.0) -> bool:
        """Move to `goals`, or to the limits, at that share of the top speed. False: not now."""
        fresh = all(now - drive.joint.received < FRESH for drive in self._drives)
        if not (all(map(math.isfinite, goals)) and pace > 0 and fresh):
            return False
        limits = [replace(x.limits, speed=min(pace, 1.0) * x.limits.speed) for x in self._drives]
        goals = [one.clamp(goal) for one, goal in zip(limits, goals, strict=True)]
        if self._period and self._motions:
            self._play(list(map(NeckLimits.plan, limits, self._setpoints(now), goals)))
        elif self.is_moving(now) or self.rested < STOPPED:
            return False
        elif self._period:
            starts = [Waypoint(now, drive.joint.position) for drive in self._drives]
            self._play(list(map(NeckLimits.plan, limits, starts, goals)))
        else:
            self._play(self._from_rest(now, limits[0], goals))
        self._braking = False
        return True

    def stop(self, now: float) -> None:
        """Brake, unless the motions in force end sooner."""
        if self._braking or not self.is_moving(now):
            return
        limits = [drive.limits for drive in self._drives]
        if self._period:
            if any(len(x.waypoints) > 2 for x in self._motions):  # One segment is a stop already.
                self._play(list(map(NeckLimits.brake, limits, self._setpoints(now))))
            return
        states = [motion.at(now) for motion in self._motions]

        def rests(span: float) -> list[float]:
            # At this distance a cubic comes to rest without turning back.
            ends = (state.position + state.velocity * span / 3 for state in states)
            return list(map(NeckLimits.clamp, limits, ends))

        def way_left(motions: list[Motion]) -> float:
            return math.dist([x.goal for x in motions], [x.position for x in states])

        if way_left(braking := self._join(now, rests)) < way_left(self._motions):
            self._play(braking)
        self._braking = True

    def release(self) -> None:
        """Send nothing more, not even a stop, and begin the next motion where the joints are."""
        for drive in self._drives:
            drive.motions.clear()
        self._streamed = []

    def stream(self, now: float) -> None:
        """Send the next setpoints, if they are due. Call it every `period`."""
        if self._streamed:
            setpoints = self._setpoints(now)
            self._streamed = setpoints if now < self.end else []
            self._send(*(Motion((setpoint,)) for setpoint in setpoints))

    def _play(self, motions: list[Motion]) -> None:
        for drive, motion in zip(self._drives, motions, strict=True):
            drive.motions.append(motion)
        if self._period:
            self._streamed = self._streamed or [motion.waypoints[0] for motion in motions]
        else:
            self._send(*motions)

    def _setpoints(self, now: float) -> list[Waypoint]:
        last = self._streamed
        if last and (stall := now - last[0].time - LONGEST_STEP * self._period) > 0:
            if stall < STOPPED:
                self._streamed = [one._replace(time=one.time + stall) for one in last]
                self._play([motion.delayed(stall) for motion in self._motions])
            else:
                self._streamed = [Waypoint(now, one.position) for one in last]
                afresh = zip(self._drives, self._streamed, strict=True)
                self._play([drive.limits.plan(start, drive.destination) for drive, start in afresh])
        return [motion.at(now) for motion in self._motions]

    def _from_rest(self, now: float, limits: NeckLimits, goals: list[float]) -> list[Motion]:
        """In a straight line, at the pace of the joint that has furthest to go."""
        places = [drive.joint.position for drive in self._drives]
        way = max(abs(goal - place) for place, goal in zip(places, goals, strict=True))
        if way and all(x.limits.clamp(x.joint.position) == x.joint.position for x in self._drives):
            for share in (1.0, 0.8, 0.6, 0.4):
                profile = NeckLimits(0.0, way, limits.speed, share * limits.acceleration)
                longest = profile.plan(Waypoint(now, 0.0), way)
                motions = list(map(longest.fitted, places, goals))
                if len(longest.waypoints) > 1 and self._allows(now, motions):
                    return motions
        return self._join(now, lambda _: goals)

    def _join(self, now: float, goals_after: Callable[[float], list[float]]) -> list[Motion]:
        """The quickest single cubics to rest, within a tenth, that are right from every start."""
        span, starts = VELOCITY_SPAN, [drive.starts(now)[0] for drive in self._drives]
        while True:
            ends = [Waypoint(now + span, goal) for goal in goals_after(span)]
            motions = [Motion(pair) for pair in zip(starts, ends, strict=True)]
            if self._allows(now, motions):
                return motions
            span *= 1.1

    def _allows(self, now: float, motions: list[Motion]) -> bool:
        """Whether the first segments keep the limits, wherever the controller begins them."""
        return all(
            drive.limits.allow(start, motion.waypoints[1])
            for drive, motion in zip(self._drives, motions, strict=True)
            for start in drive.starts(now)
        )
