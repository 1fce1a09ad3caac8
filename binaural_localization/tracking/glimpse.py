"""What one block says about where a sound is, and how far to believe it."""

import math
from collections import deque
from typing import NamedTuple

from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.sides import Peaks

NOISE = math.radians(1.2)
"""What is left of the error when a peak is perfectly sharp."""
TIMING_BLOCKS = 0.5
"""How well the head's yaw and the sound are lined up in time."""
STRAY_ODDS, FAINT_ODDS, SERVO_ODDS = 0.06, 2.7, 4.5
"""That a peak is an echo's or a noise's; and by what factor faintness or a movement raise them."""
ANYWHERE = 1 / math.radians(100)
SERVO_WIDTH = math.radians(2.5)
SERVO_SHARE = 0.5
SERVO_GLIMPSES = 6


def vagueness(folded: float) -> float:
    """From 1 straight ahead to 2 at the sides, where the cues hardly change with the angle."""
    return 1 + math.sin(folded) ** 4


class Glimpse(NamedTuple):
    """One block's own word on where a sound is."""

    folded: float
    variance: float
    clutter: float
    """The density of stray peaks at `folded`, per radian and per peak that is a talker's."""
    advantage: float
    """By how much the evidence is higher behind than in front."""
    weight: float
    yaw: float
    """Of the head, as the sound arrived."""
    servos: bool
    """The neck's own noise may be in it."""
    hit: bool
    """It would pass for a source on its own."""


class Glimpses:
    """Makes them, remembering where sound has come from while the servos may have sounded.

    A servo is always heard at the same place, and a talker moves round the turning head.
    """

    def __init__(self) -> None:
        self._servo: deque[float] = deque(maxlen=SERVO_GLIMPSES)

    def of(self, peaks: Peaks, weight: float, movement: Movement, hit: bool) -> Glimpse:
        folded, servos = peaks.folded, movement.servos
        vague = vagueness(folded)
        clutter = ANYWHERE * STRAY_ODDS * (1 if hit else FAINT_ODDS)
        if servos:
            width = SERVO_WIDTH * vague
            same = sum(
                [math.exp(-0.5 * ((folded - earlier) / width) ** 2) for earlier in self._servo]
            )
            density = same / max(len(self._servo), 1) / (math.sqrt(math.tau) * width)
            clutter = SERVO_ODDS * clutter + SERVO_SHARE * density
            self._servo.append(folded)
        variance = peaks.variance + (NOISE * vague) ** 2 + (TIMING_BLOCKS * movement.turn) ** 2
        advantage = peaks.rear_height - peaks.front_height
        return Glimpse(
            folded, variance, clutter, advantage, weight, movement.heard_yaw, servos, hit
        )
