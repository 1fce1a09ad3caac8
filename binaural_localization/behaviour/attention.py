"""Which of the localizer's talkers to attend to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS, blocks_in
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.track import PAUSE_BLOCKS, SAME_PLACE, STRANGER
from binaural_localization.tracking.tracker import CONFIRMING_SECONDS, EXPIRY_BLOCKS

PAUSE = 0.4
"""Seconds. After a longer gap, a talker must prove again that they are not a click."""
CLICK_PAUSE = 0.14
"""So must a sound that was as short as a click, after a far shorter gap: clicks come in pairs."""
FIRST_GUESS = 2.0
"""Seconds in which the localizer may still put a new talker right, under another id."""
WALKING = math.radians(15)
"""Radians a second."""


@dataclass(eq=False)
class Talker:
    """What the localizer last said of one id, and how they have been speaking."""

    source: Source
    yaw: float
    """Of the microphones at that time, in the fixed frame."""
    first_yaw: float
    sounded: float = -math.inf
    heard: float = -math.inf
    """When they last sounded in a spell that was long enough to be believed."""
    spell: float = 0.0
    """Seconds for which they have sounded since their last pause."""
    paused: float = 0.0
    """When they last sounded, or could not have been heard."""
    returned: float = -math.inf
    """When they last began after a long pause."""
    left_at: float = 0.0
    """Their bearing when they last sounded before that pause."""
    was_walking: bool = False
    was_probed: bool = False
    was_counted: bool = False
    """As ahead or behind, by the check of the wiring."""
    was_left: bool = False
    """Attention has gone from them to another before."""

    @property
    def bearing(self) -> float:
        return angles.wrap(self.source.azimuth + self.yaw)

    @property
    def velocity(self) -> float:
        return self.source.speed if abs(self.source.speed) > WALKING else 0.0

    @property
    def has_turned(self) -> bool:
        """Whether the head has since they came, by enough to tell their side."""
        return angles.distance(self.yaw, self.first_yaw) >= SAME_PLACE


class Attention:
    """Goes promptly to a new talker, but not from one who still speaks, nor straight back."""

    def __init__(self) -> None:
        self.talker: Talker | None = None
        self._talkers: dict[int, Talker] = {}
        self._since = -math.inf

    def hear(
        self,
        time: float,
        sources: Sequence[Source],
        yaw: float,
        turning: bool,
        settings: TurningSettings,
    ) -> Talker | None:
        """Take all the tracks at `time`, and return one who has just sounded, if any has.

        What begins while the neck is `turning` may be its servo, and is not attended to yet.
        """
        known, self._talkers, sounding = self._talkers, {}, None
        for source in sources:
            if talker := known.get(source.id):
                more = source.spoken - talker.source.spoken
            else:
                talker = self._forgotten(source, yaw, sources) or Talker(source, yaw, yaw)
                more = min(source.spoken, CONFIRMING_SECONDS + BLOCK_SECONDS / 2)
            self._talkers[source.id] = talker
            # Little is heard during a turn, which is no pause of the talker's.
            talker.paused = time if turning else talker.paused
            talker.source, talker.yaw = source, yaw
            if more > 0 and source.active:
                sounding = talker
                if not turning or talker.heard > -math.inf:
                    self._note_sound(talker, time, more, settings)
        return sounding

    def _forgotten(self, source: Source, yaw: float, sources: Sequence[Source]) -> Talker | None:
        """The attended talker, if the localizer has lost them and finds this one in their place."""
        talker = self.talker
        if talker is None or any(talker.source.id == one.id for one in sources):
            return None
        near = angles.distance(source.azimuth + yaw, talker.bearing) < SAME_PLACE
        return talker if near else None

    def _note_sound(
        self, talker: Talker, time: float, seconds: float, settings: TurningSettings
    ) -> None:
        gap, behind = time - talker.sounded, talker.source.behind
        talker.was_left &= gap < settings.hold_s
        # After longer, the localizer has forgotten the side whoever speaks.
        if PAUSE_BLOCKS < blocks_in(time - talker.paused) < EXPIRY_BLOCKS:
            talker.returned = time
        talker.paused = time
        if time - talker.returned >= FIRST_GUESS:
            talker.left_at = talker.bearing
        elif (
            min(behind, 1 - behind) > STRANGER / 2
            or angles.distance(talker.bearing, talker.left_at) > SAME_PLACE
        ):
            # The side is in doubt again after a pause, or the place is new: it may be someone else.
            talker.first_yaw, talker.returned = talker.yaw, -math.inf
            talker.was_probed = talker.was_counted = False
        lasting = talker.spell > 2.5 * BLOCK_SECONDS or talker.heard == talker.sounded
        if gap > (PAUSE if lasting else CLICK_PAUSE):
            talker.spell = 0.0
        talker.sounded, talker.spell = time, talker.spell + seconds
        followed = talker is self.talker and talker.was_walking
        if talker.spell < settings.confirm_s - BLOCK_SECONDS / 4 and not followed:
            return
        talker.heard, talker.was_walking = time, bool(talker.velocity)
        if talker is not self.talker and self._yields_to(talker, settings):
            if self.talker:
                self.talker.was_left = True
            self.talker, self._since = talker, time

    def _yields_to(self, other: Talker, settings: TurningSettings) -> bool:
        if self.talker is None:
            return True
        silent, held = other.heard - self.talker.heard, other.heard - self._since
        if other.was_left and silent < settings.hold_s:
            earned = held >= settings.hold_s and other.spell >= settings.hold_s / 2
            return earned and silent >= settings.patience_s
        # A walker who reappears further on, or a first guess that is put right, is no rival.
        near = angles.distance(other.bearing, self.talker.bearing) < 4 * SAME_PLACE
        if (near and self.talker.velocity) or held < FIRST_GUESS:
            return silent >= min(settings.patience_s, 1.5 * settings.confirm_s)
        return silent >= settings.patience_s
