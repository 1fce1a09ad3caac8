"""Short-time spectra of the microphones, at the stream's own rate."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length

FRAMES_PER_BLOCK = round(BLOCK_SECONDS / 0.01)
WINDOW_SECONDS = 0.032
FRAME_AGE = (WINDOW_SECONDS + BLOCK_SECONDS * (1 - 1 / FRAMES_PER_BLOCK)) / 2
"""Seconds from the middle of the sound in a block's frames to the block's end."""
TOP_HZ = 7800.0
FIRST_BIN = 2  # A Hann window leaks a DC offset into bins 0 and 1 only.
LOW_BINS = 15
"""Up to 500 Hz, where any real sound, even a diffuse one, is much the same at both ears."""
LEFT, RIGHT, REAL, IMAGINARY = range(4)
"""The rows of one pair's covariance."""


def window_length(sample_rate: int) -> int:
    """Samples in a frame: 32 ms, or the next length that transforms quickly."""
    return int(next_fast_len(round(sample_rate * WINDOW_SECONDS), real=True))


def bin_frequencies(sample_rate: int) -> NDArray[np.float64]:
    """The frequencies in Hz that are analysed: about 60 Hz to 7.8 kHz, short of Nyquist."""
    spacing = sample_rate / window_length(sample_rate)
    top = min(TOP_HZ, 0.4875 * sample_rate)
    return np.arange(FIRST_BIN, int(top / spacing) + 1, dtype=np.float64) * spacing


class Spectra:
    """Overlapping Hann frames, a few per block, the last of which ends with the block."""

    def __init__(self, sample_rate: int, microphones: int = 2) -> None:
        length = window_length(sample_rate)
        self._block = block_length(sample_rate)
        self._step = self._block // FRAMES_PER_BLOCK
        self._bins = slice(FIRST_BIN, FIRST_BIN + len(bin_frequencies(sample_rate)))
        self._window = (np.hanning(length + 1)[:-1] / length).astype(np.float32)
        overlap = length + (FRAMES_PER_BLOCK - 1) * self._step - self._block
        self._history = np.zeros((microphones, overlap), np.float32)

    def covariances(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """From (microphones, blocks, samples) to (blocks, the rows of `Pairs`, frames, bins)."""
        microphones, count, _ = samples.shape
        audio = np.concatenate((self._history, samples.reshape(microphones, -1)), axis=1)
        self._history = audio[:, -self._history.shape[1] :]
        shape = (count, microphones, FRAMES_PER_BLOCK, len(self._window))
        strides = (4 * self._block, audio.strides[0], 4 * self._step, 4)
        frames: NDArray[np.float32] = np.ndarray(shape, np.float32, audio, 0, strides)
        spectra = rfft(frames * self._window)[..., self._bins].copy()
        conjugates = spectra.conj()
        reals, imaginaries = [spectra.real], []
        for second in range(1, microphones):
            cross = spectra[:, second - 1 : second] * conjugates[:, second:]
            reals.append(cross.real)
            imaginaries.append(cross.imag)
        spectra *= conjugates
        return np.concatenate(reals + imaginaries, axis=1)
