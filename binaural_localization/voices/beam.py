"""One talker's filter: an MVDR beamformer, and then a gain in each bin."""

import numpy as np

from binaural_localization.cues.matrices import applied, inverted
from binaural_localization.voices.frames import Array, Spectrum
from binaural_localization.voices.steering import TINY, Look, power

# Customary values. `benchmarks.voices.intelligibility --split tuning` scores others.
LOADING = 0.01
"""Of the interference's power. It keeps an error of steering from cancelling the talker."""
LEAST_GAIN = 0.3
"""Against the background. A recognizer is hurt more by holes in the spectrum than by noise."""
SMOOTHING = 0.7
"""Of the a priori SNR, per block."""


class Beam:
    """Keeps its weights until it is steered again."""

    def __init__(self, bins: int) -> None:
        self.aim: tuple[Look | None, float] = None, 0.0
        """The look and the sureness that it was last steered with."""
        self._clean: Array = np.zeros(bins, np.float32)

    def steer(self, look: Look, sureness: float, noise: Spectrum, covariance: Spectrum) -> None:
        """w = R⁻¹d / dᴴR⁻¹d (Capon, 1969), for the `covariance` of `noise` and the others.

        As far as the direction is unsure, it is one microphone instead, which misses nobody.
        """
        self.aim = look, sureness
        size = len(covariance)
        scaled: Spectrum = covariance * (size / (np.trace(covariance).real + TINY))
        for index in range(size):
            scaled[index, index] += LOADING
        weights = applied(inverted(scaled), look.vector)
        response: Spectrum = np.add.reduce(weights * look.vector.conj())
        weights *= sureness / (response.real + TINY)
        weights[look.reference] += 1 - sureness
        self._weights: Spectrum = weights.conj()
        residue: Spectrum = np.add.reduce(applied(noise, weights) * self._weights)
        self._residue: Array = np.abs(residue.real) + TINY

    def hear(self, spectra: Spectrum) -> Spectrum:
        """The next frame, after a Wiener gain from a decision-directed SNR (Ephraim and Malah,
        1984, equation 51)."""
        beam: Spectrum = np.add.reduce(self._weights * spectra)
        heard = power(beam)
        clean: Array = np.maximum(heard - self._residue, 0)
        clean += SMOOTHING * (self._clean - clean)
        gain: Array = np.maximum(clean / (clean + self._residue), LEAST_GAIN)
        self._clean = heard * gain * gain
        beam *= gain
        return beam
