"""Whether the two channels are two working ears."""

import math

import numpy as np

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.spectra import LEFT, LOW_BINS, REAL, RIGHT, bin_frequencies
from binaural_localization.localization.activity import SourceScore
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.screening import is_copy

LOW_GROUPS = 5
MEMORY = block_decay(0.31)
LEAST_COHERENCE = 0.24
CHANCE_SCORE = 8.0
"""The clarity that unrelated channels stay below."""
CERTAIN_SCORE = 11.0
LOUD_ENERGY = 0.3
UNCLEAR_SCORE = 5.5
UNRELATED_BLOCKS = blocks_in(0.16)
UNRELATED_MEMORY = block_decay(4.0)
PATIENCE_BLOCKS = blocks_in(0.56)
WARY_BLOCKS = blocks_in(10.0)
DEAD_RATIO = 10**3.5
"""No head shadows an ear by 35 dB at low frequencies. What is left is crosstalk."""
LIKE_A_COPY = 1 - 1e-3
STEADY_BLOCKS = blocks_in(0.2)


Levels = list[list[float]]
"""A block's covariance, laid out as in `Spectra`, summed over all bins and each low group."""


class Health:
    """Vetoes blocks that a fault spoils, and names a fault once it has lasted."""

    def __init__(self, sample_rate: int) -> None:
        groups = np.arange(len(bin_frequencies(sample_rate))) // (LOW_BINS // LOW_GROUPS)
        pooling = [groups >= 0] + [groups == group for group in range(LOW_GROUPS)]
        self._pooling = np.array(pooling, np.float32)
        self._coherence = [0j] * LOW_GROUPS
        self._levels = (0.0, 0.0)
        self._unrest = (0.0, 0.0)
        self._unrelated = 0.0
        self._latched: Status | None = None
        self._run: tuple[Status | None, int] = (None, STEADY_BLOCKS)
        self._wary = 0
        self._started = False

    def levels(self, heard: Foreground) -> list[Levels]:
        """Each block's levels."""
        levels: list[Levels] = (self._pooling @ heard.total.transpose(1, 2, 0)).tolist()
        return levels

    def judge(
        self,
        heard: Foreground,
        index: int,
        levels: Levels,
        fault: Status | None,
        sound: SourceScore,
    ) -> tuple[bool, Status | None]:
        """Whether the block at `index` can be believed, and the fault to report.

        `fault` is what screening found in it.
        """
        total = levels[0]
        fault = fault or self._lopsided(levels)
        alike = total[REAL] ** 2 > LIKE_A_COPY * total[LEFT] * total[RIGHT]
        if (
            not fault
            and (alike or self._run[0] is Status.MONO)
            and is_copy(heard.samples[:, index])
        ):
            fault = Status.MONO
        # Taking a coherent background out of sound that lacks it leaves a clear, false peak.
        clarity = 0.0 if heard.backgrounds[index].low_coherence > 0.1 else sound.clarity
        needed = CERTAIN_SCORE if self._latched else CHANCE_SCORE
        related = self._is_coherent(levels) or clarity > needed
        doubtful = heard.energies[index] > LOUD_ENERGY and sound.clarity < UNCLEAR_SCORE
        self._watch_unrelated(related, doubtful, total)
        # Hum that reaches both channels makes them seem related in every pause.
        self._wary = WARY_BLOCKS if self._latched else max(0, self._wary - 1)
        credible = related and not fault and (not self._wary or sound.clarity > CHANCE_SCORE)
        return credible, self._lasting(fault) or self._latched

    @staticmethod
    def _lopsided(levels: Levels) -> Status | None:
        total, low = levels[0], levels[LOW_GROUPS]
        if total[RIGHT] > DEAD_RATIO * total[LEFT] and low[RIGHT] > DEAD_RATIO * low[LEFT]:
            return Status.DEAD_LEFT
        if total[LEFT] > DEAD_RATIO * total[RIGHT] and low[LEFT] > DEAD_RATIO * low[RIGHT]:
            return Status.DEAD_RIGHT
        return None

    def _is_coherent(self, levels: Levels) -> bool:
        """Whether the low frequencies have kept one phase between the ears for a while."""
        self._coherence = [
            MEMORY * mean + complex(real, imaginary) / (math.sqrt(left * right) + 1e-30)
            for mean, (left, right, real, imaginary) in zip(
                self._coherence, levels[1:], strict=True
            )
        ]
        total = math.hypot(*map(abs, self._coherence)) * (1 - MEMORY)
        return total * total > LEAST_COHERENCE * LOW_GROUPS

    def _watch_unrelated(self, related: bool, doubtful: bool, total: list[float]) -> None:
        """Latch a fault when there is plenty to hear and the ears do not agree on any of it."""
        left, right = math.log(total[LEFT] + 1e-30), math.log(total[RIGHT] + 1e-30)
        self._unrest = (
            MEMORY * self._unrest[LEFT] + min(abs(left - self._levels[LEFT]), 1),
            MEMORY * self._unrest[RIGHT] + min(abs(right - self._levels[RIGHT]), 1),
        )
        self._levels = (left, right)
        if related:
            self._unrelated, self._latched = 0, None
            return
        if not doubtful:
            self._unrelated *= UNRELATED_MEMORY
            return
        self._unrelated += 1
        if self._unrelated < UNRELATED_BLOCKS:
            return
        # Hiss keeps its level, and what a working ear hears does not.
        if self._unrest[LEFT] > 2 * self._unrest[RIGHT]:
            self._latched = Status.DEAD_RIGHT
        elif self._unrest[RIGHT] > 2 * self._unrest[LEFT]:
            self._latched = Status.DEAD_LEFT
        elif self._unrelated >= PATIENCE_BLOCKS:
            self._latched = self._latched or Status.UNRELATED

    def _lasting(self, fault: Status | None) -> Status | None:
        """`fault`, if it has gone on for some blocks or since the stream began."""
        # A copy stays a copy through the digital silence in its pauses.
        if fault is Status.SILENCE and self._run[0] is Status.MONO:
            return fault
        same = fault is self._run[0] or not self._started
        self._run = (fault, self._run[1] + 1 if same else 1)
        self._started = True
        return fault if self._run[1] >= STEADY_BLOCKS else None
