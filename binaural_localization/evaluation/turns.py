"""Who spoke when and where: estimates gathered into turns, and the time lost to faults."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.localization.estimate import INVERTED_ADVICE, Estimate, Status

STEP = BLOCK_SECONDS
"""Seconds between estimates."""
_PAUSE = 1.0
_MOVED = math.radians(15)
_SETTLED = 5
"""Estimates in a row that establish a place."""
_KEPT = 1500
_ONSET = 0.25
"""Seconds before a talker is first tracked, in which an untracked sound is taken for theirs."""


@dataclass(frozen=True)
class Turn:
    """One talker in one place, without a pause of a second."""

    talker: int | None
    """None for a sound that was too short to be tracked, such as a clap."""
    start: float
    end: float
    azimuth: float
    """Radians in the fixed frame, which is the head's own while it is still."""
    confidence: float


class _Heard(NamedTuple):
    time: float
    azimuth: float
    confidence: float


class _OpenTurn:
    def __init__(self, heard: list[_Heard]) -> None:
        self.heard = heard
        """The first minute of it."""
        self.end = heard[-1].time
        self.elsewhere: list[_Heard] = []
        """The latest estimates, while they lie away from the turn's place."""
        self._place: float | None = None

    def add(self, one: _Heard) -> None:
        if self._place is None and len(self.heard) >= 3 * _SETTLED:
            self._place = self.median()
        if self._place is not None and angles.distance(one.azimuth, self._place) > _MOVED:
            self.elsewhere.append(one)
            return
        self.elsewhere, self.end = [], one.time
        if len(self.heard) < _KEPT:
            self.heard.append(one)

    def median(self) -> float:
        """Round the circular mean, so that neither ±180° nor a first wrong guess shifts it."""
        azimuths = np.array([one.azimuth for one in self.heard])
        centre = float(np.angle(np.exp(1j * azimuths).sum()))
        offsets = np.sort(angles.wrap(azimuths - centre))
        return angles.wrap(centre + float(offsets[len(offsets) // 2]))


class TurnLog:
    """Takes estimates one at a time. Its memory grows only with the number of turns."""

    def __init__(self) -> None:
        self.duration = 0.0
        self.head_moved = False
        self._closed: list[Turn] = []
        self._open: dict[int | None, _OpenTurn] = {}
        self.statuses: Counter[Status] = Counter()

    def add(self, estimate: Estimate) -> None:
        self.duration = estimate.time
        self.head_moved |= estimate.head_yaw != 0
        for talker, turn in list(self._open.items()):
            if estimate.time - turn.end > _PAUSE:
                self._close(talker)
        self.statuses[estimate.status] += 1
        if estimate.status is Status.MUTED:
            return
        speaking = [source for source in estimate.sources if source.active]
        if speaking and None in self._open and estimate.time - self._open[None].end < _ONSET:
            del self._open[None]
        if estimate.active and not speaking:
            azimuth = estimate.azimuth + estimate.head_yaw
            self._add_untracked(_Heard(estimate.time, azimuth, estimate.confidence))
        for source in speaking:
            heard = _Heard(estimate.time, source.azimuth + estimate.head_yaw, source.confidence)
            if source.id not in self._open:
                self._open[source.id] = _OpenTurn([heard])
                continue
            turn = self._open[source.id]
            turn.add(heard)
            if len(turn.elsewhere) >= _SETTLED:
                self._close(source.id)
                self._open[source.id] = _OpenTurn(turn.elsewhere)

    def turns(self) -> list[Turn]:
        """At the stream's end: all turns, earliest first."""
        for talker in list(self._open):
            self._close(talker)
        return sorted(self._closed, key=lambda turn: turn.start)

    def _add_untracked(self, heard: _Heard) -> None:
        for talker, turn in self._open.items():
            if (
                talker is not None
                and angles.distance(heard.azimuth, turn.heard[-1].azimuth) < _MOVED
            ):
                return
        if None in self._open and heard.time - self._open[None].end > _ONSET:
            self._close(None)
        if None in self._open:
            self._open[None].add(heard)
        else:
            self._open[None] = _OpenTurn([heard])

    def _close(self, talker: int | None) -> None:
        turn = self._open.pop(talker)
        start = max(0.0, turn.heard[0].time - STEP)
        confidence = fmean(one.confidence for one in turn.heard)
        self._closed.append(Turn(talker, start, turn.end, turn.median(), confidence))


class FaultLog:
    """Counts the estimates that a fault of the microphones touched."""

    def __init__(self) -> None:
        self._blocks = 0
        self._counts: Counter[str] = Counter()
        self._first_times: dict[str, float] = {}

    def add(self, estimate: Estimate) -> None:
        self._blocks += 1
        if estimate.status.is_fault or estimate.inverted:
            advice = estimate.status.advice if estimate.status.is_fault else INVERTED_ADVICE
            self._counts[advice] += 1
            self._first_times.setdefault(advice, max(0.0, estimate.time - STEP))

    def notes(self) -> list[str]:
        """The cause and the fix of each fault that lasted a second, or a third of the time."""
        total = self._blocks
        return [
            f"For {count * STEP:.1f} s of {total * STEP:.1f} s, first at "
            f"{self._first_times[advice]:.1f} s: {advice}"
            for advice, count in self._counts.most_common()
            if count >= min(1 / STEP, total / 3)
        ]
