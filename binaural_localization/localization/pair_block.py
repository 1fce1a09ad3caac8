"""One block as one pair of microphones heard it, which is how channels and activity are judged."""

from typing import NamedTuple

import numpy as np

from binaural_localization.cues.foreground import Array, Foreground
from binaural_localization.cues.pairs import Index
from binaural_localization.cues.spectra import REAL


class PairBlock(NamedTuple):
    """The parts of a `Foreground`, with the rows of two ears."""

    total: Array
    covariance: Array
    energy: float
    excess: float
    whole: tuple[Foreground, int, Index, Index]
    """Where the parts that are seldom needed come from."""

    @classmethod
    def of(cls, heard: Foreground, index: int, ends: Index, rows: Index) -> "PairBlock":
        covariance, energy = heard.covariance[rows, index], heard.energies[index]
        if energy and len(heard.samples) > 2:
            energy = float(np.vdot(covariance[REAL:], covariance[REAL:]))
        total, whole = heard.total[rows, index], (heard, index, ends, rows)
        return cls(total, covariance, energy, heard.excesses[index], whole)

    @property
    def samples(self) -> Array:
        heard, index, ends, _ = self.whole
        return heard.samples[ends, index]

    @property
    def noise(self) -> Array:
        heard, index, _, rows = self.whole
        return heard.noise[rows, index]
