"""Steps that live procedures share. Each is a generator that is sent the audio as it comes."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar, cast

import numpy as np

from binaural_localization.calibration.sound import Array, Audio, Hearing, hear
from binaural_localization.calibration.takes import Take, source_in
from binaural_localization.errors import BinauralError

WINDOW_SECONDS = 1.5
STEP_SECONDS = 0.5
PATIENCE_SECONDS = 15.0


@dataclass(frozen=True, eq=False)
class Moment:
    """A chunk of (frames, 2) float audio, and the head's yaw at its end if that is known."""

    audio: Audio
    sample_rate: int
    yaw: float | None = None

    @property
    def seconds(self) -> float:
        return len(self.audio) / self.sample_rate


Result = TypeVar("Result")
Script = Generator[None, Moment, Result]


class Keeper(Protocol):
    """Where a live procedure puts each recording as soon as it has it."""

    def keep(self, take: Take) -> None: ...

    def keep_background(self, audio: Audio, sample_rate: int) -> None: ...


class Tape:
    """Moments of one sample rate, joined. A change of rate starts it again."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.seconds = 0.0

    def add(self, moment: Moment) -> None:
        if self.moments and moment.sample_rate != self.sample_rate:
            self.keep_last(0)
        self.moments.append(moment)
        self.seconds += moment.seconds

    def keep_last(self, seconds: float) -> None:
        while self.moments and self.seconds - self.moments[0].seconds >= seconds - 1e-6:
            self.seconds -= self.moments.pop(0).seconds

    @property
    def sample_rate(self) -> int:
        return self.moments[0].sample_rate

    @property
    def audio(self) -> Audio:
        return np.concatenate([moment.audio for moment in self.moments])

    def hear(self) -> Hearing:
        return hear(self.audio, self.sample_rate)


def run(script: Script[Result], moments: Iterable[Moment]) -> Result:
    """Send `script` the moments until it returns."""
    try:
        next(script)
        for moment in moments:
            script.send(moment)
    except StopIteration as stop:
        return cast(Result, stop.value)
    raise BinauralError("The audio ended before the recording was complete.")


def record(seconds: float, tape: Tape | None = None) -> Script[Tape]:
    """So many more seconds."""
    tape = tape or Tape()
    while seconds > 1e-6:
        moment = yield
        tape.add(moment)
        seconds -= moment.seconds
    return tape


def next_window(tape: Tape) -> Script[Hearing]:
    """Slide `tape` on by a step, and hear it."""
    yield from record(max(STEP_SECONDS, WINDOW_SECONDS - tape.seconds), tape)
    tape.keep_last(WINDOW_SECONDS)
    return tape.hear()


def record_source(seconds: float, floor: Array | None) -> Script[Tape]:
    """At least `seconds`, and on through pauses until half as much is the source's, or patience
    ends. With a background's `floor`, a steady sound above it is a source too."""
    tape = yield from record(seconds)
    for _ in range(round(PATIENCE_SECONDS / STEP_SECONDS)):
        hearing = tape.hear()
        source = source_in(hearing, floor)
        if (source and source.seconds >= 0.4 * seconds) or hearing.clipped > 0.3:
            break
        yield from record(STEP_SECONDS, tape)
    return tape
