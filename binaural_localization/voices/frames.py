"""A short-time Fourier transform that can be inverted: one frame of two blocks for each block.

That is longer than the foreground's frames. A frame then holds more of a room's reflections, so a
beamformer can cancel those too. Bin k is at 12.5 k Hz at every sample rate.
"""

from collections import deque
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length, blocks_in
from binaural_localization.cues.spectra import TOP_HZ, bin_frequencies

Array = NDArray[np.float32]
Spectrum = NDArray[np.complex64]
BIN_HZ = 1 / (2 * BLOCK_SECONDS)
KEPT_FRAMES = blocks_in(1.2)
"""Enough to go back to the first word of one who began under another's voice."""


def bin_count(block: int) -> int:
    """For blocks of so many samples. The models know nothing above `TOP_HZ`."""
    return min(round(TOP_HZ / BIN_HZ), block)


@cache
def coarse_bins(sample_rate: int) -> NDArray[np.intp]:
    """For each bin, the nearest of the foreground's."""
    fine = np.arange(bin_count(block_length(sample_rate))) * BIN_HZ
    return np.asarray(np.abs(fine[:, None] - bin_frequencies(sample_rate)).argmin(axis=1))


@cache
def _window(block: int) -> Array:
    """The square root of a Hann window, for analysis and again for synthesis."""
    return np.sin(np.pi * (np.arange(2 * block) + 0.5) / (2 * block)).astype(np.float32)


class Frames:
    """The latest blocks. Their spectra are worked out only when asked for."""

    def __init__(self, block: int, microphones: int) -> None:
        self._window, self._bins = _window(block) / np.float32(block), bin_count(block)
        self._silence = np.zeros((microphones, block), np.float32)
        self._working: slice | list[int] = slice(None)
        self._blocks: deque[Array] = deque(maxlen=KEPT_FRAMES + 2)
        self._spectra: deque[Spectrum | None] = deque(maxlen=KEPT_FRAMES + 1)
        self.clear()

    def __len__(self) -> int:
        return len(self._spectra)

    def clear(self) -> None:
        """What follows does not continue what came before."""
        self._blocks.clear()
        self._spectra.clear()
        self._blocks.appendleft(self._silence)

    def rewire(self, signs: Sequence[float]) -> None:
        """For all the frames: -1 inverts a microphone, and 0 leaves it out."""
        self._working = [index for index, sign in enumerate(signs) if sign]
        window = _window(self._silence.shape[1]) / self._silence.shape[1]
        self._window = np.outer(np.array(signs, np.float32)[self._working], window)
        self._spectra = deque([None] * len(self), KEPT_FRAMES + 1)

    def push(self, samples: Array) -> None:
        """Take in the next (microphones, block)."""
        self._blocks.appendleft(samples)
        self._spectra.appendleft(None)

    def spectra(self, age: int = 0) -> Spectrum:
        """(working microphones, bins) of the frame that ended so many blocks ago."""
        spectra = self._spectra[age]
        if spectra is None:
            frame = np.concatenate((self._blocks[age + 1], self._blocks[age]), axis=1)
            spectra = rfft(frame[self._working] * self._window)[:, : self._bins].copy()
            self._spectra[age] = spectra
        return spectra


class Synthesis:
    """Overlap-add, at any sample rate. A change of filter is thus a cross-fade over one block."""

    def __init__(self, block: int) -> None:
        self._block, self._window = block, _window(block) * np.float32(block)
        self._tail = np.zeros(block, np.float32)

    def add(self, spectrum: Spectrum) -> Array:
        """The older of the two blocks in the next frame, which is now complete."""
        frame: Array = irfft(spectrum, 2 * self._block)
        frame *= self._window
        done, self._tail = frame[: self._block] + self._tail, frame[self._block :]
        return done
