"""Whether audio comes as fast as its sample rate says. A wrong rate scales every delay."""

import numpy as np

from binaural_localization.audio.channels import MAX_SAMPLE_RATE
from binaural_localization.audio.timebase import LOWEST_RATE
from binaural_localization.errors import BinauralError

_WINDOW_SECONDS, _WINDOW_CHUNKS = 0.8, 8
_TOLERANCE = 0.04
"""Half the step from 44.1 to 48 kHz, the closest two rates in use."""
_DRIFT_OVER_JITTER = 8.0


class RateCheck:
    """Fits a line to the stamps of each window, until one agrees with the rate.

    Two windows in a row that show the same other rate refute it. Stalls, repeats and losses do not.
    """

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self._stamps: list[float] = []
        self._starts = [0.0]
        self._pace: float | None = None
        self._confirmed, self._refuting_rate = False, 0.0

    def add(self, stamp: float, frames: int) -> None:
        """Take a chunk. Raises for as long as the rate stands refuted."""
        if self._confirmed or not frames:
            return
        self._stamps.append(stamp)
        span = max(stamp - self._stamps[0], self._starts[-1])
        if span >= _WINDOW_SECONDS and len(self._stamps) >= _WINDOW_CHUNKS:
            self._judge()
            self._stamps, self._starts = [stamp], [0.0]
        self._starts.append(self._starts[-1] + frames / self.sample_rate)
        if self._refuting_rate:
            raise BinauralError(
                f"The audio is said to be at {self.sample_rate} Hz, but by its clock it comes at "
                f"about {round(self._refuting_rate, -2):.0f} Hz. Correct the sample rate, the "
                "channel count or the sample format; if they are right, check the stamps, "
                "and that the topic has one publisher."
            )

    def _judge(self) -> None:
        starts, times = np.array(self._starts), np.array(self._stamps) - self._stamps[0]
        pace, offset = np.polyfit(starts, times, 1)
        previous, self._pace = self._pace, None
        if abs(pace - 1) < _TOLERANCE / 2:
            self._confirmed, self._refuting_rate = True, 0.0
            return
        jitter = np.std(times - pace * starts - offset)
        steps = np.diff(times) / np.diff(starts)
        # Where chunks are lost, many of the others still follow each other at the stated rate.
        lossy = pace > 1 and np.mean((steps > 0.5) & (steps < (1 + pace) / 2)) > 0.25
        repeated = pace < 1 and steps.min() <= 0
        clear = abs(pace - 1) > max(_TOLERANCE, _DRIFT_OVER_JITTER * jitter / starts[-1])
        plausible = pace * LOWEST_RATE / 2 < self.sample_rate < pace * MAX_SAMPLE_RATE
        if clear and plausible and not (lossy or repeated):
            self._pace = pace
            if previous and abs(pace / previous - 1) < _TOLERANCE:
                self._refuting_rate = self.sample_rate / pace
