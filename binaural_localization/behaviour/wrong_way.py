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
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.behaviour.sighting import Sighting
from binaural_localization.behaviour.voice import GATE, PAUSE, Voice

RUNAWAY_TURN = math.radians(40)
TOLERANCE = math.radians(12)
WINDOW = 4.0
CLEARING_TALKERS = 2
AHEAD = math.radians(80)
DOUBT_SECONDS = 5.0
APART = 2.0
PROOF_SIGHTINGS = 15
DOUBTFUL_ODDS = 1.5
"""Of the spectrum. A head that stops in mid-turn hears the talker from a telling angle."""
LASTING_SIGHTINGS = 25
"""While the localizer mistakes one talker for another, the spectrum is briefly against it."""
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
        self._counted: Voice | None = None
        self._proved: Voice | None = None
        self._counted_at = self._heard = -math.inf
        self._slid_from: float | None = None
        self._contradicted = False
        self._spectra = deque([0.0], maxlen=LASTING_SIGHTINGS)
        self._slide: deque[Sighting] = deque(maxlen=round(WINDOW / BLOCK_SECONDS))

    def runs_away(self, sighting: Sighting) -> bool:
        """Whether the azimuth has grown degree for degree with a long turn towards it."""
        # Wired rightly, azimuth + yaw is constant. Wired wrongly, azimuth - yaw is.
        self._slide.append(sighting)
        self._heard = sighting.time
        if (
            self._slid_from is not None
            and angles.distance(sighting.bearing, self._slid_from) < GATE
        ):
            self._slid_from = None
        drift = sighting.azimuth - sighting.yaw
        later, unbroken = sighting, True
        for count, earlier in enumerate(reversed(self._slide)):
            unbroken &= angles.distance(earlier.yaw, later.yaw) < RUNAWAY_TURN / 2
            unbroken &= later.time - earlier.time < PAUSE
            later = earlier
            strayed = angles.distance(earlier.azimuth - earlier.yaw, drift) > TOLERANCE
            if strayed or sighting.time - earlier.time > WINDOW:
                break
            turn = angles.wrap(sighting.yaw - earlier.yaw)
            if abs(turn) >= RUNAWAY_TURN and count >= 5:
                grew = turn * sighting.azimuth > 0 and self._proved_ahead < CLEARING_TALKERS
                # With nothing heard on the way, the two ends may be two talkers; or, at the side,
                # one whom the localizer has put right from front to back.
                aside = abs(abs(sighting.azimuth) - math.pi / 2) < TOLERANCE
                if grew and not (unbroken or aside) and self._slid_from is None:
                    self._slid_from = earlier.bearing
                return grew and unbroken
        return False

    def proves_miswired(self, voice: Voice, forward: float, miswiring: float, talkers: int) -> bool:
        """Whether the attended `voice` is one too many to have proved behind the body.

        It takes that many `talkers` in a row: fewer if the localizer's `miswiring` says that they
        sound as if in front, and more if not. `forward` is the body's heading.
        """
        self._contradicted = False
        self.excused = min(self.excused, max(miswiring, 0.0))
        if self._proved_ahead >= CLEARING_TALKERS or not voice.resolved:
            return False
        self._spectra.append(spectrum := miswiring - self.excused)
        from_forward = angles.distance(voice.bearing, forward)
        # Wired wrongly, a talker who seems ahead is really behind, and the spectrum says so.
        self._count_ahead(voice, from_forward < AHEAD and spectrum < DOUBTFUL_ODDS)
        self._count_behind(voice, from_forward > math.pi - AHEAD)
        if self._ahead >= PROOF_SIGHTINGS or spectrum < REASSURING_ODDS:
            self._behind = 0
        if not talkers:
            return False
        lasting = min(self._spectra)
        if from_forward <= math.pi / 2:
            return lasting > DAMNING_ODDS
        self._contradicted = spectrum >= DOUBTFUL_ODDS
        return lasting + SURE_ODDS * self._behind / talkers > SURE_ODDS - TIE

    def _count_ahead(self, voice: Voice, ahead: bool) -> None:
        faced = ahead and not voice.latest.moving and abs(voice.latest.azimuth) < TOLERANCE
        self._ahead, self._faced = ahead * (self._ahead + 1), faced * (self._faced + 1)
        if self._faced >= PROOF_SIGHTINGS and voice is not self._proved:
            self._proved, self._proved_ahead = voice, self._proved_ahead + 1

    def _count_behind(self, voice: Voice, behind: bool) -> None:
        """One who is lost for a moment and found again, as a walker often is, counts once."""
        if not behind:
            return
        if voice is not self._counted and voice.spoken >= 0.5 and not voice.velocity:
            self._behind += abs(voice.heard - self._counted_at) > APART
            self._counted, self._counted_at = voice, voice.heard
        elif voice.velocity:
            self._counted, self._counted_at = voice, voice.heard

    def doubts(self, now: float) -> bool:
        """Whether there are signs short of proof, and speech goes on."""
        if abs(now - self._heard) > DOUBT_SECONDS:
            self._slid_from, self._contradicted = None, False
        return self._contradicted or self._slid_from is not None
