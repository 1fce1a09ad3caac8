"""The streaming localizer that files, bags, microphones and the node all drive."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization import angles
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE, block_length, blocks_in
from binaural_localization.errors import BinauralError
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Hold
from binaural_localization.localization.blocks import Blocks, checked
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.hearing import Heard, Hearing
from binaural_localization.localization.measuring import Measured, Measuring
from binaural_localization.localization.screening import LARGEST_SAMPLE
from binaural_localization.model.model import Model
from binaural_localization.tracking.belief import Answer, Belief
from binaural_localization.tracking.movement import Movement
from binaural_localization.voices.block import Block
from binaural_localization.voices.separation import Sounds
from binaural_localization.voices.silero import AUTO, SpeechModel, open_speech_model
from binaural_localization.voices.speech import UNHEARD
from binaural_localization.voices.stream import VoiceStream

BATCH_BLOCKS = blocks_in(1.0)  # Enough to spread numpy's overhead, few enough to stay in the cache.
FORGOTTEN_BLOCKS = blocks_in(12.0)
_NO_SOUNDS = Sounds()
AngleAt = Callable[[int], float | None]
"""From a count of frames into a chunk to the head's yaw or tilt there."""


class Gap(NamedTuple):
    """Where the audio breaks off."""

    rest: NDArray[np.float32]
    """(microphones, frames) that came before it, and fill no block."""
    lost_blocks: int
    yaw: float


class Localizer:
    """Turns one stream of audio into an `Estimate` per 40 ms.

    `activity_threshold` is how clearly a sound must come from one direction to be a source, in
    standard deviations above chance. It may be changed at any time. `front_only` says that
    nobody can be more than 90° from where a `head_yaw` of zero faces. `tilt_towards` is
    the azimuth that a `head_tilt` raises, for microphones that are not mounted facing ahead.

    `speech_model` is "auto" for the installed Silero VAD, or a path, or None for no speech
    decision. `voice` and `voices` ask for those fields of each `Estimate`, and may be changed at
    any time.

    It has two halves that share no state: `hear` and `cut` work on the audio, and `follow` and
    `bridge` on its cues and the talkers. So one can hear while another follows, on a second core.
    """

    def __init__(
        self,
        model: Model,
        sample_rate: int,
        *,
        activity_threshold: float = DEFAULT_THRESHOLD,
        front_only: bool = False,
        tilt_towards: float = 0.0,
        speech_model: SpeechModel = AUTO,
        voice: bool = False,
        voices: bool = False,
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
        self._front_only, self._tilt_towards = front_only, tilt_towards
        self._silero, note = open_speech_model(speech_model)
        self.speech_note = note
        """If "auto" found no speech model: what is missing, and the line that installs it."""
        self.voice, self.voices = voice, voices
        self.voice_delay = block_length(self.sample_rate)
        """The frames by which `Estimate.voice` and `Estimate.voices` are behind the audio."""
        self.reset()

    def reset(self) -> None:
        """Forget everything heard, and start `Estimate.time` again from zero."""
        self._blocks = Blocks(block_length(self.sample_rate), self.model.microphones)
        self._hearing = Hearing(self.model, self.sample_rate)
        self._measuring = Measuring(self.model, self.sample_rate, self._tilt_towards)
        self._voices: VoiceStream | None = None
        self._hold = Hold()
        self._belief = Belief(self.model, self._front_only)
        self._frames = 0
        self._yaw: float | None = None
        self._tilt: float | None = None
        self._muted = self._inverted = False
        self._left_out: tuple[int, ...] = ()

    def skip(self, frames: int) -> None:
        """Account for `frames` of audio that were lost before the next chunk."""
        if frames > 0:
            self.bridge(self.cut(frames))

    def cut(self, frames: int) -> Gap:
        """The first half of `skip`."""
        rest, length = self._blocks.rest, self._blocks.length
        if self._muted or not np.all(np.abs(rest) < LARGEST_SAMPLE):
            rest = np.zeros_like(rest)
        self._frames += frames
        self._blocks = Blocks(length, self.model.microphones)
        self._hearing.front_end.interrupt()
        return Gap(rest, frames // length, self._yaw or 0.0)

    def bridge(self, gap: Gap) -> Sounds:
        """The second half of `skip`. Gives the voices from the last estimate's up to the gap."""
        for _ in range(min(gap.lost_blocks, FORGOTTEN_BLOCKS)):
            self._hold.decide(self._belief.update(Movement(gap.yaw), None, False, 0.0))
        return self._voices.interrupt(gap.rest) if self._voices else _NO_SOUNDS

    def process(
        self,
        chunk: ArrayLike,
        head_yaw: float | AngleAt | None = None,
        *,
        muted: bool = False,
        head_tilt: float | AngleAt | None = None,
        speaking: bool = False,
    ) -> list[Estimate]:
        """The estimates that `chunk` completes.

        `chunk` is (frames, microphones) float or integer PCM of any length, left ear first.
        `head_yaw` is the head's yaw in radians in a fixed frame at the chunk's end, taken to change
        linearly since the last call, or else a function that gives it at any frame of the chunk.
        `head_tilt`, likewise, is how far the head looks up. While `muted`, nothing is heard or
        learnt. While the robot is `speaking`, its own voice is learnt and ignored.
        """
        estimates: list[Estimate] = []
        for heard, times in self.hear(chunk, head_yaw, muted, head_tilt, speaking):
            estimates += self.follow(heard, times)
        return estimates

    def hear(
        self,
        chunk: ArrayLike,
        head_yaw: float | AngleAt | None,
        muted: bool,
        head_tilt: float | AngleAt | None,
        speaking: bool,
    ) -> Iterator[tuple[Heard, list[float]]]:
        """The first half of `process`: some blocks at a time, and when each ends. Take them all."""
        audio = checked(chunk, self.model.microphones)
        yaw_at = _ramp("head_yaw", self._yaw, head_yaw, len(audio))
        tilt_at = _ramp("head_tilt", self._tilt, head_tilt, len(audio))
        length = self._blocks.length
        self._muted = muted
        for start in range(0, len(audio), BATCH_BLOCKS * length):
            first_end = start - self._blocks.waiting + length
            samples = self._blocks.push(audio[start : start + BATCH_BLOCKS * length])
            if ends := range(first_end, first_end + samples.shape[1] * length, length):
                times = [(self._frames + end) / self.sample_rate for end in ends]
                yaws, tilts = list(map(yaw_at, ends)), list(map(tilt_at, ends))
                threshold = self.activity_threshold
                yield self._hearing.hear(samples, yaws, muted, threshold, tilts, speaking), times
        self._frames += len(audio)
        self._yaw, self._tilt = yaw_at(len(audio)), tilt_at(len(audio))

    def follow(self, heard: Heard, times: Iterable[float]) -> Iterator[Estimate]:
        """The second half of `process`."""
        with_sound = bool(self._silero or self.voice or self.voices)
        return map(self._estimate, self._measuring.measure(heard, with_sound), times)

    def _estimate(self, measured: Measured, time: float) -> Estimate:
        movement, measurement, detection, block = measured
        hit, obstacle, restlessness, (_, inverted, left_out, failed) = detection
        if left_out != self._left_out:
            self._left_out = left_out
            self._belief.leave_out(left_out)
        if obstacle:
            self._hold.stop()
        if inverted != self._inverted:
            self._inverted = inverted
            self._belief.forget()  # Whoever was heard in the other polarity was a phantom.
        active = self._hold.decide(self._belief.update(movement, measurement, hit, restlessness))
        status = obstacle or (Status.ACTIVE if active else Status.QUIET)
        answer = self._belief.answer()
        if obstacle:
            answer = answer._replace(
                sources=tuple(replace(s, active=False) for s in answer.sources)
            )
        answer, speech, sounds = self._listen(block, movement, answer)
        return Estimate(
            time=time,
            azimuth=answer.azimuth,
            active=active,
            status=status,
            confidence=answer.confidence,
            posterior=answer.posterior.copy(),
            sources=answer.sources,
            head_yaw=movement.yaw,
            miswiring=answer.miswiring,
            inverted=inverted,
            elevation=answer.elevation,
            head_tilt=movement.tilt,
            left_out=failed,
            speech=speech,
            voice=sounds.voice,
            voices=sounds.voices,
            lead_ins=sounds.lead_ins,
        )

    def _listen(
        self, block: Block | None, movement: Movement, answer: Answer
    ) -> tuple[Answer, float | None, Sounds]:
        """The answer once it is known who talks, its probability of speech, and the voices."""
        if block is None:
            self._voices = None
            return answer, None, _NO_SOUNDS
        if self._voices is None:
            self._voices = VoiceStream(
                self.model, self.sample_rate, self._tilt_towards, self._silero
            )
        self._voices.separate(self.voice, self.voices)
        newcomer = self._belief.newcomer() if self._silero else None
        sources = self._voices.judge(block, movement, answer.sources, newcomer)
        speech = UNHEARD if self._silero else None
        if self._silero and sources:
            answer = self._belief.about_speech(sources, newcomer)._replace(sources=sources)
            speech = next((s.speech for s in sources if s.id == answer.track), UNHEARD)
        return answer, speech, self._voices.sounds(block, movement, answer)


def _ramp(name: str, last: float | None, given: float | AngleAt | None, frames: int) -> AngleAt:
    """An angle over a chunk of so many frames, before which it was `last`."""
    if callable(given):
        return given
    if given is None:
        return lambda frame: last
    if not math.isfinite(angle := float(given)):
        raise BinauralError(f"{name} is {angle}. Pass radians, or None if it is unknown.")
    turn = 0.0 if last is None else angles.wrap(angle - last)
    return lambda frame: angle - turn * (frames - frame) / max(frames, 1)
