"""A wall's echo of a sound, as an image source (Allen and Berkley, 1979)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import azimuths_and_elevations, unit_vectors
from binaural_localization.acoustics.sphere import SPEED_OF_SOUND
from binaural_localization.simulation.scene import Sound, Wall

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Echo:
    """At each of some moments: its direction in the room, and how it differs from the sound."""

    bearings: Array
    elevations: Array
    delays: Array
    """Seconds."""
    gains: Array


def echo(wall: Wall, sound: Sound, times: Array) -> Echo:
    """A sound whose distance would put it behind the wall stands at the wall."""
    normal = unit_vectors(math.radians(wall.azimuth_deg), math.radians(wall.elevation_deg))
    directions = unit_vectors(sound.course.at(times), sound.elevation)
    towards = directions @ normal
    direct = sound.distance / np.maximum(1, sound.distance * towards / wall.distance_m)
    images = direct[:, None] * directions + 2 * np.outer(wall.distance_m - direct * towards, normal)
    paths = np.linalg.norm(images, axis=1)
    gains = math.sqrt(1 - wall.absorption) * direct / paths
    return Echo(*azimuths_and_elevations(images), (paths - direct) / SPEED_OF_SOUND, gains)


def longest_delay(walls: tuple[Wall, ...]) -> float:
    """In seconds, of any echo: to the farthest wall and back."""
    return 2 * max((wall.distance_m for wall in walls), default=0.0) / SPEED_OF_SOUND
