"""Where to look: posteriors in, goals for the neck out. No ROS."""

from __future__ import annotations

import math
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.behaviour.attention import Attention
from binaural_localization.behaviour.mounting_check import MountingCheck
from binaural_localization.behaviour.neck import Hindrance, Neck
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.sighting import Sighting
from binaural_localization.behaviour.voice import Voice
from binaural_localization.behaviour.wrong_way import WrongWayCheck
from binaural_localization.localization.mounting import Mounting
from binaural_localization.localization.yaw import HeadYaw, YawFollower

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
    NOT_ON_HEAD = (
        "Stopped: the talker's azimuth stays the same when the neck turns. If the microphones do "
        "not turn with the head, set microphones_on: body for this node and the localizer."
    )
    NOT_ON_BODY = (
        "Stopped: the talker's azimuth changes when the neck turns. If the microphones turn with "
        "the head, set microphones_on: head for this node and the localizer."
    )
    STALE = "Not moving: the posteriors are stale. Check the clocks, use_sim_time and the load."
    IDLE = "Nobody is speaking."
    PROBING = "Turning a little, to tell front from back."
    TURNING = "Turning to a talker."
    FACING = "Facing a talker."
    AT_LIMIT = "Looking as far as the neck allows."
    RETURNING = "Returning to centre."


class HeadTurner:
    """Keep `head` and `neck` fed, and pass each posterior to `hear`.

    Call `step` after each posterior and a few times a second besides. Times are in seconds.
    """

    def __init__(
        self,
        neck: Neck,
        head: HeadYaw,
        settings: TurningSettings | None = None,
        mounting: Mounting | None = None,
    ) -> None:
        self.settings = settings or TurningSettings()
        self.state: State | Hindrance = Hindrance.UNKNOWN
        self.muted = False
        """While the robot speaks, it hears nobody and keeps facing whom it faced."""
        self.miswiring = 0.0
        """Keep it at the localizer's latest `Estimate.miswiring`."""
        self._neck, self._head, self._mounting = neck, head, mounting or Mounting()
        self._follower = YawFollower(head)
        self._mounting_check = MountingCheck(self._mounting)
        self._wrong_mounting = State.NOT_ON_HEAD if self._mounting.on_head else State.NOT_ON_BODY
        self._halted: State | None = None
        self._check = WrongWayCheck()
        self._now = self._stale_at = self._occupied = self._settling_until = -math.inf
        self._attention = Attention()
        self._probing: Voice | None = None
        self._probed: Voice | None = None
        self._last_stamp: float = -math.inf

    @property
    def enabled(self) -> bool:
        return self._halted is None

    def enable(self, enabled: bool) -> None:
        """Enabling also clears a stop for wrong wiring, a wrong mounting or a frozen neck."""
        stopped = self._halted is State.WRONG_WAY or self.state is State.IN_DOUBT
        if enabled != self.enabled or stopped or self.state is self._wrong_mounting:
            self._check = WrongWayCheck(self.miswiring if stopped else self._check.excused)
            self._mounting_check = MountingCheck(self._mounting)
            self._forget()
        if enabled:
            self._neck.trust()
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
        centre, on_head = self._neck.settings.centre, self._mounting.on_head
        yaw = base + (neck if on_head else centre)
        sighting = Sighting.of(
            stamp, probabilities, directions, yaw, moving, self._mounting.mounting_yaw
        )
        if sighting is None:
            return None
        if self._attention.voice and self._attention.voice.velocity:
            self._mounting_check.interrupt()  # A walker who is followed stays straight ahead too.
        elif not moving:
            self._mounting_check.hear(stamp, sighting.azimuth, neck, base)
        if self._mounting_check.is_wrong:
            self._halted = self._wrong_mounting
        self._attention.hear(sighting, self.settings)
        voice = self._attention.voice
        if voice is None:
            return None
        talkers = self.settings.wrong_way_talkers
        if on_head and (
            self._check.proves_miswired(voice, base + centre, self.miswiring, talkers)
            | self._check.runs_away(sighting)
        ):
            self._halted = State.WRONG_WAY
        if self._halted or self._doubt(now):
            return None
        if voice.heard != stamp or self._must_probe(voice):
            return None
        return angles.wrap(voice.bearing - sighting.yaw)

    def step(self, now: float, *, ready: bool = True) -> None:
        """Move the neck, if it should. Unless all else is `ready`, it only brakes."""
        if now < self._now:  # The clock jumped back, and all that is remembered lies ahead.
            self._stale_at = self._occupied = self._settling_until = -math.inf
            self._forget()
        self._now = now
        hindrance = self._neck.check() or (None if ready else Hindrance.UNKNOWN)
        if stop := self._halted or hindrance or self._doubt(now):
            if self._halted or hindrance not in (None, Hindrance.GIVING_WAY):
                self._forget()
            self.state = stop
            self._neck.stop()
            return
        if self.muted:
            self._occupied = now
        if voice := self._attention.voice:
            self._attend(now, voice)
        if not self._neck.is_moving:
            if now - self._stale_at < 2:
                self.state = State.STALE
            elif self._attention.voice is None:
                self.state = State.IDLE

    def _doubt(self, now: float) -> State | None:
        if self._mounting_check.doubts(now):
            return self._wrong_mounting
        return State.IN_DOUBT if self._check.doubts(now) else None

    def _attend(self, now: float, voice: Voice) -> None:
        silence = now - max(voice.heard, self._occupied)
        if silence > (self.settings.return_after_s or FORGET):
            self._leave()
            return
        if self._neck.is_moving and self._settling_until > now:
            self._settling_until = now + SETTLING
        fresh = now - voice.heard <= self.settings.stale_after_s
        if self._must_probe(voice):
            if self._probing is not voice and fresh:
                self._probe(now, voice)
            if self._probing is not voice or now < self._settling_until - SETTLING + ECHO:
                return
            # A probe that told nothing still ends on the likelier side.
            self._probed, fresh = voice, True

        destination = self._neck.destination
        wanted = voice.bearing_at(now + LEAD) - self._base_at(now)
        goal = self._reachable(wanted, destination)
        settling = now < self._settling_until or bool(voice.velocity)
        band = math.radians(self.settings.dead_band_deg)
        if fresh and abs(goal - destination) > (min(FINE, band) if settling else band):
            early = self._probed is not voice and self._mounting_check.needs_time(
                now, self._neck.pan.position, goal - destination
            )
            if not early and self._neck.go(goal) and abs(goal - destination) > band:
                self._settling_until = now + SETTLING
            self.state = State.TURNING
        elif self._neck.is_moving:
            self.state = State.TURNING
        else:
            self.state = State.AT_LIMIT if angles.distance(goal, wanted) > band else State.FACING

    def _must_probe(self, voice: Voice) -> bool:
        undecided = not voice.resolved and voice is not self._probed
        doubted = voice.before_turn.split or voice is self._probing
        return undecided and doubted and self.settings.probe_deg > 0 and self._mounting.on_head

    def _probe(self, now: float, voice: Voice) -> None:
        """Towards the front of the two places, which is on the way to the back one too."""
        limits, yaw = self._neck.settings.limits, self._neck.pan.position
        least = math.radians(self.settings.probe_deg)
        turn = angles.wrap(voice.latest.frontal - self._base_at(now) - yaw)
        turn = math.copysign(max(abs(turn), least), turn)
        if abs(limits.clamp(yaw + turn) - yaw) < 0.75 * least:
            turn = -math.copysign(least, turn)
        if self._neck.go(yaw + turn):
            self._probing, self.state = voice, State.PROBING
            self._settling_until = now + SETTLING

    def _reachable(self, bearing: float, destination: float) -> float:
        """The yaw that looks most nearly at `bearing`."""
        limits = self._neck.settings.limits
        nearest = destination + angles.wrap(bearing - destination)
        ways = (limits.clamp(nearest + laps * math.tau) for laps in (0, -1, 1))
        # The way there costs a little, or a talker straight behind would swing it end to end.
        return min(ways, key=lambda x: angles.distance(x, bearing) + 0.2 * abs(x - destination))

    def _leave(self) -> None:
        neck, centre = self._neck, self._neck.settings.centre
        away = abs(neck.destination - centre) > FINE
        if self.settings.return_after_s and away and (neck.is_where_we_put_it or neck.is_moving):
            if not neck.go(centre, pace=0.5):
                return
            self.state = State.RETURNING
        self._forget()

    def _base_at(self, time: float) -> float:
        self._follower.advance(time)
        return self._follower.base_turn

    def _forget(self) -> None:
        self._attention = Attention()
        self._mounting_check.interrupt()
        self._probing = self._probed = None
        self._last_stamp = -math.inf
