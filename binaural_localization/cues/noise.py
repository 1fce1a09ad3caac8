"""The steady background, learnt from the quietest moments of the last two seconds."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.matrices import inverted
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectra import FRAMES_PER_BLOCK

Array = NDArray[np.float32]
SEGMENT_BLOCKS = blocks_in(0.12)
SEGMENTS = 16
EAGER_SEGMENTS = 8
"""After these, the estimate is renewed with every other segment only."""
QUIET_RATIO = 2.0
"""Times the least power in memory: up to this, a segment is background."""
SMOOTHING = np.ones(5, np.float32)
"""Over bins, of the power that decides it."""
LOADING = 1.02
"""Keeps the covariance of a single, perfectly coherent noise source invertible."""
FAINTEST = np.float32(1e-20)
"""Stands in for digital silence: 200 dB below full scale."""


class Background:
    """A noise covariance, and what is worked out from it when first needed, for many blocks."""

    def __init__(self, covariance: Array, working: Array) -> None:
        """It keeps `covariance`. `working` is 1 for each microphone, or 0 for one left out."""
        covariance[: len(working)] += FAINTEST
        self.covariance, self._working = covariance, working
        """(rows, bins), laid out as in `Pairs`."""

    @cached_property
    def powers(self) -> list[float]:
        """Of each microphone."""
        return list(np.add.reduce(self.covariance[: len(self._working)], 1).tolist())

    @cached_property
    def frames(self) -> Array:
        """(rows, frames · bins): the same for each frame of a block. Broadcasting costs more."""
        return np.concatenate((self.covariance,) * FRAMES_PER_BLOCK, axis=1)

    @cached_property
    def whitening(self) -> Array:
        """Likewise: the weights whose sum with a frame is the trace of noise⁻¹·frame, over the
        number of microphones. That is 1 for the noise itself."""
        working, count = self._working, len(self._working)
        pairs = pairs_of(count)
        scales: Array = working[:, None] / np.sqrt(self.covariance[:count])
        first, second = scales.take(pairs.factors, 0)
        first *= second
        coherence = self.covariance * first
        coherence[:count] = LOADING
        weights = pairs.rows(inverted(pairs.matrices(coherence)))
        weights *= first
        weights *= pairs.entries / sum(working.tolist())
        return np.concatenate((weights,) * FRAMES_PER_BLOCK, axis=1)


class NoiseTracker:
    """The microphones' noise covariance per bin, so a fan's direction is learnt with its spectrum.

    Each bin averages those 120 ms segments whose power is near the least in memory. Speech leaves
    such gaps in every bin however long it lasts, so no lead-in or voice detector is needed.
    """

    def __init__(self, bins: int, microphones: int = 2, quiet_ratio: float = QUIET_RATIO) -> None:
        self.background: Background | None = None
        self.segments_heard = 0
        self._quiet_ratio = quiet_ratio
        self._working = np.ones(microphones, np.float32)
        # One more row counts the blocks, so that one product yields both sums and counts.
        self._segments = np.zeros((SEGMENTS, microphones**2 + 1, bins), np.float32)
        self._segments[:, -1] = SEGMENT_BLOCKS
        self._powers = np.zeros((SEGMENTS, bins), np.float32)
        self._pair_powers = np.zeros((SEGMENTS, bins), np.float32)
        self._pending: list[Array] = []

    def use_only(self, working: Array) -> None:
        """From now on, leave out the microphones for which `working` is 0."""
        self._working = working
        self.background = self.background and Background(self.background.covariance, working)

    def learn(self, block: Array) -> None:
        """Take in one block's (rows, bins) covariance."""
        self._pending.append(block)
        if not self.segments_heard:
            self._pending *= SEGMENT_BLOCKS  # A first, rough answer comes after one block.
        if len(self._pending) < SEGMENT_BLOCKS:
            return
        slot = self.segments_heard % SEGMENTS
        self._segments[slot, :-1] = segment = sum(self._pending[1:], self._pending[0])
        self._pending = []
        power = np.correlate(self._working.dot(segment[: len(self._working)]), SMOOTHING, "same")
        self._powers[slot] = power
        # The floor is taken over pairs of segments, so that one dropout does not become it.
        self._pair_powers[slot] = power + self._powers[slot - 1 if self.segments_heard else slot]
        self.segments_heard += 1
        if self.segments_heard <= EAGER_SEGMENTS or self.segments_heard % 2 == 0:
            self.background = Background(self._estimate(), self._working)

    def _estimate(self) -> Array:
        heard = self.segments_heard
        held, first = min(heard, SEGMENTS), int(1 < heard <= SEGMENTS)
        floor = self._pair_powers[first:held].min(axis=0) * (self._quiet_ratio / 2)
        quiet = (self._powers[:held] <= floor).astype(np.float32)
        sums = np.einsum("sb,scb->cb", quiet, self._segments[:held])
        covariance: Array = sums[:-1] / np.maximum(sums[-1], 1)
        if heard < SEGMENTS:
            # An average of few frames is too low in some bins, and too coherent.
            covariance[: len(self._working)] *= 1 + 2 / heard**2
        return covariance
