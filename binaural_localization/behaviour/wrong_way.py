"""Noticing that turning makes the error grow.

With swapped ears or a reversed neck, a talker ahead slides outwards as the head turns towards
them. A localizer that does not know of the turn shows that slide. One that does takes the talker
to be behind, where a real one would slide in just that way. Then the fault shows only in a
spectrum that says otherwise, and in everybody proving to be behind.
"""

from __future__ import annotations

import math
from collections import deque

from binaural_localization import angles
from binaural_localization.audio.timebase import blocks_in
from binaural_localization.behaviour.talker import PAUSE, Talker
from binaural_localization.tracking.talkers import SAME_PLACE

RUNAWAY_TURN, SLIDE_SECONDS = math.radians(40), 4.0
"""A slide through such a turn, within such a time, is no error of the estimate's."""
CLEARING_TALKERS = 2
"""Once the head has come to face so many, the wiring is right."""
AHEAD = math.radians(80)
BEHIND = math.pi - AHEAD
BESIDE = math.radians(30)
"""This near an ear, a talker is ahead of the body or behind it whichever side they are on."""
DOUBT_SECONDS = 5.0
"""Of quiet, after which a doubt is dropped."""
PROOF_BLOCKS = blocks_in(0.6)
SPECTRUM_BLOCKS = blocks_in(1.0)
"""While the localizer mistakes one talker for another, the spectrum is against it for less."""
COUNTED_SPELL, RECOUNT_SECONDS = 0.5, 2.0
"""Seconds that a talker behind must speak to be counted, and that must lie between two counts."""
SETTLED = 0.9
"""The probability of a side, after a turn, at which it counts as proved."""
DOUBTFUL_ODDS = 1.5
"""Of the spectrum. A head that stops in mid-turn hears the talker from a telling angle."""
SURE_ODDS = 6.0
"""Of the spectrum and the talkers behind together."""
REASSURING_ODDS, DAMNING_ODDS = -3.0, 9.0
"""Of the spectrum alone: that talkers behind really are, and that even those ahead are not."""
TIE = 0.2
"""A spectrum that says no more than this for the wiring says nothing."""


class WrongWayCheck:
    def __init__(self, excused: float = 0.0) -> None:
        """`excused` is the localizer's `miswiring` so far, which the user has overruled."""
        self.excused = max(excused, 0.0)
        self._behind = self._proved_ahead = self._ahead = self._faced = 0
        self._counted_at = self._heard = -math.inf
        self._contradicted = False
        self._slid_from: float | None = None
        self._spectra = deque([0.0], maxlen=SPECTRUM_BLOCKS)
        self._slide: deque[tuple[float, float, float]] = deque(maxlen=blocks_in(SLIDE_SECONDS))

    def runs_away(self, time: float, azimuth: float, yaw: float) -> bool:
        """Whether the azimuth has grown degree for degree through a long turn towards it."""
        # Wired rightly, azimuth + yaw is constant. Wired wrongly, azimuth - yaw is.
        self._slide.append((time, azimuth, yaw))
        self._heard = later = time
        later_yaw, unbroken = yaw, True
        if (
            self._slid_from is not None
            and angles.distance(azimuth + yaw, self._slid_from) < SAME_PLACE
        ):
            self._slid_from = None
        for earlier, its_azimuth, its_yaw in reversed(self._slide):
            strayed = angles.distance(its_azimuth - its_yaw, azimuth - yaw) > SAME_PLACE
            if strayed or time - earlier > SLIDE_SECONDS:
                break
            unbroken &= later - earlier < PAUSE
            unbroken &= angles.distance(its_yaw, later_yaw) < RUNAWAY_TURN / 2
            later, later_yaw = earlier, its_yaw
            if abs(turn := angles.wrap(yaw - its_yaw)) >= RUNAWAY_TURN:
                # After half a circle, both wirings put the talker in the same place.
                moved = angles.distance(its_azimuth + its_yaw, azimuth + yaw) > RUNAWAY_TURN
                grew = moved and turn * azimuth > 0 and self._proved_ahead < CLEARING_TALKERS
                # With nothing heard on the way, the two ends may be two talkers; or, at the side,
                # one whom the localizer has put right from front to back.
                aside = _from_an_ear(azimuth) < SAME_PLACE
                if grew and not (unbroken or aside) and self._slid_from is None:
                    self._slid_from = its_azimuth + its_yaw
                return grew and unbroken
        return False

    def proves_miswired(self, talker: Talker, forward: float, miswiring: float, count: int) -> bool:
        """Whether the attended `talker` is one too many to have proved behind the body.

        It takes `count` in a row: fewer if the localizer's `miswiring` says that they sound as if
        in front, and more if not. `forward` is the body's heading.
        """
        self._contradicted = False
        self.excused = min(self.excused, max(miswiring, 0.0))
        behind = talker.source.behind
        sided = max(behind, 1 - behind) >= SETTLED or _from_an_ear(talker.source.azimuth) < BESIDE
        image = angles.mirror(talker.source.azimuth) + talker.yaw
        both_behind = min(angles.distance(x, forward) for x in (talker.bearing, image)) > BEHIND
        proved = both_behind or (talker.has_turned and sided)
        if self._proved_ahead >= CLEARING_TALKERS or not proved:
            return False
        self._spectra.append(spectrum := miswiring - self.excused)
        from_forward = angles.distance(talker.bearing, forward)
        # Wired wrongly, a talker who seems ahead is really behind, and the spectrum says so.
        self._count_ahead(talker, from_forward < AHEAD and spectrum < DOUBTFUL_ODDS)
        if from_forward > BEHIND:
            self._count_behind(talker)
        if self._ahead >= PROOF_BLOCKS or spectrum < REASSURING_ODDS:
            self._behind = 0
        if not count:
            return False
        lasting = min(self._spectra)
        if from_forward <= math.pi / 2:
            return lasting > DAMNING_ODDS
        self._contradicted = spectrum >= DOUBTFUL_ODDS
        return lasting + SURE_ODDS * self._behind / count > SURE_ODDS - TIE

    def _count_ahead(self, talker: Talker, ahead: bool) -> None:
        faced = ahead and abs(talker.source.azimuth) < SAME_PLACE
        self._ahead, self._faced = ahead * (self._ahead + 1), faced * (self._faced + 1)
        if self._faced >= PROOF_BLOCKS and not talker.was_counted:
            talker.was_counted, self._proved_ahead = True, self._proved_ahead + 1

    def _count_behind(self, talker: Talker) -> None:
        """One who is lost for a moment and found again, as a walker often is, counts once."""
        if talker.velocity or (not talker.was_counted and talker.spell >= COUNTED_SPELL):
            is_another = abs(talker.heard - self._counted_at) > RECOUNT_SECONDS
            self._behind += is_another and not talker.velocity
            talker.was_counted, self._counted_at = True, talker.heard

    def doubts(self, now: float) -> bool:
        """Whether there are signs short of proof, and speech goes on."""
        if abs(now - self._heard) > DOUBT_SECONDS:
            self._slid_from, self._contradicted = None, False
        return self._contradicted or self._slid_from is not None


def _from_an_ear(azimuth: float) -> float:
    return abs(abs(angles.wrap(azimuth)) - math.pi / 2)
