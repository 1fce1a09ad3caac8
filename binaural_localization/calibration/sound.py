"""What a stretch of audio holds: the sound that stands out of it, and the steady sound."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length, blocks_in
from binaural_localization.cues.foreground import ForegroundStream, Use
from binaural_localization.cues.spectra import (
    FIRST_BIN,
    IMAGINARY,
    LEFT,
    REAL,
    RIGHT,
    bin_frequencies,
)
from binaural_localization.localization.screening import clipping, screen
from binaural_localization.model.model import LONGEST_DELAY

Array = NDArray[np.float64]
Audio = NDArray["np.floating[Any]"]

SAMPLE_RATE = 16_000
FREQUENCIES = bin_frequencies(SAMPLE_RATE)
"""Every take is brought to these bins, whatever its own rate."""
LAGS = fft.fftfreq(8192, FREQUENCIES[1] - FREQUENCIES[0])
"""Seconds, in steps of 4 µs, out to half a frame either way."""
POSSIBLE = np.abs(LAGS) < 1.1 * LONGEST_DELAY
PRESENT = 0.04
BATCH_BLOCKS = blocks_in(2.56)
FLOOR_BLOCKS = blocks_in(0.4)
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class CrossSpectra:
    """Blocks of audio in which one source is looked for."""

    blocks: NDArray[np.floating[Any]]
    """(4, blocks, FREQUENCIES): covariances laid out as in `Spectra`, each scaled to its trust."""

    @property
    def seconds(self) -> float:
        return float(self.blocks.shape[1] * BLOCK_SECONDS)

    @cached_property
    def cross(self) -> NDArray[np.complex128]:
        """The cross-spectrum of all blocks together."""
        total = self.blocks.sum(axis=1, dtype=np.float64)
        return np.asarray(total[REAL] + 1j * total[IMAGINARY])

    @cached_property
    def correlation(self) -> Array:
        """At each of `LAGS`: 1 for one dry source at that delay, -1 if an ear is inverted."""
        total = self.blocks[:REAL].sum(axis=1, dtype=np.float64)
        most = np.sqrt(np.maximum(total, 0).prod(axis=0)).sum() + _TINY
        spectrum = np.pad(self.cross.conj(), (FIRST_BIN, 0))
        return np.asarray(fft.irfft(spectrum, len(LAGS), norm="forward") / (2 * most))

    @property
    def clarity(self) -> float:
        """From 0, for noise from all round, to 1 for a single source with no room."""
        return float(np.abs(self.correlation).max())

    def delay(self, polarity: int) -> float:
        """Seconds by which the left ear leads."""
        return float(LAGS[POSSIBLE][np.argmax(polarity * self.correlation[POSSIBLE])])

    @property
    def lag(self) -> float:
        """The same at either polarity, and even if no microphones could be so far apart."""
        return float(LAGS[np.argmax(np.abs(self.correlation))])

    def agreement(self, cross: NDArray[np.complex128]) -> Array:
        """How well each block's phases match those of `cross`, from -1 to 1."""
        unit = cross / (np.abs(cross) + _TINY)
        matched = self.blocks[REAL] @ unit.real + self.blocks[IMAGINARY] @ unit.imag
        most = np.hypot(self.blocks[REAL], self.blocks[IMAGINARY]).sum(axis=1)
        return np.asarray(matched / (most + _TINY))


@dataclass(frozen=True, eq=False)
class Analysis:
    """Both readings of some audio. Blocks that clip or are corrupt are in neither."""

    foreground: CrossSpectra
    """Speech, bursts of noise: whatever stands above the steady background."""
    mean: Array
    """(4, FREQUENCIES): the covariance of the quieter blocks, so a cough is not in it."""
    floor: Array
    """(FREQUENCIES,): the power in the quietest 0.4 s."""
    seconds: float
    """Less any digital silence."""
    clipped: float
    """The share of the blocks that clip."""

    @property
    def level_db(self) -> float:
        """The steady sound's level, for comparing takes."""
        return float(10 * np.log10(self.mean[:REAL].sum() + _TINY))

    def rise_db(self, floor: Array) -> float:
        """How far the steady sound is above a background's `floor`, in its best quarter of bins."""
        ratio = (self.mean[LEFT] + self.mean[RIGHT] + _TINY) / (floor + _TINY)
        return float(10 * np.log10(np.quantile(ratio, 0.75)))

    def steady(self, floor: Array | None = None) -> CrossSpectra:
        """A source that never pauses, in the bins where it stands above a background's `floor`."""
        power = self.mean[LEFT] + self.mean[RIGHT] + _TINY
        weight = 1.0 if floor is None else np.maximum(0, 1 - 3 * floor / power) ** 2
        count = round(self.seconds * (1 - self.clipped) / BLOCK_SECONDS)
        block = (self.mean * weight / power)[:, None]
        return CrossSpectra(np.broadcast_to(block, (4, count, len(FREQUENCIES))))


def hear(audio: Audio, sample_rate: int) -> Analysis:
    """Listen to (frames, 2) float audio from a still head."""
    length = block_length(sample_rate)
    count = max(len(audio) // length, 1)
    padded = np.zeros((2, count * length), np.float32)
    padded[:, : len(audio)] = audio[: count * length].T
    samples = padded.reshape(2, count, length)
    sound = np.array([not (fault or flat) for fault, flat in screen(samples)])
    clipped = clipping(samples) & sound
    stream = ForegroundStream(sample_rate)
    regrid = _regridding(sample_rate)
    foreground, whole = [], []
    for start in range(0, count, BATCH_BLOCKS):
        batch = np.ascontiguousarray(samples[:, start : start + BATCH_BLOCKS])
        intact = (sound & ~clipped)[start : start + BATCH_BLOCKS]
        heard = stream.hear(batch, [Use.STILL] * len(intact))
        foreground.append(heard.covariance[:, intact & (heard.presence > PRESENT)] @ regrid)
        whole.append(heard.total[:, intact] @ regrid)
    mean, floor = _steady_parts(np.concatenate(whole, axis=1))
    return Analysis(
        CrossSpectra(np.concatenate(foreground, axis=1)),
        mean,
        floor,
        sound.sum() * BLOCK_SECONDS,
        float(clipped.mean()),
    )


def polarity_of(sounds: list[CrossSpectra]) -> int:
    """-1 if one ear is wired with inverted polarity, otherwise 1."""
    correlations = [sound.correlation[POSSIBLE] for sound in sounds]
    votes = sum(one.max() + one.min() for one in correlations)
    return -1 if votes < 0 else 1


def _regridding(sample_rate: int) -> NDArray[np.float32]:
    """(a stream's bins, FREQUENCIES): linear interpolation, and zero beyond the stream's range."""
    own = bin_frequencies(sample_rate)
    weights = np.maximum(0, 1 - np.abs(own[:, None] - FREQUENCIES) / (own[1] - own[0]))
    return np.asarray(weights, np.float32)


def _steady_parts(blocks: NDArray[np.float32]) -> tuple[Array, Array]:
    if not blocks.shape[1]:
        return np.zeros((4, len(FREQUENCIES))), np.zeros(len(FREQUENCIES))
    powers = blocks[LEFT] + blocks[RIGHT]
    levels = np.log(powers + _TINY).mean(axis=1)
    usual = levels <= np.median(levels) + 0.5
    quietest = np.argsort(levels)[:FLOOR_BLOCKS]
    return blocks[:, usual].mean(axis=1, dtype=float), powers[quietest].mean(axis=0, dtype=float)
