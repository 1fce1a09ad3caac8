"""An array's responses from every direction: from its geometry, or from a few measured ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.direct_sound import DELAY_HZ, fit_plane_wave
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.acoustics.shell import Shell, Spectra, shells_round
from binaural_localization.acoustics.sphere import (
    DIRECTIONS,
    FREQUENCIES,
    from_spectra,
    plane_waves,
)
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.model.array import SPEED_OF_SOUND, MicrophoneArray

Array = NDArray[np.float64]
ELEVATIONS = np.radians([0, *range(-80, 0, 10), *range(10, 81, 10)]).repeat(DIRECTIONS)
AZIMUTHS = np.resize(angles.grid(DIRECTIONS), len(ELEVATIONS))
"""With `ELEVATIONS`, every direction: ring by ring, with the horizontal plane first."""
UPSAMPLING = 8
LEAST_RISE = math.radians(15)
"""Measurements must span so much elevation to show the microphones' heights."""
OWN_DELAY_WEIGHT = 0.1
"""The variance of a fitted delay's error over that of a microphone's own delay: 5 and 15 µs."""
REACH = math.radians(60)
"""How far a measured direction says more than the fitted shell does. Chosen on the tuning shells of
`benchmarks.calibration`."""
MOST_FITTED = 48
"""Directions that a shell is fitted to."""
SECONDS = 0.016
"""Of a response: room for the delay across 1 m, and for a shell's echoes."""


def array_responses(positions: Array, origin: str = "") -> HeadResponses:
    """Plane waves at bare microphones, which are (microphones, 3) metres ahead, left and up."""
    spectra = _plane_waves(FREQUENCIES, angles.unit_vectors(AZIMUTHS, ELEVATIONS), positions)
    responses = from_spectra(spectra, origin, AZIMUTHS, ELEVATIONS)
    return replace(responses, positions=positions)


def fit_array(responses: HeadResponses) -> MicrophoneArray:
    """The bare microphones whose delays are nearest to those of these short responses.

    Sound goes round a shell, so they come out further apart than its own.
    """
    if responses.positions is not None:
        return MicrophoneArray(responses.positions)
    listener = Listener(responses)
    frequencies, spectra = _spectra(listener, responses.sample_rate)
    inverted = _inverted(frequencies, spectra)
    leads = _leads(frequencies, spectra * _signs(inverted, responses.microphones))
    heights_known = bool(np.ptp(np.arcsin(listener.directions[:, 2])) >= LEAST_RISE)
    positions = _positions(leads, listener.directions, heights_known)
    return MicrophoneArray(positions, None, inverted, heights_known)


def filled_in(
    responses: HeadResponses, array: MicrophoneArray, azimuths: Array, elevations: Array | float = 0
) -> HeadResponses:
    """Short responses from some directions, as responses from these.

    Each is that of the simple shell that fits best. How the two nearest measured directions differ
    from that shell's is added, and fades with their distance: behind a shell, nothing is as it is
    in front. What all the microphones share, such as the time of arrival, is not kept.
    """
    listener = Listener(responses)
    frequencies, spectra = _spectra(listener, responses.sample_rate)
    spectra = spectra * _signs(array.inverted, responses.microphones)
    measured, wanted = listener.directions, angles.unit_vectors(azimuths, elevations)
    shell, positions = Shell(0.0, array.positions), array.positions
    if responses.positions is None:
        shell, positions = _fit_shell(frequencies, spectra, measured, array)
    gains, added = _explained(frequencies, spectra, measured, shell, positions)
    cosines = wanted @ measured.T
    nearest = np.argsort(-cosines, axis=1)[:, :2]
    near, far = np.arccos(np.take_along_axis(cosines, nearest, 1).clip(-1, 1)).T[..., None, None]
    first, second = added[nearest.T]
    blend = (first + near / (near + far + 1e-9) * (second - first)) * np.exp(-((near / REACH) ** 2))
    whole = _unit_power(gains * shell.diffraction(frequencies, wanted)) + blend
    whole *= _plane_waves(frequencies, wanted, positions) * _signs(array.inverted, len(positions))
    # A filter that is flat up to the Nyquist frequency would ring for longer than it lasts.
    roll_off = np.sin(np.pi / 2 * np.minimum(16 * (1 - frequencies / frequencies[-1]), 1)) ** 2
    impulses = fft.irfft(whole * roll_off[:, None], axis=1)
    impulses = np.roll(impulses, impulses.shape[1] // 3, axis=1).astype(np.float32)
    heights = np.broadcast_to(elevations, len(azimuths))
    return replace(
        responses,
        azimuths=azimuths[heights == 0],
        impulses=impulses[heights == 0],
        off_plane=OffPlane(azimuths, heights, impulses).where(heights != 0),
    )


def _fit_shell(
    frequencies: Array, spectra: Spectra, directions: Array, array: MicrophoneArray
) -> tuple[Shell, Array]:
    """The shell that leaves the least of these unexplained, and the microphones' places in it."""
    some = np.unique(np.linspace(0, len(spectra) - 1, MOST_FITTED).astype(int))
    band = np.flatnonzero(frequencies < DELAY_HZ[1])[::2]
    frequencies, spectra, directions = frequencies[band], spectra[some][:, band], directions[some]

    def placed(shell: Shell) -> tuple[Shell, Array]:
        leads = _leads(frequencies, spectra / shell.diffraction(frequencies, directions))
        return shell, _positions(leads, directions, array.heights_known)

    def misfit(candidate: tuple[Shell, Array]) -> float:
        _, added = _explained(frequencies, spectra, directions, *candidate)
        return float(np.mean(np.abs(added)))

    # The first round finds the places, from which the second takes the way that each faces.
    _, positions = min(map(placed, shells_round(array.positions)), key=misfit)
    return min(map(placed, shells_round(positions)), key=misfit)


def _explained(
    frequencies: Array, spectra: Spectra, directions: Array, shell: Shell, positions: Array
) -> tuple[Spectra, Spectra]:
    """The microphones' own (frequencies, microphones) gains, and what is left of each direction
    once those, the shell and the plane wave's delays are taken out."""
    heard = _unit_power(spectra / _plane_waves(frequencies, directions, positions))
    diffraction = shell.diffraction(frequencies, directions)
    gains = np.ones(heard.shape[1:], complex)
    for _ in range(2):
        expected = _unit_power(gains * diffraction)
        products = np.sum(_in_phase(heard, expected) * expected.conj(), axis=0)
        gains *= products / (np.sum(np.abs(expected) ** 2, axis=0) + 1e-20)
    expected = _unit_power(gains * diffraction)
    return gains, _in_phase(heard, expected) - expected


def _correlations(frequencies: Array, spectra: Spectra) -> Iterator[tuple[int, int, Array]]:
    """Each pair's (directions, lags) GCC-PHAT, which peaks where the first leads by that lag."""
    units = np.exp(1j * np.angle(spectra[:, frequencies < DELAY_HZ[1]]))
    units[:, frequencies[: units.shape[1]] < DELAY_HZ[0]] = 0
    count = fft.next_fast_len(2 * UPSAMPLING * units.shape[1], real=True)
    for first, second in pairs_of(spectra.shape[2]).each:
        yield first, second, fft.irfft(units[..., second] * units[..., first].conj(), count)


def _inverted(frequencies: Array, spectra: Spectra) -> tuple[int, ...]:
    """The microphones whose polarity is the opposite of the first one's."""
    with_the_first = islice(_correlations(frequencies, spectra), spectra.shape[2] - 1)
    return tuple(
        second
        for _, second, correlation in with_the_first
        if np.sum(correlation.max(axis=1) + correlation.min(axis=1)) < 0
    )


def _signs(inverted: Sequence[int], microphones: int) -> Array:
    return np.where(np.isin(range(microphones), inverted), -1.0, 1.0)


def _leads(frequencies: Array, spectra: Spectra) -> Array:
    """(directions, microphones): the seconds by which each is ahead of their mean."""
    leads = np.zeros((len(spectra), spectra.shape[2]))
    for first, second, correlation in _correlations(frequencies, spectra):
        delays = fft.fftfreq(correlation.shape[1], frequencies[1])[np.argmax(correlation, axis=1)]
        leads[:, first] += delays
        leads[:, second] -= delays
    return np.asarray(leads / spectra.shape[2])


def _positions(leads: Array, directions: Array, heights_known: bool) -> Array:
    in_step = OWN_DELAY_WEIGHT * len(leads)
    return fit_plane_wave(directions * [1, 1, heights_known], leads * SPEED_OF_SOUND, in_step)[1:].T


def _plane_waves(frequencies: Array, directions: Array, positions: Array) -> Spectra:
    return plane_waves(directions @ (positions - positions.mean(axis=0)).T, frequencies)


def _unit_power(spectra: Spectra) -> Spectra:
    power = np.mean(np.abs(spectra) ** 2, axis=2, keepdims=True)
    return np.asarray(spectra / (np.sqrt(power) + 1e-20))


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
