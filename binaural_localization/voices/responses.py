"""What the microphones hear of a sound from any direction, as far as a model knows it."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft

from binaural_localization import angles
from binaural_localization.cues.gammatone import ITD
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.model.model import MEASURED_RATE, Model
from binaural_localization.model.steering import unwrapped
from binaural_localization.voices.frames import BIN_HZ, Spectrum, bin_count

Array = NDArray[np.float64]
Table = tuple[Array, Callable[[int], NDArray[np.complex128]]]
"""(count, 3) directions, and from an index of those to the (microphones, bins) response."""
MEASURED_FRAME = round(MEASURED_RATE / BIN_HZ)
"""Samples in a frame, at the rate of a model's measurements."""
FREQUENCIES = np.arange(bin_count(MEASURED_FRAME)) * BIN_HZ
HUMAN_DELAY = 0.65e-3
"""Seconds between an adult's ears, for a model that knows only levels."""
SHAPE_WEIGHT = 0.1
"""In choosing the nearest measurement: of the angle to it, against the delays that differ."""
DIFFUSE_DIRECTIONS = 96


class Responses:
    """The nearest response that the model has, delayed as bare microphones would be from there."""

    def __init__(self, model: Model) -> None:
        self._directions, self._response = _table(model)
        if model.array is not None:
            self._leads = np.asarray(model.array.positions, float) / SPEED_OF_SOUND
        else:
            self._leads = np.outer([0.5, -0.5], [0, model.longest_delay, 0])
        self._leads = self._leads - self._leads.mean(axis=0)
        spread = self._leads.T @ self._leads
        self._metric = spread / (np.trace(spread) + 1e-20) + SHAPE_WEIGHT * np.eye(3)
        # Steps of the golden ratio fall in with no row or column of a grid of directions.
        chosen = np.arange(DIFFUSE_DIRECTIONS) * (math.sqrt(5) - 1) / 2 % 1 * len(self._directions)
        each = np.array([_even(self._response(int(index))) for index in chosen])
        self.diffuse: Spectrum = np.einsum("dmf,dnf->mnf", each, each.conj()) / len(each)
        """(microphones, microphones, bins): the covariance of sound from all round."""

    def towards(self, direction: Array) -> Spectrum:
        """(microphones, bins) from a unit vector in the head's frame, with a mean power of 1."""
        offsets = direction - self._directions
        nearest = int(np.einsum("di,di->d", offsets @ self._metric, offsets).argmin())
        phases = np.outer(self._leads @ offsets[nearest], math.tau * FREQUENCIES)
        return _even(self._response(nearest) * np.exp(1j * phases))


@lru_cache(maxsize=4)
def responses_of(model: Model) -> Responses:
    """They hold nothing of a stream, so all streams share them."""
    return Responses(model)


def _even(response: NDArray[np.complex128]) -> Spectrum:
    power = np.mean(np.abs(response) ** 2, axis=0)
    return np.asarray((response + 1e-12) / np.sqrt(power + 1e-24), np.complex64)


def _table(model: Model) -> Table:
    if model.measurements is not None:
        directions, impulses = model.measurements

        def measured(index: int) -> NDArray[np.complex128]:
            spectra = rfft(impulses[index].T.astype(float), MEASURED_FRAME)
            return np.asarray(spectra[:, : len(FREQUENCIES)])

        return angles.unit_vectors(*directions.astype(float).T), measured
    if isinstance(model.cues, SpectralCues) and model.mixtures.steering is not None:
        return _from_steering(model, model.cues, model.mixtures.steering)
    return _from_delays(model)


def _from_steering(model: Model, cues: SpectralCues, steering: NDArray[np.floating]) -> Table:
    """A migrated model has a phase in each slot and an ILD in each band, with gaps between."""
    order = np.argsort(model.bands)
    slots, centres = cues.slots[model.bands[order]].ravel(), cues.centres[model.bands[order]]
    phases, delays = unwrapped(np.exp(1j * np.hstack(list(steering[order]))), slots)
    remainders = phases - math.tau * slots * delays[:, None]
    levels = model.mixtures.peaks()[order, :, 0, -1].T + cues.gain_db

    def response(index: int) -> NDArray[np.complex128]:
        phase = np.interp(FREQUENCIES, slots, np.unwrap(remainders[index]))
        level = np.interp(FREQUENCIES, centres, levels[index])
        return _two_ears(phase + math.tau * FREQUENCIES * delays[index], level)

    return angles.unit_vectors(angles.grid(len(delays)), 0.0), response


def _from_delays(model: Model) -> Table:
    """The papers' cue sets have at most a delay."""
    azimuths = model.scored_azimuths
    delays: NDArray[np.floating] = HUMAN_DELAY * np.sin(azimuths)
    if model.cues.dimensions[0] == ITD and model.expansion is None:
        delays = np.median(model.mixtures.peaks()[:, :, 0, 0], axis=0) / 1000
        delays *= np.sign(delays @ np.sin(azimuths))  # The left ear leads for a sound on the left.
    phases = math.tau * np.outer(delays, FREQUENCIES)
    return angles.unit_vectors(azimuths, 0.0), lambda index: _two_ears(phases[index], 0.0)


def _two_ears(phase: Array, level_db: Array | float) -> NDArray[np.complex128]:
    """From what the left ear has over the right."""
    half = (1j * phase + level_db * math.log(10) / 20) / 2
    return np.asarray(np.exp([half, -half]))
