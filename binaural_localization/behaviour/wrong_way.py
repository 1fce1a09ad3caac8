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
from binaural_localization.behaviour.sighting import Sighting
from binaural_localization.behaviour.voice import GATE, SIGHTING_SECONDS, Voice

RUNAWAY_TURN = math.radians(40)
TOLERANCE = math.radians(12)
WINDOW = 4.0
CLEARING_TALKERS = 2
AHEAD = math.radians(80)
DOUBT_SECONDS = 5.0
APART = 2.0
PROOF_SIGHTINGS = 15
DOUBTFUL_ODDS = 1.5
"""Of the spectrum. A head that stops to listen soon hears more, one way or the other."""
LASTING_SIGHTINGS = 25
"""While the localizer mistakes one talker for another, the spectrum is briefly against it."""
SURE_ODDS = 6.0
"""Of the spectrum and the talkers behind together."""
TIE = 0.2
"""A spectrum that says no more than this for the wiring says nothing."""


class WrongWayCheck:
    def __init__(self, excused: float = 0.0) -> None:
        """`excused` is the localizer's `miswiring` so far, which the user has overruled."""
        self._excused = max(excused, 0.0)
        self._behind = self._proved_ahead = self._faced = 0
        self._counted: Voice | None = None
        self._proved: Voice | None = None
        self._counted_at = self._heard = -math.inf
        self._slid_from: float | None = None
        self._contradicted = False
        self._spectra = deque([0.0], maxlen=LASTING_SIGHTINGS)
        self._slide: deque[Sighting] = deque(maxlen=round(WINDOW / SIGHTING_SECONDS))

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

    def proves_behind(self, voice: Voice, forward: float, miswiring: float, talkers: int) -> bool:
        """Whether the attended `voice` is one too many to have proved behind the body.

        It takes that many `talkers` in a row: fewer if the localizer's `miswiring` says that they
        sound as if in front, and more if not. `forward` is the body's heading.
        """
        self._contradicted = False
        if self._proved_ahead >= CLEARING_TALKERS or not voice.resolved:
            return False
        from_forward = angles.distance(voice.bearing, forward)
        # Wired wrongly, a head that has turned never comes to rest facing the talker.
        faced = not voice.latest.moving and abs(voice.latest.azimuth) < TOLERANCE
        self._faced = self._faced + 1 if faced and from_forward < AHEAD else 0
        if self._faced >= PROOF_SIGHTINGS:
            self._proved_ahead += voice is not self._proved
            self._proved, self._behind, self._excused = voice, 0, math.inf
        self._excused = min(self._excused, max(miswiring, 0.0))
        self._spectra.append(miswiring - self._excused)
        if not talkers or from_forward <= math.pi / 2:
            return False
        # The same talker, found again after a glitch, is not counted twice.
        another = voice is not self._counted and abs(voice.heard - self._counted_at) > APART
        if another and from_forward > math.pi - AHEAD and voice.spoken >= 0.5:
            self._behind += 1
            self._counted, self._counted_at = voice, voice.heard
        self._contradicted = self._spectra[-1] >= DOUBTFUL_ODDS
        lasting = min(self._spectra) + SURE_ODDS * self._behind / talkers
        return lasting > SURE_ODDS - TIE

    def doubts(self, now: float) -> bool:
        """Whether there are signs short of proof, and speech goes on."""
        if abs(now - self._heard) > DOUBT_SECONDS:
            self._slid_from, self._contradicted = None, False
        return self._contradicted or self._slid_from is not None
