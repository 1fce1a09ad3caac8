"""A neck that others may use too, and whose joint states may be wrong: when it may be moved."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from enum import Enum

from binaural_localization.behaviour.drive import ASTRAY, LAG, Drive
from binaural_localization.behaviour.gate import STOPPED, Gate, Send
from binaural_localization.behaviour.joint import SLACK, Joint
from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.localization.yaw import STALE_AFTER

AT_REST = 0.3
"""Seconds within its jitter after which nobody is moving a joint: it is slower than 4° a second."""
HELD_STALE_AFTER = 2.0
"""Seconds. Another driver, and a slower one, may report the joints that are only held."""
RESTART = 2.0
"""Seconds without joint states, after which their driver has probably been started anew."""
FAR_OUTSIDE = math.radians(45)
"""The profiles' limits are up to 30° inside their joints' own."""


class Hindrance(str, Enum):
    """Why the neck is not to be moved now."""

    UNKNOWN = "Waiting for the neck."
    JUMPS = (
        "Stopped: the joint states jump as no neck can. "
        "Stop any second publisher of them, such as joint_state_publisher."
    )
    OUTSIDE = (
        "Stopped: the neck reads far outside its limits. Check neck_min_deg and neck_max_deg, "
        "the tilt's if given, and that its driver reports radians that go below zero and do not "
        "wrap."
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

    Positions are radians, left or up positive, whatever a joint's own sign. `clock` never jumps.
    `send` is given the pan's motion and, if the settings let the head tilt, the tilt's.
    """

    def __init__(self, settings: NeckSettings, clock: Callable[[], float], send: Send) -> None:
        self.settings, self.clock = settings, clock
        self._drives = {name: Drive(axis) for name, axis in settings.axes.items()}
        drives = list(self._drives.values())
        self.pan, self.tilt = drives[0], drives[1] if len(drives) > 1 else None
        self.gate = Gate(drives, send, settings.period)
        self.held: dict[str, float] = {}
        """Where the controller's other joints are to stay."""
        self._others = {name: Joint() for name in settings.joints if name not in self._drives}
        self._heard = dict.fromkeys(settings.joints, -math.inf)
        self._frozen: tuple[Joint, float] | None = None
        """A joint, and the reading that it is stuck at."""
        self._goals = [math.inf] * len(drives)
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
            if drive := self._drives.get(name):
                if time - drive.joint.time > STALE_AFTER:  # Whoever moved it unseen has finished.
                    drive.lose_sight()
                if time - drive.joint.time > RESTART:
                    self.trust()
                drive.joint.add(time, drive.sign * position, now)
                self._heard[name] = time if fresh else self._heard[name]
            else:
                self._others[name].add(time, position, now)
                self._heard[name] = time

    def overruled(self, seconds: float) -> None:
        """Another client has sent the controller a command, which lasts that long."""
        if self.gate.is_moving(self.clock()):
            self._give_way(Hindrance.GIVING_WAY, self.clock() + seconds)
        self.gate.release()
        self.held.clear()
        self._frozen, self._busy_until = None, self.clock() + seconds + LAG

    def trust(self) -> None:
        """A frozen neck may have been mended.

        It is never tried unprompted: the motor may be off, or the reading alone be stuck while the
        neck has turned, and any command would be a jump in one of the two cases.
        """
        self._frozen = None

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
        now, gate = self.clock(), self.gate
        return gate.is_moving(now) or (now < gate.end + LAG and gate.rested < STOPPED)

    @property
    def is_where_we_put_it(self) -> bool:
        sent = zip(self._drives.values(), self._goals, strict=True)
        return all(abs(drive.joint.position - goal) < ASTRAY for drive, goal in sent)

    def check(self) -> Hindrance | None:
        """Why it cannot be moved now, if so. It is then stopped, and left to any other user."""
        hindrance = self._disbelief() or self._other_use() or self._stopping
        if hindrance:
            self.stop()
            self._stopping = hindrance if self.gate.is_moving(self.clock()) else None
            if not self._stopping:
                self.gate.release()
        return hindrance

    def go(self, yaw: float, pace: float = 1.0, tilt: float | None = None) -> bool:
        """As `Gate.go`, and False also while `check` finds anything. No `tilt` leaves that be."""
        if self.check() or (self.pan.motion is None and self.gate.rested < AT_REST):
            return False
        for name, joint in self._others.items():
            self.held[name] = _hold(joint, self.held.get(name, math.inf))
        goals = [yaw]
        if self.tilt:
            tilting = self.gate.is_moving(self.clock())
            stay = self.tilt.destination if tilting else _hold(self.tilt.joint, self._goals[1])
            goals.append(stay if tilt is None else tilt)
        if going := self.gate.go(self.clock(), goals, pace):
            self._goals = [drive.destination for drive in self._drives.values()]
        return going

    def stop(self) -> None:
        self.gate.stop(self.clock())

    def _disbelief(self) -> Hindrance | None:
        now, drives = self.clock(), self._drives.values()
        if self.unknown:
            return Hindrance.UNKNOWN
        if any(x.has_jumped(now) for x in (*(one.joint for one in drives), *self._others.values())):
            for drive in drives:
                drive.lose_sight()
            return Hindrance.JUMPS
        if any(
            abs(x.limits.clamp(x.joint.position) - x.joint.position) > FAR_OUTSIDE for x in drives
        ):
            return Hindrance.OUTSIDE
        if self._frozen and self._frozen[0].position != self._frozen[1]:
            self.trust()
        return Hindrance.FROZEN if self._frozen else None

    def _other_use(self) -> Hindrance | None:
        now, drives = self.clock(), self._drives.values()
        others_move = any(joint.rested < AT_REST for joint in self._others.values())
        strayed = [drive for drive in drives if drive.strays(now)]
        if (strayed or others_move) and not self.settings.period:
            self.gate.release()  # A stop would replace the other client's trajectory.
        if strayed:
            self._give_way(Hindrance.GIVING_WAY, now)
        elif frozen := next((drive.joint for drive in drives if drive.is_frozen), None):
            self._frozen = frozen, frozen.position
            return Hindrance.FROZEN
        elif any(drive.is_stuck for drive in drives):
            self._give_way(Hindrance.NOT_FOLLOWING, now)
        if now < self._yield_until:
            return self._yielding
        return Hindrance.GIVING_WAY if now < self._busy_until or others_move else None

    def _give_way(self, reason: Hindrance, since: float) -> None:
        self._yielding, self._yield_until = reason, since + self.settings.give_way_s


def _hold(joint: Joint, held_at: float) -> float:
    """Holding a joint at its measured position each time would let it sag step by step."""
    return joint.position if abs(joint.position - held_at) > SLACK else held_at
