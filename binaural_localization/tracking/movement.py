"""What the head's recent movement means for the background."""

import math
from collections import deque
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.cues.foreground import Use
from binaural_localization.cues.noise import SEGMENT_BLOCKS, SEGMENTS

SPAN_BLOCKS = 3
MOVING_SPAN = math.radians(0.5)
"""4° a second."""
SERVO_BLOCKS = 3
"""Servos ring on, and joint states lag."""
STALE_TURN = math.radians(2)
SETTLED_BLOCKS = 25
FAST_TURN = math.radians(1.8)
"""Per block: 45° a second."""


class Movement(NamedTuple):
    """The head during one block."""

    yaw: float = 0.0
    """At the block's end."""
    turn: float = 0.0
    use: Use = Use.STILL
    servos: bool = False
    """They may sound above what was learnt of them: the movement has just begun, or is fast."""


_STILL = Movement()


class MovementDetector:
    """Follows the head's yaw from block to block."""

    def __init__(self) -> None:
        self._yaw: float | None = None
        self._path: deque[float] = deque([0.0], maxlen=(SEGMENTS + 2) * SEGMENT_BLOCKS)
        self._since_step = SERVO_BLOCKS
        self._since_turn = 0
        self._moving_for = 0

    def advance(self, yaw: float | None) -> Movement:
        """The next block's movement. `yaw` is None for a head that is taken to be still."""
        if yaw is None:
            return _STILL
        turn = 0.0 if self._yaw is None else angles.wrap(yaw - self._yaw)
        self._yaw = yaw
        self._path.append(self._path[-1] + turn)
        self._since_turn = 0 if turn else self._since_turn + 1
        if self._since_turn > (self._path.maxlen or 0):
            return Movement(yaw)
        # Over several blocks, so that an encoder's jitter is not a movement.
        span = self._path[-1] - self._path[max(-len(self._path), -1 - SPAN_BLOCKS)]
        moving = abs(span) > MOVING_SPAN and abs(turn) > MOVING_SPAN / SPAN_BLOCKS / 2
        self._since_step = 0 if moving else self._since_step + 1
        if self._since_step < SERVO_BLOCKS:
            self._moving_for += 1
            servos = self._moving_for < SETTLED_BLOCKS or abs(span) > SPAN_BLOCKS * FAST_TURN
            return Movement(yaw, turn, Use.MOVING, servos)
        self._moving_for = 0
        turned = max(self._path) - min(self._path) > STALE_TURN
        return Movement(yaw, turn, Use.TURNED if turned else Use.STILL)
