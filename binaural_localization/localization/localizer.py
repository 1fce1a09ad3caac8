"""The streaming localizer that files, bags, microphones and the node all drive."""

import math
from collections.abc import Callable
from dataclasses import replace

from numpy.typing import ArrayLike

from binaural_localization import angles
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE, block_length, blocks_in
from binaural_localization.errors import BinauralError
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Hold
from binaural_localization.localization.blocks import Blocks, checked
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.hearing import Heard, Hearing
from binaural_localization.model.model import Model
from binaural_localization.tracking.belief import Belief
from binaural_localization.tracking.movement import Movement

BATCH_BLOCKS = blocks_in(1.0)  # Enough to spread numpy's overhead, few enough to stay in the cache.
FORGOTTEN_BLOCKS = blocks_in(12.0)
YawAt = Callable[[int], float | None]
"""From a count of frames into a chunk to the head's yaw there."""


class Localizer:
    """Turns one stream of stereo audio into an `Estimate` per 40 ms.

    `activity_threshold` is how clearly a sound must come from one direction to be a source, in
    standard deviations above chance. It may be changed at any time. `front_only` says that
    nobody can be more than 90° from where a `head_yaw` of zero faces.
    """

    def __init__(
        self,
        model: Model,
        sample_rate: int,
        *,
        activity_threshold: float = DEFAULT_THRESHOLD,
        front_only: bool = False,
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
        self._front_only = front_only
        self.reset()

    def reset(self) -> None:
        """Forget everything heard, and start `Estimate.time` again from zero."""
        self._blocks = Blocks(block_length(self.sample_rate))
        self._hearing, self._hold = Hearing(self.model, self.sample_rate), Hold()
        self._belief = Belief(self.model, self._front_only)
        self._frames = 0
        self._yaw: float | None = None
        self._inverted = False

    def skip(self, frames: int) -> None:
        """Account for `frames` of audio that were lost before the next chunk."""
        if frames <= 0:
            return
        self._frames += frames
        self._blocks = Blocks(self._blocks.length)
        self._hearing.front_end.interrupt()
        missed = min(frames // self._blocks.length, FORGOTTEN_BLOCKS)
        for _ in range(missed):
            self._hold.decide(self._belief.update(Movement(self._yaw or 0.0), None, False, 0.0))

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
                heard = self._hearing.hear(samples, yaws, muted, self.activity_threshold)
                estimates += map(self._estimate, heard, times)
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

    def _estimate(self, heard: Heard, time: float) -> Estimate:
        movement, measurement, (hit, obstacle, inverted, restlessness) = heard
        if obstacle:
            self._hold.stop()
        if inverted != self._inverted:
            self._inverted = inverted
            self._belief.forget()  # Whoever was heard in the other polarity was a phantom.
        active = self._hold.decide(self._belief.update(movement, measurement, hit, restlessness))
        status = obstacle or (Status.ACTIVE if active else Status.QUIET)
        azimuth, confidence, posterior, sources, miswiring = self._belief.answer()
        if obstacle:
            sources = tuple(replace(source, active=False) for source in sources)
        where = (confidence, posterior.copy(), sources, movement.yaw, miswiring, inverted)
        return Estimate(time, azimuth, active, status, *where)
