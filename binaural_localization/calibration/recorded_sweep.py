"""Takes from a recording of a sweep: one for each rest of the head, labelled from its yaw."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from binaural_localization import angles
from binaural_localization.behaviour.joint import STILL
from binaural_localization.calibration.listening import (
    STEP_SECONDS,
    WINDOW_SECONDS,
    ChunkBuffer,
    YawChunk,
)
from binaural_localization.calibration.side_check import SWAPPED_EARS, SideCheck
from binaural_localization.calibration.sound import Array, CrossSpectra, hear, polarity_of
from binaural_localization.calibration.sweep import NEAR
from binaural_localization.calibration.takes import HeardTake, Take, hear_takes, sources
from binaural_localization.errors import BinauralError

SETTLE_SECONDS = 0.3
LEAST_REST_SECONDS = 1.0
LONGEST_TAKE_SECONDS = 30.0
LEAST_REAR_TAKES = 3


@dataclass(frozen=True, eq=False)
class RecordedSweep:
    takes: list[HeardTake]
    floor: Array | None
    left_was_heard: bool
    """Whether it opens with a sound from the left, which shows that the ears are not swapped."""


def read_sweep(chunks: Iterable[YawChunk], mounting_yaw: float = 0.0) -> RecordedSweep:
    """The source is straight ahead of yaw 0 and, for a second sweep, straight behind."""
    side_check, at_side_check = SideCheck(), set()

    def takes() -> Iterator[Take]:
        for index, (rest, start, yaw, buffer) in enumerate(_rests(chunks)):
            audio = buffer.audio
            if rest < 2 and abs(yaw) < NEAR:
                at_side_check.add(index)
                window, step = (
                    round(s * buffer.sample_rate) for s in (WINDOW_SECONDS, STEP_SECONDS)
                )
                for first in range(0, len(audio) - window + 1, step):
                    side_check.hear(hear(audio[first : first + window], buffer.sample_rate))
            name = f"{start:.1f} to {start + buffer.seconds:.1f} s"
            yield Take(name, angles.wrap(-yaw - mounting_yaw), audio, buffer.sample_rate)

    heard = hear_takes(takes())
    if len({round(take.azimuth / NEAR) for take in heard}) < 3:
        raise BinauralError(
            "The head rests in fewer than three positions. Record it stepping through its range, "
            "with 3 s at each stop, as calibrate.launch.xml does."
        )
    swept = [take for index, take in enumerate(heard) if index not in at_side_check]
    delays = _delays(swept, None)
    known = delays[np.isfinite(delays)]
    # With ears that sit unevenly, a source ahead has a delay too, but a small one.
    cued = len(known) > 1 and abs(side_check.side) > 0.4 * np.ptp(known) / 2 > 0
    if cued and side_check.side < 0:
        raise BinauralError(SWAPPED_EARS)
    floor = side_check.floor if cued else None
    chosen = swept if cued else heard
    return RecordedSweep(_with_rear(chosen, _delays(chosen, floor)), floor, bool(cued))


def _rests(chunks: Iterable[YawChunk]) -> Iterator[tuple[int, float, float, ChunkBuffer]]:
    """Each rest's number, start, yaw and audio. A long one comes in parts."""
    buffer, time, rested, number = ChunkBuffer(), 0.0, 0.0, 0
    anchor: float | None = None
    for chunk in _then_an_end(chunks):
        still = anchor is not None and chunk.yaw is not None and abs(chunk.yaw - anchor) < STILL
        if not still or buffer.seconds >= LONGEST_TAKE_SECONDS:
            if buffer.seconds >= LEAST_REST_SECONDS:
                yaw = float(np.median([one.yaw or 0.0 for one in buffer.chunks]))
                yield number, time - buffer.seconds, yaw, buffer
            buffer = ChunkBuffer()
        if not still:
            number += rested >= SETTLE_SECONDS + LEAST_REST_SECONDS
            anchor, rested = chunk.yaw, 0.0
        elif (rested := rested + chunk.seconds) - chunk.seconds >= SETTLE_SECONDS:
            buffer.add(chunk)
        time += chunk.seconds


def _then_an_end(chunks: Iterable[YawChunk]) -> Iterator[YawChunk]:
    yield from chunks
    yield YawChunk(np.zeros((0, 2)), 1)


def _delays(takes: list[HeardTake], floor: Array | None) -> Array:
    found = sources(takes, floor)
    polarity = polarity_of([one for one in found if isinstance(one, CrossSpectra)])
    return np.array(
        [one.delay(polarity) if isinstance(one, CrossSpectra) else math.nan for one in found]
    )


def _with_rear(takes: list[HeardTake], delays: Array) -> list[HeardTake]:
    """From where the delay begins to run against the neck, the source is behind."""
    sines = np.sin([take.azimuth for take in takes])
    lateral = np.flatnonzero((np.abs(sines) > 0.2) & np.isfinite(delays))
    if len(lateral) < 2 * LEAST_REAR_TAKES:
        return takes
    central = delays[(np.abs(sines) <= 0.2) & np.isfinite(delays)]
    centre = np.median(central) if len(central) else 0.0
    votes = np.cumsum(np.sign(sines * (delays - centre))[lateral])
    before, after = votes, votes[-1] - votes
    last = int(np.argmax(np.abs(before - after)))
    if (
        before[last] * after[last] >= 0
        or min(abs(before[last]), abs(after[last])) < LEAST_REAR_TAKES
    ):
        return takes
    # Between the two sweeps, a take at the centre could be from either side.
    rear = takes[lateral[last + 1] :]
    turned = [replace(take, azimuth=angles.wrap(take.azimuth + math.pi)) for take in rear]
    return takes[: lateral[last] + 1] + turned
