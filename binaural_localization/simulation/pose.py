"""Directions between the room and a head that is turned, then tilted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles

Angles = NDArray[Any] | float


class Direction(NamedTuple):
    """Radians: one direction, or one for each of some moments. The azimuth is not wrapped."""

    azimuth: Angles
    elevation: Angles = 0.0


@dataclass(frozen=True, eq=False)
class Pose:
    """Radians to the left and upwards: at one moment, or at each of some."""

    yaw: Angles = 0.0
    tilt: Angles = 0.0

    def seen(self, direction: Direction) -> Direction:
        """A direction in the room, in the head's own frame."""
        return _lowered(Direction(direction.azimuth - self.yaw, direction.elevation), self.tilt)

    def in_room(self, direction: Direction) -> Direction:
        """The inverse of `seen`."""
        azimuth, elevation = _lowered(direction, -self.tilt)
        return Direction(azimuth + self.yaw, elevation)


def _lowered(direction: Direction, tilt: Angles) -> Direction:
    """Turned about the y axis, so that what is straight ahead sinks by `tilt`."""
    if not np.any(tilt):
        return direction
    vectors = angles.tilted(angles.unit_vectors(*direction), tilt)
    return Direction(*angles.azimuths_and_elevations(vectors))
