"""Where to look: posteriors and the neck's angle in, motions out. No ROS and no clock."""

from __future__ import annotations

import math
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.behaviour.attention import Attention
from binaural_localization.behaviour.drive import LAG, SLACK, Drive
from binaural_localization.behaviour.motion import Motion
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.sighting import Sighting
from binaural_localization.behaviour.voice import Voice
from binaural_localization.behaviour.wrong_way import WrongWayCheck
from binaural_localization.localization.yaw import HeadYaw

ECHO = 0.25
"""Seconds for which servo noise is still heard after a turn."""
STILL = math.radians(0.7)
SETTLING = 1.0
"""Seconds after a turn in which its aim is refined, however wide the dead band."""
FINE = math.radians(2)
LEAD = 0.2
"""Seconds ahead of a walker at which to aim: what the neck needs to get there."""
FORGET = 60.0


class State(str, Enum):
    """What the turner is doing, or why nothing."""

    DISABLED = "Disabled: the head is left alone."
    WRONG_WAY = (
        "Stopped: turning made the error grow. The ears may be swapped (run `binaural check`), "
        "neck_sign may be wrong, or the localizer may get no joint states. "
        "Mend that, then call the enable service."
    )
    IN_DOUBT = (
        "Stopped until it is quiet: turning made the error grow. Unless the talker is behind the "
        "robot, the ears are swapped (run `binaural check`) or neck_sign is wrong."
    )
    NO_NECK = "Waiting for the neck."
    STALE = "Not moving: the posteriors are stale. Check the clocks, use_sim_time and the load."
    NOT_FOLLOWING = (
        "The neck did not go where it was sent. Check the command topic and joints, "
        "that its controller is active, and that nothing else holds the head."
    )
    IDLE = "Nobody is speaking."
    PROBING = "Turning a little, to tell front from back."
    TURNING = "Turning to a talker."
    FACING = "Facing a talker."
    AT_LIMIT = "Looking as far as the neck allows."
    RETURNING = "Returning to centre."


class HeadTurner:
    """Keep `head` fed, pass each posterior to `hear`, and play whatever `step` returns.

    Call `step` after each posterior and a few times a second besides. Times are in seconds.
    """

    def __init__(
        self,
        drive: Drive,
        head: HeadYaw,
        settings: TurningSettings | None = None,
        *,
        centre: float = 0.0,
        mounting_yaw: float = 0.0,
    ) -> None:
        self.settings = settings or TurningSettings()
        self.state = State.NO_NECK
        self.muted = False
        """While the robot speaks, it hears nobody and keeps facing whom it faced."""
        self.miswiring = 0.0
        """Keep it at the localizer's latest `Estimate.miswiring`."""
        self._head, self._mounting_yaw, self._centre = head, mounting_yaw, centre
        self._drive = drive
        self._halted: State | None = None
        self._check = WrongWayCheck()
        self._now = self._stale_at = self._occupied = self._settling_until = -math.inf
        self._base: float | None = None
        self._arrived = self._following = True
        self._attention = Attention()
        self._probing: Voice | None = None
        self._probed: Voice | None = None
        self._last_stamp: float = -math.inf

    @property
    def enabled(self) -> bool:
        return self._halted is None

    def enable(self, enabled: bool) -> None:
        """Enabling also clears a stop for turning the wrong way."""
        stopped = self._halted is State.WRONG_WAY or self.state is State.IN_DOUBT
        if enabled != self.enabled or stopped:
            self._check = WrongWayCheck(self.miswiring if stopped else self._check.excused)
            self._forget()
        self._halted = None if enabled else State.DISABLED

    def hear(
        self, now: float, stamp: float, posterior: ArrayLike, azimuths: ArrayLike
    ) -> float | None:
        """Take a posterior over `azimuths`, in the head's frame at `stamp`.

        If it is of the attended talker, returns their azimuth, however far out of reach.
        """
        if abs(now - stamp) > self.settings.stale_after_s:
            self._stale_at = now
            return None
        self._stale_at = -math.inf
        neck = self._head.neck.at(stamp)
        if neck is None or self._head.neck.is_behind(stamp):
            return None
        if self._halted or self.muted or stamp <= self._last_stamp:
            return None
        self._last_stamp = stamp
        earlier = (self._head.neck.at(stamp - ago) for ago in (ECHO / 2, ECHO))
        moving = any(yaw is not None and abs(yaw - neck) > STILL for yaw in earlier)
        base = self._base_at(stamp)
        probabilities, directions = np.asarray(posterior, float), np.asarray(azimuths, float)
        sighting = Sighting.of(
            stamp, probabilities, directions, base + neck, moving, self._mounting_yaw
        )
        if sighting is None:
            return None
        self._attention.hear(sighting, self.settings)
        voice = self._attention.voice
        if voice is None:
            return None
        talkers = self.settings.wrong_way_talkers
        miswired = self._check.proves_miswired(voice, base + self._centre, self.miswiring, talkers)
        if self._check.runs_away(sighting) or miswired:
            self._halted = State.WRONG_WAY
        if self._halted or self._check.doubts(now):
            return None
        if voice.heard != stamp or self._must_probe(voice):
            return None
        return angles.wrap(voice.bearing - sighting.yaw)

    def step(self, now: float, *, ready: bool = True) -> Motion | None:
        """A motion to replace the last, or None. Unless the neck is `ready`, it only brakes."""
        if now < self._now:  # The clock jumped back, and all that is remembered lies ahead.
            self._drive.motion = None
            self._stale_at = self._occupied = self._settling_until = -math.inf
            self._forget()
        self._now = now
        yaw = self._head.neck.at(now)
        if self._halted or yaw is None or not ready:
            self.state = self._halted or State.NO_NECK
            self._forget()
            return self._drive.stop(now)
        if self._check.doubts(now):
            self.state = State.IN_DOUBT
            return self._drive.stop(now)
        self._watch_arrival(now, yaw)
        if self.muted:
            self._occupied = now
        self._base_at(now)
        voice = self._attention.voice
        motion = self._attend(now, yaw, voice) if voice else None
        if not self._drive.is_moving(now):
            if now - self._stale_at < 2:
                self.state = State.STALE
            elif not self._following:
                self.state = State.NOT_FOLLOWING
            elif self._attention.voice is None:
                self.state = State.IDLE
        if motion:
            self._arrived = False
        return motion

    def _attend(self, now: float, yaw: float, voice: Voice) -> Motion | None:
        silence = now - max(voice.heard, self._occupied)
        if silence > (self.settings.return_after_s or FORGET):
            return self._leave(now, yaw)
        fresh = now - voice.heard <= self.settings.stale_after_s
        if self._must_probe(voice):
            if self._probing is not voice:
                return self._probe(now, yaw, voice) if fresh else None
            if self._drive.motion and now < self._drive.motion.end + LAG:
                return None
            # A probe that told nothing still ends on the likelier side.
            self._probed, fresh = voice, True

        destination = self._drive.destination(now, yaw)
        wanted = voice.bearing_at(now + LEAD) - self._base_at(now)
        goal = self._reachable(wanted, destination)
        settling = now < self._settling_until or bool(voice.velocity)
        band = math.radians(self.settings.dead_band_deg)
        motion = None
        if fresh and abs(goal - destination) > (min(FINE, band) if settling else band):
            motion = self._drive.go(now, yaw, goal)
            if abs(goal - destination) > band:
                self._settling_until = motion.end + SETTLING
        if self._drive.is_moving(now):
            self.state = State.TURNING
        else:
            self.state = State.AT_LIMIT if angles.distance(goal, wanted) > band else State.FACING
        return motion

    def _must_probe(self, voice: Voice) -> bool:
        undecided = not voice.resolved and voice is not self._probed
        doubted = voice.before_turn.split or voice is self._probing
        return undecided and doubted and self.settings.probe_deg > 0

    def _probe(self, now: float, yaw: float, voice: Voice) -> Motion:
        """Towards the front of the two places, which is on the way to the back one too."""
        limits = self._drive.limits
        least = math.radians(self.settings.probe_deg)
        turn = angles.wrap(voice.latest.frontal - self._base_at(now) - yaw)
        turn = math.copysign(max(abs(turn), least), turn)
        if abs(limits.clamp(yaw + turn) - yaw) < 0.75 * least:
            turn = -math.copysign(least, turn)
        self._probing, self.state = voice, State.PROBING
        motion = self._drive.go(now, yaw, yaw + turn)
        self._settling_until = motion.end + SETTLING
        return motion

    def _reachable(self, bearing: float, destination: float) -> float:
        """The yaw that looks most nearly at `bearing`."""
        limits = self._drive.limits
        nearest = destination + angles.wrap(bearing - destination)
        ways = (limits.clamp(nearest + laps * math.tau) for laps in (0, -1, 1))
        # The way there costs a little, or a talker straight behind would swing it end to end.
        return min(ways, key=lambda x: angles.distance(x, bearing) + 0.2 * abs(x - destination))

    def _leave(self, now: float, yaw: float) -> Motion | None:
        self._forget()
        # If the neck is not where it was put, another client has taken it.
        mine = self._drive.motion and abs(yaw - self._drive.motion.goal) < 3 * SLACK
        if not (mine and self.settings.return_after_s and abs(yaw - self._centre) > FINE):
            return None
        self.state = State.RETURNING
        return self._drive.go(now, yaw, self._centre, pace=0.5)

    def _watch_arrival(self, now: float, yaw: float) -> None:
        if self._drive.motion and abs(yaw - self._drive.motion.goal) < 3 * SLACK:
            self._arrived = self._following = True
        elif self._drive.motion and not self._arrived and now > self._drive.motion.end + LAG:
            self._following = False

    def _base_at(self, time: float) -> float:
        base = self._head.base.at(time)
        if base is not None:
            if self._base is None:  # Odometry has begun, and with it another fixed frame.
                self._forget()
            self._base = base
        return self._base or 0.0

    def _forget(self) -> None:
        self._attention = Attention()
        self._probing = self._probed = None
        self._last_stamp = -math.inf
