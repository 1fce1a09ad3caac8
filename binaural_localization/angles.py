"""Azimuths as in REP 103: radians, zero straight ahead, left positive, in (-π, π]."""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Angle = TypeVar("Angle", float, NDArray[Any])


def wrap(angle: Angle) -> Angle:
    """The same direction in (-π, π]."""
    wrapped: Angle = math.pi - (math.pi - angle) % math.tau
    return wrapped


def distance(first: Angle, second: Angle | float) -> Angle:
    """The unsigned angle between two directions, the short way round."""
    difference: Angle = first - second
    unsigned: Angle = abs(wrap(difference))
    return unsigned


def mirror(angle: Angle) -> Angle:
    """The direction reflected about the axis through the ears: front becomes back."""
    reflected: Angle = math.pi - angle
    return wrap(reflected)


def lateral(angle: Angle) -> Angle:
    """The direction in front that two ears hear alike: itself, or its mirror image."""
    folded: Angle = np.arcsin(np.sin(angle))
    return folded


def unit_vectors(azimuths: ArrayLike, elevations: ArrayLike = 0.0) -> NDArray[np.float64]:
    """(..., 3) ahead, left and up, from radians."""
    turn, rise = np.broadcast_arrays(azimuths, elevations)
    return np.stack([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)], -1)


def azimuths_and_elevations(
    vectors: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """In radians, of (..., 3) vectors of any length: ahead, left and up."""
    ahead, left, up = np.moveaxis(vectors, -1, 0)
    # Rounded so that straight behind is +π, whichever side of it the floats fell.
    return wrap(np.arctan2(left.round(12), ahead)), np.arctan2(up, np.hypot(ahead, left))


def tilted(
    vectors: NDArray[np.float64], tilt: ArrayLike, towards: float = 0.0
) -> NDArray[np.float64]:
    """(..., 3) vectors of a level frame, once that has raised its azimuth `towards` by `tilt`."""
    ahead, left, up = np.moveaxis(vectors, -1, 0)
    facing = complex(math.cos(towards), math.sin(towards))
    level: NDArray[np.complex128] = (ahead + 1j * left) / facing
    turned: NDArray[np.complex128] = (level.real + 1j * up) * np.exp(-1j * np.asarray(tilt))
    level = (turned.real + 1j * level.imag) * facing
    return np.stack([level.real, level.imag, turned.imag], -1)


def head_vector(
    azimuth: float, elevation: float | None = None, tilt: float = 0.0
) -> tuple[float, float, float]:
    """The unit vector, in the frame of a head that looks up by `tilt`, of level-frame angles.

    An unknown elevation is the horizon.
    """
    x, y, z = tilted(unit_vectors(azimuth, elevation or 0.0), tilt).tolist()
    return x, y, z


def pointing(vector: tuple[float, float, float]) -> tuple[float, float, float, float]:
    """The quaternion (x, y, z, w) that turns the x axis along a vector: a yaw, then a pitch."""
    x, y, z = vector
    half_yaw, half_pitch = math.atan2(y, x) / 2, math.atan2(-z, math.hypot(x, y)) / 2
    yaw_sine, yaw_cosine = math.sin(half_yaw), math.cos(half_yaw)
    sine, cosine = math.sin(half_pitch), math.cos(half_pitch)
    return -yaw_sine * sine, yaw_cosine * sine, yaw_sine * cosine, yaw_cosine * cosine


def grid(count: int) -> NDArray[np.float64]:
    """Even steps round the circle: entry i is 2πi/count, wrapped."""
    steps = np.arange(count)
    return np.where(2 * steps > count, steps - count, steps) / count * math.tau
