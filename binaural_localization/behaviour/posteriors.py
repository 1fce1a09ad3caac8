"""Talkers from another localizer, which gives nothing but posteriors."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talkers import MOST_TALKERS, SAME_PLACE

WIDTH = math.radians(15)
"""Probability this close to a direction counts for it."""
LEAST_SHARE = 0.5
"""Of a direction and its mirror image together. With less, a posterior points nowhere."""
GAINS = 0.25, 0.035
"""Of an alpha-beta filter that settles in half a second, in Benedict and Bordner's ratio."""


@dataclass
class _Peak:
    id: int
    bearing: float
    image: float
    """Of where it was first heard, which a turn may show to be the true place."""
    speed: float = 0.0
    spoken: float = 0.0
    confidence: float = 0.0
    behind: float = 0.0

    def source(self, yaw: float, active: bool) -> Source:
        azimuth = angles.wrap(self.bearing - yaw)
        return Source(
            self.id, azimuth, self.confidence, active, self.behind, self.speed, self.spoken
        )

    def miss(self, bearing: float) -> float:
        return min(angles.distance(bearing, place) for place in (self.bearing, self.image))

    def move_to(self, bearing: float) -> None:
        expected = self.bearing + self.speed * BLOCK_SECONDS
        if abs(error := angles.wrap(bearing - expected)) > 1.5 * SAME_PLACE:
            self.bearing, self.image, self.speed = bearing, self.bearing, 0.0
        else:
            self.bearing = expected + GAINS[0] * error
            self.speed += GAINS[1] * error / BLOCK_SECONDS
        self.spoken += BLOCK_SECONDS


class PosteriorPeaks:
    """Gives each posterior's peak the id of the last peak that was near it in the room."""

    def __init__(self, mounting_yaw: float) -> None:
        self._mounting_yaw, self._ids = mounting_yaw, count(1)
        self._known: list[_Peak] = []
        """With the latest last."""

    def sources(self, posterior: ArrayLike, azimuths: ArrayLike, yaw: float) -> list[Source]:
        """The talker of a posterior over `azimuths`, heard at `yaw`, and those before them."""
        shares, directions = np.asarray(posterior, float), np.asarray(azimuths, float)
        if not 0 < shares.sum() < math.inf or shares.min() < 0:
            return []
        shares = shares / shares.sum()
        # By the mass round the peak and its image: the sharper peak need not be the likelier.
        tallest = float(directions[np.argmax(shares)])
        image = angles.mirror(tallest - self._mounting_yaw) + self._mounting_yaw
        masks = [angles.distance(directions, x) <= WIDTH + 1e-6 for x in (tallest, image)]
        if (both := shares[masks[0] | masks[1]].sum()) < LEAST_SHARE:
            return []
        if shares[masks[1]].sum() > shares[masks[0]].sum():
            tallest, image, masks = image, tallest, masks[::-1]
        offsets, weights = angles.wrap(directions - tallest)[masks[0]], shares[masks[0]]
        bearing = yaw + tallest + float(np.average(offsets, weights=weights))
        rear = (masks[0] | masks[1]) & (np.cos(directions - self._mounting_yaw) < 0)

        peak = min(self._known, key=lambda known: known.miss(bearing), default=None)
        if peak is None or peak.miss(bearing) > 1.5 * SAME_PLACE:
            peak = _Peak(next(self._ids), bearing, yaw + image if weights.sum() < both else bearing)
        peak.move_to(bearing)
        peak.confidence, peak.behind = float(weights.sum()), float(shares[rear].sum() / both)
        others = [known for known in self._known if known is not peak][1 - MOST_TALKERS :]
        self._known = [*others, peak]
        return [known.source(yaw, known is peak) for known in self._known]
