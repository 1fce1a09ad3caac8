"""Noticing that `microphones_on` is wrong, from what a turn does to a talker's azimuth."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.localization.mounting import Mounting

TOLERANCE = math.radians(8)
"""By how much a talker's angle may be misjudged on a head that the model does not know."""
SAME_TALKER = 2.5
"""Seconds from before a turn to after it, within which the voice is probably the same."""
AGREEING = 5
"""Posteriors in a row that must agree: a fifth of a second."""
PROOFS = 2
"""Turns that prove the setting right or wrong. One may be a change of talker."""
DOUBT_SECONDS = 5.0


class _Heard(NamedTuple):
    time: float
    neck: float
    azimuth: float
    """From the microphones' own front."""
    base: float


class MountingCheck:
    """Microphones on the head hear a talker move against a turn, and those on the body do not."""

    def __init__(self, mounting: Mounting) -> None:
        self._mounting = mounting
        self._for = self._against = 0
        self._before: _Heard | None = None
        self._doubted: _Heard | None = None
        self._recent: deque[_Heard] = deque(maxlen=AGREEING)

    @property
    def is_wrong(self) -> bool:
        return self._against >= PROOFS

    def doubts(self, now: float) -> bool:
        """Whether the last turn spoke against the setting, and that talker goes on."""
        if self._doubted and abs(now - self._recent[-1].time) > DOUBT_SECONDS:
            self._doubted = None
        return self._doubted is not None

    def needs_time(self, now: float, neck: float, turn: float) -> bool:
        """Whether that turn would begin before the talker has been heard after the last."""
        if self._for >= PROOFS or not self._recent or abs(turn) < 2 * TOLERANCE:
            return False
        before = self._before or self._recent[-1]
        return abs(neck - before.neck) > 2 * TOLERANCE and abs(now - before.time) < SAME_TALKER

    def interrupt(self) -> None:
        """What is heard next cannot be compared with what was."""
        self._before = self._doubted = None
        self._recent.clear()

    def hear(self, time: float, azimuth: float, neck: float, base: float) -> None:
        """Take a talker's azimuth, heard while the neck was still."""
        if self._for >= PROOFS:
            return
        heard = _Heard(time, neck, azimuth - self._mounting.mounting_yaw, base)
        if self._recent and abs(neck - self._recent[-1].neck) > 2 * TOLERANCE:
            self._before = self._recent[-1]
            self._recent.clear()
        self._recent.append(heard)
        steady = all(self._miss(one, heard, 0.0) < TOLERANCE / 2 for one in self._recent)
        if len(self._recent) < AGREEING or not steady:
            return
        if self._doubted and self._miss(self._doubted, heard, 0.0) > 2 * TOLERANCE:
            self._doubted = None
        if self._before and abs(time - self._before.time) < SAME_TALKER:
            self._judge(self._before, heard)
        self._before = None

    def _judge(self, before: _Heard, after: _Heard) -> None:
        misses = [self._miss(before, after, turn) for turn in (0.0, after.neck - before.neck)]
        told, other = misses[::-1] if self._mounting.on_head else misses
        if told < TOLERANCE < other:
            self._for, self._against = self._for + 1, 0
        elif other < TOLERANCE and told > other + TOLERANCE:
            self._against, self._doubted = self._against + 1, after

    @staticmethod
    def _miss(before: _Heard, after: _Heard, turn: float) -> float:
        """How far `after` is from the same talker after that turn, whether in front or behind."""
        places = np.array([before.azimuth, angles.mirror(before.azimuth)])
        lateral = np.arcsin(np.sin([*(places - turn - after.base + before.base), after.azimuth]))
        return float(np.abs(lateral[:2] - lateral[2]).min())
