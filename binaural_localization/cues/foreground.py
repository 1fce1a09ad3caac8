"""What stands above the background, and how far each bin of it can be trusted."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.noise import SEGMENT_BLOCKS, Background, NoiseTracker
from binaural_localization.cues.spectra import (
    FRAMES_PER_BLOCK,
    IMAGINARY,
    LEFT,
    REAL,
    RIGHT,
    Spectra,
    bin_frequencies,
)

Array = NDArray[np.float32]
MARGIN = 2.0
"""A bin counts once it is this many times the noise."""
LOWEST_SNR, HIGHEST_SNR = 1e-3, 1e7
ECHO_DECAY = block_decay(0.045)
"""Of the running mean that tells rising sound from falling, per block."""
TURNED_MARGIN = 1.25
SERVO_QUIET_RATIO = 2.5
"""A servo's noise swells with its speed, so more than its quietest moments count."""
LEAST_ENERGY = 0.02
LEAST_SHARE = 0.15
"""Of the recent peak energy. Weaker blocks are mostly echo, and scoring them only costs time."""
PEAK_DECAY = block_decay(0.18)
# Products with these sum over the rows of (4 · frames, bins), far more cheaply than numpy's sums.
_FRAME_MEAN = np.kron(np.eye(4), np.full(FRAMES_PER_BLOCK, 1 / FRAMES_PER_BLOCK)).astype(np.float32)
_ENTRY_SUM = np.tile(np.eye(FRAMES_PER_BLOCK, dtype=np.float32), 4)
_POWERS = np.array([[1], [1], [0], [0]], np.float32)


class Use(Enum):
    """What a block is good for."""

    STILL = auto()
    TURNED = auto()
    """The head has lately turned, so the background's direction is out of date."""
    MOVING = auto()
    """The neck turns, and its servos are part of the background."""
    SILENT = auto()
    """Lasting digital silence, which shows at once that there is no background."""
    NOTHING = auto()


class Foreground(NamedTuple):
    """Some 40 ms blocks of audio, and the sound in them that is not background."""

    samples: Array
    """(2, blocks, samples per block), left ear first. Finite."""
    total: Array
    """(4, blocks, bins): all that was heard, laid out as in `Spectra` and averaged over frames."""
    noise: Array
    """(4, blocks, bins): the background's part of `total`."""
    covariance: Array
    """(4, blocks, bins): the rest, with each frame's bin scaled so that the magnitude of its
    cross-spectrum is its trust, from 0 to 1. Zero in a block too faint to be worth scoring."""
    energies: list[float]
    """Each block's sum of squared trust."""
    excesses: list[float]
    """How many of each block's bins stand well above the background, echoes included."""
    backgrounds: list[Background]

    @property
    def presence(self) -> Array:
        """(blocks,) from 0 for background alone to 1 for clear speech."""
        trust = np.hypot(self.covariance[REAL], self.covariance[IMAGINARY])
        return np.asarray(np.minimum(1, 10 * trust.mean(axis=1)))

    def inverted(self, blocks: Sequence[bool]) -> "Foreground":
        """As if the right ear's polarity had been the opposite in those blocks."""
        signs = np.ones((4, len(blocks), 1), np.float32)
        signs[REAL:, blocks] = -1
        return self._replace(
            samples=self.samples * signs[[LEFT, REAL]],
            total=self.total * signs,
            noise=self.noise * signs,
            covariance=self.covariance * signs,
        )


class ForegroundStream:
    """Separates the foreground from one stream's background.

    A block's arrays are so small that each call to numpy costs more than its arithmetic.
    """

    def __init__(self, sample_rate: int) -> None:
        self._spectra = Spectra(sample_rate)
        bins = len(bin_frequencies(sample_rate))
        self._noise = NoiseTracker(bins)
        self._servo = NoiseTracker(bins, SERVO_QUIET_RATIO)
        self._blurred: tuple[Background, Background] | None = None
        self._started = False
        self._peak_energy = 0.0
        # An operand of the same shape spares numpy the work of converting a scalar.
        self._lowest, self._highest, self._margin = (
            np.full((FRAMES_PER_BLOCK, bins), value, np.float32)
            for value in (LOWEST_SNR, HIGHEST_SNR, MARGIN)
        )
        # Row 0 is the running mean of the SNR before a block, the others that block's frames.
        self._recent = np.ones((1 + FRAMES_PER_BLOCK, bins), np.float32)
        steps, decay = np.arange(1 + FRAMES_PER_BLOCK), ECHO_DECAY ** (1 / FRAMES_PER_BLOCK)
        running = np.tril(decay ** np.abs(steps[:, None] - steps))
        running[:, 1:] *= 1 - decay
        self._plus_past = (running + np.eye(len(steps), k=1)).astype(np.float32)

    def hear(self, samples: Array, uses: Sequence[Use]) -> Foreground:
        """The foreground of the next (2, blocks, samples per block) of audio."""
        count = len(uses)
        blocks = self._spectra.covariances(samples).reshape(count, 4 * FRAMES_PER_BLOCK, -1)
        arrays = np.zeros((3, count, 4, blocks.shape[2]), np.float32)
        energies, excesses, backgrounds = [], [], []
        for index, use in enumerate(uses):
            frames = blocks[index]
            background = self._background(_FRAME_MEAN.dot(frames, arrays[0, index]), use)
            arrays[1, index] = background.covariance
            trust, excess = self._trust(frames, background)
            energy = 0.0
            if self._is_worth_scoring(_squares(trust) / FRAMES_PER_BLOCK):
                covariance = arrays[2, index]
                _FRAME_MEAN.dot(_weighted(frames, background.frames, trust), covariance)
                energy = _squares(covariance[REAL:])
            energies.append(energy)
            excesses.append(excess)
            backgrounds.append(background)
        parts = arrays.swapaxes(1, 2)
        return Foreground(samples, parts[0], parts[1], parts[2], energies, excesses, backgrounds)

    def _background(self, total: Array, use: Use) -> Background:
        """A block's noise, as learnt before it. With none to go by, the block is all noise."""
        background = self._noise.background
        # The stream's first frames are partly empty.
        if use is Use.NOTHING or not self._started:
            self._started = True
            return Background.of(total * (8 * _POWERS))
        for _ in range(3 * SEGMENT_BLOCKS if use is Use.SILENT else 1):
            self._noise.learn(total)
        if background is None:
            return self._background(total, Use.NOTHING)
        if use is Use.STILL:
            return background
        if self._blurred is None or self._blurred[0] is not background:
            # A fan may now be on either side, at any delay.
            loudest = TURNED_MARGIN * background.covariance[:REAL].max(axis=0)
            self._blurred = background, Background.of(loudest * _POWERS)
        background = self._blurred[1]
        if use is Use.MOVING:
            if self._servo.background and self._servo.segments_heard > 1:
                servo, room = self._servo.background.covariance, background.covariance
                louder = servo[LEFT] + servo[RIGHT] > 2 * room[LEFT]
                background = Background.of(np.where(louder, servo + room / 2, room))
            self._servo.learn(total)
        return background

    def _trust(self, frames: Array, background: Background) -> tuple[Array, float]:
        """The trust in each of a block's (frames, bins), and the block's excess."""
        # Sound from elsewhere than a fan scores high even in a bin where the fan is the louder.
        snr = _ENTRY_SUM.dot(frames * background.whitening, self._recent[1:])
        np.minimum(np.maximum(snr, self._lowest), self._highest, out=snr)
        trust = np.maximum(snr, self._margin)
        trust -= self._margin
        trust /= snr
        trust *= trust
        excess = _squares(trust) / FRAMES_PER_BLOCK
        # Sound that is rising came by the direct path; what is falling is mostly its echo.
        sums = self._plus_past.dot(self._recent)
        self._recent[0] = sums[-1]
        trust *= snr / sums[:-1]
        trust *= trust
        return trust, excess

    def _is_worth_scoring(self, energy: float) -> bool:
        """Whether a block adds enough to what came before."""
        self._peak_energy = max(energy, PEAK_DECAY * self._peak_energy)
        return energy > max(LEAST_ENERGY, LEAST_SHARE * self._peak_energy)


def _weighted(frames: Array, noise: Array, trust: Array) -> Array:
    """`frames` less `noise`, scaled so that a cross-spectrum's magnitude is `trust`. In place."""
    ear = FRAMES_PER_BLOCK
    amplitudes = np.sqrt(frames[: 2 * ear] + noise[: 2 * ear])
    trust /= amplitudes[:ear] * amplitudes[ear:]
    frames -= noise
    entries = frames.reshape(4, -1)
    entries *= trust.ravel()
    return frames


def _squares(values: Array) -> float:
    flat = values.ravel()
    return float(flat.dot(flat))
