"""Noticing a wrong `microphones_on`, or an array's reversed neck from what a turn does."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.angles import lateral
from binaural_localization.audio.timebase import blocks_in
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.talker import Talker
from binaural_localization.behaviour.wrong_way import DOUBT_SECONDS
from binaural_localization.localization.mounting import Mounting
from binaural_localization.tracking.talkers import CONFIRMING_SECONDS

TOLERANCE = math.radians(8)
"""By how much a talker's angle may be misjudged on a head that the model does not know."""
SAME_TALKER = 2.5
"""Seconds from before a turn to after it, within which the voice is probably the same."""
STEADY_SECONDS = 0.3
"""For so long after a turn the azimuth must keep within half of that, which no walker does."""
PROOFS = 2
"""Turns that prove the setting right or wrong. One may be a change of talker."""


class _Heard(NamedTuple):
    time: float
    neck: float
    azimuth: float
    """From the microphones' own front."""
    base: float
    all_round: bool


class MountingCheck:
    """Microphones on the head hear a talker move against a turn, and those on the body do not.

    On a reversed neck the talker moves with the turn. Two ears cannot tell that from a talker
    behind, and are left to `WrongWayCheck`.
    """

    def __init__(self, mounting: Mounting) -> None:
        self._mounting = mounting
        self._for = self._against = 0
        self._suspected = State.NOT_ON_HEAD
        self._walks = False
        self._before: _Heard | None = None
        self._aimed: _Heard | None = None
        """The attended talker as last placed before a turn, which is what it was made for."""
        self._doubted: tuple[_Heard, _Heard] | None = None
        """From before and after the turn that spoke against the settings."""
        self._caught_up = -math.inf
        """When the localizer has had time to put a talker right after the last turn."""
        self._recent: deque[_Heard] = deque(maxlen=blocks_in(STEADY_SECONDS) + 2)

    @property
    def is_right(self) -> bool:
        return self._for >= PROOFS

    @property
    def fault(self) -> State | None:
        return self._suspected if self._against >= PROOFS else None

    def doubt(self, now: float) -> State | None:
        """What the last turn spoke for, if not the settings, while that talker goes on."""
        if self._doubted and abs(now - self._recent[-1].time) > DOUBT_SECONDS:
            self._doubted = None
        return self._suspected if self._doubted else None

    def needs_time(self, now: float, neck: float) -> bool:
        """Whether the talker has yet to be heard after a turn, so that the next should wait."""
        if self.is_right or self._walks or not self._recent:
            return False
        before = self._before or self._recent[-1]
        turned = abs(angles.wrap(neck - before.neck)) > 2 * TOLERANCE
        return turned and abs(now - before.time) < SAME_TALKER

    def interrupt(self) -> None:
        """What is heard next cannot be compared with what was."""
        self._before = self._aimed = self._doubted = None
        self._caught_up = -math.inf
        self._recent.clear()

    def aim_at(self, talker: Talker, neck: float, base: float) -> None:
        """Take the attended talker while the neck is still, whether or not they sound."""
        if not self.is_right and self._recent and not self._has_turned(neck):
            self._aimed = self._placed(self._recent[-1].time, talker, neck, base)

    def hear(self, time: float, voice: Talker, neck: float, base: float) -> None:
        """Take a voice that has sounded while the neck was still."""
        if self.is_right:
            return
        if self._recent and self._has_turned(neck):
            self._before, self._aimed = self._aimed or self._recent[-1], None
            self._caught_up = time + CONFIRMING_SECONDS
            self._recent.clear()
        self._recent.append(heard := self._placed(time, voice, neck, base))
        span = [one for one in self._recent if time - one.time < 2 * STEADY_SECONDS]
        if time - span[0].time < STEADY_SECONDS:
            return
        settled = (one for one in span if one.time > self._caught_up)
        self._walks = any(self._miss(one, heard, 0.0) > TOLERANCE / 2 for one in settled)
        if not self._walks:
            if self._doubted and self._miss(self._doubted[1], heard, 0.0) > 2 * TOLERANCE:
                # Audio that is very late shows the turn only now, so it is judged again.
                self._before, self._doubted = self._before or self._doubted[0], None
            if self._before and abs(time - self._before.time) < SAME_TALKER:
                self._judge(self._before, heard)
        self._before = None

    def _has_turned(self, neck: float) -> bool:
        return abs(neck - self._recent[-1].neck) > 2 * TOLERANCE

    def _placed(self, time: float, talker: Talker, neck: float, base: float) -> _Heard:
        azimuth = talker.source.azimuth - self._mounting.mounting_yaw
        return _Heard(time, neck, azimuth, base, talker.source.all_round)

    def _judge(self, before: _Heard, after: _Heard) -> None:
        turn = after.neck - before.neck
        # By how much the microphones have turned: as the settings say, and with each fault.
        if self._mounting.on_head:
            expected, faults = turn, {State.NOT_ON_HEAD: 0.0}
            if after.all_round:
                faults[State.REVERSED] = -turn
        else:
            expected, faults = 0.0, {State.NOT_ON_BODY: turn}
        told = self._miss(before, after, expected)
        other, fault = min((self._miss(before, after, by), name) for name, by in faults.items())
        if told < TOLERANCE < other:
            self._for, self._against = self._for + 1, 0
        elif other < TOLERANCE and told > other + 2 * TOLERANCE:
            self._against += 1
            self._doubted, self._suspected = (before, after), fault

    @staticmethod
    def _miss(before: _Heard, after: _Heard, turn: float) -> float:
        """How far `after` is from the same talker after that turn, whether in front or behind."""
        turn += after.base - before.base
        if after.all_round:
            return angles.distance(before.azimuth - turn, after.azimuth)
        places = (before.azimuth, angles.mirror(before.azimuth))
        return min(abs(lateral(place - turn) - lateral(after.azimuth)) for place in places)
