"""What stands above the background, and how far each bin of it can be trusted."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.noise import SEGMENT_BLOCKS, Background, NoiseTracker
from binaural_localization.cues.own_voice import OwnVoice
from binaural_localization.cues.pairs import Pairs, pairs_of
from binaural_localization.cues.spectra import FRAMES_PER_BLOCK, Spectra, bin_frequencies

Array = NDArray[np.float32]
MARGIN = 2.0
"""A bin counts once it is this many times the noise."""
LOWEST_SNR, HIGHEST_SNR = 1e-3, 1e7
ECHO_DECAY = block_decay(0.045)
"""Of the running mean that tells rising sound from falling, per block."""
TURNED_MARGIN = 1.25
"""Times the loudest microphone's background: what any may have once the head has turned."""
SERVO_QUIET_RATIO = 2.5
"""A servo's noise swells with its speed, so more than its quietest moments count."""
LEAST_ENERGY = 0.02
"""In squared trust, where a clear bin has 1. A block with less is not scored."""
LEAST_SHARE = 0.15
"""Of the recent peak energy. Weaker blocks are mostly echo, and scoring them only costs time."""
PEAK_DECAY = block_decay(0.18)
ALL_NOISE = FRAMES_PER_BLOCK * MARGIN
"""Times a block's mean power: a background that none of its frames can stand above."""
_FRAME_MEAN = np.full(FRAMES_PER_BLOCK, 1 / FRAMES_PER_BLOCK, np.float32)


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
    """(microphones, blocks, samples per block), left ear first. Finite."""
    total: Array
    """(rows, blocks, bins): all that was heard, laid out as in `Pairs` and averaged over frames."""
    noise: Array
    """(rows, blocks, bins): the background's part of `total`."""
    covariance: Array
    """(rows, blocks, bins): the rest, with each frame's bin scaled so that the magnitude of each
    cross-spectrum is its trust, from 0 to 1. Zero in a block too faint to be worth scoring."""
    energies: list[float]
    """Each block's sum of squared trust, as a mean over the pairs."""
    excesses: list[float]
    """How many of each block's bins stand well above the background, echoes included."""
    noise_powers: list[list[float]]
    """In each block, each microphone's `noise` summed over the bins."""
    others: list[Array | None]
    """For a block in which the robot speaks: how far each of (frames, bins) is another's sound."""

    @property
    def presence(self) -> Array:
        """(blocks,) from 0 for background alone to 1 for clear speech."""
        cross = self.covariance[len(self.samples) :]
        trust = np.hypot(cross[: len(cross) // 2], cross[len(cross) // 2 :])
        return np.asarray(np.minimum(1, 10 * trust.mean(axis=(0, 2))))

    def rewired(self, signs: Array) -> "Foreground":
        """Times (microphones, blocks) `signs`: -1 inverts a microphone, and 0 leaves it out."""
        products = signs[pairs_of(len(signs)).factors].prod(axis=0)[..., None]
        return self._replace(
            samples=self.samples * signs[..., None],
            total=self.total * products,
            noise=self.noise * products,
            covariance=self.covariance * products,
        )


class ForegroundStream:
    """Separates the foreground from one stream's background.

    A block's arrays are so small that each call to numpy costs more than its arithmetic.
    """

    def __init__(self, sample_rate: int, microphones: int = 2) -> None:
        self._spectra, self._pairs = Spectra(sample_rate, microphones), pairs_of(microphones)
        bins = len(bin_frequencies(sample_rate))
        self._noise = NoiseTracker(bins, microphones)
        self._servo = NoiseTracker(bins, microphones, SERVO_QUIET_RATIO)
        self._own_voice = OwnVoice(microphones, bins)
        self._working = np.ones(microphones, np.float32)
        # A product with ones sums over the rows far more cheaply than numpy's sums do.
        self._ones = np.ones(microphones**2, np.float32)
        self._powers = (np.arange(microphones**2) < microphones).astype(np.float32)[:, None]
        self._frames: Array = np.empty(0, np.float32)
        self._blurred: tuple[Background, Background] | None = None
        self._moving: tuple[Background, Background, Background] | None = None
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

    def leave_out(self, microphones: Collection[int]) -> None:
        """From the next block on, only the others say what stands above the background."""
        self._working = np.ones_like(self._working)
        self._working[list(microphones)] = 0
        self._noise.use_only(self._working)
        self._servo.use_only(self._working)

    def hear(self, samples: Array, uses: Sequence[Use]) -> Foreground:
        """The foreground of the next (microphones, blocks, samples per block) of audio."""
        heard = self.begin(samples)
        for use in uses:
            self.step(heard, use)
        return heard

    def begin(self, samples: Array) -> Foreground:
        """The first half of `hear`: a foreground that is empty until `step` has filled it."""
        self._frames = self._spectra.covariances(samples)
        count, rows, _, bins = self._frames.shape
        parts = np.zeros((3, count, rows, bins), np.float32).swapaxes(1, 2)
        return Foreground(samples, parts[0], parts[1], parts[2], [], [], [], [])

    def step(self, heard: Foreground, use: Use, speaking: bool = False) -> None:
        """Fill in the next block of what `begin` gave, in which the robot may be `speaking`."""
        index, pairs = len(heard.energies), self._pairs
        frames = self._frames[index]
        total = np.matmul(_FRAME_MEAN, frames, heard.total[:, index])
        background = self._background(total, use)
        heard.noise[:, index] = background.covariance
        flat = frames.reshape(len(frames), -1)
        if use is Use.MOVING:
            self._own_voice.forget()
        others = self._own_voice.others(frames, total, background.covariance) if speaking else None
        trust, excess = self._trust(flat, background, others)
        energy = 0.0
        if self._is_worth_scoring(_squares(trust) / FRAMES_PER_BLOCK):
            _weigh(flat, background.frames, trust.ravel(), pairs)
            covariance = np.matmul(_FRAME_MEAN, frames, heard.covariance[:, index])
            energy = _squares(covariance[pairs.microphones :]) / pairs.count
        heard.energies.append(energy)
        heard.excesses.append(excess)
        heard.noise_powers.append(background.powers)
        heard.others.append(others)

    def _background(self, total: Array, use: Use) -> Background:
        """A block's noise, as learnt before it. With none to go by, the block is all noise."""
        background, working = self._noise.background, self._working
        # The stream's first frames are partly empty.
        if use is Use.NOTHING or not self._started:
            self._started = True
            return Background(total * (ALL_NOISE * self._powers), working)
        for _ in range(3 * SEGMENT_BLOCKS if use is Use.SILENT else 1):
            self._noise.learn(total)
        if background is None:
            return self._background(total, Use.NOTHING)
        if use is Use.STILL:
            return background
        if self._blurred is None or self._blurred[0] is not background:
            # A fan may now be on either side, at any delay.
            loudest = (background.covariance[: len(working)].T * working).max(axis=1)
            self._blurred = background, Background(TURNED_MARGIN * loudest * self._powers, working)
        background = self._blurred[1]
        if use is Use.MOVING:
            if self._servo.background and self._servo.segments_heard > 1:
                background = self._with_servo(background, self._servo.background)
            self._servo.learn(total)
        return background

    def _with_servo(self, room: Background, servo: Background) -> Background:
        """The servos' noise in the bins where it is the louder."""
        if self._moving is None or self._moving[:2] != (room, servo):
            working, both = self._working, servo.covariance + room.covariance / 2
            louder = working.dot(servo.covariance[: len(working)] - room.covariance[0]) > 0
            self._moving = room, servo, Background(np.where(louder, both, room.covariance), working)
        return self._moving[2]

    def _trust(
        self, frames: Array, background: Background, others: Array | None
    ) -> tuple[Array, float]:
        """The trust in each of a block's (frames, bins), and the block's excess.

        `others` is how far each is not the robot's own voice, while that sounds."""
        # Sound from elsewhere than a fan scores high even in a bin where the fan is the louder.
        snr = self._recent[1:]
        self._ones.dot(frames * background.whitening, snr.reshape(-1))
        np.minimum(np.maximum(snr, self._lowest), self._highest, out=snr)
        trust = np.maximum(snr, self._margin)
        trust -= self._margin
        trust /= snr
        if others is not None:
            trust *= others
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


def _weigh(frames: Array, noise: Array, trust: Array, pairs: Pairs) -> None:
    """Take `noise` from (rows, values) `frames`, and scale each cross-spectrum to `trust`.

    The powers are all scaled as the loudest pair is, which keeps their ratios.
    """
    count = pairs.microphones
    amplitudes = np.sqrt(frames[:count] + noise[:count])
    scales = amplitudes[pairs.first] * amplitudes[pairs.second]
    np.divide(trust, scales, scales)
    frames -= noise
    frames[:count] *= np.minimum.reduce(scales)
    cross = frames[count:].reshape(2, pairs.count, -1)
    cross *= scales


def _squares(values: Array) -> float:
    flat = values.ravel()
    return float(flat.dot(flat))
