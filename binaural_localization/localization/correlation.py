"""How well the bins of the last few blocks agree on one delay between the ears."""

import math

import numpy as np

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.foreground import Array
from binaural_localization.cues.spectra import IMAGINARY, LEFT, REAL, RIGHT, bin_frequencies

LAGS = np.arange(-32, 32) * 47e-6
"""Seconds, out to those of a pair 0.5 m apart. They are spread out for a wider one."""
MEMORY = block_decay(0.112)
"""About a syllable's onset."""
LEAST_VARIANCE = 0.1
"""In squared trust, added to that of chance so that next to no sound is not clear. Chosen on the
tuning half of `benchmarks.world`."""


class Correlation:
    """A generalized cross-correlation (Knapp and Carter 1976), weighted by trust."""

    def __init__(self, sample_rate: int, longest_delay: float) -> None:
        lags = LAGS * max(1, longest_delay / -LAGS[0])
        phases = math.tau * bin_frequencies(sample_rate)[:, None] * lags
        self._steering = np.concatenate((np.cos(phases), np.sin(phases))).astype(np.float32)
        self._sum = np.zeros(len(LAGS), np.float32)
        self._fade = 1.0
        self._variance = 0.0

    def wait(self) -> None:
        """Let a block pass."""
        self._fade *= MEMORY

    def add(self, cross: Array, energy: float, inverted: bool) -> tuple[float, float, float]:
        """Take in the present block's (2, bins) cross-spectrum, whose squares sum to `energy`.

        Returns the peak; that peak in standard deviations of what chance would give; and the same
        of this block alone, at that peak's delay.
        """
        own = cross.ravel().dot(self._steering)
        if inverted:
            own = -own
        self._sum *= self._fade
        self._sum += own
        self._variance = self._fade**2 * self._variance + energy / 2
        self._fade = 1.0
        lag = self._sum.argmax()
        peak = max(self._sum.item(lag), 0)
        clarity = peak / math.sqrt(self._variance + LEAST_VARIANCE)
        return peak, clarity, own.item(lag) / math.sqrt(energy / 2 + LEAST_VARIANCE)


def unsubtracted(total: Array, foreground: Array) -> Array:
    """From two (4, ..., bins) to (2, ..., bins): all sound's coherence times the trust in it.

    The foreground's own phase is no witness to the channels: taking a fan out of sound that lacks
    it leaves an inverted fan.
    """
    trust = np.hypot(foreground[REAL], foreground[IMAGINARY])
    powers = np.sqrt(total[LEFT]) * np.sqrt(total[RIGHT])
    return np.asarray(total[REAL:] * (trust / (powers + 1e-30)))
