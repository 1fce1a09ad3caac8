"""What a stretch of audio holds: the sound that stands out of it, and the steady sound."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length, blocks_in
from binaural_localization.cues.foreground import Foreground, ForegroundStream, Use
from binaural_localization.cues.pairs import Pairs, pairs_of
from binaural_localization.cues.spectra import FIRST_BIN, bin_frequencies
from binaural_localization.io.array_file import WIDEST
from binaural_localization.localization.screening import clipping, screen
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.model.model import LONGEST_DELAY

Array = NDArray[np.float64]
Audio = NDArray["np.floating[Any]"]

SAMPLE_RATE = 16_000
FREQUENCIES = bin_frequencies(SAMPLE_RATE)
"""Every take is brought to these bins, whatever its own rate."""
LAGS = fft.fftfreq(8192, FREQUENCIES[1] - FREQUENCIES[0])
"""Seconds, in steps of 4 µs, out to half a frame either way."""
PRESENT = 0.04
BATCH_BLOCKS = blocks_in(2.56)
FLOOR_BLOCKS = blocks_in(0.4)
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class CrossSpectra:
    """Blocks of audio in which one source is looked for."""

    blocks: NDArray[np.floating[Any]]
    """(rows, blocks, FREQUENCIES): covariances laid out as in `Pairs`, scaled to their trust."""

    @property
    def pairs(self) -> Pairs:
        return pairs_of(math.isqrt(len(self.blocks)))

    @property
    def seconds(self) -> float:
        return float(self.blocks.shape[1] * BLOCK_SECONDS)

    @cached_property
    def powers(self) -> Array:
        """(microphones, FREQUENCIES), of all blocks together."""
        return np.asarray(self.blocks[: self.pairs.microphones].sum(axis=1, dtype=np.float64))

    @cached_property
    def cross(self) -> NDArray[np.complex128]:
        """(pairs, FREQUENCIES): the cross-spectra of all blocks together."""
        real, imaginary = (part.sum(axis=1, dtype=np.float64) for part in self._crosses)
        return np.asarray(real + 1j * imaginary)

    @cached_property
    def correlation(self) -> Array:
        """(pairs, LAGS): 1 for one dry source at that delay, -1 if a microphone is inverted."""
        most = np.sqrt(np.maximum(self.powers, 0)[self.pairs.ends].prod(axis=0)).sum(axis=1)
        spectra = np.pad(self.cross.conj(), ((0, 0), (FIRST_BIN, 0)))
        correlation = fft.irfft(spectra, len(LAGS), norm="forward")
        return np.asarray(correlation / (2 * (most[:, None] + _TINY)))

    @property
    def clarity(self) -> float:
        """From 0, for noise from all round, to 1 for a single source with no room."""
        return float(np.median(np.abs(self.correlation).max(axis=1)))

    def delays(self, polarity: Array) -> Array:
        """Seconds by which each pair's first microphone leads. Round any three they add to zero."""
        pairs, steps = self.pairs, possible_lags(self.pairs.microphones)
        arrivals = _arrivals(polarity[:, None] * self.correlation, pairs, steps)
        return np.asarray(LAGS[arrivals[pairs.second] - arrivals[pairs.first]])

    @property
    def lags(self) -> Array:
        """Each pair's own at either polarity, even if no microphones could be so far apart."""
        return np.asarray(LAGS[np.argmax(np.abs(self.correlation), axis=1)])

    def agreement(self, cross: NDArray[np.complex128]) -> Array:
        """How well each block's phases match those of `cross`, from -1 to 1."""
        unit, (real, imaginary) = (cross / (np.abs(cross) + _TINY))[..., None], self._crosses
        matched = np.sum(real @ unit.real + imaginary @ unit.imag, axis=(0, 2))
        return np.asarray(matched / (np.hypot(real, imaginary).sum(axis=(0, 2)) + _TINY))

    @property
    def _crosses(self) -> list[NDArray[np.floating[Any]]]:
        return np.split(self.blocks[self.pairs.microphones :], 2)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Both readings of some audio. Blocks that clip or are corrupt are in neither."""

    foreground: CrossSpectra
    """Speech, bursts of noise: whatever stands above the steady background."""
    mean: Array
    """(rows, FREQUENCIES): the covariance of the quieter blocks, so a cough is not in it."""
    floor: Array
    """(FREQUENCIES,): the power of two microphones in the quietest 0.4 s."""
    seconds: float
    """Less any digital silence."""
    clipped: float
    """The share of the blocks that clip."""

    @property
    def microphones(self) -> int:
        return self.foreground.pairs.microphones

    @property
    def level_db(self) -> float:
        """The steady sound's level, for comparing takes."""
        return float(10 * np.log10(self._power.sum()))

    def rise_db(self, floor: Array) -> float:
        """How far the steady sound is above a background's `floor`, in its best quarter of bins."""
        ratio = self._power / (floor + _TINY)
        return float(10 * np.log10(np.quantile(ratio, 0.75)))

    def steady(self, floor: Array | None = None) -> CrossSpectra:
        """A source that never pauses, in the bins where it stands above a background's `floor`."""
        power = self._power
        weight = 1.0 if floor is None else np.maximum(0, 1 - 3 * floor / power) ** 2
        count = round(self.seconds * (1 - self.clipped) / BLOCK_SECONDS)
        block = (self.mean * weight / power)[:, None]
        return CrossSpectra(np.broadcast_to(block, (len(block), count, len(FREQUENCIES))))

    @property
    def _power(self) -> Array:
        return np.asarray(2 * self.mean[: self.microphones].mean(axis=0) + _TINY)


def cut_into_blocks(audio: Audio, sample_rate: int) -> NDArray[np.float32]:
    """From (frames, microphones) to (microphones, blocks, samples), with one block at least."""
    length = block_length(sample_rate)
    count = max(len(audio) // length, 1)
    padded = np.zeros((audio.shape[1], count * length), np.float32)
    padded[:, : len(audio)] = audio[: count * length].T
    return padded.reshape(-1, count, length)


def hear(audio: Audio, sample_rate: int) -> Analysis:
    """Listen to (frames, microphones) float audio from a still head."""
    samples = cut_into_blocks(audio, sample_rate)
    microphones, count, _ = samples.shape
    sound = np.array([not (fault or flat) for fault, flat in screen(samples)])
    clipped = clipping(samples) & sound
    stream = ForegroundStream(sample_rate, microphones)
    regrid = _regridding(sample_rate)
    foreground, whole = [], []
    for start in range(0, count, BATCH_BLOCKS):
        batch = np.ascontiguousarray(samples[:, start : start + BATCH_BLOCKS])
        intact = (sound & ~clipped)[start : start + BATCH_BLOCKS]
        heard = stream.hear(batch, [Use.STILL] * len(intact))
        foreground.append(_on_one_scale(heard, intact & (heard.presence > PRESENT)) @ regrid)
        whole.append(heard.total[:, intact] @ regrid)
    mean, floor = _steady_parts(np.concatenate(whole, axis=1))
    return Analysis(
        CrossSpectra(np.concatenate(foreground, axis=1)),
        mean,
        floor,
        sound.sum() * BLOCK_SECONDS,
        float(clipped.mean()),
    )


def possible_lags(microphones: int) -> NDArray[np.intp]:
    """The steps of `LAGS` that two ears, or two of an array's microphones, can be apart."""
    longest = LONGEST_DELAY if microphones == 2 else WIDEST / SPEED_OF_SOUND
    return np.asarray(np.round(LAGS[np.abs(LAGS) < 1.1 * longest] / LAGS[1]), np.intp)


def polarity_of(sounds: list[CrossSpectra]) -> Array:
    """For each pair: -1 if just one of its microphones is wired with inverted polarity, else 1."""
    if not sounds:
        return np.ones(1)
    pairs = sounds[0].pairs
    correlations = [sound.correlation[:, possible_lags(pairs.microphones)] for sound in sounds]
    votes = sum(one.max(axis=1) + one.min(axis=1) for one in correlations)
    signs = np.array([(1.0, *rest) for rest in product((1, -1), repeat=pairs.microphones - 1)])
    candidates = signs[:, pairs.ends].prod(axis=1)
    return np.asarray(candidates[np.argmax(candidates @ votes)])


def pairs_with(count: int) -> Pairs:
    """Those of the microphones that make `count` pairs."""
    return pairs_of((1 + math.isqrt(1 + 8 * count)) // 2)


def inverted_among(polarity: Array) -> list[int]:
    """The fewest microphones that give the pairs this polarity."""
    microphones = pairs_with(len(polarity)).microphones
    unlike_the_first = np.append(False, polarity[: microphones - 1] < 0)
    fewest = unlike_the_first ^ (2 * unlike_the_first.sum() > microphones)
    return [int(one) for one in np.flatnonzero(fewest)]


def size_of(delays: Array) -> Any:
    """The root mean square of (..., pairs) delays: one pair's magnitude."""
    return np.sqrt(np.mean(delays**2, axis=-1))


def _arrivals(correlation: Array, pairs: Pairs, steps: NDArray[np.intp]) -> NDArray[np.intp]:
    """The step of `LAGS` at which the sound reaches each microphone, for most correlation in all.

    In a shell's shadow one pair's highest peak may be an echo's, and the other pairs outvote it.
    The search starts from each microphone's own pairs, and moves one microphone at a time.
    """
    count = pairs.microphones
    if count == 2:
        return np.array([0, steps[np.argmax(correlation[0, steps])]])
    table = np.zeros((count, count, len(LAGS)), np.float32)
    first, second = pairs.ends
    table[first, second] = correlation
    table[second, first] = np.roll(correlation[:, ::-1], 1, axis=1)
    rows = np.arange(count)[:, None]

    def climbed(start: int) -> NDArray[np.intp]:
        arrivals = steps[np.argmax(table[start][:, steps], axis=1)]
        for moved in 2 * list(range(count)):
            tried = int(np.median(arrivals)) + steps
            scores = table[rows, moved, tried - arrivals[:, None]].sum(axis=0)
            arrivals[moved] = tried[np.argmax(scores)]
        return np.asarray(arrivals)

    found = [climbed(start) for start in range(count)]
    return max(found, key=lambda one: table[rows, rows.T, one - one[:, None]].sum())


def _on_one_scale(heard: Foreground, chosen: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Those blocks' covariance, with every cross-spectrum scaled as the powers are.

    The foreground scales each pair for itself, which would put a shadowed pair's coherence above 1.
    """
    pairs, covariance = pairs_of(len(heard.samples)), heard.covariance[:, chosen]
    amplitudes = np.sqrt((heard.total + heard.noise)[: pairs.microphones, chosen]) + 1e-15
    products = amplitudes[pairs.ends].prod(axis=0)
    covariance[pairs.microphones :] *= np.tile(products / products.max(axis=0), (2, 1, 1))
    return covariance


def _regridding(sample_rate: int) -> NDArray[np.float32]:
    """(a stream's bins, FREQUENCIES): linear interpolation, and zero beyond the stream's range."""
    own = bin_frequencies(sample_rate)
    weights = np.maximum(0, 1 - np.abs(own[:, None] - FREQUENCIES) / (own[1] - own[0]))
    return np.asarray(weights, np.float32)


def _steady_parts(blocks: NDArray[np.float32]) -> tuple[Array, Array]:
    if not blocks.shape[1]:
        return np.zeros((len(blocks), len(FREQUENCIES))), np.zeros(len(FREQUENCIES))
    powers = 2 * blocks[: math.isqrt(len(blocks))].mean(axis=0)
    levels = np.log(powers + _TINY).mean(axis=1)
    usual = levels <= np.median(levels) + 0.5
    quietest = np.argsort(levels)[:FLOOR_BLOCKS]
    return blocks[:, usual].mean(axis=1, dtype=float), powers[quietest].mean(axis=0, dtype=float)
