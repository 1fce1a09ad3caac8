"""An array's responses from every direction: from its geometry, or from a few measured ones."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.acoustics.shoebox import Listener
from binaural_localization.acoustics.sphere import DIRECTIONS, from_spectra, plane_waves
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.model.array import SPEED_OF_SOUND, MicrophoneArray

Array = NDArray[np.float64]
Spectra = NDArray[np.complex128]
"""(directions, frequencies, microphones)."""
ELEVATIONS = np.radians([0, *range(-80, 0, 10), *range(10, 81, 10)]).repeat(DIRECTIONS)
AZIMUTHS = np.resize(angles.grid(DIRECTIONS), len(ELEVATIONS))
"""With `ELEVATIONS`, every direction: ring by ring, with the horizontal plane first."""
DELAY_HZ = (150.0, 4000.0)
"""Below these a measurement is mostly noise, and above them mostly a shell's detail."""
UPSAMPLING = 8
LEAST_RISE = math.radians(15)
"""Measurements must span so much elevation to show the microphones' heights."""
OWN_DELAY_WEIGHT = 0.1
"""The variance of a fitted delay's error over that of a microphone's own delay: 5 and 15 µs."""
SECONDS = 0.016
"""Of a response: room for the delay across 1 m, and for a shell's echoes."""


def array_responses(positions: Array, origin: str = "") -> HeadResponses:
    """Plane waves at bare microphones, which are (microphones, 3) metres ahead, left and up."""
    leads = angles.unit_vectors(AZIMUTHS, ELEVATIONS) @ (positions - positions.mean(axis=0)).T
    responses = from_spectra(plane_waves(leads), origin, AZIMUTHS, ELEVATIONS)
    return replace(responses, positions=positions)


def fit_array(responses: HeadResponses) -> MicrophoneArray:
    """The bare microphones whose delays are nearest to those of these short responses.

    Sound goes round a shell, so they come out further apart than its own.
    """
    if responses.positions is not None:
        return MicrophoneArray(responses.positions)
    listener, pairs = Listener(responses), pairs_of(responses.microphones)
    frequencies, spectra = _spectra(listener, responses.sample_rate)
    units = np.exp(1j * np.angle(spectra[:, frequencies < DELAY_HZ[1]]))
    units[:, frequencies[: units.shape[1]] < DELAY_HZ[0]] = 0
    count = 2 * UPSAMPLING * units.shape[1]
    lags, signs = fft.fftfreq(count, frequencies[1]), np.ones(pairs.microphones)
    leads = np.zeros((len(spectra), pairs.microphones))
    for first, second in pairs.each:
        correlation = fft.irfft(units[..., second] * units[..., first].conj(), count)
        if not first and np.sum(correlation.max(axis=1) + correlation.min(axis=1)) < 0:
            signs[second] = -1
        delays = lags[np.argmax(signs[first] * signs[second] * correlation, axis=1)]
        leads[:, first] += delays
        leads[:, second] -= delays
    heights_known = bool(np.ptp(np.arcsin(listener.directions[:, 2])) >= LEAST_RISE)
    directions = listener.directions * [1, 1, heights_known]
    # A microphone's own delay is taken out first, as far as a short arc tells it from a position.
    terms = np.column_stack((directions, np.ones(len(leads))))
    prior = np.diag([1e-9, 1e-9, 1e-9, OWN_DELAY_WEIGHT * len(leads)])
    metres = leads * SPEED_OF_SOUND / pairs.microphones
    positions = np.linalg.solve(terms.T @ terms + prior, terms.T @ metres)[:3].T
    return MicrophoneArray(
        positions, None, tuple(np.flatnonzero(signs < 0).tolist()), heights_known
    )


def filled_in(
    responses: HeadResponses, array: MicrophoneArray, azimuths: Array, elevations: Array | float = 0
) -> HeadResponses:
    """Short responses from some directions, as responses from these.

    Each has the bare array's delays, and what the shell adds to those in the two nearest measured
    directions. What all the microphones share, such as the time of arrival, is not kept.
    """
    listener = Listener(responses)
    frequencies, spectra = _spectra(listener, responses.sample_rate)
    wanted = angles.unit_vectors(azimuths, elevations)
    signs = np.where(np.isin(range(responses.microphones), array.inverted), -1, 1)

    def bare(directions: Array) -> Spectra:
        leads = directions @ (array.positions - array.positions.mean(axis=0)).T / SPEED_OF_SOUND
        return np.asarray(signs * np.exp(1j * math.tau * frequencies[:, None] * leads[:, None]))

    added = _in_phase(spectra / bare(listener.directions), np.ones(1, complex))
    added /= np.sqrt(np.mean(np.abs(added) ** 2, axis=2, keepdims=True)) + 1e-20
    cosines = wanted @ listener.directions.T
    nearest = np.argsort(-cosines, axis=1)[:, :2]
    near, far = np.arccos(np.take_along_axis(cosines, nearest, 1).clip(-1, 1)).T[..., None, None]
    first, second = added[nearest.T]
    blend = first + near / (near + far + 1e-9) * (_in_phase(second, first) - first)
    # A filter that is flat up to the Nyquist frequency would ring for longer than it lasts.
    roll_off = np.sin(np.pi / 2 * np.minimum(16 * (1 - frequencies / frequencies[-1]), 1)) ** 2
    impulses = fft.irfft(blend * bare(wanted) * roll_off[:, None], axis=1)
    impulses = np.roll(impulses, impulses.shape[1] // 3, axis=1).astype(np.float32)
    heights = np.broadcast_to(elevations, len(azimuths))
    return replace(
        responses,
        azimuths=azimuths[heights == 0],
        impulses=impulses[heights == 0],
        off_plane=OffPlane(azimuths, heights, impulses).where(heights != 0),
    )


def _spectra(listener: Listener, sample_rate: int) -> tuple[Array, Spectra]:
    """Every response's, at the frequencies of one that lasts `SECONDS`."""
    taps = 2 * round(SECONDS * sample_rate / 2)
    laps = math.ceil(listener.impulses.shape[1] / taps)
    spectra = fft.rfft(listener.impulses, laps * taps, axis=1)[:, ::laps]
    return fft.rfftfreq(taps, 1 / sample_rate), spectra


def _in_phase(spectra: Spectra, reference: Spectra) -> Spectra:
    """With the phase that the microphones share changed to that of `reference`."""
    shared = np.angle(np.sum(spectra * reference.conj(), axis=2, keepdims=True))
    return np.asarray(spectra * np.exp(-1j * shared))
