"""Whether the voice after a pause is the same talker, or a newcomer who sounds nearby."""

import math

from binaural_localization.tracking.glimpse import ANYWHERE, Glimpse
from binaural_localization.tracking.path import Path

EVEN_BLOCKS = 200
"""After a silence this long, the next voice is as likely someone else's."""
GLIMPSES = 3
"""The best of these decides, since the first may be an echo."""


class Recognition:
    """A newcomer may be on either side, so the side is only as sure as the talker's identity."""

    def __init__(self, paths: list[tuple[Path, float]], silent_blocks: int) -> None:
        """`paths` are as they stood before the pause, each with its probability."""
        self._paths, self._blocks = paths, silent_blocks
        self._glimpses = 0
        self.most_odds = 0.0
        """The highest log odds that its side can have."""

    def hear(self, glimpse: Glimpse) -> bool:
        """Take in one of the first glimpses after the pause. True once they are enough."""
        density = sum(
            share * (path.after(glimpse, self._blocks)[1] - glimpse.clutter)
            for path, share in self._paths
        )
        same = max(density, 0) / ANYWHERE * EVEN_BLOCKS / self._blocks
        self.most_odds = max(self.most_odds, math.log(1 + 2 * same))
        self._glimpses += 1
        return self._glimpses == GLIMPSES
