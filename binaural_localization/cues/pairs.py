"""An array as its pairs of microphones, and their covariance as rows of real numbers."""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Index = slice | NDArray[np.intp]


class Pairs:
    """M microphones' covariance takes M² rows: each one's power, then the real part of each
    pair's cross-spectrum, then the imaginary parts.

    A cross-spectrum is the first's times the conjugate of the second's, so its phase is positive
    when the first leads. Two ears are one pair, left first.
    """

    def __init__(self, microphones: int) -> None:
        self.microphones = microphones
        self.each = list(itertools.combinations(range(microphones), 2))
        self.count = count = len(self.each)
        self.ends = np.array(self.each).T
        """(2, pairs): the first and the second microphone."""
        self.first, self.second = (as_index(end) for end in self.ends)
        self.factors = np.hstack([np.tile(np.arange(microphones), (2, 1)), self.ends, self.ends])
        """(2, rows): the microphones that each row is a product of."""
        self.entries = (1 + (np.arange(microphones**2) >= microphones)).astype(np.float32)[:, None]
        """(rows, 1): how many entries of the matrix each row stands for."""
        first, second = self.ends
        self._real_rows = np.diag(np.arange(microphones))
        self._real_rows[first, second] = np.arange(count) + microphones
        self._real_rows = np.maximum(self._real_rows, self._real_rows.T)
        self._imaginary_rows = self._real_rows + count
        upper = np.tri(microphones, k=-1).T
        self._imaginary_units = (1j * (upper - upper.T)[..., None]).astype(np.complex64)
        self._entries = self.factors[0, :-count] * microphones + self.factors[1, :-count]

    def rows_of(self, pair: int) -> Index:
        """The four rows that this pair would have if it were two ears."""
        real = self.microphones + pair
        return as_index([*self.each[pair], real, real + self.count])

    def matrices(self, rows: NDArray[np.float32]) -> NDArray[np.complex64]:
        """From (rows, bins) to Hermitian (microphones, microphones, bins)."""
        matrices: NDArray[np.complex64] = rows.take(self._imaginary_rows, 0) * self._imaginary_units
        matrices.real = rows.take(self._real_rows, 0)
        return matrices

    def rows(self, matrices: NDArray[np.complex64]) -> NDArray[np.float32]:
        """The inverse of `matrices`."""
        entries = matrices.reshape(self.microphones**2, -1).take(self._entries, 0)
        return np.concatenate((entries.real, entries[self.microphones :].imag))


@cache
def pairs_of(microphones: int) -> Pairs:
    """They hold nothing of a stream, so all streams share them."""
    return Pairs(microphones)


def as_index(indices: Sequence[int] | NDArray[Any]) -> Index:
    """A slice where one will do, since numpy then copies nothing."""
    if np.all(np.diff(indices) == 1):
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return np.array(indices)
