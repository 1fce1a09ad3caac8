"""The streaming localizer that files, bags, microphones and the node all drive."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization import angles
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE, block_length, blocks_in
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.spectra import REAL
from binaural_localization.errors import BinauralError
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Hold
from binaural_localization.localization.blocks import Blocks, checked
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.front_end import FrontEnd
from binaural_localization.localization.screening import clipping
from binaural_localization.model.mixtures import Scorer
from binaural_localization.model.model import Model
from binaural_localization.tracking.belief import Belief, Block
from binaural_localization.tracking.movement import Motion

BATCH_BLOCKS = blocks_in(1.0)  # Enough to spread numpy's overhead, few enough to stay in the cache.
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
        self._front_end = FrontEnd(self.sample_rate, self.model.longest_delay, self.model.inverted)
        self._cues = self.model.cues.open(self.sample_rate, self.model.bands)
        self._motion, self._hold = Motion(), Hold()
        self._belief = Belief(self.model)
        self._frames = 0
        self._yaw: float | None = None
        self._active = False
        self._inverted = False

    def skip(self, frames: int) -> None:
        """Account for `frames` of audio that were lost before the next chunk."""
        if frames <= 0:
            return
        self._frames += frames
        self._blocks = Blocks(self._blocks.length)
        self._front_end.interrupt()
        missed = min(frames // self._blocks.length, FORGOTTEN_BLOCKS)
        self._belief.wait(missed, self._yaw or 0.0)
        for _ in range(missed):
            self._active = self._hold.decide(False)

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
        movements = [self._motion.advance(yaw) for yaw in yaws]
        uses = [movement.use for movement in movements]
        heard, detections = self._front_end.hear(samples, uses, muted, self.activity_threshold)
        scores = self._score(heard)

        estimates = []
        for index, (hit, status, inverted, restlessness) in enumerate(detections):
            if status:
                self._hold.stop()
            if inverted != self._inverted:
                # Whoever was heard in the other polarity was a phantom.
                self._inverted = inverted
                self._belief.wait(FORGOTTEN_BLOCKS, movements[index].yaw)
            evidence, weight, shadow = _NO_SCORE if status else scores[index]
            if evidence is not None and not hit:
                # What does not stand out of babble is mostly other voices.
                discount = 1 - BABBLE_DOUBT * restlessness**4
                evidence, weight = discount * evidence, discount * weight
            movement = movements[index]
            loud = hit and heard.total[:REAL, index].sum() > LOUD_POWER
            if loud and clipping(samples[:, index, None]).item():
                shadow = 0.0
            block = Block(evidence, weight, movement, hit, shadow)
            hit = self._belief.update(block, onset=not self._active)
            self._active = active = self._hold.decide(hit)
            status = status or (Status.ACTIVE if active else Status.QUIET)
            azimuth, confidence, posterior, sources, miswiring = self._belief.answer(movement.yaw)
            where = (confidence, posterior.copy(), sources, movement.yaw, miswiring, inverted)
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
