"""Capture times for a sound card's chunks: as even as its samples, yet tied to the system clock."""

from collections import deque

WINDOW_SECONDS = 1.0
"""A chunk may be seen late but never early, so the least late of this stretch tells the truth."""
MAX_SLEW = 0.01
"""Stamps are stretched by at most this share: far more than any crystal is off."""
GAP_SECONDS = 0.06
"""A whole window that is this late means that audio was lost without a report."""


class CaptureClock:
    """Stamps for chunks of `duration` seconds, from jittery observations of when each began."""

    def __init__(self, duration: float) -> None:
        self._duration = duration
        self._window = max(round(WINDOW_SECONDS / duration), 2)
        self._lateness: deque[float] = deque(maxlen=self._window)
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
        self._lateness.append(observed - elapsed)

        error = min(self._lateness) - self._origin
        window_full = len(self._lateness) == self._window
        if overflowed or (window_full and error > GAP_SECONDS):
            lost = max(error, 0.0)
            self._origin += lost
        else:
            lost, most = 0.0, MAX_SLEW * self._duration
            self._origin += min(max(error, -most), most)
        return self._origin + elapsed, lost
