"""Finds the channels of one take that are not raw microphones, by comparing each with the rest.

Raw microphones on one robot all hear a sound within milliseconds, each with a noise of its own and
at a gain that stays put. Nothing need be known of where they are.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.sparse.csgraph import connected_components

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.calibration.channels.faults import Fault, Kind
from binaural_localization.calibration.sound import FLOOR_BLOCKS, Array, Audio, cut_into_blocks
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectra import TOP_HZ, Spectra, bin_frequencies
from binaural_localization.io.array_file import WIDEST
from binaural_localization.localization.screening import LARGEST_SAMPLE, clipping, is_copy
from binaural_localization.model.array import SPEED_OF_SOUND

# The thresholds were chosen on the tuning half of `python -m benchmarks.calibration check`.
LONGEST_BLOCKS = blocks_in(8.0)
"""Of a longer take, only the loudest stretch is compared."""
RELATED, CLEARLY_RELATED = 8.0, 20.0
"""Standard deviations of a correlation's peak. Chance gives up to 5."""
LONGEST_LAG = 0.5
"""Seconds by which a device's processing may delay a channel."""
THROUGH_THE_AIR = 1.3 * WIDEST / SPEED_OF_SOUND
CROSSTALK_DB = 30.0
LOW_HZ = (150.0, 1500.0)
"""Where a shell casts little shadow, so that all the microphones hear a sound equally well."""
HIGH_HZ = 3000.0
"""Above it, a room's noise differs from one microphone to the next."""
LOUD_DB = 10.0
"""Above the floor."""
SOUND_DB = 15.0
"""The contrast of a channel that carries more than steady noise."""
SUPPRESSED_DB = 7.0
RANK_GAP_DB = 20.0
SHARED_NOISE = 0.35
"""A mix's squared coherence with the others, summed. It is 1 if they are all of its inputs."""
QUIETER_DB = 2.0
"""A mix of two has 3 dB less of their own noise."""
WANDER_DB, WANDER_RATIO = 4.0, 2.2
_TINY = 1e-30

Faults = dict[int, Fault]


def channel_faults(audio: Audio, sample_rate: int) -> Faults:
    """By microphone, for (frames, 3 or more) audio. Those that need a sound to show need one."""
    samples = _usable(cut_into_blocks(audio, sample_rate))
    if samples.shape[1] < 2 * FLOOR_BLOCKS:
        return {}
    flat = np.flatnonzero(np.ptp(samples, axis=(1, 2)) == 0).tolist()
    faults = dict.fromkeys(flat, Fault(Kind.ZEROS))
    for first, second in combinations(range(len(samples)), 2):
        if not {first, second} & faults.keys() and is_copy(samples[[first, second]].reshape(2, -1)):
            faults[second] = Fault(Kind.COPY, first)
    take = _Take(samples, sample_rate)
    tests: tuple[Callable[[_Take, list[int]], Faults], ...]
    tests = (_crosstalk, _out_of_step, _suppressed, _dependent, _mixed, _wandering)
    for test in tests:
        good = [one for one in range(len(samples)) if one not in faults]
        if len(good) > (1 if test in tests[:2] else 2):
            faults |= test(take, good)
    return faults


def _usable(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """The loudest stretch of the blocks that are neither corrupt nor silent in every channel."""
    samples = samples[:, np.abs(samples).max(axis=(0, 2)) < LARGEST_SAMPLE]
    samples = samples[:, np.ptp(samples, axis=2).any(axis=0)]
    if samples.shape[1] <= LONGEST_BLOCKS:
        return samples
    loudness = np.convolve(samples.std(axis=2).mean(axis=0), np.ones(LONGEST_BLOCKS), "valid")
    return samples[:, np.argmax(loudness) :][:, :LONGEST_BLOCKS]


@dataclass(frozen=True, eq=False)
class _Take:
    samples: NDArray[np.float32]
    """(microphones, blocks, samples)."""
    rate: int

    @cached_property
    def hertz(self) -> Array:
        return bin_frequencies(self.rate)

    @cached_property
    def covariances(self) -> NDArray[np.float32]:
        """(rows, blocks, bins), less the first block and, if enough is left, those that clip."""
        stream = Spectra(self.rate, len(self.samples))
        parts = np.array_split(self.samples, self.samples.shape[1] // FLOOR_BLOCKS, axis=1)
        blocks = np.concatenate([stream.covariances(part).mean(axis=2) for part in parts])[1:]
        intact = ~clipping(self.samples)[1:]
        return np.asarray(blocks[intact] if intact.sum() > FLOOR_BLOCKS else blocks).swapaxes(0, 1)

    @cached_property
    def levels(self) -> Array:
        """(microphones, blocks, bins) in dB."""
        return _decibels(self.covariances[: len(self.samples)])

    @cached_property
    def by_loudness(self) -> NDArray[np.intp]:
        return np.argsort(np.median(self.levels.mean(axis=2), axis=0))

    @cached_property
    def background(self) -> NDArray[np.complex128]:
        """(bins, microphones, microphones): the covariance of the quietest 0.4 s."""
        rows = self.covariances[:, self.by_loudness[:FLOOR_BLOCKS]].mean(axis=1)
        return np.moveaxis(pairs_of(len(self.samples)).matrices(rows), 2, 0).astype(complex)

    @cached_property
    def floor(self) -> Array:
        """(microphones, bins) in dB."""
        return _decibels(np.einsum("fmm->mf", self.background).real)

    @cached_property
    def low(self) -> NDArray[np.bool_]:
        return np.asarray((self.hertz > LOW_HZ[0]) & (self.hertz < LOW_HZ[1]))

    @cached_property
    def loudness(self) -> Array:
        """Each microphone's level at low frequencies, in dB."""
        powers = self.covariances[: len(self.samples), :, self.low].mean(axis=1)
        return np.asarray(_decibels(powers).mean(axis=1))

    @cached_property
    def contrast(self) -> Array:
        """How far that is above its floor."""
        return np.asarray(self.loudness - self.floor[:, self.low].mean(axis=1))

    def coherence(self, microphones: list[int]) -> NDArray[np.complex128]:
        """The background's among these, in the upper bins."""
        high = self.hertz > min(HIGH_HZ, self.hertz[-1] / 2)
        covariance = self.background[np.ix_(high, microphones, microphones)]
        amplitudes = np.sqrt(np.einsum("fmm->fm", covariance).real + _TINY)
        coherence = covariance / amplitudes[:, None] / amplitudes[..., None]
        return np.asarray(coherence + 1e-6 * np.eye(len(microphones)))


def _crosstalk(take: _Take, good: list[int]) -> Faults:
    """Far fainter than most, at frequencies that no shell shadows."""
    usual = np.median(take.loudness[good])
    return {one: Fault(Kind.DEAF) for one in good if take.loudness[one] < usual - CROSSTALK_DB}


def _out_of_step(take: _Take, good: list[int]) -> Faults:
    """Outside the largest group of channels that hear one sound at one time."""
    peaks, lags = _correlated(take.samples[good].reshape(len(good), -1), take.rate)
    together = (peaks > RELATED) & (np.abs(lags) < THROUGH_THE_AIR)
    count, labels = connected_components(together, directed=False)
    groups = [np.flatnonzero(labels == label) for label in range(count)]
    # Of groups that are equally large, raw microphones have the most noise.
    raw = max(groups, key=lambda group: (len(group), -take.contrast[good][group].mean()))
    if peaks[np.ix_(raw, raw)].max() < CLEARLY_RELATED:
        return {}
    faults = {}
    for one in np.setdiff1d(range(len(good)), raw):
        closest = raw[np.argmax(peaks[raw, one])]
        related, late = peaks[closest, one] > RELATED, lags[closest, one]
        if related and late > 0:
            faults[good[one]] = Fault(Kind.LATE, late=late)
        else:
            sounds = related or _swing(take, good[one]) > SOUND_DB
            faults[good[one]] = Fault(Kind.PLAYBACK if sounds else Kind.DEAF)
    return faults


def _swing(take: _Take, microphone: int) -> float:
    """Decibels between a channel's own loud and quiet blocks."""
    return float(np.ptp(np.quantile(take.levels[microphone][:, take.low].mean(axis=1), [0.1, 0.9])))


def _correlated(signals: NDArray[np.float32], rate: int) -> tuple[Array, Array]:
    """(channels, channels): each peak of GCC-PHAT in standard deviations, and by how many seconds
    the second channel is late."""
    length = fft.next_fast_len(signals.shape[1], real=True)
    # Without the window, the two cuts would be clicks that all the channels share.
    spectra = fft.rfft(signals * np.hanning(signals.shape[1]) ** 0.25, length)
    spectra = spectra[:, : round(min(TOP_HZ / rate, 0.5) * length)]
    spectra /= np.abs(spectra) + _TINY
    steps = fft.next_fast_len(2 * spectra.shape[1], real=True)
    times = fft.fftfreq(steps, rate / length)
    near = np.flatnonzero(np.abs(times) < LONGEST_LAG)
    peaks, lags = np.zeros((2, len(signals), len(signals)))
    for first, second in combinations(range(len(signals)), 2):
        correlation = fft.irfft(spectra[second] * spectra[first].conj(), steps)
        best = near[np.argmax(np.abs(correlation[near]))]
        peaks[first, second] = abs(correlation[best]) / (correlation.std() + _TINY)
        lags[first, second] = times[best]
    return peaks + peaks.T, lags - lags.T


def _suppressed(take: _Take, good: list[int]) -> Faults:
    """The few whose pauses are far quieter, for the same sound, than any of the others'."""
    order = sorted(good, key=lambda one: -take.contrast[one])
    gaps = -np.diff(take.contrast[order])[: (len(good) - 1) // 2]
    count = np.flatnonzero(gaps > SUPPRESSED_DB).max(initial=-1) + 1
    return {one: Fault(Kind.SUPPRESSED) for one in order[:count]}


def _dependent(take: _Take, good: list[int]) -> Faults:
    """With no noise of its own, so that the background has a lower rank than there are channels.

    One fan gives a rank of 1, so only a fall after the second eigenvalue or a later one counts.
    """
    coherence = take.coherence(good)
    eigenvalues = np.median(_decibels(np.linalg.eigvalsh(coherence)), axis=0)
    if len(good) < 3 or np.diff(eigenvalues)[:-1].max() < RANK_GAP_DB:
        return {}
    predictable = np.median(np.einsum("fmm->fm", np.linalg.inv(coherence)).real, axis=0)
    worst = int(np.argmax(predictable))
    likeness = np.median(np.abs(coherence[:, worst]), axis=0) - np.eye(len(good))[worst]
    twin = int(np.argmax(likeness))
    if (
        predictable[worst] < 2 * predictable[twin]
        and np.sum(2 * predictable > predictable[worst]) == 2
    ):
        faults = {good[max(worst, twin)]: Fault(Kind.COPY, good[min(worst, twin)])}
    else:
        faults = {good[worst]: Fault(Kind.MIXED)}
    return faults | _dependent(take, [one for one in good if one not in faults])


def _mixed(take: _Take, good: list[int]) -> Faults:
    """Sharing the noise of others that share none, and having less: a mix with inputs unseen."""
    shared = np.mean(np.abs(take.coherence(good)) ** 2, axis=0) - np.eye(len(good))
    hub = int(np.argmax(shared.sum(axis=1)))
    rest = np.delete(np.arange(len(good)), hub)
    usual = shared[np.ix_(rest, rest)].sum() / (len(rest) * (len(rest) - 1))
    hiss = take.floor[good][:, take.hertz > take.hertz[-1] / 2].mean(axis=1) - take.loudness[good]
    stands_out = np.sum(shared[hub, rest] - usual) > SHARED_NOISE
    quieter = hiss[hub] < np.median(hiss[rest]) - QUIETER_DB
    return {good[hub]: Fault(Kind.MIXED)} if stands_out and quieter else {}


def _wandering(take: _Take, good: list[int]) -> Faults:
    """With a gain, against the others', that changes from one loud block to the next."""
    wanders = _wanders(take, good)
    limit = max(WANDER_DB, WANDER_RATIO * float(np.median(wanders)))
    return {one: Fault(Kind.GAIN) for one, own in zip(good, wanders, strict=True) if own > limit}


def _wanders(take: _Take, good: list[int]) -> list[float]:
    """The range of each one's gain in dB."""
    levels = take.levels[good][..., take.low]
    above = levels - take.floor[good][:, None, take.low]
    gains = levels - np.median(levels, axis=0)
    usual, wanders = np.median(above, axis=0) > LOUD_DB, []
    for gain, own in zip(gains, above > LOUD_DB / 2, strict=True):
        loud = usual & own
        gain = loud * (gain - np.sum(gain * loud, axis=0) / np.maximum(loud.sum(axis=0), 1))
        blocks = loud.mean(axis=1) > 0.3
        course = gain[blocks].sum(axis=1) / loud[blocks].sum(axis=1)
        wanders.append(np.ptp(np.quantile(course, [0.05, 0.95])) if len(course) > 10 else 0.0)
    return wanders


def _decibels(powers: NDArray[Any]) -> Array:
    return np.asarray(10 * np.log10(np.maximum(powers, _TINY)))
