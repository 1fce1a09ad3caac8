"""Fourth-order gammatone filters that also bring any stream to one fixed sample rate."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length

ORDER = 4
_RING_PERIODS = 2.7
"""A filter has died away, by 75 dB, after this many times the inverse of its bandwidth."""

Array = NDArray[np.float64]


def erb_centres(count: int, low_hz: float, high_hz: float) -> Array:
    """Frequencies evenly spaced in ERB rate, with the upper end excluded."""
    corner = 1000 / 4.37
    return np.geomspace(low_hz + corner, high_hz + corner, count, endpoint=False) - corner


def bandwidths(centres: Array) -> Array:
    """Each filter's decay constant in Hz: 1.019 equivalent rectangular bandwidths."""
    return 1.019 * 24.7 * (1 + 4.37e-3 * centres)


def frequency_responses(centres: Array, frequencies: Array) -> NDArray[np.complex128]:
    """(centres, frequencies): the transform of t³·exp(-2πbt)·cos(2πft), about 1 at the centre."""
    centre, width = centres[:, None], bandwidths(centres)[:, None]
    above, below = ((1 + 1j * (frequencies + f) / width) ** -ORDER for f in (-centre, centre))
    return np.asarray(above + below)


class Filterbank:
    """Overlap-save filtering, a block at a time, so that batching cannot change the output."""

    def __init__(self, centres: Array, sample_rate: int, output_rate: int) -> None:
        past = math.ceil(_RING_PERIODS / bandwidths(centres).min() / BLOCK_SECONDS)
        self._block, self._output_block = block_length(sample_rate), block_length(output_rate)
        self._length = (past + 1) * self._output_block
        self._history = np.zeros((2, past * self._block), np.float32)
        bins = (past + 1) * min(self._block, self._output_block) // 2
        frequencies = np.arange(bins) * sample_rate / ((past + 1) * self._block)
        responses = frequency_responses(centres, frequencies) * self._output_block / self._block
        responses[:, 0] = 0  # The lowest filters would pass a microphone's DC offset.
        self._responses = responses.astype(np.complex64)

    def filter(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """From (2, blocks, samples) to (2, bands, blocks, samples at the output rate)."""
        audio = np.concatenate((self._history, samples.reshape(2, -1)), axis=1)
        span = self._history.shape[1] + self._block
        self._history = audio[:, self._block - span :]
        segments = windows(audio, span, self._block)
        bands, bins = self._responses.shape
        spectra = np.zeros((2, bands, samples.shape[1], self._length // 2 + 1), np.complex64)
        heard = fft.rfft(segments)[:, None, :, :bins]
        np.multiply(heard, self._responses[:, None], out=spectra[..., :bins])
        return np.asarray(fft.irfft(spectra, overwrite_x=True)[..., -self._output_block :])


def windows(signal: NDArray[np.float32], length: int, step: int) -> NDArray[np.float32]:
    """A view of the last axis as (..., windows, length)."""
    *outer, last = signal.strides
    shape = (*signal.shape[:-1], (signal.shape[-1] - length) // step + 1, length)
    return np.lib.stride_tricks.as_strided(signal, shape, (*outer, step * last, last))
