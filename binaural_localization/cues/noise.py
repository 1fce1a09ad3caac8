"""The steady background, learnt from the quietest moments of the last two seconds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.spectra import FRAMES_PER_BLOCK, IMAGINARY, LEFT, REAL, RIGHT

Array = NDArray[np.float32]
SEGMENT_BLOCKS = blocks_in(0.12)
SEGMENTS = 16
EAGER_SEGMENTS = 8
"""After these, the estimate is renewed with every other segment only."""
QUIET_RATIO = 2.0
SMOOTHING = np.ones(5, np.float32)
LOADING = 1.02
"""Keeps the covariance of a single, perfectly coherent noise source invertible."""
FAINTEST = np.float32(1e-20)
"""Stands in for digital silence: 200 dB below full scale."""


class Background(NamedTuple):
    """A noise covariance, and what is worked out from it once for many blocks."""

    covariance: Array
    """(4, bins), laid out as in `Spectra`."""
    frames: Array
    """(4 · frames, bins): the same for each frame of a block. Broadcasting would cost more."""
    whitening: Array
    """Likewise: the weights whose sum with a frame is half the trace of noise⁻¹·frame."""
    power: float

    @classmethod
    def of(cls, covariance: Array) -> "Background":
        rows = np.concatenate((covariance, covariance))
        powers, inverse, cross = rows[:REAL], rows[4:6], rows[6:]
        powers += FAINTEST
        np.divide(1 / LOADING, powers, out=inverse)
        cross *= inverse[LEFT]
        cross *= inverse[RIGHT]
        parts = cross * covariance[REAL:]
        coherence = parts[0] + parts[IMAGINARY - REAL]
        cross *= -2
        rows[4:] *= 0.5 / (1 - coherence)
        framed, half = rows.repeat(FRAMES_PER_BLOCK, axis=0), 4 * FRAMES_PER_BLOCK
        return cls(rows[:4], framed[:half], framed[half:], float(powers.sum()))


class NoiseTracker:
    """Both ears' noise covariance per bin, so a fan's direction is learnt with its spectrum.

    Each bin averages those 120 ms segments whose power is near the least in memory. Speech leaves
    such gaps in every bin however long it lasts, so no lead-in or voice detector is needed.
    """

    def __init__(self, bins: int, quiet_ratio: float = QUIET_RATIO) -> None:
        self.background: Background | None = None
        self.segments_heard = 0
        self._quiet_ratio = quiet_ratio
        # A fifth row counts the blocks, so that one product yields both sums and counts.
        self._segments = np.zeros((SEGMENTS, 5, bins), np.float32)
        self._segments[:, 4] = SEGMENT_BLOCKS
        self._powers = np.zeros((SEGMENTS, bins), np.float32)
        self._pair_powers = np.zeros((SEGMENTS, bins), np.float32)
        self._pending: list[Array] = []

    def learn(self, block: Array) -> None:
        """Take in one block's (4, bins) covariance."""
        self._pending.append(block)
        if not self.segments_heard:
            self._pending *= SEGMENT_BLOCKS  # A first, rough answer comes after one block.
        if len(self._pending) < SEGMENT_BLOCKS:
            return
        slot = self.segments_heard % SEGMENTS
        self._segments[slot, :4] = segment = sum(self._pending[1:], self._pending[0])
        self._pending = []
        power = np.correlate(segment[LEFT] + segment[RIGHT], SMOOTHING, "same")
        self._powers[slot] = power
        # The floor is taken over pairs of segments, so that one dropout does not become it.
        self._pair_powers[slot] = power + self._powers[slot - 1 if self.segments_heard else slot]
        self.segments_heard += 1
        if self.segments_heard <= EAGER_SEGMENTS or self.segments_heard % 2 == 0:
            self.background = Background.of(self._estimate())

    def _estimate(self) -> Array:
        heard = self.segments_heard
        held, first = min(heard, SEGMENTS), int(1 < heard <= SEGMENTS)
        floor = self._pair_powers[first:held].min(axis=0) * (self._quiet_ratio / 2)
        quiet = (self._powers[:held] <= floor).astype(np.float32)
        sums = np.einsum("sb,scb->cb", quiet, self._segments[:held])
        covariance: Array = sums[:4] / np.maximum(sums[4], 1)
        if heard < SEGMENTS:
            # An average of few frames is too low in some bins, and too coherent.
            covariance[:REAL] *= 1 + 2 / heard**2
        return covariance
