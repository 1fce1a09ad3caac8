"""Whether a source is being heard: foreground whose bins agree on one interaural delay."""

from collections import deque

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.foreground import Use
from binaural_localization.cues.noise import SEGMENT_BLOCKS
from binaural_localization.cues.spectra import REAL
from binaural_localization.localization.correlation import Correlation
from binaural_localization.localization.pair_block import PairBlock

DEFAULT_THRESHOLD = 3.0
"""A source's least clarity: the correlation's peak, in standard deviations of chance."""
LEARNING_BLOCKS = 4 * SEGMENT_BLOCKS
"""Until then the background is set high, and anything would seem calm."""

# The rest were chosen on the tuning half of `benchmarks.world` and `benchmarks.activity`.
LEAST_SUPPORT = 1.2
"""Standard deviations that the block itself must add to that peak."""
CALM_BLOCKS = blocks_in(0.32)
RESTLESS_BLOCKS = blocks_in(2.4)
RESTLESS_EXCESS = 0.6
"""Bins. Steady noise stays at a quarter of this, and babble never rests below it."""
PROMINENCE = 70.0
"""The peak times the squared rise in power that is needed over a fully restless background."""
TURNED_PROMINENCE = 10.0
"""Needed while the background is out of date. An ear that turns to a fan makes that 3."""
UNMISTAKABLE = 4.7
"""Times the threshold: a clarity that babble does not reach."""
UNMISTAKABLE_AT_FIRST = 3.3
"""A stream that opens mid-speech has taken that speech for its background."""
STARTING_BLOCKS = blocks_in(1.4)
HOLD_BLOCKS = blocks_in(0.4)
CLICK_BLOCKS = blocks_in(0.12)
"""Each block of sound beyond these earns two of the hold."""


class Activity:
    """Decides which blocks hold a source."""

    def __init__(self, sample_rate: int, longest_delay: float) -> None:
        self._correlation = Correlation(sample_rate, longest_delay)
        self._excesses: deque[float] = deque(maxlen=CALM_BLOCKS)
        self._calms: deque[float] = deque([RESTLESS_EXCESS], maxlen=RESTLESS_BLOCKS)
        self._calmest = RESTLESS_EXCESS
        self._listened = 0
        self.restlessness = 1.0
        """Near 0 over steady noise, and 1 over babble."""

    def stands_out(
        self, block: PairBlock, rise: float, threshold: float, inverted: bool, use: Use
    ) -> bool:
        """Whether the block holds a source. Its power is `rise` times the noise's.

        Babble is never steady, but unlike one talker it never rests either: the less calm the
        last few seconds ever were, the further a source must stand above them.
        """
        self._correlation.wait()
        if use is Use.NOTHING:
            return False
        self._follow_calm(block.excess)
        if not block.energy:
            return False
        cross = block.covariance[REAL:]
        peak, clarity, support = self._correlation.add(cross, block.energy, inverted)
        if clarity < threshold or support < LEAST_SUPPORT:
            return False
        prominence = peak * (rise * DEFAULT_THRESHOLD / threshold) ** 2
        if use is not Use.STILL and prominence < TURNED_PROMINENCE:
            return False
        enough = UNMISTAKABLE_AT_FIRST if self._listened < STARTING_BLOCKS else UNMISTAKABLE
        return clarity > enough * threshold or prominence > PROMINENCE * self.restlessness**3

    def _follow_calm(self, excess: float) -> None:
        self._excesses.append(excess)
        self._listened += 1
        if self._listened > LEARNING_BLOCKS:
            oldest, calm = self._calms[0], min(sum(self._excesses) / CALM_BLOCKS, RESTLESS_EXCESS)
            self._calms.append(calm)
            if calm < self._calmest or oldest == self._calmest < calm:
                self._calmest = min(self._calms)
                self.restlessness = self._calmest / RESTLESS_EXCESS


class Hold:
    """Bridges the gaps in speech. That is earned by lasting, so a click gets none."""

    def __init__(self) -> None:
        self._hits = 0
        self._hold = 0

    def decide(self, hit: bool) -> bool:
        """Whether to be active in the next block."""
        self._hits += hit
        if hit:
            self._hold = min(HOLD_BLOCKS, 1 + 2 * max(self._hits - CLICK_BLOCKS, 0))
        elif self._hold > 1:
            self._hold -= 1
        else:
            self._hold, self._hits = 0, max(0, min(self._hits, HOLD_BLOCKS) - 1)
        return self._hold > 0

    def stop(self) -> None:
        """End activity at once."""
        self._hold = self._hits = 0
