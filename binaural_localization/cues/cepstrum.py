"""The ILD cepstrum: the level difference's coarse shape over frequency (Nishino and Takeda)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.spectra import REAL

FRAME_SECONDS = 128 / 48_000
SHIFT_SECONDS = 32 / 48_000
FRAMES_PER_BLOCK = round(BLOCK_SECONDS / SHIFT_SECONDS)
THRESHOLD = 0.005
"""Of the block's peak, not of full scale, so that the microphones' gain does not matter."""
HALF_TRUST_SNR = 30.0
"""Noise anywhere in the spectrum changes every order, so a block counts by its mean log SNR."""
_TILT_SECONDS = 1 / 16_000
_POINTS = 33
_TINY = np.float32(1e-30)

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class CepstrumCues:
    """The `cepstrum` cue set.

    A cepstrum depends on where its spectrum ends. So a model holds one for each of two
    bandwidths, in the place of subbands, and a stream uses only the widest that its rate carries.
    """

    order: int = 15
    top_hz: float = 7000.0
    log_floor: float = -75.0
    sharpness: float = 40.0

    name: ClassVar[str] = "cepstrum"
    microphones: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if not (0 < self.order < _POINTS and 1000 <= self.top_hz <= 24_000):
            raise ValueError(f"impossible settings: {self}")

    @property
    def centres(self) -> NDArray[np.float64]:
        return np.array([self.top_hz / 4, self.top_hz / 2])

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(f"c{index} (dB)" for index in range(self.order + 1))

    def open(self, sample_rate: int, bands: NDArray[np.int64]) -> CepstrumStream:
        return CepstrumStream(self.order, sample_rate, 2 * self.centres[bands])


def level_ratio(left_power: Floats, right_power: Floats) -> Floats:
    """Equation 1: the ratio of the ears' magnitude spectra."""
    return np.asarray(np.sqrt(left_power + _TINY) / np.sqrt(right_power + _TINY))


def ild_cepstrum(ratio: Floats, basis: Floats) -> Floats:
    """Equation 2: the low orders of the log ratio's Fourier transform."""
    return np.asarray(10 * np.log10(ratio) @ basis)


def cosine_basis(points: int, order: int) -> Floats:
    """(points, order + 1): the inverse transform of an even spectrum, given from 0 to its top."""
    basis = np.cos(np.linspace(0, math.pi, points)[:, None] * np.arange(order + 1))
    basis[[0, -1]] /= 2
    return np.asarray(basis / (points - 1), np.float32)


class CepstrumStream:
    """Frames of a fixed duration, transformed at fixed frequencies, whatever the sample rate."""

    def __init__(self, order: int, sample_rate: int, tops_hz: NDArray[np.float64]) -> None:
        carried = tops_hz <= 0.5 * sample_rate
        self._band = int(np.argmax(tops_hz * carried))
        self._used = carried & (np.arange(len(tops_hz)) == self._band)
        length, block = round(FRAME_SECONDS * sample_rate), block_length(sample_rate)
        time = (np.arange(length) - (length - 1) / 2) / sample_rate
        hamming = 0.54 + 0.46 * np.cos(math.tau * time / FRAME_SECONDS)
        phase = math.tau * time[:, None] * np.linspace(0, tops_hz[self._band], _POINTS)
        transform = hamming[:, None] * np.hstack((np.cos(phase), np.sin(phase)))
        self._transform = transform.astype(np.float32)
        self._basis = cosine_basis(_POINTS, order)
        self._lag = max(1, round(_TILT_SECONDS * sample_rate))
        starts = np.arange(1, FRAMES_PER_BLOCK + 1) * block // FRAMES_PER_BLOCK
        self._indices = starts[:, None] + np.arange(length + self._lag)
        self._history = np.zeros((2, 1, length + self._lag), np.float32)

    def observe(self, heard: Foreground) -> Cues:
        """The next blocks' cues, weighted towards the blocks least touched by noise."""
        frames = self.frames(heard.samples)
        worse_ear = np.min(heard.total[:REAL] / heard.noise[:REAL], axis=0)
        snr = np.exp(np.log1p(worse_ear).mean(axis=1))
        trust = heard.presence * snr**2 / (snr**2 + HALF_TRUST_SNR**2)
        share = trust / np.maximum(frames.weights.sum(axis=(1, 2)), 1)
        return Cues(frames.values, frames.weights * share[:, None, None])

    def frames(self, samples: Floats) -> Cues:
        """The cues of the next (2, blocks, samples per block) of audio, each weighted 1 or 0."""
        ends = np.concatenate((self._history, samples[..., -self._history.shape[2] :]), axis=1)
        self._history = ends[:, -1:]
        framed = np.concatenate((ends[:, :-1], samples), axis=2).take(self._indices, axis=2)
        # The same tilt in both ears leaves their ratio alone, and keeps a vowel's low harmonics
        # from leaking over the whole spectrum of so short a frame.
        framed = framed[..., self._lag :] - framed[..., : -self._lag]
        peaks = np.abs(framed).max(axis=3)
        loud = peaks.min(axis=0) > THRESHOLD * peaks.max(axis=(0, 2))[:, None]
        squares = (framed @ self._transform) ** 2
        powers = squares[..., :_POINTS] + squares[..., _POINTS:]
        values = np.zeros((*loud.shape, len(self._used), self._basis.shape[1]), np.float32)
        values[:, :, self._band] = ild_cepstrum(level_ratio(*powers), self._basis)
        return Cues(values, (loud[..., None] & self._used).astype(np.float32))
