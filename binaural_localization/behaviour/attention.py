"""Which of the localizer's talkers to attend to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.behaviour.habituation import Habituation
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.talker import FIRST_GUESS, PAUSE, Talker
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talkers import CONFIRMING_SECONDS, SAME_PLACE

SURE_OF_SPEECH = 0.75
"""The probability that it takes to turn to someone new. On the attention benchmark's tuning half it
spares two of the five wrong turns at 0.5, and costs one block. Above 0.8 talkers are missed."""
STRIDE = 4 * SAME_PLACE
"""How far from where they were lost a walker may be found again."""


class Moment(NamedTuple):
    """When some tracks were heard, and how the robot stood. Angles are in the fixed frame."""

    time: float
    yaw: float
    """Of the part that has the microphones."""
    forward: float
    """The body's front."""
    room_axis: float
    """The x axis of the odometry's frame."""
    moving: bool
    """Whether the neck's servos may be heard."""


class Attention:
    """Goes promptly to a new talker, but not from one who still speaks, nor straight back."""

    def __init__(self, mounting_yaw: float) -> None:
        self.talker: Talker | None = None
        self.named: int | None = None
        """The id to attend to whatever else is heard, for as long as the localizer tracks it."""
        self.occupied = -math.inf
        """When the robot last spoke, which is no silence of anybody's."""
        self._talkers: dict[int, Talker] = {}
        self._habituation = Habituation(mounting_yaw)
        self._since = self._time = -math.inf

    def forget(self) -> None:
        """Attend to nobody, and take everyone for new. What has become background stays so."""
        self.talker, self.named, self._talkers = None, None, {}

    def name(self, id: int | None) -> bool:
        """Attend to that talker from now on, or choose freely again. False if there is none."""
        if id is not None:
            if id not in self._talkers:
                return False
            self._attend(self._talkers[id], self._time)
        self.named = id
        return True

    def hear(
        self, moment: Moment, sources: Sequence[Source], settings: TurningSettings
    ) -> Talker | None:
        """Take all the tracks, and return who is newly attended, or has sounded and could be.

        What begins while the neck is moving may be its servo, and is not attended to yet.
        """
        time, sounding = moment.time, self._update(moment, sources, settings)
        if (listened := time - max(self._time, self.occupied)) > 0:
            self._habituation.advance(listened, settings.background_after_s)
        self._time = time
        self._habituation.hear(sounding)

        if self.named not in self._talkers:
            self.named = None
            if self.talker and _is_ignored(self.talker, moment, settings):
                self.talker = None
        wanted = [one for one in self._talkers.values() if self._wants(one, moment, settings)]
        before = self.talker
        for talker in wanted:
            # A short word may be known for one only after it has ended.
            if talker.heard < talker.sounded >= time - PAUSE:
                self._consider(talker, time, settings)
        if self.talker is not before:
            return self.talker
        voices = (one for one in reversed(sounding) if one in wanted)
        return next((x for x in voices if not self._is_background(x, self.talker, settings)), None)

    def _update(
        self, moment: Moment, sources: Sequence[Source], settings: TurningSettings
    ) -> list[Talker]:
        """Bring the talkers up to date, and return those who have sounded."""
        time, yaw = moment.time, moment.yaw
        known, self._talkers, sounding = self._talkers, {}, []
        for source in sources:
            if talker := known.get(source.id):
                more = source.spoken - talker.source.spoken
            else:
                talker = self._forgotten(source, yaw, sources) or Talker(source, yaw, yaw)
                more = min(source.spoken, CONFIRMING_SECONDS + BLOCK_SECONDS / 2)
            self._talkers[source.id] = talker
            # Little is heard during a turn, which is no pause of the talker's.
            talker.paused = time if moment.moving else talker.paused
            talker.source, talker.yaw = source, yaw
            if more > 0 and source.active:
                sounding.append(talker)
                if not moment.moving or talker.heard > -math.inf:
                    talker.was_left &= time - talker.sounded < settings.hold_s
                    talker.note_sound(time, more, masked=time - self.occupied < PAUSE)
        return sounding

    def _forgotten(self, source: Source, yaw: float, sources: Sequence[Source]) -> Talker | None:
        """The attended talker, if the localizer has lost them and finds this one in their place."""
        talker = self.talker
        if talker is None or any(talker.source.id == one.id for one in sources):
            return None
        near = angles.distance(source.azimuth + yaw, talker.bearing) < SAME_PLACE
        return talker if near else None

    def _wants(self, talker: Talker, moment: Moment, settings: TurningSettings) -> bool:
        """Whether their present sound is of a kind, and from a place, to turn to."""
        speech = talker.source.speech
        sure = talker is self.talker or speech is None or speech > SURE_OF_SPEECH
        followed = settings.follow == "sound" or (talker.source.talking and sure)
        is_named = talker.source.id == self.named
        return is_named or (followed and not _is_ignored(talker, moment, settings))

    def _is_background(self, one: Talker, to: Talker | None, settings: TurningSettings) -> bool:
        """Whether `one` had already gone on for long when the other began."""
        habit = self._habituation.habit
        return to is not None and 0 < settings.background_after_s <= habit(one) - habit(to)

    def _consider(self, talker: Talker, time: float, settings: TurningSettings) -> None:
        followed = talker is self.talker and talker.was_walking
        if talker.spell < settings.confirm_s - BLOCK_SECONDS / 4 and not followed:
            return
        talker.heard, talker.was_walking = talker.sounded, bool(talker.velocity)
        if talker is not self.talker and self.named is None and self._yields_to(talker, settings):
            self._attend(talker, time)

    def _attend(self, talker: Talker, time: float) -> None:
        if talker is not self.talker:
            if self.talker:
                self.talker.was_left = True
            self.talker, self._since = talker, time

    def _yields_to(self, other: Talker, settings: TurningSettings) -> bool:
        if self.talker is None:
            return True
        silent, held = other.heard - self.talker.heard, other.heard - self._since
        if self._is_background(other, self.talker, settings):
            # A listener's "yes" earns half the wait, and a sentence all of it. Under another
            # voice little of either is heard, so every sound of theirs counts.
            most, last = settings.background_patience_s, max(self.talker.sounded, self._since)
            earned = min(most / 2 + last - self._since, most)
            return other.heard - max(last, self.occupied) >= earned
        if self._is_background(self.talker, other, settings):
            return True
        if other.was_left and silent < settings.hold_s:
            due = held >= settings.hold_s and other.spell >= settings.hold_s / 2
            return due and silent >= settings.patience_s
        # A walker who reappears further on, or a first guess that is put right, is no rival.
        near = angles.distance(other.bearing, self.talker.bearing) < STRIDE
        if (near and self.talker.velocity) or held < FIRST_GUESS:
            return silent >= min(settings.patience_s, 1.5 * settings.confirm_s)
        return silent >= settings.patience_s


def _is_ignored(talker: Talker, moment: Moment, settings: TurningSettings) -> bool:
    return _is_within(talker.bearing - moment.forward, settings.ignore_robot_deg) or _is_within(
        talker.bearing - moment.room_axis, settings.ignore_room_deg
    )


def _is_within(angle: float, sectors_deg: Sequence[float] | None) -> bool:
    """Each sector goes anticlockwise from one entry to the next, once round at most."""
    ends = sectors_deg or ()
    return any(
        last - first >= 360 or (math.degrees(angle) - first) % 360 < (last - first) % 360
        for first, last in zip(ends[::2], ends[1::2], strict=True)
    )
