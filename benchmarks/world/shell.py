"""Microphones in the wall of a rigid rounded box, a shape that training knows nothing of.

The method of fundamental solutions: monopoles inside the shell are given the strengths that
cancel the incident wave's velocity through its surface, by least squares at each frequency.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from benchmarks.corpus import SPEECH_RATE
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.ears import Array, Ears, unit_vectors
from binaural_localization.model.array import SPEED_OF_SOUND

TAPS = 64
MONOPOLES, SURFACE_POINTS, DIRECTIONS = 500, 1200, 3000
DEPTH = 0.72
"""The monopoles' surface, as a share of the shell's size."""
ROLL_OFF_HZ = 800.0


@dataclass(frozen=True)
class Shell:
    """The surface on which the sum of |position / half_sizes| ** exponent is 1."""

    half_sizes: tuple[float, float, float]
    """Metres ahead, left and up."""
    microphones: tuple[tuple[float, float], ...]
    """The azimuth and elevation of each from the centre, in degrees."""
    exponent: float = 4.0
    """2 is an ellipsoid, and more is squarer."""

    @property
    def positions(self) -> Array:
        """(microphones, 3) in metres."""
        return self.surface(unit_vectors(*np.radians(self.microphones).T))

    def surface(self, directions: Array) -> Array:
        """Where each of (..., 3) directions from the centre meets it."""
        reach = np.linalg.norm(directions / self.half_sizes, self.exponent, axis=-1, keepdims=True)
        return np.asarray(directions / reach)

    def normals(self, points: Array) -> Array:
        """Outwards, at points on the surface."""
        slope = np.sign(points) * np.abs(points / self.half_sizes) ** (self.exponent - 1)
        slope /= self.half_sizes
        return np.asarray(slope / np.linalg.norm(slope, axis=-1, keepdims=True))


def spiral(count: int) -> Array:
    """(count, 3) unit vectors, evenly spread on a Fibonacci spiral."""
    steps = np.arange(count)
    return unit_vectors(
        steps * math.pi * (3 - math.sqrt(5)), np.arcsin((2 * steps + 1) / count - 1)
    )


def pressures(shell: Shell, hertz: float, directions: Array) -> Array:
    """(directions, microphones) complex pressure, for unit plane waves from `directions`."""
    wavenumber = math.tau * hertz / SPEED_OF_SOUND
    points = shell.surface(spiral(SURFACE_POINTS) * shell.half_sizes)
    monopoles = DEPTH * shell.surface(spiral(MONOPOLES) * shell.half_sizes)
    normals, offsets = shell.normals(points), points[:, None] - monopoles
    ranges = np.linalg.norm(offsets, axis=2)
    slopes = np.exp(-1j * wavenumber * ranges) * (-1j * wavenumber - 1 / ranges) / ranges**2
    slopes *= np.einsum("pmi,pi->pm", offsets, normals)
    gram = slopes.conj().T @ slopes
    gram += 1e-10 * gram[0, 0].real * np.eye(MONOPOLES)
    ranges = np.linalg.norm(shell.positions[:, None] - monopoles, axis=2)
    heard = np.exp(-1j * wavenumber * ranges) / ranges
    from_surface = (slopes @ cho_solve(cho_factor(gram), heard.conj().T)).conj()
    incident = np.exp(1j * wavenumber * directions @ points.T) * (directions @ normals.T)
    direct = np.exp(1j * wavenumber * directions @ shell.positions.T)
    return np.asarray(direct - 1j * wavenumber * incident @ from_surface)


def shell_ears(shell: Shell) -> Ears:
    """Its responses from all round, and exactly at every 5° of the horizontal plane."""
    return _shell_ears(shell, source_digest(__name__))


@MEMORY.cache
def _shell_ears(shell: Shell, digest: str) -> Ears:
    plane = np.radians(np.arange(0.0, 360, 5))
    directions = np.vstack([unit_vectors(plane, 0 * plane), spiral(DIRECTIONS)])
    hertz = np.fft.rfftfreq(TAPS, 1 / SPEECH_RATE)
    spectra = np.stack([pressures(shell, max(one, 1.0), directions) for one in hertz], axis=1)
    spectra *= np.sin(np.pi / 2 * np.clip((hertz[-1] - hertz) / ROLL_OFF_HZ, 0, 1))[:, None] ** 2
    return Ears(directions, np.roll(np.fft.irfft(spectra, axis=1), TAPS // 3, axis=1))
