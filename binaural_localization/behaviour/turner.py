"""Where to look: talkers in, goals for the neck out. No ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.behaviour.aim import ECHO, Aim, Target
from binaural_localization.behaviour.attention import Attention, Moment
from binaural_localization.behaviour.neck import Hindrance, Neck
from binaural_localization.behaviour.posteriors import PosteriorPeaks
from binaural_localization.behaviour.set_up import SetUpChecks
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.talker import PAUSE, Talker
from binaural_localization.localization.mounting import Mounting
from binaural_localization.localization.yaw import HeadYaw, YawFollower, YawHistory
from binaural_localization.tracking.source import Source

NOISELESS = math.radians(0.7)
"""A neck that has turned less than this within `ECHO` made no noise."""
FORGET = 60.0
"""Seconds of silence after which a talker is dropped, if the head never returns to centre."""
STALE_SHOWN = 2.0
"""Seconds for which a stale message is reported: longer than the period of the diagnostics."""


class Gaze(NamedTuple):
    source: Source
    """The attended talker, however far out of reach."""
    speaks: bool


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
        """The robot speaks and hears nobody. It keeps facing whom it faced."""
        self.speaking = False
        """The robot speaks and goes on hearing. It keeps facing them until another speaks."""
        self.miswiring = 0.0
        """Keep it at the localizer's latest `Estimate.miswiring`."""
        self._neck, self._head, self._mounting = neck, head, mounting or Mounting()
        self._follower = YawFollower(head)
        self._peaks = PosteriorPeaks(self._mounting.mounting_yaw)
        self._attention = Attention(self._mounting.mounting_yaw)
        self._checks = SetUpChecks(self._mounting)
        self._aim = Aim(neck, self._mounting)
        self._disabled = False
        self._now = self._stale_at = self._last_stamp = -math.inf
        self._attended_at = -math.inf
        """When the head last had a reason to be where it is. -inf once it has gone back."""
        self._room_axis = neck.settings.centre

    @property
    def enabled(self) -> bool:
        return self._halted is None

    @property
    def attended(self) -> int | None:
        """The id of the talker whom the head faces, or is on its way to."""
        talker = self._attention.talker
        return talker.source.id if talker and self.enabled else None

    def attend_to(self, id: int | None) -> bool:
        """Face that talker whatever else is heard, until None or the localizer loses them.

        False, with nothing changed, if there is no such talker.
        """
        return self._attention.name(id)

    @property
    def tilt_problem(self) -> State | None:
        """Why the head stays level, while it goes on turning."""
        return self._checks.tilt.verdict(self._attention.talker)

    @property
    def _halted(self) -> State | None:
        return State.DISABLED if self._disabled else self._checks.fault

    def enable(self, enabled: bool) -> None:
        """Enabling also clears a stop for wrong wiring, a wrong mounting or a frozen neck."""
        stop = self._checks.fault or self._checks.doubt(self._now)
        if enabled == self._disabled or stop or self.tilt_problem:
            overruled = stop in (State.WRONG_WAY, State.IN_DOUBT)
            excused = self.miswiring if overruled else self._checks.wrong_way.excused
            self._checks = SetUpChecks(self._mounting, excused)
            self._forget()
        if enabled:
            self._neck.trust()
        self._disabled = not enabled

    def hear(self, now: float, stamp: float, sources: Sequence[Source]) -> Gaze | None:
        """Take all the tracks, in the level frame of the microphones' part at `stamp`."""
        neck = self._neck_at(now, stamp)
        if neck is None:
            return None
        self._last_stamp, moment = stamp, self._moment(stamp, neck)
        voice = self._attention.hear(moment, sources, self.settings)
        if (voice or self._attention.named is not None) and not moment.moving:
            self._aim.heard_still = now
        if voice:
            self._check_set_up(moment, voice, neck)
        talker, stop = self._attention.talker, self._halted or self._checks.doubt(now)
        if talker and not moment.moving:
            self._checks.mounting.aim_at(talker, neck, moment.forward)
        if not talker or stop or self._aim.must_probe(talker, self.settings):
            return None
        source = replace(talker.source, azimuth=angles.wrap(talker.bearing - moment.yaw))
        return Gaze(source, source.active and stamp - talker.heard <= PAUSE)

    def hear_posterior(
        self, now: float, stamp: float, posterior: ArrayLike, azimuths: ArrayLike
    ) -> Gaze | None:
        """The same from a localizer that has no tracks: a posterior over `azimuths`."""
        neck = self._neck_at(now, stamp)
        sources = neck is not None and self._peaks.sources(
            posterior, azimuths, self._moment(stamp, neck).yaw
        )
        return self.hear(now, stamp, sources) if sources else None

    def step(self, now: float, *, ready: bool = True) -> None:
        """Move the neck, if it should. Unless all else is `ready`, it only brakes."""
        if now < self._now:  # The clock jumped back, and all that is remembered lies ahead.
            self._stale_at = self._attention.occupied = -math.inf
            self._forget()
        self._now = now
        hindrance = self._neck.check() or (None if ready else Hindrance.UNKNOWN)
        if stop := self._halted or hindrance or self._checks.doubt(now):
            if self._halted or hindrance not in (None, Hindrance.GIVING_WAY):
                self._forget()
            self.state = stop
            self._neck.stop()
            return
        if self.muted or self.speaking:
            self._attention.occupied = now
        self._aim.watch(now)
        self.state = self._act(now) or self.state
        if not self._neck.is_moving:
            if now - self._stale_at < STALE_SHOWN:
                self.state = State.STALE
            elif self._attention.talker is None:
                self.state = State.IDLE

    def _act(self, now: float) -> State | None:
        talker, settings = self._attention.talker, self.settings
        heard = talker.heard if talker else -math.inf
        if self._attention.named is not None:  # They need not speak to be faced.
            heard = now if self.muted else self._last_stamp
        self._attended_at = max(self._attended_at, heard)
        if self._attended_at == -math.inf:
            return None
        silence = now - max(self._attended_at, self._attention.occupied)
        if silence > (settings.return_after_s or FORGET):
            state = self._aim.centre() if settings.return_after_s else State.IDLE
            if state:
                self._forget()
            return state
        if talker is None:  # They have proved to be in a direction that is ignored.
            self._neck.stop()
            return None
        if self._checks.mounting.needs_time(now, self._neck.pan.joint.position):
            return None
        elevation = talker.source.elevation if self._checks.tilt.allows(talker) else 0.0
        fresh = now - heard <= settings.stale_after_s
        age, silence = now - self._last_stamp, self._last_stamp - talker.sounded
        target = Target(talker, age, silence, fresh, self._base_at(now), elevation)
        return self._aim.follow(now, target, settings)

    def _neck_at(self, now: float, stamp: float) -> float | None:
        """The neck's yaw at `stamp`, unless what was heard then is to be ignored."""
        stale = abs(now - stamp) > self.settings.stale_after_s
        self._stale_at = now if stale else -math.inf
        if stale or self._halted or self.muted or stamp <= self._last_stamp:
            return None
        return None if self._head.neck.is_behind(stamp) else self._head.neck.at(stamp)

    def _moment(self, stamp: float, neck: float) -> Moment:
        moving = _has_moved(self._head.neck, stamp) or _has_moved(self._head.tilt, stamp)
        base = self._base_at(stamp)
        forward = base + self._neck.settings.centre
        if (heading := self._head.base.at(stamp)) is not None:
            self._room_axis = forward - heading
        yaw = base + neck if self._mounting.on_head else forward
        return Moment(stamp, yaw, forward, self._room_axis, moving)

    def _check_set_up(self, moment: Moment, voice: Talker, neck: float) -> None:
        checks, talker = self._checks, self._attention.talker
        checks.hear(moment, voice, neck)
        if talker:
            count = self.settings.wrong_way_talkers
            checks.hear_attended(moment, voice, talker, self.miswiring, count)
        if voice is talker and self._neck.tilt and not moment.moving:
            checks.tilt.hear(moment.time, voice, self._neck.tilt.joint.position)

    def _base_at(self, time: float) -> float:
        self._follower.advance(time)
        return self._follower.base_turn

    def _forget(self) -> None:
        self._attention.forget()
        self._checks.mounting.interrupt()
        self._aim.forget()
        self._last_stamp = self._attended_at = -math.inf


def _has_moved(joint: YawHistory, stamp: float) -> bool:
    """Whether its servo may still be heard at `stamp`."""
    now, *earlier = (joint.at(stamp - ago) for ago in (0, ECHO / 2, ECHO))
    return now is not None and any(x is not None and abs(x - now) > NOISELESS for x in earlier)
