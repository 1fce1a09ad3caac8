"""Head responses from geometry alone: two bare microphones, or ears on a rigid sphere."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import eval_legendre, spherical_jn, spherical_yn

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.model.array import SPEED_OF_SOUND

SAMPLE_RATE = 48_000
TAPS = 512
DIRECTIONS = 72
FREQUENCIES = np.fft.rfftfreq(TAPS, 1 / SAMPLE_RATE).astype(np.float64)
RINGS_DEG = (0, -45, -30, -15, 15, 30, 45, 60)
"""The elevations of the directions, with the horizontal plane first."""
_AZIMUTHS = np.tile(angles.grid(DIRECTIONS), len(RINGS_DEG))
_ELEVATIONS = np.radians(RINGS_DEG).repeat(DIRECTIONS)
SIDES = (math.pi / 2, -math.pi / 2)


def pair_responses(spacing: float) -> HeadResponses:
    """Plane waves at two microphones `spacing` metres apart, with nothing between them."""
    return from_spectra(plane_waves(spacing / 2 * _incidence_cosines(SIDES)), f"pair:{spacing:g}")


def plane_waves(
    leads: NDArray[np.float64], frequencies: NDArray[np.float64] = FREQUENCIES
) -> NDArray[np.complex128]:
    """(..., frequencies, microphones) of waves that come (..., microphones) metres early."""
    wavenumbers = math.tau * frequencies / SPEED_OF_SOUND
    return np.asarray(np.exp(1j * wavenumbers[:, None] * leads[..., None, :]))


def sphere_responses(
    radius: float,
    ear_azimuths: tuple[float, float] = SIDES,
    gains: tuple[float, float] = (1.0, 1.0),
) -> HeadResponses:
    """Plane waves on a rigid sphere of `radius` metres, by Rayleigh's series.

    The left and right ear sit on its equator at `ear_azimuths` (radians), with amplitude `gains`.
    """
    spectra = sphere_spectra(radius, FREQUENCIES, _incidence_cosines(ear_azimuths))
    return from_spectra(spectra * np.array(gains), f"sphere:{radius:g}")


def sphere_spectra(
    radius: float, frequencies: NDArray[np.float64], cosines: NDArray[np.float64]
) -> NDArray[np.complex128]:
    """(..., frequencies, ears) pressure, from the (..., ears) cosines of angles to the source."""
    size = math.tau / SPEED_OF_SOUND * radius * np.maximum(frequencies, 1)[:, None]
    orders = np.arange(int(size.max()) + 25)
    # Past this order a term is negligible, and its Bessel function overflows.
    needed = orders < size + 4 * np.cbrt(size) + 6
    capped = np.where(needed, orders, 0)
    slope = spherical_jn(capped, size, True) - 1j * spherical_yn(capped, size, True)
    modes = needed * (2 * orders + 1) * 1j ** (orders - 1) / (size**2 * slope)
    return np.asarray(modes @ eval_legendre(orders[:, None], cosines[..., None, :]))


def _incidence_cosines(ear_azimuths: tuple[float, float]) -> NDArray[np.float64]:
    return np.asarray(np.cos(_ELEVATIONS)[:, None] * np.cos(_AZIMUTHS[:, None] - ear_azimuths))


def from_spectra(
    spectra: NDArray[np.complex128],
    origin: str,
    azimuths: NDArray[np.float64] = _AZIMUTHS,
    elevations: NDArray[np.float64] = _ELEVATIONS,
) -> HeadResponses:
    """Causal filters from (directions, frequencies, microphones), rolled off so as not to ring."""
    roll_off = np.sin(math.pi / 2 * np.clip((SAMPLE_RATE / 2 - FREQUENCIES) / 6000, 0, 1)) ** 2
    impulses = np.fft.irfft(spectra * roll_off[:, None], TAPS, axis=1)
    delayed = np.roll(impulses, TAPS // 4, axis=1)
    off_plane = OffPlane(azimuths, elevations, delayed).where(elevations != 0)
    return HeadResponses(
        angles.grid(DIRECTIONS), delayed[:DIRECTIONS], SAMPLE_RATE, origin, off_plane
    )
