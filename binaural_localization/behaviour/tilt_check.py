"""Noticing that tilting changes a talker's elevation, which is measured from the level.

With the wrong `tilt_sign` it grows by twice the tilt, and so it does for a talker below a flat
array, who is heard as far above. If the localizer is not told of the tilt, it falls by the tilt.
Elevation is rough, so one such slide proves nothing: the head goes back to level, and only an
elevation that slides back with it counts.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.behaviour.mounting_check import PROOFS, SAME_TALKER
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.talker import Talker

LEAST_TILT = math.radians(10)
"""Just under the default dead band, so that any tilt to a new talker is judged."""
LEAST_SLIDE = math.radians(16)
"""Twice a flat array's mean error."""
SLIDE_SHARE = 0.75
"""Of the tilt. A fault gives at least 1 and a right set-up 0, and each is allowed a quarter."""
STEADY_BLOCKS = blocks_in(1.0)
"""Of sound after a tilt, by when the localizer's elevation has caught up. Chosen, not fitted."""


class _Heard(NamedTuple):
    tilt: float
    elevation: float


class TiltCheck:
    def __init__(self) -> None:
        self._for = self._against = 0
        """Tilts that left the elevation as it was, and talkers since then whose slid both ways."""
        self._talker: Talker | None = None
        self._before: _Heard | None = None
        self._slides = self._steady = 0
        self._time, self._last = -math.inf, _Heard(-math.inf, 0.0)

    def allows(self, talker: Talker) -> bool:
        """Whether to tilt to them, or to stay level."""
        return not (self.verdict(talker) or (talker is self._talker and self._slides))

    def verdict(self, talker: Talker | None) -> State | None:
        if self._against >= PROOFS and self._for < PROOFS:
            return State.WRONG_TILT
        return State.TILT_IN_DOUBT if talker is self._talker and self._slides >= PROOFS else None

    def hear(self, time: float, talker: Talker, tilt: float) -> None:
        """Take the attended talker, who has sounded while the neck was still."""
        if talker is not self._talker:
            self._talker = talker
            # One who slides far comes back under a new id, so a tilt is judged by whoever is next.
            if self._before is None or abs(tilt - self._before.tilt) < LEAST_TILT:
                self._before, self._slides = None, 0
        if talker.source.elevation is None or self.verdict(talker):
            return
        heard = _Heard(tilt, talker.source.elevation)
        still = abs(tilt - self._last.tilt) < LEAST_TILT / 2
        self._steady = self._steady + 1 if still else 0
        if self._before is None or abs(time - self._time) > SAME_TALKER:
            self._before = heard  # In a pause they may have stood up.
        elif not still:
            # Each tilt is judged alone: a flat array's elevation drifts for one whom it faces.
            self._before = self._last
        self._time, self._last = time, heard
        tilted, slid = abs(tilt - self._before.tilt), abs(heard.elevation - self._before.elevation)
        if tilted >= LEAST_TILT and slid >= max(SLIDE_SHARE * tilted, LEAST_SLIDE):
            self._before, self._slides, self._steady = heard, self._slides + 1, 0
            self._against += self._slides == PROOFS
        elif self._steady >= STEADY_BLOCKS:
            if tilted >= LEAST_SLIDE and slid < (1 - SLIDE_SHARE) * tilted:
                self._for, self._against = self._for + 1, 0
            self._before, self._slides = heard, 0
        elif tilted < LEAST_TILT / 2:
            self._before = self._before._replace(elevation=heard.elevation)
