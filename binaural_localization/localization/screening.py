"""Faults that show in the samples themselves, before anything is learnt from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.localization.estimate import Status

LARGEST_SAMPLE = 1e10
"""Beyond any PCM scale."""
STEP_16_BITS = 2.0**-15


class Screened(NamedTuple):
    """One block."""

    fault: Status | None = None
    """What keeps it from being used."""
    flat: tuple[int, ...] = ()
    """The microphones that give a constant while others do not."""


_SOUND = Screened()


def screen(samples: NDArray[np.float32]) -> list[Screened]:
    """What is wrong with each of (microphones, blocks, samples). Corrupt blocks are zeroed."""
    # NaN fails this comparison too.
    sound = np.vdot(samples, samples) < LARGEST_SAMPLE**2
    probes = samples[:, :, :: samples.shape[2] // 2 - 1].tolist()
    return [
        _SOUND if sound and 1 not in map(len, map(set, block)) else _fault(samples[:, index])
        for index, block in enumerate(zip(*probes, strict=True))
    ]


def _fault(block: NDArray[np.float32]) -> Screened:
    if not np.abs(block).max() < LARGEST_SAMPLE:
        block.fill(0)
        return Screened(Status.CORRUPT)
    flat = tuple(np.flatnonzero(np.ptp(block, axis=1) == 0).tolist())
    if len(flat) == len(block):
        return Screened(Status.SILENCE)
    if len(block) - len(flat) >= 2:
        return Screened(None, flat)
    dead = Status.DEAD_RIGHT if flat == (1,) else Status.DEAD_LEFT
    return Screened(dead if len(block) == 2 else Status.TOO_FEW, flat)


def clipping(samples: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which of (microphones, blocks, samples) have flat tops, which need not be full scale."""
    sizes = np.abs(samples)
    peaks = sizes.max(axis=(1, 2), keepdims=True)
    # Resampling or a codec turns flat tops at full scale into ripples a little above it.
    at_peak = sizes >= 0.9999 * np.where((peaks > 1) & (peaks < 1.25), 1, peaks)
    # A very quiet recording has so few values that its largest comes up again and again.
    return np.asarray(np.any((at_peak & (peaks > 0.01)).sum(axis=2) >= 3, axis=0))


def is_copy(block: NDArray[np.float32]) -> bool:
    """Whether one of (2, samples) is the other times a gain, to within rounding.

    Two real microphones always differ by their own noise, even for a talker straight ahead.
    """
    centred = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
    (weaker, stronger), cross = sorted(np.mean(centred**2, axis=1)), np.mean(np.prod(centred, 0))
    residue = weaker - cross**2 / stronger
    if residue < 1e-11 * weaker:
        return True
    # A copy at another gain differs by its rounding. At the same gain it would be exact.
    return bool(
        residue < (0.5 * STEP_16_BITS) ** 2
        and weaker < 0.97 * stronger
        and not np.any(block % STEP_16_BITS)
    )
