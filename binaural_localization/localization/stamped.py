"""The `Localizer` on a robot's clock: stamped chunks and joint states in, stamped estimates out.

The node and the bag reader both run this, so a bag gives the robot's result.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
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
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.hearing import Heard
from binaural_localization.localization.localizer import Gap, Localizer
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.localization.yaw import HeadYaw, YawFollower
from binaural_localization.model.model import Model
from binaural_localization.voices import silero
from binaural_localization.voices.separation import Sounds

_LONGEST_WAIT = 0.5


@dataclass(frozen=True, slots=True)
class StampedEstimate:
    """An estimate, and the capture time in seconds of the last sample that it heard."""

    stamp: float
    estimate: Estimate
    sample_rate: int = 0
    voice_stamp: float = math.nan
    """The capture time of the first sample of `estimate.voice` and `estimate.voices`."""


class LastSounds(NamedTuple):
    """The voices from the last estimate's up to where the audio breaks off."""

    time: float
    """Of that place, as `Estimate.time` counts."""
    sample_rate: int
    sounds: Sounds


class _Start(NamedTuple):
    sample_rate: int


class _Blocks(NamedTuple):
    heard: Heard
    times: list[float]
    stamps: list[float]
    unseen_turns: list[float]


class _Cut(NamedTuple):
    gap: Gap
    time: float


Step = _Start | _Blocks | _Cut
"""What `StampedLocalizer.hear` hands to `follow`. It can be pickled."""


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
    `voices`, which are the `Localizer`'s. Like that, it has two halves: `hear` and `follow`.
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
        # One for each half, which may be in different processes.
        self._hearing: Localizer | None = None
        self._following: Localizer | None = None
        self._follower = YawFollower(self.head, self.settings.on_head)
        self.has_heard = False
        """Whether the audio has filled a block yet."""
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
        return list(self.follow(self.hear(*chunks)))

    def flush(self) -> list[StampedEstimate]:
        """At the stream's end: the estimates of audio that still waits for joint states."""
        return list(self.follow(self._release(len(self._waiting))))

    def hear(self, *chunks: AudioChunk) -> Iterator[Step]:
        """The first half of `process`. Take all the steps before the next call."""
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

    def hear_end(self) -> Iterator[Step]:
        """The first half of `flush`, and a last step that completes the voices."""
        yield from self._release(len(self._waiting))
        yield from self._cut(0)

    def follow(
        self, steps: Iterable[Step], on_cut: Callable[[LastSounds], None] = lambda last: None
    ) -> Iterator[StampedEstimate]:
        """The second half of `process`."""
        for step in steps:
            if isinstance(step, _Start):
                self._following = self._new_localizer(step.sample_rate)
            elif localizer := self._following:
                localizer.voice, localizer.voices = self.voice, self.voices
                if isinstance(step, _Cut):
                    on_cut(LastSounds(step.time, localizer.sample_rate, localizer.bridge(step.gap)))
                else:
                    yield from self._estimates(localizer, step)

    def _end(self, placed: _Placed) -> float:
        return placed.placement.start + placed.chunk.duration - self.settings.audio_latency_s

    def _release(self, count: int) -> Iterator[Step]:
        runs: list[list[_Placed]] = []
        for placed in self._waiting[:count]:
            if not (runs and _continues(runs[-1][-1], placed)):
                runs.append([])
            runs[-1].append(placed)
        del self._waiting[:count]
        for run in runs:
            yield from self._hear_run(run)

    def _new_localizer(self, sample_rate: int) -> Localizer:
        return Localizer(
            self.model,
            sample_rate,
            front_only=self.settings.front_only,
            tilt_towards=-self.settings.mounting_yaw,
            speech_model=self.settings.speech_choice,
        )

    def _cut(self, lost: int) -> Iterator[Step]:
        if localizer := self._hearing:
            time = self._earlier_seconds + self._frames / localizer.sample_rate
            self._frames += lost
            yield _Cut(localizer.cut(lost), time)

    def _hear_run(self, run: list[_Placed]) -> Iterator[Step]:
        localizer, rate = self._hearing, run[0].chunk.sample_rate
        if localizer is None or run[0].placement.restart:
            yield from self._cut(0)
            self._earlier_seconds += self._frames / localizer.sample_rate if localizer else 0.0
            self._frames, self._last_stamp = 0, -math.inf
            self._follower = YawFollower(self.head, self.settings.on_head)
            self._hearing = None  # If this rate is refused, so is the next chunk's.
            self._hearing = localizer = self._new_localizer(rate)
            yield _Start(rate)
        elif lost := round(run[0].placement.lost * rate):
            yield from self._cut(lost)
        localizer.activity_threshold = self.settings.activity_threshold
        before = self._frames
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
        for heard, times in localizer.hear(samples, yaw_at, run[0].muted, tilts, run[0].speaking):
            self.has_heard, blocks = True, _Blocks(heard, [], [], [])
            for time in times:
                frame = round(time * rate) - before
                self._last_stamp = max(stamp_at(frame), self._last_stamp + 1e-6)
                blocks.times.append(time + self._earlier_seconds)
                blocks.stamps.append(self._last_stamp)
                blocks.unseen_turns.append(unseen_turns[frame])
            yield blocks

    def _estimates(self, localizer: Localizer, blocks: _Blocks) -> Iterator[StampedEstimate]:
        heard, times, stamps, turns = blocks
        estimates, rate = localizer.follow(heard, times), localizer.sample_rate
        voice_age = (block_length(rate) + localizer.voice_delay) / rate
        for estimate, stamp, turn in zip(estimates, stamps, turns, strict=True):
            if turn:
                estimate = replace(estimate, head_yaw=estimate.head_yaw + turn)
            if self.settings.mounting_yaw_deg:
                estimate = _rotated(estimate, self.settings.mounting_yaw)
            yield StampedEstimate(stamp, estimate, rate, stamp - voice_age)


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
