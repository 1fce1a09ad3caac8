"""Steps that live procedures share. Each is a generator that is sent the audio as it comes."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar, cast

import numpy as np

from binaural_localization.calibration.sound import Analysis, Array, Audio, hear
from binaural_localization.calibration.takes import Take, source_in
from binaural_localization.errors import BinauralError

WINDOW_SECONDS = 1.5
STEP_SECONDS = 0.5
PATIENCE_SECONDS = 15.0


@dataclass(frozen=True, eq=False)
class YawChunk:
    """Float audio as (frames, microphones), and the head's yaw at its end if that is known."""

    audio: Audio
    sample_rate: int
    yaw: float | None = None

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate


Result = TypeVar("Result")
Procedure = Generator[None, YawChunk, Result]


class TakeStore(Protocol):
    """Where a live procedure puts each recording as soon as it has it."""

    def keep(self, take: Take) -> None: ...

    def keep_background(self, audio: Audio, sample_rate: int) -> None: ...


class ChunkBuffer:
    """Chunks of one sample rate, joined. A change of rate starts it again."""

    def __init__(self) -> None:
        self.chunks: list[YawChunk] = []
        self.seconds = 0.0

    def add(self, chunk: YawChunk) -> None:
        if self.chunks and chunk.sample_rate != self.sample_rate:
            self.keep_last(0)
        self.chunks.append(chunk)
        self.seconds += chunk.seconds

    def keep_last(self, seconds: float) -> None:
        while self.chunks and self.seconds - self.chunks[0].seconds >= seconds - 1e-6:
            self.seconds -= self.chunks.pop(0).seconds

    @property
    def sample_rate(self) -> int:
        return self.chunks[0].sample_rate

    @property
    def audio(self) -> Audio:
        return np.concatenate([chunk.audio for chunk in self.chunks])

    def hear(self) -> Analysis:
        return hear(self.audio, self.sample_rate)


def run(procedure: Procedure[Result], chunks: Iterable[YawChunk]) -> Result:
    """Send `procedure` the chunks until it returns."""
    try:
        next(procedure)
        for chunk in chunks:
            procedure.send(chunk)
    except StopIteration as stop:
        return cast(Result, stop.value)
    raise BinauralError("The audio ended before the recording was complete.")


def record(seconds: float, buffer: ChunkBuffer | None = None) -> Procedure[ChunkBuffer]:
    """So many more seconds."""
    buffer = buffer or ChunkBuffer()
    while seconds > 1e-6:
        chunk = yield
        buffer.add(chunk)
        seconds -= chunk.seconds
    return buffer


def next_window(buffer: ChunkBuffer) -> Procedure[Analysis]:
    """Slide `buffer` on by a step, and hear it."""
    yield from record(max(STEP_SECONDS, WINDOW_SECONDS - buffer.seconds), buffer)
    buffer.keep_last(WINDOW_SECONDS)
    return buffer.hear()


def record_source(seconds: float, floor: Array | None) -> Procedure[ChunkBuffer]:
    """At least `seconds`, and on through pauses until half as much is the source's, or patience
    ends. With a background's `floor`, a steady sound above it is a source too."""
    buffer = yield from record(seconds)
    for _ in range(round(PATIENCE_SECONDS / STEP_SECONDS)):
        analysis = buffer.hear()
        source = source_in(analysis, floor)
        if (source and source.seconds >= 0.4 * seconds) or analysis.clipped > 0.3:
            break
        yield from record(STEP_SECONDS, buffer)
    return buffer
