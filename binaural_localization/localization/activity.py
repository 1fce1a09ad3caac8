"""Whether a source is being heard: foreground whose bins agree on one interaural delay."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.spectra import REAL, bin_frequencies

DEFAULT_THRESHOLD = 3.0
"""The least `SourceScore.clarity` of a source."""
LAGS = np.arange(-32, 32) * 47e-6
"""Seconds, out to those of the widest pair of microphones."""
MEMORY = block_decay(0.112)
LEAST_VARIANCE = 0.3
LEAST_SUPPORT = 1.2
LEARNING_BLOCKS = blocks_in(0.48)
RESTLESS_BLOCKS = blocks_in(2.4)
RESTLESS_EXCESS = 0.4
"""Steady noise falls well below this every so often, and babble does not."""
PROMINENCE = 140.0
"""Needed over a fully restless background."""
UNMISTAKABLE = 4.7
"""Times the threshold: a clarity that babble does not reach."""
UNMISTAKABLE_AT_FIRST = 3.3
"""A stream that opens mid-speech has taken that speech for its background."""
STARTING_BLOCKS = blocks_in(1.4)
HOLD_BLOCKS = blocks_in(0.4)


class SourceScore(NamedTuple):
    """How much one block, with the few before it, is like a single source."""

    clarity: float
    """The cross-correlation's peak, in standard deviations of what chance would give."""
    support: float
    """The same of this block alone, at that peak's delay."""
    prominence: float
    """That peak, times the square of the block's power over the background's."""


NO_SCORE = SourceScore(0.0, 0.0, 0.0)


class Activity:
    """Decides which blocks hold a source."""

    def __init__(self, sample_rate: int) -> None:
        phases = math.tau * bin_frequencies(sample_rate)[:, None] * LAGS
        self._steering = np.concatenate((np.cos(phases), np.sin(phases))).astype(np.float32)
        self._correlation = np.zeros(len(LAGS), np.float32)
        self._fade = 1.0
        self._variance = 0.0
        self._recent: deque[float] = deque(maxlen=blocks_in(0.12))
        self._restlessness: deque[float] = deque(maxlen=RESTLESS_BLOCKS)
        self._listened = 0

    def measure(self, heard: Foreground, index: int, power: float, inverted: bool) -> SourceScore:
        """The score of the stream's next block, which is at `index` and has that `power`."""
        energy = heard.energies[index]
        self._fade *= MEMORY
        self._variance = MEMORY**2 * self._variance + energy / 2
        if not energy:
            return NO_SCORE
        correlation = heard.covariance[REAL:, index].ravel().dot(self._steering)
        if inverted:
            correlation *= -1
        self._correlation = self._fade * self._correlation + correlation
        self._fade = 1.0
        lag = self._correlation.argmax()
        peak = max(self._correlation.item(lag), 0)
        return SourceScore(
            peak / math.sqrt(self._variance + LEAST_VARIANCE),
            correlation.item(lag) / math.sqrt(energy / 2 + LEAST_VARIANCE),
            peak * (power / heard.backgrounds[index].power) ** 2,
        )

    def stands_out(self, sound: SourceScore, excess: float, threshold: float) -> bool:
        """Whether this block holds a source. Call it once for each block that was listened to.

        Babble is never steady, but unlike one talker it never rests either: the less calm the
        last few seconds ever were, the further a source must stand above them.
        """
        self._recent.append(excess)
        self._listened += 1
        # Until the background is known well it is set high, and anything would seem calm.
        if self._listened > LEARNING_BLOCKS:
            self._restlessness.append(sum(self._recent) / len(self._recent))
        if sound.clarity < threshold or sound.support < LEAST_SUPPORT:
            return False
        starting = self._listened < STARTING_BLOCKS
        if sound.clarity > (UNMISTAKABLE_AT_FIRST if starting else UNMISTAKABLE) * threshold:
            return True
        return (
            sound.prominence > PROMINENCE * (self.restlessness * threshold / DEFAULT_THRESHOLD) ** 2
        )

    @property
    def restlessness(self) -> float:
        """Near 0 over steady noise, and 1 over babble."""
        return min([RESTLESS_EXCESS, *self._restlessness]) / RESTLESS_EXCESS


class Hold:
    """Bridges the gaps in speech. That is earned by lasting, so a click gets none."""

    def __init__(self) -> None:
        self._hits = 0
        self._hold = 0

    def decide(self, hit: bool) -> bool:
        """Whether to be active in the next block."""
        self._hits += hit
        if hit:
            self._hold = min(HOLD_BLOCKS, max(1, 2 * self._hits - 5))
        elif self._hold > 1:
            self._hold -= 1
        else:
            self._hold, self._hits = 0, max(0, min(self._hits, HOLD_BLOCKS) - 1)
        return self._hold > 0

    def stop(self) -> None:
        """End activity at once."""
        self._hold = self._hits = 0
