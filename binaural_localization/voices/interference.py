"""The covariances of what a talker's beam must suppress: the background, and the other tracks."""

import math
from collections.abc import Mapping

import numpy as np

from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length
from binaural_localization.cues.spectra import window_length
from binaural_localization.voices.block import Block
from binaural_localization.voices.frames import Array, Spectrum, coarse_bins
from binaural_localization.voices.steering import TINY

HANN_POWER = 3 / 8
STALE_TURN = math.radians(4)
"""A turn of the head that leaves 1/e of what was learnt."""

# `benchmarks.voices.intelligibility --split tuning` scores other values of the rest.
QUIET_RATIO = 2.0
"""A bin is background if it has less than this times the background's power."""
NOISE_SECONDS, TRACK_SECONDS = 4.0, 1.5
"""The memories for the background's covariance, and for a track's."""
DIFFUSE_FRAMES = 0.5
"""What the guess that the background is diffuse is worth."""
CHANGED_RATIO = 4.0
"""A background whose power changes by so much at once is another one."""


class Interference:
    """The foreground says how loud the background is, and which bins are nothing more.

    Their covariance is taken anew from the longer frames, where a fan's reflections are coherent
    with it. Covariances are (microphones, microphones, bins).
    """

    def __init__(self, sample_rate: int, diffuse: Spectrum) -> None:
        block, self._nearest = block_length(sample_rate), coarse_bins(sample_rate)
        fine = self._nearest
        self._scale = np.float32(window_length(sample_rate) / (HANN_POWER * block * len(diffuse)))
        self._prior = np.float32(DIFFUSE_FRAMES) * diffuse
        self._sums, self._counts = np.zeros_like(diffuse), np.zeros(len(fine), np.float32)
        """Of the background's frames, each over its power."""
        self._tracks: dict[int, Spectrum] = {}
        self._earlier = np.zeros(len(fine), bool)
        self._level = self._known_level = np.full(len(fine), TINY)
        """The background's power at a microphone."""
        self._kept = 1.0
        self._blocks = 0

    def learn(self, spectra: Spectrum, block: Block, shares: Mapping[int, Array]) -> None:
        """Take in the frame that ends with `block`, and how far each bin is each track's."""
        working = np.abs(np.array(block.signs, np.float32))
        total, noise = working.dot(block.total), working.dot(block.noise)
        quiet = (total < QUIET_RATIO * noise).take(self._nearest)
        quiet, self._earlier = quiet & self._earlier, quiet
        self._level = noise.take(self._nearest) * self._scale + TINY
        conjugates = spectra.conj()
        self._sums += (spectra * (quiet / self._level))[:, None] * conjugates
        self._counts += quiet
        for track, share in shares.items():
            weighted = spectra * (share * ~quiet * np.float32(BLOCK_SECONDS / TRACK_SECONDS))
            self._tracks[track] = weighted[:, None] * conjugates + self._tracks.get(track, 0)

    def age(self, turn: float) -> None:
        """Let a block pass, in which the head turns by so many radians."""
        self._blocks += 1
        self._kept *= math.exp(-turn / STALE_TURN)

    def covariances(self) -> tuple[Spectrum, dict[int, Spectrum]]:
        """The background's and each track's. Forgetting is done here, for all the blocks since."""
        seconds, ratio = self._blocks * BLOCK_SECONDS, self._level / self._known_level
        same = (ratio < CHANGED_RATIO) & (ratio > 1 / CHANGED_RATIO)
        kept = same * np.float32(self._kept * math.exp(-seconds / NOISE_SECONDS))
        self._sums *= kept
        self._counts *= kept
        for covariance in self._tracks.values():
            covariance *= self._kept * math.exp(-seconds / TRACK_SECONDS)
        self._known_level, self._kept, self._blocks = self._level, 1.0, 0
        noise = (self._sums + self._prior) * (self._level / (self._counts + DIFFUSE_FRAMES))
        return noise, self._tracks

    def keep_only(self, tracks: set[int]) -> None:
        """Forget the other tracks."""
        self._tracks = {track: each for track, each in self._tracks.items() if track in tracks}
