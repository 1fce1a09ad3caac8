"""The streaming localizer that files, bags, microphones and the node all drive."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization import angles
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE, block_length, blocks_in
from binaural_localization.cues.foreground import Foreground, ForegroundStream, Use
from binaural_localization.cues.spectra import LEFT, RIGHT
from binaural_localization.errors import BinauralError
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Activity
from binaural_localization.localization.blocks import Blocks, checked
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.health import Health
from binaural_localization.localization.screening import clipping, screen
from binaural_localization.model.mixtures import Scorer
from binaural_localization.model.model import Model
from binaural_localization.tracking.belief import Belief, Block
from binaural_localization.tracking.movement import Motion

BATCH_BLOCKS = blocks_in(1.0)  # Enough to spread numpy's overhead, few enough to stay in the cache.
DROPOUT_BLOCKS = blocks_in(0.2)
"""Digital silence shorter than this is lost audio, and says nothing about the background."""
LOUD_POWER = 0.004
"""About -20 dBFS. Anything quieter is not worth searching for clipping."""
BABBLE_DOUBT = 0.6
FORGOTTEN_BLOCKS = blocks_in(12.0)
YawAt = Callable[[int], float | None]
"""From a count of frames into a chunk to the head's yaw there."""
Score = tuple[NDArray[np.float32] | None, float, float]
_NO_SCORE: Score = (None, 0.0, 0.0)


class Localizer:
    """Turns one stream of stereo audio into an `Estimate` per 40 ms.

    `activity_threshold` is how clearly a sound must come from one direction to be a source, in
    standard deviations above chance. It may be changed at any time.
    """

    def __init__(
        self, model: Model, sample_rate: int, *, activity_threshold: float = DEFAULT_THRESHOLD
    ) -> None:
        if not isinstance(model, Model):
            raise BinauralError(f"{model!r} is not a model. Pass the result of load_model(name).")
        if not LOWEST_RATE <= sample_rate <= HIGHEST_RATE:
            raise BinauralError(
                f"The sample rate is {sample_rate} Hz. Record at, or resample to, a rate from "
                f"{LOWEST_RATE} to {HIGHEST_RATE} Hz."
            )
        self.model = model
        self.sample_rate = int(sample_rate)
        self.activity_threshold = activity_threshold
        self._scorer = Scorer(model.mixtures, model.cues.log_floor)
        self.reset()

    def reset(self) -> None:
        """Forget everything heard, and start `Estimate.time` again from zero."""
        self._blocks = Blocks(block_length(self.sample_rate))
        self._foreground = ForegroundStream(self.sample_rate)
        self._cues = self.model.cues.open(self.sample_rate, self.model.bands)
        self._motion, self._health = Motion(), Health(self.sample_rate)
        self._activity = Activity(self.sample_rate, self.model.inverted)
        self._belief = Belief(self.model)
        self._frames = 0
        self._yaw: float | None = None
        self._active = False
        self._spoilt = False
        self._silent_blocks = DROPOUT_BLOCKS

    def skip(self, frames: int) -> None:
        """Account for `frames` of audio that were lost before the next chunk."""
        if frames <= 0:
            return
        self._frames += frames
        self._blocks = Blocks(self._blocks.length)
        self._spoilt = True  # Its first frames would hear the cut as a click.
        missed = min(frames // self._blocks.length, FORGOTTEN_BLOCKS)
        self._belief.wait(missed, self._yaw or 0.0)
        for _ in range(missed):
            self._active = self._activity.decide(False)

    def process(
        self, chunk: ArrayLike, head_yaw: float | YawAt | None = None, *, muted: bool = False
    ) -> list[Estimate]:
        """The estimates that `chunk` completes.

        `chunk` is (frames, 2) float or integer PCM of any length, left ear first. `head_yaw` is
        the head's yaw in radians in a fixed frame at the chunk's end, taken to change linearly
        since the last call, or else a function that gives the yaw at any frame of the chunk.
        While `muted`, as when the robot speaks, nothing is heard or learnt.
        """
        audio = checked(chunk)
        yaw_at = head_yaw if callable(head_yaw) else self._ramp(head_yaw, len(audio))
        length = self._blocks.length
        estimates: list[Estimate] = []
        for start in range(0, len(audio), BATCH_BLOCKS * length):
            first_end = start - self._blocks.waiting + length
            samples = self._blocks.push(audio[start : start + BATCH_BLOCKS * length])
            if ends := range(first_end, first_end + samples.shape[1] * length, length):
                times = [(self._frames + end) / self.sample_rate for end in ends]
                yaws = [yaw_at(end) for end in ends]
                estimates += self._estimate(samples, times, yaws, muted)
        self._frames += len(audio)
        self._yaw = yaw_at(len(audio))
        return estimates

    def _ramp(self, head_yaw: float | None, frames: int) -> YawAt:
        if head_yaw is None:
            return lambda frame: self._yaw
        if not math.isfinite(yaw := float(head_yaw)):
            raise BinauralError(f"head_yaw is {yaw}. Pass radians, or None if it is unknown.")
        turn = 0.0 if self._yaw is None else angles.wrap(yaw - self._yaw)
        return lambda frame: yaw - turn * (frames - frame) / max(frames, 1)

    def _estimate(
        self,
        samples: NDArray[np.float32],
        times: list[float],
        yaws: list[float | None],
        muted: bool,
    ) -> list[Estimate]:
        faults = screen(samples)
        movements = [self._motion.advance(yaw) for yaw in yaws]
        uses = [
            self._use(movement.use, fault, muted)
            for movement, fault in zip(movements, faults, strict=True)
        ]
        heard = self._foreground.hear(samples, uses)
        scores = self._score(heard)

        estimates = []
        for index, levels in enumerate(self._health.levels(heard)):
            power = levels[0][LEFT] + levels[0][RIGHT]
            sound = self._activity.measure(heard, index, power)
            credible, fault = self._health.judge(heard, index, levels, faults[index], sound)
            hit = uses[index] is not Use.NOTHING and self._activity.stands_out(
                sound, heard.excesses[index], self.activity_threshold
            )
            status = fault or (Status.MUTED if muted else None)
            if status:
                self._activity.stop()
            evidence, weight, shadow = _NO_SCORE if status else scores[index]
            if evidence is not None and not hit:
                # What does not stand out of babble is mostly other voices.
                discount = 1 - BABBLE_DOUBT * self._activity.restlessness**4
                evidence, weight = discount * evidence, discount * weight
            movement = movements[index]
            if hit and power > LOUD_POWER and clipping(samples[:, index, None]).item():
                shadow = 0.0
            block = Block(evidence, weight, movement, hit and credible, shadow)
            hit = self._belief.update(block, onset=not self._active)
            self._active = active = self._activity.decide(hit)
            status = status or (Status.ACTIVE if active else Status.QUIET)
            azimuth, confidence, posterior, sources, miswiring = self._belief.answer(movement.yaw)
            where = (confidence, posterior.copy(), sources, movement.yaw, miswiring)
            estimates.append(Estimate(times[index], azimuth, active, status, *where))
        return estimates

    def _score(self, heard: Foreground) -> list[Score]:
        """Each block's log-likelihood per azimuth, the weight behind it, and its `shadow`."""
        cues = self._cues.observe(heard)
        scores = [_NO_SCORE] * len(heard.energies)
        if present := [index for index, energy in enumerate(heard.energies) if energy]:
            values, weights = cues.values, cues.weights
            if len(present) < len(scores):
                values, weights = values[present], weights[present]
            evidence = self._scorer.evidence(values, weights)
            if self.model.expansion is not None:
                evidence = evidence @ self.model.expansion
            rows = evidence.astype(np.float32, copy=False)
            for row, weight in enumerate(np.add.reduce(weights, (1, 2)).tolist()):
                if weight:
                    shadow = math.inf
                    if self.model.generic:
                        shadow = float(np.vdot(weights[row], abs(values[row, ..., -1]))) / weight
                    scores[present[row]] = rows[row], weight, shadow
        return scores

    def _use(self, use: Use, fault: Status | None, muted: bool) -> Use:
        """What a block is good for: `use`, unless something spoils it or the block before."""
        self._silent_blocks = self._silent_blocks + 1 if fault is Status.SILENCE else 0
        spoilt, self._spoilt = self._spoilt, bool(fault) and self._silent_blocks < DROPOUT_BLOCKS
        if muted or self._spoilt:
            return Use.NOTHING
        return Use.SILENT if fault else Use.NOTHING if spoilt else use
