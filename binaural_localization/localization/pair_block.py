"""One block as one pair of microphones heard it, which is how channels and activity are judged."""

from typing import NamedTuple

import numpy as np

from binaural_localization.cues.foreground import Array, Foreground
from binaural_localization.cues.pairs import Index
from binaural_localization.cues.spectra import REAL


class PairBlock(NamedTuple):
    """The parts of a `Foreground`, with the rows of two ears."""

    samples: Array
    total: Array
    noise: Array
    covariance: Array
    energy: float
    excess: float

    @classmethod
    def of(cls, heard: Foreground, index: int, ends: Index, rows: Index) -> "PairBlock":
        covariance, energy = heard.covariance[rows, index], heard.energies[index]
        if energy and len(heard.samples) > 2:
            energy = float(np.vdot(covariance[REAL:], covariance[REAL:]))
        parts = heard.samples[ends, index], heard.total[rows, index], heard.noise[rows, index]
        return cls(*parts, covariance, energy, heard.excesses[index])
