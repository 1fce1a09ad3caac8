"""A small matrix in each bin, as (size, size, bins), worked on for all the bins at once."""

import numpy as np
from numpy.typing import NDArray

Complex = NDArray[np.complex64]


def inverted(matrices: Complex) -> Complex:
    """Positive definite ones, in place, by Gauss-Jordan elimination.

    LAPACK takes the bins one by one, at several times the cost.
    """
    for step in range(len(matrices)):
        pivot, column = 1 / matrices[step, step].real, matrices[:, step].copy()
        matrices[:, step] = 0
        matrices[step, step] = 1
        row = matrices[step] * pivot
        matrices -= column[:, None] * row
        matrices[step] = row
    return matrices


def applied(matrices: Complex, vectors: Complex) -> Complex:
    """Their products with (size, bins)."""
    product: Complex = np.add.reduce(matrices * vectors, 1)
    return product
