"""Whether the two channels are two working ears."""

import math

import numpy as np

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.cues.spectra import LEFT, LOW_BINS, REAL, RIGHT, bin_frequencies
from binaural_localization.localization.correlation import Correlation, unsubtracted
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.independence import Independence
from binaural_localization.localization.pair_block import PairBlock
from binaural_localization.localization.screening import is_copy

# Those without a source were chosen on tuning speech with synthetic faults.
LOW_GROUPS = 5
"""Of 100 Hz each, so narrow that a delay does not cancel within one."""
MEMORY = block_decay(0.31)
LEAST_COHERENCE = 0.24
"""Their mean square. A diffuse field gives about this between microphones 0.5 m apart."""
CHANCE_SCORE = 8.0
"""Standard deviations: the clarity that unrelated channels stay below."""
CERTAIN_SCORE = 11.0
"""The clarity that clears a fault."""
WARY_BLOCKS = blocks_in(10.0)
DEAD_RATIO = 10**3.5
"""No head shadows an ear by 35 dB at low frequencies. What is left is crosstalk."""
WIND_HZ = 2000.0
"""Wind on a microphone has next to no power above this."""
LIKE_A_COPY = 1 - 1e-3
"""The squared correlation above which the samples are worth comparing."""
STEADY_BLOCKS = blocks_in(0.2)
_EARS = (LEFT, RIGHT, Status.DEAD_LEFT), (RIGHT, LEFT, Status.DEAD_RIGHT)


Levels = list[list[float]]
"""A block's covariance, laid out as in `Spectra`, summed over all bins, each low group, and the
bins above the wind."""


class Health:
    """Vetoes blocks that a fault spoils, and names a fault once it has lasted."""

    def __init__(self, sample_rate: int, longest_delay: float) -> None:
        hertz = bin_frequencies(sample_rate)
        groups = np.arange(len(hertz)) // (LOW_BINS // LOW_GROUPS)
        pooling = [groups >= 0] + [groups == group for group in range(LOW_GROUPS)]
        self._pooling = np.array([*pooling, hertz > WIND_HZ], np.float32)
        self._coherence = [0j] * LOW_GROUPS
        self._correlation = Correlation(sample_rate, longest_delay)
        self._independence = Independence(sample_rate)
        self._run: tuple[Status | None, int] = (None, STEADY_BLOCKS)
        self._wary = 0
        self._started = False

    def levels(self, block: PairBlock) -> Levels:
        """Those of a block."""
        levels: Levels = self._pooling.dot(block.total.T).tolist()
        return levels

    def judge(
        self, block: PairBlock, levels: Levels, fault: Status | None, inverted: bool
    ) -> tuple[bool, Status | None]:
        """Whether the block can be believed, and the fault to report.

        `fault` is what screening found in it.
        """
        total = levels[0]
        coherent = self._is_coherent(levels)
        fault = fault or self._lopsided(levels, coherent)
        alike = total[REAL] ** 2 > LIKE_A_COPY * total[LEFT] * total[RIGHT]
        if not fault and (alike or self._run[0] is Status.MONO) and is_copy(block.samples):
            fault = Status.MONO
        independence, clarity = self._independence, 0.0
        needed = CERTAIN_SCORE if independence.fault else CHANCE_SCORE
        self._correlation.wait()
        if block.energy and (self._wary or not coherent):
            cross = unsubtracted(block.total, block.covariance)
            _, clarity, _ = self._correlation.add(cross, float(np.vdot(cross, cross)), inverted)
            if not coherent and clarity <= needed:
                independence.hear(cross, block.total, block.noise)
        if related := coherent or clarity > needed:
            independence.forget()
        # Hum that reaches both channels makes them seem related in every pause.
        self._wary = WARY_BLOCKS if independence.fault else max(0, self._wary - 1)
        credible = related and not fault and (not self._wary or clarity > CHANCE_SCORE)
        return credible, self._lasting(fault) or independence.fault

    @staticmethod
    def _lopsided(levels: Levels, coherent: bool) -> Status | None:
        """An ear far below the other, which hears its crosstalk or misses more than wind."""
        for ear, other, fault in _EARS:
            if levels[0][other] > DEAD_RATIO * levels[0][ear]:
                low, high = (band[other] > DEAD_RATIO * band[ear] for band in levels[-2:])
                return fault if low and (coherent or high) else None
        return None

    def _is_coherent(self, levels: Levels) -> bool:
        """Whether the low frequencies have kept one phase between the ears for a while."""
        means, total = self._coherence, 0.0
        for group in range(LOW_GROUPS):
            left, right, real, imaginary = levels[1 + group]
            unit = complex(real, imaginary) / (math.sqrt(left * right) + 1e-30)
            means[group] = mean = MEMORY * means[group] + unit
            total += abs(mean) ** 2
        return total * (1 - MEMORY) ** 2 > LEAST_COHERENCE * LOW_GROUPS

    def _lasting(self, fault: Status | None) -> Status | None:
        """`fault`, if it has gone on for some blocks or since the stream began."""
        # A copy stays a copy through the digital silence in its pauses.
        if fault is Status.SILENCE and self._run[0] is Status.MONO:
            return fault
        same = fault is self._run[0] or not self._started
        self._run = (fault, self._run[1] + 1 if same else 1)
        self._started = True
        return fault if self._run[1] >= STEADY_BLOCKS else None
