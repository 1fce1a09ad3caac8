"""Who spoke when and where: estimates gathered into turns."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.tracking.source import Source

PAUSE = 1.0
"""Seconds without a talker that end their turn."""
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
    elevation: float | None = None
    speech: float | None = None
    """The upper quartile of the probability of speech, which lags behind each onset."""


class _Heard(NamedTuple):
    time: float
    azimuth: float
    confidence: float
    elevation: float | None
    speech: float | None

    @classmethod
    def of(cls, source: Source | Estimate, estimate: Estimate) -> "_Heard":
        azimuth = source.azimuth + estimate.head_yaw
        return cls(estimate.time, azimuth, source.confidence, source.elevation, source.speech)


class OpenTurn:
    """A turn that may still go on."""

    def __init__(self, talker: int | None, heard: list[_Heard]) -> None:
        self.talker = talker
        self.start = max(0.0, heard[0].time - BLOCK_SECONDS)
        self.result: Turn | None = None
        """Once it is over. It stays None if the sound proves to be the onset of another turn."""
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

    def close(self) -> Turn:
        confidence = fmean(one.confidence for one in self.heard)
        elevation = _quantile((one.elevation for one in self.heard), 0.5)
        speech = _quantile((one.speech for one in self.heard), 0.75)
        self.result = Turn(
            self.talker, self.start, self.end, self.median(), confidence, elevation, speech
        )
        return self.result


def _quantile(values: Iterable[float | None], share: float) -> float | None:
    known = sorted(value for value in values if value is not None)
    return known[int(share * len(known))] if known else None


class TurnLog:
    """Takes estimates one at a time. Its memory grows only with the number of turns."""

    def __init__(self) -> None:
        self.duration = 0.0
        self.head_moved = False
        self._closed: list[Turn] = []
        self._open: dict[int | None, OpenTurn] = {}
        self.statuses: Counter[Status] = Counter()

    @property
    def open_turns(self) -> Collection[OpenTurn]:
        return self._open.values()

    def add(self, estimate: Estimate) -> None:
        self.duration = estimate.time
        self.head_moved |= estimate.head_yaw != 0
        for talker, turn in list(self._open.items()):
            if estimate.time - turn.end > PAUSE:
                self._close(talker)
        self.statuses[estimate.status] += 1
        if estimate.status is Status.MUTED:
            return
        speaking = [source for source in estimate.sources if source.active]
        if speaking and None in self._open and estimate.time - self._open[None].end < _ONSET:
            del self._open[None]
        if estimate.active and not speaking:
            self._add_untracked(_Heard.of(estimate, estimate))
        for source in speaking:
            heard = _Heard.of(source, estimate)
            if source.id not in self._open:
                self._open[source.id] = OpenTurn(source.id, [heard])
                continue
            turn = self._open[source.id]
            turn.add(heard)
            if len(turn.elsewhere) >= _SETTLED:
                self._close(source.id)
                self._open[source.id] = OpenTurn(source.id, turn.elsewhere)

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
            self._open[None] = OpenTurn(None, [heard])

    def _close(self, talker: int | None) -> None:
        self._closed.append(self._open.pop(talker).close())
