"""A wall's echo of a sound, as an image source (Allen and Berkley, 1979)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.angles import azimuths_and_elevations, unit_vectors
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.simulation.pose import Direction
from binaural_localization.simulation.scene import Wall

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Echo:
    """At each of some moments: its direction in the room, and how it differs from the sound."""

    direction: Direction
    delays: Array
    """Seconds."""
    gains: Array


def echo(wall: Wall, direction: Direction, distance: float) -> Echo:
    """Of a sound in the room. One whose distance would put it behind the wall stands at it."""
    normal = unit_vectors(math.radians(wall.azimuth_deg), math.radians(wall.elevation_deg))
    directions = unit_vectors(*direction)
    towards = directions @ normal
    direct = distance / np.maximum(1, distance * towards / wall.distance_m)
    images = direct[:, None] * directions + 2 * np.outer(wall.distance_m - direct * towards, normal)
    paths = np.linalg.norm(images, axis=1)
    gains = math.sqrt(1 - wall.absorption) * direct / paths
    return Echo(
        Direction(*azimuths_and_elevations(images)), (paths - direct) / SPEED_OF_SOUND, gains
    )


def longest_delay(walls: tuple[Wall, ...]) -> float:
    """In seconds, of any echo: to the farthest wall and back."""
    return 2 * max((wall.distance_m for wall in walls), default=0.0) / SPEED_OF_SOUND
