"""How a sweep begins: a sound from the robot's left, then the source straight ahead.

In the sweep itself, a reversed neck and swapped ears look alike, and the two together look right.
Of an array nothing is known yet, so any two places will do. The finished sweep then shows whether
the first was on the left.
"""

from __future__ import annotations

import math

import numpy as np

from binaural_localization.calibration.sound import Analysis, Array, polarity_of, size_of
from binaural_localization.calibration.takes import LEAST_SECONDS, source_in

LEAST_SIDE_DELAY = 50e-6
AHEAD_SHARE = 0.45
"""Of the side's delay. Ears that sit unevenly have a delay straight ahead too."""
ARRAY_SHARE = math.sqrt(2) * AHEAD_SHARE
"""For an array, whose delays from behind are only foreseen: a shell may change them by as much."""
SAME_PLACE = 0.12
ELSEWHERE = 0.8
"""Of an array's delays, the change that makes another place: 47° round a circular array."""
LEAST_CHANGE = 12e-6
STANDING_WINDOWS = 5
SWAPPED_EARS = (
    "The sound from the left reached the right ear first: the ears are swapped. Exchange the two "
    "channels (ears: [1, 0], or --ears 1,0) for the calibration and the localizer alike. "
    "Left is the robot's own left."
)


class SideCheck:
    """Follows the pairs' delays from window to window."""

    def __init__(self) -> None:
        self.side: Array | None = None
        """The delays of the sound from the side, once there has been one."""
        self.floor: Array | None = None
        """The background's, from the quietest window so far."""
        self.steady = False
        """Whether the latest sound is one with no pauses."""
        self._delays: list[Array] = []
        self._place: Array | None = None

    @property
    def swapped(self) -> bool:
        """Whether two ears heard the side on their right."""
        return self.side is not None and len(self.side) == 1 and self.side[0] < 0

    def hear(self, analysis: Analysis) -> None:
        """The next window of the opening."""
        if (delays := self.follow(analysis)) is None or len(self._delays) < 2:
            return
        size = size_of(delays)
        if size_of(delays - self._delays[-2]) >= max(0.2 * size, LEAST_CHANGE):
            return
        if len(delays) == 1:
            # Someone who spoke on the other side before is overruled; someone walking round is not.
            side = 0.0 if self.side is None else self.side[0]
            if size > max(LEAST_SIDE_DELAY, abs(side) * (1.0 if delays[0] * side > 0 else 0.7)):
                self.side = delays
        elif self._place is None or _apart(delays, self._place):
            self.side, self._place = delays if self._place is None else self._place, delays

    def follow(self, analysis: Analysis) -> Array | None:
        """The delays of the next window, if it has a source. The side stays as it is."""
        if self.floor is None or analysis.floor.sum() < self.floor.sum():
            self.floor = analysis.floor
        if (source := source_in(analysis, self.floor)) is None:
            return None
        self.steady = analysis.foreground.seconds < LEAST_SECONDS
        self._delays = [*self._delays[1 - STANDING_WINDOWS :], source.delays(polarity_of([source]))]
        return self._delays[-1]

    def standing(self) -> Array | None:
        """The delays of a source that has stayed in one place for some seconds."""
        if len(self._delays) < STANDING_WINDOWS or self.side is None:
            return None
        usual = np.median(self._delays, axis=0)
        still = size_of(np.ptp(self._delays, axis=0)) <= max(
            SAME_PLACE * self._reach(usual), LEAST_CHANGE
        )
        return np.asarray(usual) if still else None

    def stands_at(self, delays: Array) -> bool:
        """Whether a source stands about where it would have these delays."""
        standing = self.standing()
        if standing is None:
            return False
        share = AHEAD_SHARE if len(delays) == 1 else ARRAY_SHARE
        return bool(size_of(standing - delays) < share * self._reach(delays))

    def ahead(self) -> bool:
        """Whether the side has been heard, and a source now stands where ahead may be."""
        if (standing := self.standing()) is None or self.side is None:
            return False
        return self.stands_at(np.zeros(1)) if len(standing) == 1 else _apart(standing, self.side)

    def left_behind(self) -> bool:
        """Whether an array has heard the source move from the side to another place."""
        return self._place is not None and self._place is not self.side

    def forget_place(self) -> None:
        """The head has turned."""
        self._delays.clear()

    def _reach(self, delays: Array) -> float:
        """The size of the longest delays that are known."""
        side = 0.0 if self.side is None else size_of(self.side)
        return float(side if len(delays) == 1 else max(side, size_of(delays)))


def _apart(first: Array, second: Array) -> bool:
    larger = max(size_of(first), size_of(second))
    return bool(size_of(first - second) > max(ELSEWHERE * larger, LEAST_SIDE_DELAY))
