"""Whether the spectrum bears out the side that movement has shown.

With the ears swapped or the neck's sign reversed, every talker moves exactly as one on the other
side of the head would. Only the shape of the ears still tells the truth.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from binaural_localization import angles

VIEW = math.radians(35)
"""Another head's spectrum errs in the same way until the head has turned this far."""
ALIKE = 0.18
"""Within this many radians of the nose or of an ear, front and back sound the same."""
WEIGHT_PRIOR = 2.0
SLOPE, KNEE, MOST_PER_VIEW = 1.5, 2.0, 4.0
"""From a view's mean advantage to log odds: in proportion up to the knee, and slowly beyond."""
MOST_EARLIER = 8.0
LEAST_MISWIRING, MOST_MISWIRING = -6.0, 12.0
"""However long it has listened, a few talkers can show that the wiring has changed."""


def bounded(miswiring: float) -> float:
    return min(max(miswiring, LEAST_MISWIRING), MOST_MISWIRING)


class Testimony(NamedTuple):
    """What the spectrum has said for one path, from each way that the head has faced."""

    yaw: float
    earlier: float = 0.0
    advantage: float = 0.0
    weight: float = 0.0

    def after(self, advantage: float, weight: float, folded: float, yaw: float) -> Testimony:
        """With a block whose log posterior, times its `weight`, favours the path by `advantage`."""
        advantage *= 1 - math.exp(-((math.sin(2 * folded) / (2 * ALIKE)) ** 2))
        if angles.distance(yaw, self.yaw) > VIEW:
            return Testimony(
                yaw, min(max(self.odds, -MOST_EARLIER), MOST_EARLIER), advantage, weight
            )
        return Testimony(self.yaw, self.earlier, self.advantage + advantage, self.weight + weight)

    def mirrored(self) -> Testimony:
        return Testimony(self.yaw, -self.earlier, -self.advantage, self.weight)

    @property
    def is_full(self) -> bool:
        """Whether listening on from here would add little."""
        return self.weight > WEIGHT_PRIOR

    @property
    def odds(self) -> float:
        """The log odds of the path against its mirror image, by the spectrum alone."""
        view = SLOPE * math.asinh(self.advantage / (self.weight + WEIGHT_PRIOR) / KNEE)
        return self.earlier + min(max(view, -MOST_PER_VIEW), MOST_PER_VIEW)

    def miswiring(self, movement_odds: float) -> float:
        """The log odds of a wrong wiring, where movement gives the path `movement_odds`."""
        movement, spectrum = math.tanh(movement_odds / 2), math.tanh(self.odds / 2)
        return -2 * math.atanh(0.9999 * movement * spectrum)
