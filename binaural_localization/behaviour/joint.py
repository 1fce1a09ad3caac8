"""One joint's reported positions, and whether a real joint could have moved so."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

STILL = math.radians(1.2)
"""A hobby servo's reading jitters by half a degree either way."""
SLACK = math.radians(3)
"""How far from its setpoint a servo may come to rest."""
FASTEST, HARDEST = math.radians(720), math.radians(10_000)
"""The speed and acceleration that no neck exceeds: the most that its settings accept."""
VELOCITY_SPAN = 0.03
"""Seconds. Over less, the jitter of stamps is most of a velocity."""
DISTRUST = 2.5
"""Seconds for which a jump is held against a joint: longer than a stray publisher's period."""


class Sample(NamedTuple):
    time: float
    position: float


class Joint:
    """Positions are radians as reported, never unwrapped."""

    def __init__(self) -> None:
        self.recent: deque[Sample] = deque(maxlen=64)
        self.received = self.changed_at = -math.inf
        """When the last sample arrived; and when the reading last differed at all."""
        self._anchor = Sample(-math.inf, math.inf)
        self._jumped_at = -math.inf
        self._period = 0.0

    def add(self, time: float, position: float, received: float) -> None:
        """Take a sample, in the order of arrival."""
        sample, self.received = Sample(time, position), received
        if self.recent:
            if self._jumps_to(sample):
                self._jumped_at = max(time, self.time)
            if position != self.position:
                self.changed_at = time
            self._period += 0.2 * (min(abs(time - self.time), 0.2) - self._period)
        if abs(position - self._anchor.position) > STILL:
            self._anchor = sample
        self.recent.append(sample)

    @property
    def time(self) -> float:
        return self.recent[-1].time if self.recent else -math.inf

    @property
    def position(self) -> float:
        return self.recent[-1].position

    @property
    def velocity(self) -> float:
        for earlier in reversed(self.recent):
            if (span := self.time - earlier.time) >= VELOCITY_SPAN:
                velocity = (self.position - earlier.position) / span
                return math.copysign(min(abs(velocity), STILL / max(self.rested, 1e-9)), velocity)
        return 0.0

    @property
    def rested(self) -> float:
        """Seconds for which it has been seen within its jitter of one place."""
        return self.time - self._anchor.time

    def has_jumped(self, now: float) -> bool:
        return now < self._jumped_at + DISTRUST

    def _jumps_to(self, sample: Sample) -> bool:
        """Too fast a step, or there and back too abruptly, as between two publishers."""
        last = self.recent[-1]
        step, since = sample.position - last.position, max(sample.time - last.time, 0.0)
        # A driver that stamps on arrival bunches samples that were a period apart.
        if abs(step) > SLACK + FASTEST * max(since, self._period):
            return True
        if len(self.recent) < 2:
            return False
        before = self.recent[-2]
        back, until = last.position - before.position, max(last.time - before.time, 0.0)
        return step * back < 0 and min(abs(step), abs(back)) > SLACK + HARDEST * since * until / 2
