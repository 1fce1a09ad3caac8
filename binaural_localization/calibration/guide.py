"""Recording round a still head, with a person who is told where to stand."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from binaural_localization.calibration.listening import (
    ChunkBuffer,
    Procedure,
    TakeStore,
    record,
    record_source,
)
from binaural_localization.calibration.sound import Array
from binaural_localization.calibration.takes import (
    CLIPPED_SHARE,
    Flaw,
    Take,
    channel_advice,
    hear_takes,
    sources,
)
from binaural_localization.calibration.verdict import degrees
from binaural_localization.errors import BinauralError

BACKGROUND_SECONDS = 2.0
ATTEMPTS = 3
_WORTH_REPEATING = (Flaw.SILENT, Flaw.SHORT, Flaw.CLIPPED, Flaw.NOISY, Flaw.CHANNEL)


@dataclass(frozen=True)
class Guide:
    say: Callable[[str], None]
    pause: float
    """Seconds to get to the next place."""
    seconds: float
    """The least length of a take."""
    channels: Sequence[int] = ()
    """What the user calls an array's microphones."""

    def background(self) -> Procedure[ChunkBuffer]:
        self.say("Keep quiet for a moment, with any loudspeaker off.")
        return (yield from record(BACKGROUND_SECONDS))

    def take(self, azimuth: float, floor: Array, step: str) -> Procedure[Take]:
        self.say(f"{step}: go {place(azimuth)}. Recording starts in {self.pause:g} s.")
        yield from record(self.pause)
        self.say("Speak towards the robot, or play a noise, until the next instruction.")
        buffer = yield from record_source(self.seconds, floor)
        return Take(degrees(azimuth), azimuth, buffer.audio, buffer.sample_rate)

    def circuit(self, azimuths: Sequence[float], store: TakeStore) -> Procedure[None]:
        """A take at each of `azimuths`, kept at once. A flawed one is asked for again."""
        room = yield from self.background()
        floor = room.hear().floor
        for number, azimuth in enumerate(azimuths, 1):
            for attempts_left in reversed(range(ATTEMPTS)):
                take = yield from self.take(azimuth, floor, f"{number} of {len(azimuths)}")
                if (flaw := flaw_of(take, floor)) is None:
                    break
                advice = flaw.advice
                if flaw is Flaw.CHANNEL:
                    advice = channel_advice(take.audio, take.sample_rate, self.channels)
                problem = f"{flaw.value.capitalize()} at {take.name}. {advice}"
                if not attempts_left or flaw not in _WORTH_REPEATING:
                    raise BinauralError(problem)
                self.say(problem)
            if number == 1:
                store.keep_background(room.audio, room.sample_rate)
            store.keep(take)


def flaw_of(take: Take, floor: Array) -> Flaw | None:
    """What can be told from one take alone."""
    heard = hear_takes([take])
    (source,) = sources(heard, floor)
    if isinstance(source, Flaw):
        return source
    if heard[0].channel_faults:
        return Flaw.CHANNEL
    return Flaw.CLIPPED if heard[0].analysis.clipped > CLIPPED_SHARE else None


def place(azimuth: float) -> str:
    """Where to stand, in words."""
    size = abs(round(math.degrees(azimuth)))
    side = "left" if azimuth > 0 else "right"
    if size % 180 == 0:
        return f"straight {'behind' if size else 'ahead of'} the robot"
    hint = {45: ", halfway to its ear", 90: ", in line with its ears"}.get(size, "")
    hint = hint or (", behind it" if size > 90 else "")
    return f"{size}° to the robot's own {side}{hint}"
