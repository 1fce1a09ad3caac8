"""Where an array's microphones are, and what that lets it tell."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

SPEED_OF_SOUND = 343.0
RINGS = np.radians(np.arange(-40.0, 81, 10))
"""The elevations at which an array's sound is scored."""
THIN = 0.1
"""An array has no extent in a direction in which it has less than this share of its greatest.
For one of 64 mm, that is about the error of a cheap microphone's phase."""


@dataclass(frozen=True, eq=False)
class MicrophoneArray:
    """Any microphones other than a left and a right ear."""

    positions: NDArray[np.float64]
    """(microphones, 3) in metres: ahead, left and up. As given, or else fitted to the delays."""
    channels: tuple[int, ...] | None = None
    """Where they are in the device's stream, if that is known."""
    inverted: tuple[int, ...] = ()
    """Those whose polarity is the opposite of the first one's."""
    heights_known: bool = True
    """False if it was measured only at its own level. Its positions' heights are then zero."""

    def without(self, microphones: Collection[int]) -> MicrophoneArray:
        """The shape of what is left."""
        return replace(self, positions=np.delete(self.positions, list(microphones), axis=0))

    @cached_property
    def aperture(self) -> float:
        """Metres between the two that are furthest apart."""
        return float(np.linalg.norm(self.positions[:, None] - self.positions, axis=2).max())

    @property
    def is_line(self) -> bool:
        """If so, it hears only a sound's angle from that line, as two ears do."""
        return bool(self._extents[1] < THIN * self._extents[0])

    @property
    def is_flat(self) -> bool:
        """Whether all are at one height, so that a sound from below is like one from above."""
        return bool(np.linalg.norm(self._centred[:, 2]) < THIN * self._extents[0])

    @property
    def is_upright(self) -> bool:
        """Whether they are all one above the other, and so cannot tell any azimuth."""
        return bool(np.linalg.norm(self._centred[:, :2]) < THIN * self._extents[0])

    @cached_property
    def broadside(self) -> int | None:
        """If they are in a line as seen from above: the whole degrees of azimuth that it faces.

        A sound from before the line is then like its mirror image behind. None otherwise.
        """
        _, extents, axes = np.linalg.svd(self._centred[:, :2])
        if extents[1] >= THIN * extents[0]:
            return None
        return (round(math.degrees(math.atan2(axes[1, 1], axes[1, 0]))) + 90) % 180 - 90

    @property
    def tells_elevation(self) -> bool:
        return self.heights_known and not self.is_line

    @property
    def elevations(self) -> NDArray[np.float64]:
        """Those of the `RINGS` that it can tell apart. A flat array takes the upper side."""
        if self.is_line and self.is_flat:
            return np.zeros(1)
        return np.asarray(RINGS[RINGS >= 0] if self.is_flat else RINGS)

    @cached_property
    def _centred(self) -> NDArray[np.float64]:
        return np.asarray(self.positions - self.positions.mean(axis=0))

    @cached_property
    def _extents(self) -> NDArray[np.float64]:
        return np.asarray(np.linalg.svd(self._centred, compute_uv=False))
