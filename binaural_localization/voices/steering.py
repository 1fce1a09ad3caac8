"""The working microphones as an array: steering vectors, and which direction a bin came from."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.cues.matrices import applied, inverted
from binaural_localization.tracking.source import Source
from binaural_localization.voices.frames import Array, Spectrum
from binaural_localization.voices.responses import Responses

STEP, RISE_STEP = math.radians(2), math.radians(5)
"""Directions are rounded to these, so that a still talker's vectors are worked out once."""
REMEMBERED_DIRECTIONS = 24
SENSOR_NOISE = 0.03
"""Of a diffuse field's power. It stands for the microphones' differences too."""
DIRECT_SHARE = 0.9
"""Of a talker's sound in a bin that it dominates, once diffuse sound has been whitened."""
ELSEWHERE = np.float32(1)
"""The prior odds that a bin is no track's, against its being a given one's."""
PREFERENCE = 0.7
"""A microphone is the reference only if it is louder than those before it by 1.5 dB."""
TINY = np.float32(1e-24)


class Look(NamedTuple):
    """One direction. The arrays are (microphones, bins)."""

    vector: Spectrum
    """d, with the phase of the reference microphone."""
    weights: Spectrum
    """The conjugate of Γ⁻¹d / dᴴΓ⁻¹d, the superdirective beam for the diffuse covariance Γ."""
    gain: Array
    """(bins,): dᴴΓ⁻¹d."""
    reference: int
    """The microphone that hears it best."""


class Steering:
    """For one set of working microphones, and the bins that a stream has."""

    def __init__(
        self, responses: Responses, working: Sequence[int], bins: int, tilt_towards: float
    ) -> None:
        self.tilt = 0.0
        """Radians by which the head looks up."""
        loading = np.float32(SENSOR_NOISE) * np.eye(len(working), dtype=np.float32)[..., None]
        self.diffuse: Spectrum = responses.diffuse[np.ix_(working, working)][..., :bins] + loading
        self._whitening = inverted(self.diffuse.copy())
        # A cached method would be a cycle, and keep a replaced steering until it is collected.
        look = partial(_look, responses, list(working), self._whitening, tilt_towards)
        self._look = lru_cache(REMEMBERED_DIRECTIONS)(look)

    def look(self, source: Source) -> Look:
        """Its direction is in the level frame."""
        rise, tilt = round((source.elevation or 0) / RISE_STEP), round(self.tilt / STEP)
        return self._look(round(source.azimuth / STEP), rise, tilt)

    def shares(self, spectra: Spectrum, looks: Sequence[Look], gain: Array) -> list[Spectrum]:
        """Each look's beam times `gain`, in so far as each bin is from there and not elsewhere."""
        beams, likelihoods = self.compare(spectra, looks)
        scale = gain / sum(likelihoods, ELSEWHERE)
        return [beam * (own * scale) for beam, own in zip(beams, likelihoods, strict=True)]

    def compare(
        self, spectra: Spectrum, looks: Sequence[Look]
    ) -> tuple[list[Spectrum], list[Array]]:
        """Each look's beam, and how much likelier each bin is from there than from all round.

        A complex angular central Gaussian (Ito, Araki and Nakatani, 2016), with a covariance of Γ
        plus some ddᴴ: (1 − ρ) / (1 − ρ cos²)^M, where the angle is between the whitened x and d.
        """
        whole = np.add.reduce(applied(self._whitening, spectra) * spectra.conj()).real
        scale = np.float32(DIRECT_SHARE) / (whole + TINY)
        beams = [np.add.reduce(look.weights * spectra) for look in looks]
        return beams, [
            np.float32(1 - DIRECT_SHARE) / (1 - power(beam) * look.gain * scale) ** len(spectra)
            for beam, look in zip(beams, looks, strict=True)
        ]


def _look(
    responses: Responses,
    working: list[int],
    whitening: Spectrum,
    towards: float,
    azimuth: int,
    elevation: int,
    tilt: int,
) -> Look:
    """The last three are in steps."""
    level = angles.unit_vectors(azimuth * STEP, elevation * RISE_STEP)
    vector = responses.towards(angles.tilted(level, tilt * STEP, towards))
    vector = vector[working, : whitening.shape[2]]
    reference = loudest(vector)
    vector *= np.exp(-1j * np.angle(vector[reference]))
    weights = applied(whitening, vector).conj()
    gain = (weights * vector).real.sum(axis=0) + TINY
    return Look(vector, weights / gain, gain, reference)


def loudest(spectra: Spectrum) -> int:
    """Which of (microphones, bins) to take as the reference."""
    return int(np.argmax(power(spectra).sum(axis=1) * PREFERENCE ** np.arange(len(spectra))))


def power(spectra: Spectrum) -> Array:
    """The squared magnitudes."""
    squares: Array = (spectra * spectra.conj()).real
    return squares
