"""All the checks that turning has the effect which the settings promise."""

from __future__ import annotations

from binaural_localization.behaviour.attention import Moment
from binaural_localization.behaviour.mounting_check import MountingCheck
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.talker import Talker
from binaural_localization.behaviour.tilt_check import TiltCheck
from binaural_localization.behaviour.wrong_way import WrongWayCheck
from binaural_localization.localization.mounting import Mounting


class SetUpChecks:
    def __init__(self, mounting: Mounting, excused: float = 0.0) -> None:
        """`excused` is the localizer's `miswiring` so far, which the user has overruled."""
        self.mounting, self.tilt = MountingCheck(mounting), TiltCheck()
        self.wrong_way = WrongWayCheck(excused)
        self.fault: State | None = None
        """What has been proved wrong, so that the head must stop."""
        self._on_head = mounting.on_head

    def doubt(self, now: float) -> State | None:
        """What there are signs of, so that the head should wait."""
        wrong_way = State.IN_DOUBT if self.wrong_way.doubts(now) else None
        return self.mounting.doubt(now) or wrong_way

    def hear(self, moment: Moment, voice: Talker, neck: float) -> None:
        """Take the `voice` that has just sounded, who need not be attended yet."""
        if not moment.moving:
            self.mounting.hear(moment.time, voice, neck, moment.forward)
        self.fault = self.fault or self.mounting.fault

    def hear_attended(
        self, moment: Moment, voice: Talker, talker: Talker, miswiring: float, count: int
    ) -> None:
        """The same while a `talker` is attended. The last two are `proves_miswired`'s."""
        if not self._on_head or (voice.source.all_round and self.mounting.is_right):
            return
        # An array's talkers who seem to be behind are so.
        miswired = not talker.source.all_round and self.wrong_way.proves_miswired(
            talker, moment.forward, miswiring, count
        )
        if self.wrong_way.runs_away(moment.time, voice.source.azimuth, voice.yaw) or miswired:
            self.fault = State.WRONG_WAY
