"""The `Localizer` on a robot's clock: stamped chunks and joint states in, stamped estimates out.

The node and the bag reader both run this, so a bag gives the robot's result.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.audio.timebase import block_length
from binaural_localization.audio.timeline import (
    AudioChunk,
    Placement,
    StreamCounts,
    Timeline,
)
from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.localizer import Localizer
from binaural_localization.localization.mounting import Mounting, NeckConvention, TiltConvention
from binaural_localization.localization.yaw import AUTO, HeadYaw, YawFollower
from binaural_localization.model.model import Model
from binaural_localization.settings import setting
from binaural_localization.voices import silero

_LONGEST_WAIT = 0.5


@dataclass(frozen=True)
class StreamSettings(NeckConvention, TiltConvention, Mounting):
    """How the microphones sit on the robot, and when they are listened to."""

    neck_joint: str = setting(
        "The joint in joint_states that turns the head. 'auto' takes the one whose name says so "
        "(head_yaw, neck_pan, head_1_joint and the like). Empty: the head is still.",
        AUTO,
    )
    audio_latency_s: float = setting(
        "How late the audio's stamps are, as with a driver that stamps on arrival.",
        0.0,
        unit="s",
        limits=(-1, 2),
    )
    front_only: bool = setting(
        "True where nobody can be behind the robot, as when it stands against a wall. "
        "Ahead is where the neck's centre faced at the start.",
        False,
    )
    speech_model: str = setting(
        "What tells speech from other sounds: auto for the installed silero-vad package's model, "
        "if any; the path of Silero VAD's ONNX file; or none.",
        silero.AUTO,
    )
    activity_threshold: float = setting(
        "How clearly a sound must come from one direction to count. "
        "Raise it if noise is reported, lower it if quiet talkers are missed.",
        DEFAULT_THRESHOLD,
        unit="standard deviations above chance",
        limits=(1, 30),
        live=True,
    )
    mute_tail_s: float = setting(
        "How much audio is still ignored after sound/mute goes false, while the echo dies.",
        0.3,
        unit="s",
        limits=(0, 10),
        live=True,
    )
    speaking_tail_s: float = setting(
        "How long the robot's own voice is still expected after sound/speaking goes false, "
        "while the echo dies.",
        0.3,
        unit="s",
        limits=(0, 10),
        live=True,
    )

    @property
    def speech_choice(self) -> silero.SpeechModel:
        """`speech_model` as the `Localizer` takes it."""
        text = self.speech_model.strip()
        return {"": None, "none": None, silero.AUTO: silero.AUTO}.get(text.lower(), text)


@dataclass(frozen=True, slots=True)
class StampedEstimate:
    """An estimate, and the capture time in seconds of the last sample that it heard."""

    stamp: float
    estimate: Estimate
    sample_rate: int = 0
    voice_stamp: float = math.nan
    """The capture time of the first sample of `estimate.voice` and `estimate.voices`."""


class _Placed(NamedTuple):
    chunk: AudioChunk
    placement: Placement
    muted: bool
    speaking: bool


class _Switch:
    """A flag that stays on for some audio after it is turned off."""

    def __init__(self) -> None:
        self._on, self._tail = False, 0.0

    def set(self, on: bool, tail: float) -> None:
        if self._on and not on:
            self._tail = tail
        self._on = on

    def advance(self, seconds: float) -> bool:
        """Whether it holds for the next chunk, which is that long."""
        holds = self._on or self._tail > 0
        self._tail -= seconds
        return holds


class StampedLocalizer:
    """Feed `head` with joint states and odometry, and `process` with audio, as they come.

    `settings` may be replaced at any time, for those of them that are live. So may `voice` and
    `voices`, which are the `Localizer`'s.
    """

    def __init__(
        self,
        model: Model,
        settings: StreamSettings | None = None,
        *,
        voice: bool = False,
        voices: bool = False,
    ) -> None:
        self.model, self.voice, self.voices = model, voice, voices
        self.settings = settings or StreamSettings()
        # A bad file is refused now, and not with each chunk.
        _, self.speech_note = silero.open_speech_model(self.settings.speech_choice)
        """If `auto` found no speech model: what is missing, and the line that installs it."""
        self.head = HeadYaw(self.settings.neck_joint, self.settings.neck_sign, self.settings)
        self._timeline = Timeline()
        self._waiting: list[_Placed] = []
        self._muted, self._speaking = _Switch(), _Switch()
        self._tilt: float | None = None
        self._localizer: Localizer | None = None
        self._follower = YawFollower(self.head, self.settings.on_head)
        self._frames = 0
        self._earlier_seconds = 0.0
        self._last_stamp = -math.inf

    @property
    def counts(self) -> StreamCounts:
        return self._timeline.counts

    @property
    def yaw_note(self) -> str:
        """Where the head's yaw comes from now, or why it counts as still."""
        if not self.settings.on_head:
            return "The microphones are on the body, so only odometry turns them."
        return self.head.describe(self._last_stamp)

    @property
    def tilt_note(self) -> str:
        """The same for its tilt. Empty where there is nothing to say."""
        return self.head.describe_tilt(self._last_stamp) if self.settings.on_head else ""

    @property
    def lacks_tilt(self) -> bool:
        """True while a joint is said to tilt the microphones, and its position is not known."""
        named = self.settings.on_head and bool(self.settings.tilt_joint)
        return named and self.head.tilt.at(self._last_stamp) is None

    def set_muted(self, muted: bool) -> None:
        """Take a message of `sound/mute`. It holds from the next chunk on."""
        self._muted.set(muted, self.settings.mute_tail_s)

    def set_speaking(self, speaking: bool) -> None:
        """Take a message of `sound/speaking`. It holds from the next chunk on."""
        self._speaking.set(speaking, self.settings.speaking_tail_s)

    def process(self, *chunks: AudioChunk) -> list[StampedEstimate]:
        """The estimates that these chunks complete. Several at once only go faster.

        Audio that is ahead of overdue joint states waits for them, for up to half a second.
        """
        for chunk in chunks:
            if (placement := self._timeline.place(chunk)) is not None:
                flags = self._muted.advance(chunk.duration), self._speaking.advance(chunk.duration)
                self._waiting.append(_Placed(chunk, placement, *flags))
        ready, seconds = len(self._waiting), 0.0
        head = self.head
        histories = (head.base, head.neck, head.tilt) if self.settings.on_head else (head.base,)
        for placed in reversed(self._waiting):
            end = self._end(placed)
            seconds += placed.chunk.duration
            overdue = any(history.is_behind(end) for history in histories)
            if seconds > _LONGEST_WAIT or not overdue:
                break
            ready -= 1
        return self._release(ready)

    def flush(self) -> list[StampedEstimate]:
        """At the stream's end: the estimates of audio that still waits for joint states."""
        return self._release(len(self._waiting))

    def _end(self, placed: _Placed) -> float:
        return placed.placement.start + placed.chunk.duration - self.settings.audio_latency_s

    def _release(self, count: int) -> list[StampedEstimate]:
        runs: list[list[_Placed]] = []
        for placed in self._waiting[:count]:
            if not (runs and _continues(runs[-1][-1], placed)):
                runs.append([])
            runs[-1].append(placed)
        del self._waiting[:count]
        return [result for run in runs for result in self._localize(run)]

    def _localizer_for(self, placed: _Placed) -> Localizer:
        localizer, rate = self._localizer, placed.chunk.sample_rate
        if localizer is None or placed.placement.restart:
            self._earlier_seconds += self._frames / localizer.sample_rate if localizer else 0.0
            self._frames, self._last_stamp = 0, -math.inf
            self._follower = YawFollower(self.head, self.settings.on_head)
            self._localizer = None  # If this rate is refused, so is the next chunk's.
            self._localizer = localizer = Localizer(
                self.model,
                rate,
                front_only=self.settings.front_only,
                tilt_towards=-self.settings.mounting_yaw,
                speech_model=self.settings.speech_choice,
            )
        elif lost := round(placed.placement.lost * rate):
            localizer.skip(lost)
            self._frames += lost
        localizer.activity_threshold = self.settings.activity_threshold
        localizer.voice, localizer.voices = self.voice, self.voices
        return localizer

    def _localize(self, run: list[_Placed]) -> list[StampedEstimate]:
        localizer = self._localizer_for(run[0])
        rate, before = localizer.sample_rate, self._frames
        parts = [placed.chunk.samples for placed in run]
        ends = list(accumulate(map(len, parts)))
        unseen_turns: dict[int, float] = {}

        def stamp_at(frame: int) -> float:
            index = bisect_left(ends, frame)
            return self._end(run[index]) - (ends[index] - frame) / rate

        def yaw_at(frame: int) -> float | None:
            yaw = self._follower.advance(stamp_at(frame))
            centre = self.settings.centre if self.settings.on_head and self.head.neck else 0.0
            facing = (self.settings.mounting_yaw - centre) * self.settings.front_only
            unseen_turns[frame] = self._follower.unseen_turn - facing
            # The localizer's front is that of the microphones at a yaw of zero.
            return (yaw or 0.0) + facing if facing else yaw

        def tilt_at(frame: int) -> float | None:
            if (tilt := self.head.tilt.at(stamp_at(frame))) is not None:
                self._tilt = tilt
            return self._tilt

        tilts = tilt_at if self.settings.on_head and self.head.tilt else None
        samples = np.concatenate(parts) if len(parts) > 1 else parts[0]
        self._frames += len(samples)
        voice_age = (block_length(rate) + localizer.voice_delay) / rate
        results = []
        for estimate in localizer.process(
            samples, yaw_at, muted=run[0].muted, head_tilt=tilts, speaking=run[0].speaking
        ):
            frame = round(estimate.time * rate) - before
            self._last_stamp = stamp = max(stamp_at(frame), self._last_stamp + 1e-6)
            if self._earlier_seconds or unseen_turns[frame]:
                time = estimate.time + self._earlier_seconds
                head_yaw = estimate.head_yaw + unseen_turns[frame]
                estimate = replace(estimate, time=time, head_yaw=head_yaw)
            if self.settings.mounting_yaw_deg:
                estimate = _rotated(estimate, self.settings.mounting_yaw)
            results.append(StampedEstimate(stamp, estimate, rate, stamp - voice_age))
        return results


def _continues(previous: _Placed, placed: _Placed) -> bool:
    """True if the two can go into the `Localizer` as one chunk."""
    return (
        not (placed.placement.restart or placed.placement.lost)
        and (placed.muted, placed.speaking) == (previous.muted, previous.speaking)
        and placed.chunk.samples.dtype == previous.chunk.samples.dtype
    )


def _rotated(estimate: Estimate, yaw: float) -> Estimate:
    """From the microphones' frame to the head's."""
    steps, share = divmod(yaw / math.tau * len(estimate.posterior), 1)
    posterior = np.roll(estimate.posterior, int(steps))
    return replace(
        estimate,
        azimuth=angles.wrap(estimate.azimuth + yaw),
        posterior=((1 - share) * posterior + share * np.roll(posterior, 1)).astype(np.float32),
        sources=tuple(
            replace(source, azimuth=angles.wrap(source.azimuth + yaw))
            for source in estimate.sources
        ),
    )
