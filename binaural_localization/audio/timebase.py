"""The sample rates that can be localized, and the block of audio that yields one estimate."""

import math

LOWEST_RATE, HIGHEST_RATE = RATE_LIMITS = 8_000, 96_000
BLOCK_SECONDS = 0.04


def block_length(sample_rate: int) -> int:
    """Samples in a block."""
    return round(sample_rate * BLOCK_SECONDS)


def blocks_in(seconds: float) -> int:
    """The nearest whole number of blocks."""
    return round(seconds / BLOCK_SECONDS)


def block_decay(time_constant: float) -> float:
    """The share, to the nearest percent, that a decay of so many seconds keeps after one block."""
    return round(math.exp(-BLOCK_SECONDS / time_constant), 2)
