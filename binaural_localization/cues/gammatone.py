"""ITD and ILD of hair-cell signals in gammatone subbands (Karthik and Ghosh)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.cues.filterbank import (
    Filterbank,
    bandwidths,
    erb_centres,
    frequency_responses,
    windows,
)
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.spectra import REAL, bin_frequencies
from binaural_localization.errors import BinauralError

ITD, ILD = "ITD (ms)", "ILD (dB)"
DIMENSIONS = {"itd": (ITD,), "ild": (ILD,), "itld": (ITD, ILD)}
SHIFT_SECONDS = 0.01
"""A frame is two shifts long."""
FRAMES_PER_BLOCK = round(BLOCK_SECONDS / SHIFT_SECONDS)
HALF_TRUST_SNR = 100.0
"""The mixtures know no noise, so in a stream a band counts only well above it: by half at 20 dB."""
HALF_MEAN_TRUST = 0.05
"""A block counts by half if its bands have that trust, at 7 dB. Chosen on the tuning heads."""
_TINY = np.float32(1e-18)
_BLOCKS_PER_BAND = 128
"""Bands times blocks filtered at once, which keeps the work in the processor's cache."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class GammatoneCues:
    """The `itd`, `ild` and `itld` cue sets."""

    name: str = "itld"
    band_count: int = 32
    low_hz: float = 80.0
    high_hz: float = 5000.0
    max_itd_ms: float = 1.0
    log_floor: float = math.log(2**-52)
    sharpness: float = 4.0

    def __post_init__(self) -> None:
        if not (
            self.name in DIMENSIONS
            and 0 < self.band_count <= 128
            and 20 <= self.low_hz < self.high_hz <= 8000
            and 0.1 <= self.max_itd_ms <= 5
        ):
            raise ValueError(f"impossible settings: {self}")

    @property
    def centres(self) -> NDArray[np.float64]:
        return erb_centres(self.band_count, self.low_hz, self.high_hz)

    @property
    def microphones(self) -> int:
        return 2

    @property
    def dimensions(self) -> tuple[str, ...]:
        return DIMENSIONS[self.name]

    def open(self, sample_rate: int, bands: NDArray[np.int64]) -> GammatoneStream:
        return GammatoneStream(self, sample_rate, bands)


def hair_cells(filtered: Floats) -> Floats:
    """Half-wave rectification and square-root compression."""
    rectified = np.maximum(filtered, 0)
    return np.sqrt(rectified, out=rectified)


def cross_correlation(left: Floats, right: Floats, shift: int, reach: int) -> Floats:
    """The normalized cross-correlation of each frame, (..., frames, lags from -reach to reach).

    `right` starts `reach` samples before `left`, and ends as many after it. A frame is two
    shifts, so each shift's products are summed once and serve two frames.
    """
    halves = windows(left, shift, shift)
    lagged = windows(windows(right, shift + 2 * reach, shift), shift, 1)
    products = np.einsum("...n,...kn->...k", halves, lagged)
    products = products[..., :-1, :] + products[..., 1:, :]
    left_sum = _frames(np.einsum("...n->...", halves))[..., None]
    left_energy = _energies(left, shift)[..., None]
    # From one lag to the next, one sample enters the right ear's frame and one leaves it.
    framed = windows(right, 2 * shift + 2 * reach, shift)
    first, leaving, entering = (
        framed[..., : 2 * shift],
        framed[..., : 2 * reach],
        framed[..., 2 * shift :],
    )
    right_sum = _running(np.einsum("...n->...", first), entering - leaving)
    right_energy = _running(np.einsum("...n,...n", first, first), entering**2 - leaving**2)
    count = 2 * shift
    spread = np.sqrt(np.maximum(left_energy - left_sum**2 / count, _TINY))
    spread = spread * np.sqrt(np.maximum(right_energy - right_sum**2 / count, _TINY))
    return np.asarray((products - left_sum * right_sum / count) / spread)


def time_difference(correlation: Floats) -> Floats:
    """Equation 1: the lag of the peak in samples, refined by exponential interpolation."""
    lags = correlation.shape[-1]
    flat = correlation.reshape(-1, lags)
    peak = np.argmax(flat, axis=1)
    around = np.minimum(np.maximum(peak + np.array([[-1], [0], [1]]), 0), lags - 1)
    before, at, after = np.log(np.maximum(flat[np.arange(len(flat)), around], 1e-3))
    fraction = (after - before) / np.maximum(4 * at - 2 * before - 2 * after, 1e-9)
    lag = peak - lags // 2 + fraction * ((peak > 0) & (peak < lags - 1))
    return np.asarray(lag.reshape(correlation.shape[:-1]), np.float32)


def level_difference(left_energy: Floats, right_energy: Floats) -> Floats:
    """Equation 2. The compression makes this the ordinary level difference in dB."""
    return np.asarray(20 * np.log10((left_energy + _TINY) / (right_energy + _TINY)))


def _frames(halves: Floats) -> Floats:
    return np.asarray(halves[..., :-1] + halves[..., 1:])


def _energies(signal: Floats, shift: int) -> Floats:
    halves = windows(signal, shift, shift)
    return _frames(np.einsum("...n,...n", halves, halves))


def _running(start: Floats, steps: Floats) -> Floats:
    return np.asarray(np.cumsum(np.concatenate((start[..., None], steps), axis=-1), axis=-1))


class GammatoneStream:
    """Filters only the given bands, and of those only the ones that the sample rate can carry."""

    def __init__(self, cues: GammatoneCues, sample_rate: int, bands: NDArray[np.int64]) -> None:
        centres = cues.centres[bands]
        audible = centres + 2 * bandwidths(centres) < sample_rate / 2
        if not audible.any():
            raise BinauralError(
                f"This model listens only from {centres.min():.0f} Hz up, which audio at "
                f"{sample_rate} Hz does not carry. Record at 16 kHz or more, "
                "or train it with more --bands."
            )
        self._shape = (len(bands), len(cues.dimensions))
        gains = np.abs(frequency_responses(centres, bin_frequencies(sample_rate)))
        self._pooling = gains.T.astype(np.float32) ** 2
        # Rates fixed by band make the cues the same for every stream, and low bands cheap.
        rates = np.where(centres < 1100, 16_000, 32_000) * audible
        self._groups = [
            (np.flatnonzero(rates == rate), _Group(cues, centres[rates == rate], sample_rate, rate))
            for rate in sorted(set(rates[audible].tolist()))
        ]

    def observe(self, heard: Foreground) -> Cues:
        """The next blocks' cues, each band weighted by its SNR in the worse ear."""
        frames = self.frames(heard.samples)
        total, noise = (power[:REAL] @ self._pooling for power in (heard.total, heard.noise))
        trust = np.min(total / (total + HALF_TRUST_SNR * noise + 1e-30), axis=0)
        # The bands' trust shares out the block's weight, in which the noise has counted already.
        trust /= trust.mean(axis=1, keepdims=True) + HALF_MEAN_TRUST
        share = heard.presence / np.maximum(frames.weights.sum(axis=(1, 2)), 1)
        return Cues(frames.values, frames.weights * (trust * share[:, None])[:, None])

    def frames(self, samples: Floats) -> Cues:
        """The cues of the next (2, blocks, samples per block) of audio, each weighted 1 or 0."""
        blocks = samples.shape[1]
        values = np.zeros((blocks, FRAMES_PER_BLOCK, *self._shape), np.float32)
        valid = np.zeros(values.shape[:-1], np.float32)
        for bands, group in self._groups:
            step = max(1, _BLOCKS_PER_BAND // len(bands))
            for start in range(0, blocks, step):
                part = slice(start, start + step)
                values[part, :, bands], valid[part, :, bands] = group.frames(samples[:, part])
        return Cues(values, valid)


class _Group:
    """Bands that are analysed at the same rate."""

    def __init__(
        self, cues: GammatoneCues, centres: NDArray[np.float64], sample_rate: int, rate: int
    ) -> None:
        self._filterbank = Filterbank(centres, sample_rate, rate)
        self._dimensions, self._samples_per_ms = cues.dimensions, rate / 1000
        self._shift = round(SHIFT_SECONDS * rate)
        self._reach = round(cues.max_itd_ms * self._samples_per_ms)
        self._history = np.zeros((2, len(centres), self._shift + 2 * self._reach), np.float32)

    def frames(self, samples: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        shift, reach, (_, bands, overlap) = self._shift, self._reach, self._history.shape
        fresh = hair_cells(self._filterbank.filter(samples)).reshape(2, bands, -1)
        signal = np.concatenate((self._history, fresh), axis=2)
        self._history = signal[..., -overlap:]
        centred = signal[..., reach:-reach]
        energies = _energies(centred, shift)
        cues = []
        if ITD in self._dimensions:
            correlation = cross_correlation(centred[0], signal[1], shift, reach)
            cues.append(time_difference(correlation) / self._samples_per_ms)
        if ILD in self._dimensions:
            cues.append(level_difference(*energies))
        values = np.array(cues).T.reshape(-1, FRAMES_PER_BLOCK, bands, len(cues))
        return values, (energies.min(axis=0) > _TINY).T.reshape(values.shape[:-1])
