"""A neck that others may use too, and whose joint states may be wrong: when it may be moved."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from enum import Enum

from binaural_localization.behaviour.gate import LAG, STOPPED, Gate
from binaural_localization.behaviour.joint import SLACK, Joint
from binaural_localization.behaviour.motion import Motion
from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.localization.yaw import STALE_AFTER

AT_REST = 0.3
"""Seconds within its jitter after which nobody is moving a joint: it is slower than 4° a second."""
HELD_STALE_AFTER = 2.0
"""Seconds. Another driver, and a slower one, may report the joints that are only held."""
FAR_OUTSIDE = math.radians(45)
"""The profiles' limits are up to 30° inside their joints' own."""
ASTRAY = 3 * SLACK
"""A neck that rests further than this from its setpoint is not following."""


class Hindrance(str, Enum):
    """Why the neck is not to be moved now."""

    UNKNOWN = "Waiting for the neck."
    JUMPS = (
        "Stopped: the joint states jump as no neck can. "
        "Stop any second publisher of them, such as joint_state_publisher."
    )
    OUTSIDE = (
        "Stopped: the neck reads far outside its limits. Check neck_min_deg and neck_max_deg, "
        "and that its driver reports radians that go below zero and do not wrap."
    )
    FROZEN = (
        "Stopped: the neck's joint state is frozen while it is told to turn. Check its driver, its "
        "motor, its limits and that its controller is active. Then move it, or enable this again."
    )
    NOT_FOLLOWING = (
        "The neck did not go where it was sent. Check the command topic and joints, "
        "that its controller is active, and that nothing else holds the head."
    )
    GIVING_WAY = "Giving way: another client is using the neck."


class Neck:
    """Feed `observe`, call `gate.stream` every period, and `check` a few times a second.

    Positions are yaws: radians, left positive, whatever the joint's own sign. `clock` never jumps.
    """

    def __init__(
        self, settings: NeckSettings, clock: Callable[[], float], send: Callable[[Motion], None]
    ) -> None:
        self.settings, self.clock = settings, clock
        self.pan = Joint()
        self.gate = Gate(settings.limits, self.pan, send, settings.period)
        self.held: dict[str, float] = {}
        """Where the controller's other joints are to stay."""
        self._others = {name: Joint() for name in settings.joints if name != settings.neck_joint}
        self._heard = dict.fromkeys(settings.joints, -math.inf)
        self._corridor: tuple[float, float] | None = None
        self._frozen_at: float | None = None
        self._goal = math.inf
        self._stopping: Hindrance | None = None
        self._busy_until = self._yield_until = -math.inf
        self._yielding = Hindrance.GIVING_WAY

    def observe(self, positions: Mapping[str, float], age: float = 0.0) -> None:
        """Take one message of joint states, stamped `age` seconds ago."""
        now, fresh = self.clock(), abs(age) <= STALE_AFTER
        time = now - (age if fresh else 0.0)
        for name in self._heard:
            if not math.isfinite(position := positions.get(name, math.nan)):
                continue
            if name in self._others:
                self._others[name].add(time, position, now)
                self._heard[name] = time
            else:
                if time - self.pan.time > STALE_AFTER:  # Whoever moved it unseen has finished.
                    self._corridor = None
                self.pan.add(time, self.settings.neck_sign * position, now)
                self._heard[name] = time if fresh else self._heard[name]

    def overruled(self, seconds: float) -> None:
        """Another client has sent the controller a command, which lasts that long."""
        if self.gate.is_moving(self.clock()):
            self._give_way(Hindrance.GIVING_WAY, self.clock() + seconds)
        self.gate.release()
        self.held.clear()
        self._frozen_at, self._busy_until = None, self.clock() + seconds + LAG

    def trust(self) -> None:
        """The user says that a frozen neck is mended."""
        self._frozen_at = None

    @property
    def unknown(self) -> list[str]:
        """The joints that have no recent state."""
        now = self.clock()
        return [
            name
            for name, time in self._heard.items()
            if now - time > (HELD_STALE_AFTER if name in self._others else STALE_AFTER)
        ]

    @property
    def is_moving(self) -> bool:
        """By our command, until it has come to rest."""
        now, motion = self.clock(), self.gate.motion
        coasting = motion is not None and now < motion.end + LAG and self.pan.rested < STOPPED
        return coasting or self.gate.is_moving(now)

    @property
    def destination(self) -> float:
        """Where it will rest if nothing more is sent."""
        return self.gate.motion.goal if self.gate.motion else self.pan.position

    @property
    def is_where_we_put_it(self) -> bool:
        return abs(self.pan.position - self._goal) < ASTRAY

    def check(self) -> Hindrance | None:
        """Why it cannot be moved now, if so. It is then stopped, and left to any other user."""
        hindrance = self._disbelief() or self._other_use() or self._stopping
        if hindrance:
            self.stop()
            self._stopping = hindrance if self.gate.is_moving(self.clock()) else None
            if not self._stopping:
                self.gate.release()
        return hindrance

    def go(self, goal: float, pace: float = 1.0) -> bool:
        """As `Gate.go`, and False also while `check` finds anything."""
        if self.check() or (self.gate.motion is None and self.pan.rested < AT_REST):
            return False
        for name, joint in self._others.items():
            # Holding a joint at its measured position each time would let it sag step by step.
            if abs(joint.position - self.held.get(name, math.inf)) > SLACK:
                self.held[name] = joint.position
        if going := self.gate.go(self.clock(), goal, pace):
            self._goal = self.destination
        return going

    def stop(self) -> None:
        self.gate.stop(self.clock())

    def _disbelief(self) -> Hindrance | None:
        now, pan = self.clock(), self.pan
        if self.unknown:
            return Hindrance.UNKNOWN
        if any(joint.has_jumped(now) for joint in (pan, *self._others.values())):
            self._corridor = None
            return Hindrance.JUMPS
        if abs(self.settings.limits.clamp(pan.position) - pan.position) > FAR_OUTSIDE:
            return Hindrance.OUTSIDE
        if self._frozen_at is not None and pan.position != self._frozen_at:
            self._frozen_at = None
        return None if self._frozen_at is None else Hindrance.FROZEN

    def _other_use(self) -> Hindrance | None:
        now, pan, gate = self.clock(), self.pan, self.gate
        tilting = any(joint.rested < AT_REST for joint in self._others.values())
        strays = self._strays()
        if (strays or tilting) and not self.settings.period:
            gate.release()  # A stop would replace the other client's trajectory.
        if strays:
            self._give_way(Hindrance.GIVING_WAY, now)
        elif gate.motion and pan.rested > LAG:
            due = gate.setpoint_at(pan.time - LAG)
            if abs(due - pan.position) > ASTRAY:
                if abs(due - gate.setpoint_at(pan.changed_at)) > ASTRAY:
                    self._frozen_at = pan.position
                    return Hindrance.FROZEN
                self._give_way(Hindrance.NOT_FOLLOWING, now)
        if now < self._yield_until:
            return self._yielding
        return Hindrance.GIVING_WAY if now < self._busy_until or tilting else None

    def _strays(self) -> bool:
        """Whether it has left the corridor from where it was to its recent setpoints.

        However slow, a neck that is ours alone stays in that. One sample alone may be a stray's.
        """
        position, gate, now = self.pan.position, self.gate, self.clock()
        ends = [position] if self._corridor is None else [*self._corridor]
        setpoints = [gate.setpoint_at(now - LAG * step / 4) for step in range(5) if gate.motion]
        low, high = min(ends + setpoints), max(ends + setpoints)
        latest = [sample.position for sample in list(self.pan.recent)[-2:]]
        if max(latest) < low - SLACK or min(latest) > high + SLACK:
            self._corridor = position, position
            return True
        ends = [min(max(position, low), high), *setpoints]
        self._corridor = min(ends), max(ends)
        return False

    def _give_way(self, reason: Hindrance, since: float) -> None:
        self._yielding, self._yield_until = reason, since + self.settings.give_way_s
