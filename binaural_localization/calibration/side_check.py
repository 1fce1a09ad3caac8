"""How a sweep begins: a sound from the robot's left, then the source straight ahead.

In the sweep itself, a reversed neck and swapped ears look alike, and the two together look right.
"""

from __future__ import annotations

import numpy as np

from binaural_localization.calibration.sound import Analysis, Array, polarity_of
from binaural_localization.calibration.takes import LEAST_SECONDS, source_in

LEAST_SIDE_DELAY = 50e-6
AHEAD_SHARE = 0.45
"""Of the side's delay. Ears that sit unevenly have a delay straight ahead too."""
SAME_PLACE = 0.12
STANDING_WINDOWS = 5
SWAPPED_EARS = (
    "The sound from the left reached the right ear first: the ears are swapped. Exchange the two "
    "channels (ears: [1, 0], or --ears 1,0) for the calibration and the localizer alike. "
    "Left is the robot's own left."
)


class SideCheck:
    """Follows the delay of the sound from window to window."""

    def __init__(self) -> None:
        self.side = 0.0
        """The delay of the sound from the side, once there has been one."""
        self.floor: Array | None = None
        """The background's, from the quietest window so far."""
        self.steady = False
        """Whether the latest sound is one with no pauses."""
        self._delays: list[float] = []

    def hear(self, window: Analysis) -> None:
        if self.floor is None or window.floor.sum() < self.floor.sum():
            self.floor = window.floor
        if (source := source_in(window, self.floor)) is None:
            return
        self.steady = window.foreground.seconds < LEAST_SECONDS
        delay = source.delay(polarity_of([source]))
        self._delays = [*self._delays[1 - STANDING_WINDOWS :], delay]
        confirmed = len(self._delays) > 1 and abs(delay - self._delays[-2]) < 0.2 * abs(delay)
        # Someone who spoke on the other side before is overruled; someone walking round is not.
        rival = abs(self.side) * (1.0 if delay * self.side > 0 else 0.7)
        if confirmed and abs(delay) > max(LEAST_SIDE_DELAY, rival):
            self.side = delay

    def standing(self) -> float | None:
        """The delay of a source that has stayed in one place for some seconds."""
        if len(self._delays) < STANDING_WINDOWS:
            return None
        still = np.ptp(self._delays) <= max(SAME_PLACE * abs(self.side), 12e-6)
        return float(np.median(self._delays)) if still else None

    def ahead(self) -> float | None:
        """The same, only if that place is ahead or behind and the side has been heard."""
        delay = self.standing()
        return delay if delay is not None and abs(delay) < AHEAD_SHARE * abs(self.side) else None

    def forget_place(self) -> None:
        """The head has turned."""
        self._delays.clear()
