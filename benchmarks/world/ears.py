"""Two ears' responses from all round, read apart from the product's readers so as to check them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.signal import resample_poly
from scipy.spatial import KDTree

from benchmarks.corpus import SPEECH_RATE, head_file
from binaural_localization.acoustics.sphere import sphere_spectra

Array = NDArray[np.float64]
CIPIC_RATE = 44_100
MARGIN = 64
"""Samples either side of a response, for the ringing of a delay or of resampling."""
SPHERE_TAPS = 128


@dataclass(frozen=True, eq=False)
class Ears:
    """Responses at `SPEECH_RATE`."""

    directions: Array
    """(directions, 3) unit vectors: ahead, left and up."""
    impulses: Array
    """(directions, taps, 2), left ear first."""

    def nearest(self, directions: Array) -> NDArray[np.intp]:
        """The index of the response closest to each of (..., 3) unit vectors."""
        return np.asarray(KDTree(self.directions).query(directions)[1])


def unit_vectors(azimuths: Array, elevations: Array) -> Array:
    """(..., 3), from radians."""
    flat = np.cos(elevations)
    return np.stack([flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)], -1)


def azimuth_and_elevation(directions: Array) -> tuple[Array, Array]:
    """In radians, of (..., 3) unit vectors."""
    return np.arctan2(directions[..., 1], directions[..., 0]), np.arcsin(directions[..., 2])


@cache
def named(name: str) -> Ears:
    """A head of `benchmarks.corpus`, or `sphere:RADIUS`."""
    if name.startswith("sphere:"):
        return _sphere(float(name.removeprefix("sphere:")))
    path = head_file(name)
    directions, impulses, rate = (_sofa if path.suffix == ".sofa" else _cipic)(path)
    padded = np.pad(impulses, ((0, 0), (MARGIN, MARGIN), (0, 0)))
    return Ears(directions, resample_poly(padded, SPEECH_RATE, rate, axis=1))


def _sofa(path: Path) -> tuple[Array, Array, int]:
    """The corpus's files all have a still listener and source positions in degrees."""
    with h5py.File(path) as file:
        azimuths, elevations = np.radians(file["SourcePosition"][:, :2]).T
        impulses, delays = file["Data.IR"][:], file["Data.Delay"][:]
        rate = round(file["Data.SamplingRate"][0])
    length = impulses.shape[2] + int(delays.max())
    ramp = np.exp(-2j * np.pi * np.fft.rfftfreq(length) * delays[..., None])
    impulses = np.fft.irfft(np.fft.rfft(impulses, length) * ramp, length)
    return unit_vectors(azimuths, elevations), impulses.transpose(0, 2, 1), rate


def _cipic(path: Path) -> tuple[Array, Array, int]:
    file = loadmat(path)
    if "left" in file:
        azimuths = -np.radians(np.arange(0.0, 360, 5))
        impulses = np.stack([file["left"].T, file["right"].T], -1)
        return unit_vectors(azimuths, 0 * azimuths), impulses, CIPIC_RATE
    # Interaural coordinates: an angle to the right, then a turn about the axis through the ears.
    right = np.radians([-80, -65, -55, *range(-45, 50, 5), 55, 65, 80]).repeat(50)
    turn = np.tile(np.radians(-45 + 5.625 * np.arange(50)), 25)
    directions = [np.cos(right) * np.cos(turn), -np.sin(right), np.cos(right) * np.sin(turn)]
    impulses = np.stack([file["hrir_l"], file["hrir_r"]], -1).reshape(len(right), -1, 2)
    return np.stack(directions, -1), impulses, CIPIC_RATE


def _sphere(radius: float) -> Ears:
    """Rayleigh's series, which training uses too, at directions off its grid."""
    directions = np.random.default_rng(0).standard_normal((3000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    frequencies = np.fft.rfftfreq(SPHERE_TAPS, 1 / SPEECH_RATE)
    spectra = sphere_spectra(radius, frequencies, directions[:, 1:2] * [1, -1])
    return Ears(directions, np.roll(np.fft.irfft(spectra, axis=1), SPHERE_TAPS // 2, axis=1))
