"""What the head's recent movement means for the background."""

import math
from collections import deque
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.foreground import Use
from binaural_localization.cues.noise import SEGMENT_BLOCKS, SEGMENTS

SPAN_BLOCKS = blocks_in(0.12)
MOVING_SPAN = math.radians(0.5)
"""4° a second."""
SERVO_BLOCKS = blocks_in(0.12)
"""Servos ring on, and joint states lag."""
STALE_TURN = math.radians(2)
"""After a larger turn, the background's direction is out of date."""
SETTLED_BLOCKS = blocks_in(1.0)
"""Of movement, by which the servos' noise has been learnt."""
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
    tilt: float = 0.0
    """At the block's end, upwards."""


_STILL = Movement()


class MovementDetector:
    """Follows the head's yaw and tilt from block to block."""

    def __init__(self) -> None:
        self._yaw: float | None = None
        self._tilt: float | None = None
        self._path: deque[complex] = deque([0j], maxlen=(SEGMENTS + 2) * SEGMENT_BLOCKS)
        """The way gone: in yaw, and as the imaginary part in tilt."""
        self._since_step = SERVO_BLOCKS
        self._since_turn = 0
        self._moving_for = 0

    def advance(self, yaw: float | None, tilt: float | None = None) -> Movement:
        """The next block's movement. An angle that is None is taken not to change."""
        yaw, tilt = self._yaw if yaw is None else yaw, self._tilt if tilt is None else tilt
        if yaw is None and tilt is None:
            return _STILL
        turn = 0.0 if yaw is None or self._yaw is None else angles.wrap(yaw - self._yaw)
        step = complex(turn, 0.0 if tilt is None or self._tilt is None else tilt - self._tilt)
        self._yaw, self._tilt, path = yaw, tilt, self._path
        yaw, tilt = yaw or 0.0, tilt or 0.0
        path.append(path[-1] + step)
        self._since_turn = 0 if step else self._since_turn + 1
        if self._since_turn > (path.maxlen or 0):
            return Movement(yaw, tilt=tilt)
        # Over several blocks, so that an encoder's jitter is not a movement.
        span = path[-1] - path[max(-len(path), -1 - SPAN_BLOCKS)]
        moving = abs(span) > MOVING_SPAN and abs(step) > MOVING_SPAN / SPAN_BLOCKS / 2
        self._since_step = 0 if moving else self._since_step + 1
        if self._since_step < SERVO_BLOCKS:
            self._moving_for += 1
            servos = self._moving_for < SETTLED_BLOCKS or abs(span) > SPAN_BLOCKS * FAST_TURN
            return Movement(yaw, turn, Use.MOVING, servos, tilt)
        self._moving_for, now = 0, path[-1]
        turned = any(abs(before - now) > STALE_TURN for before in path)
        return Movement(yaw, turn, Use.TURNED if turned else Use.STILL, False, tilt)
