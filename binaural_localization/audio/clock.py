"""Steady times from jittery ones: as even as a sound card's samples, yet tied to another clock."""

from collections import deque

WINDOW_SECONDS = 1.0
MAX_SLEW = 0.01
"""Stamps are stretched by at most this share: far more than any crystal is off."""
GAP_SECONDS = 0.06
"""A whole window that is this late means that audio was lost without a report."""


class Lateness:
    """A chunk may be seen late but never early, so the least late of a stretch tells the truth.

    The stretch is the last `most` chunks. It lasts once it has `fewest`, over `seconds`.
    """

    def __init__(self, fewest: int, most: int, seconds: float = 0.0) -> None:
        self._fewest, self._seconds = fewest, seconds
        self._seen: deque[tuple[float, float]] = deque(maxlen=most)
        self.clear = self._seen.clear

    def least(self, time: float, late: float) -> tuple[float, bool]:
        """With one more chunk, seen `late` at `time`: the least lateness, and whether it lasts."""
        self._seen.append((late, time))
        lasting = len(self._seen) >= self._fewest and time - self._seen[0][1] >= self._seconds
        return min(self._seen)[0], lasting


class CaptureClock:
    """Stamps for chunks of `duration` seconds, from jittery observations of when each began."""

    def __init__(self, duration: float) -> None:
        self._duration = duration
        window = max(round(WINDOW_SECONDS / duration), 2)
        self._lateness = Lateness(window, window)
        self._count = 0
        self._origin: float | None = None

    def stamp(self, observed: float, overflowed: bool = False) -> tuple[float, float]:
        """When the chunk began, and how many seconds of audio were lost before it."""
        elapsed = self._count * self._duration
        self._count += 1
        if self._origin is None:
            self._origin = observed
        if overflowed:
            self._lateness.clear()
        earliest, lasting = self._lateness.least(elapsed, observed - elapsed)
        error = earliest - self._origin
        if overflowed or (lasting and error > GAP_SECONDS):
            lost = max(error, 0.0)
            self._origin += lost
        else:
            lost, most = 0.0, MAX_SLEW * self._duration
            self._origin += min(max(error, -most), most)
        return self._origin + elapsed, lost
