"""Where to look: talkers in, goals for the neck out. No ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum

from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.behaviour.attention import PAUSE, Attention, Talker
from binaural_localization.behaviour.mounting_check import MountingCheck
from binaural_localization.behaviour.neck import Hindrance, Neck
from binaural_localization.behaviour.posteriors import PosteriorPeaks
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.wrong_way import WrongWayCheck
from binaural_localization.localization.mounting import Mounting
from binaural_localization.localization.yaw import HeadYaw, YawFollower
from binaural_localization.tracking.source import Source

ECHO = 0.25
"""Seconds for which servo noise is still heard after a turn."""
STILL = math.radians(0.7)
SETTLING = 1.0
"""Seconds after a turn in which its aim is refined, however wide the dead band."""
FINE = math.radians(2)
STREAMED_LEAD, TRAJECTORY_LEAD = 0.2, 0.5
"""Seconds ahead of a walker at which to aim. A trajectory is not corrected until it has ended."""
COARSE = math.radians(20)
"""The error that audio 150 ms late makes at full speed."""
FORGET = 60.0
UNSURE_SIDE = 0.03
"""With this much probability on the other side of the ears, a talker is worth a probe."""
ABEAM = math.radians(15)
"""This near an ear, the two sides are one place."""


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
    """Keep `head` and `neck` fed, and pass the localizer's tracks to `hear`.

    Call `step` after each of those and a few times a second besides. Times are in seconds.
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
        self._peaks = PosteriorPeaks(self._mounting.mounting_yaw)
        self._mounting_check = MountingCheck(self._mounting)
        self._wrong_mounting = State.NOT_ON_HEAD if self._mounting.on_head else State.NOT_ON_BODY
        self._halted: State | None = None
        self._check = WrongWayCheck()
        self._now = self._stale_at = self._occupied = self._settling_until = -math.inf
        self._attention = Attention()
        self._probing: Talker | None = None
        self._last_stamp = self._heard_still = self._moved = -math.inf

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

    def hear(self, now: float, stamp: float, sources: Sequence[Source]) -> float | None:
        """Take all the tracks, in the frame of the microphones' part at `stamp`.

        If the attended talker is speaking, returns their azimuth, however far out of reach.
        """
        neck = self._neck_at(now, stamp)
        if neck is None:
            return None
        self._last_stamp = stamp
        earlier = (self._head.neck.at(stamp - ago) for ago in (ECHO / 2, ECHO))
        moving = any(yaw is not None and abs(yaw - neck) > STILL for yaw in earlier)
        yaw = self._yaw_at(stamp, neck)
        if voice := self._attention.hear(stamp, sources, yaw, moving, self.settings):
            self._heard_still = self._heard_still if moving else now
            self._check_set_up(stamp, voice, neck, moving)
        talker = self._attention.talker
        if not talker or self._halted or self._doubt(now) or self._must_probe(talker):
            return None
        speaking = talker.source.active and stamp - talker.heard <= PAUSE
        return angles.wrap(talker.bearing - yaw) if speaking else None

    def hear_posterior(
        self, now: float, stamp: float, posterior: ArrayLike, azimuths: ArrayLike
    ) -> float | None:
        """The same from a localizer that has no tracks: a posterior over `azimuths`."""
        neck = self._neck_at(now, stamp)
        sources = neck is not None and self._peaks.sources(
            posterior, azimuths, self._yaw_at(stamp, neck)
        )
        return self.hear(now, stamp, sources) if sources else None

    def _neck_at(self, now: float, stamp: float) -> float | None:
        """The neck's yaw at `stamp`, unless what was heard then is to be ignored."""
        stale = abs(now - stamp) > self.settings.stale_after_s
        self._stale_at = now if stale else -math.inf
        if stale or self._halted or self.muted or stamp <= self._last_stamp:
            return None
        return None if self._head.neck.is_behind(stamp) else self._head.neck.at(stamp)

    def _yaw_at(self, stamp: float, neck: float) -> float:
        return self._base_at(stamp) + (
            neck if self._mounting.on_head else self._neck.settings.centre
        )

    def _check_set_up(self, stamp: float, voice: Talker, neck: float, moving: bool) -> None:
        """On the `voice` that has just sounded, who need not be attended yet."""
        azimuth, base, talker = voice.source.azimuth, self._base_at(stamp), self._attention.talker
        if not moving:
            self._mounting_check.hear(stamp, azimuth, neck, base)
        if self._mounting_check.is_wrong:
            self._halted = self._wrong_mounting
        if talker and self._mounting.on_head:
            forward, count = base + self._neck.settings.centre, self.settings.wrong_way_talkers
            miswired = self._check.proves_miswired(talker, forward, self.miswiring, count)
            if self._check.runs_away(stamp, azimuth, voice.yaw) or miswired:
                self._halted = State.WRONG_WAY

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
        if self._neck.is_moving:
            self._moved = now
        if talker := self._attention.talker:
            self._attend(now, talker)
        if not self._neck.is_moving:
            if now - self._stale_at < 2:
                self.state = State.STALE
            elif self._attention.talker is None:
                self.state = State.IDLE

    def _doubt(self, now: float) -> State | None:
        if self._mounting_check.doubts(now):
            return self._wrong_mounting
        return State.IN_DOUBT if self._check.doubts(now) else None

    def _attend(self, now: float, talker: Talker) -> None:
        silence = now - max(talker.heard, self._occupied)
        if silence > (self.settings.return_after_s or FORGET):
            self._leave()
            return
        if self._neck.is_moving and self._settling_until > now:
            self._settling_until = now + SETTLING
        if self._mounting_check.needs_time(now, self._neck.pan.position):
            return
        fresh, back = now - talker.heard <= self.settings.stale_after_s, False
        if self._must_probe(talker):
            if self._probing is not talker and fresh:
                self._probe(now, talker)
            if self._probing is not talker or now < self._settling_until - SETTLING + ECHO:
                return
            # A probe that told nothing still ends on the likelier side.
            talker.was_probed = back = True
        self._probing = None

        destination = self._neck.destination
        lead = STREAMED_LEAD if self._neck.settings.period else TRAJECTORY_LEAD
        ahead = talker.velocity * (now - self._last_stamp + lead)
        wanted = talker.bearing + ahead - self._base_at(now)
        goal = self._reachable(wanted - ahead, ahead, destination)
        settling = now < self._settling_until or bool(talker.velocity)
        band = math.radians(self.settings.dead_band_deg)
        # What is heard during a turn is as far out as the audio is late.
        is_fine = abs(goal - destination) < COARSE and not talker.velocity
        fresh = back or (fresh and (not is_fine or self._heard_still > self._moved))
        if fresh and abs(goal - destination) > (min(FINE, band) if settling else band):
            if self._neck.go(goal) and abs(goal - destination) > band:
                self._settling_until = now + SETTLING
            elif self._overshoots(goal):
                self._neck.stop()
            self.state = State.TURNING
        elif self._neck.is_moving:
            self.state = State.TURNING
        else:
            self.state = State.AT_LIMIT if angles.distance(goal, wanted) > band else State.FACING

    def _overshoots(self, goal: float) -> bool:
        """Whether a turn that cannot be replaced has come to `goal`, and has far to go."""
        position, destination = self._neck.pan.position, self._neck.destination
        way = math.copysign(1, destination - position)
        return way * (goal - position) < COARSE < way * (destination - goal)

    def _must_probe(self, talker: Talker) -> bool:
        behind, aside = talker.source.behind, talker.source.azimuth - self._mounting.mounting_yaw
        unsure = min(behind, 1 - behind) >= UNSURE_SIDE and abs(math.cos(aside)) > math.sin(ABEAM)
        wanted = self.settings.probe_deg > 0 and self._mounting.on_head and not talker.was_probed
        return wanted and unsure and (talker is self._probing or not talker.has_turned)

    def _probe(self, now: float, talker: Talker) -> None:
        """Towards the front of the two places, which is on the way to the back one too."""
        limits, yaw = self._neck.settings.limits, self._neck.pan.position
        least = math.radians(self.settings.probe_deg)
        facing = self._mounting.mounting_yaw
        frontal = facing + math.asin(math.sin(talker.source.azimuth - facing)) + talker.yaw
        turn = angles.wrap(frontal - self._base_at(now) - yaw)
        turn = math.copysign(max(abs(turn), least), turn)
        if abs(limits.clamp(yaw + turn) - yaw) < 0.75 * least:
            turn = -math.copysign(least, turn)
        if self._neck.go(yaw + turn):
            self._probing, self.state = talker, State.PROBING
            self._settling_until = now + SETTLING

    def _reachable(self, bearing: float, ahead: float, destination: float) -> float:
        """The yaw that looks most nearly at `bearing`, and then so far `ahead` of it."""
        limits = self._neck.settings.limits
        nearest = destination + angles.wrap(bearing - destination)

        def cost(way: float) -> float:
            # The way there costs a little, or a talker straight behind would swing it end to end.
            end = limits.clamp(way)
            return angles.distance(end, bearing) + 0.2 * abs(end - destination)

        return limits.clamp(
            min((nearest + laps * math.tau for laps in (0, -1, 1)), key=cost) + ahead
        )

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
        self._probing = None
        self._last_stamp = self._heard_still = self._moved = -math.inf
