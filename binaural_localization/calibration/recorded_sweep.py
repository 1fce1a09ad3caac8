"""Takes from a recording of a sweep: one for each rest of the head, labelled from its yaw."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from binaural_localization import angles
from binaural_localization.behaviour.joint import STILL
from binaural_localization.calibration.delay_curve import plane_wave
from binaural_localization.calibration.listening import (
    STEP_SECONDS,
    WINDOW_SECONDS,
    ChunkBuffer,
    YawChunk,
)
from binaural_localization.calibration.side_check import SWAPPED_EARS, SideCheck
from binaural_localization.calibration.sound import Array, CrossSpectra, hear, polarity_of, size_of
from binaural_localization.calibration.sweep import NEAR
from binaural_localization.calibration.takes import HeardTake, Take, hear_takes, sources
from binaural_localization.errors import BinauralError

SETTLE_SECONDS = 0.3
LEAST_REST_SECONDS = 1.0
LONGEST_TAKE_SECONDS = 30.0
LEAST_REAR_TAKES = 3
REAR_MISFIT = 0.5
"""A second sweep from behind must leave less than this share of the delays' misfit."""


@dataclass(frozen=True, eq=False)
class RecordedSweep:
    takes: list[HeardTake]
    floor: Array | None
    left: Array | None
    """The delays of the sound from the left that it opens with, if it does. That shows that two
    ears are not swapped, and which way round an array is."""


def read_sweep(chunks: Iterable[YawChunk], mounting_yaw: float = 0.0) -> RecordedSweep:
    """The source is straight ahead of yaw 0 and, for a second sweep, straight behind."""
    side_check = SideCheck()
    at_side_check = set()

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
    if not _opens_from_the_side(side_check, swept):
        return RecordedSweep(_with_rear(heard, None), None, None)
    if side_check.swapped:
        raise BinauralError(SWAPPED_EARS)
    return RecordedSweep(_with_rear(swept, side_check.floor), side_check.floor, side_check.side)


def _opens_from_the_side(side_check: SideCheck, swept: list[HeardTake]) -> bool:
    if side_check.side is None or len(side_check.side) > 1:
        return side_check.left_behind()
    _, delays = _delays(swept, None)
    # With ears that sit unevenly, a source ahead has a delay too, but a small one.
    return bool(len(delays) > 1 and size_of(side_check.side) > 0.4 * np.ptp(delays) / 2 > 0)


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


def _delays(takes: list[HeardTake], floor: Array | None) -> tuple[list[int], Array]:
    """The indices of the takes that have a source, and its (takes, pairs) delays."""
    found = {i: one for i, one in enumerate(sources(takes, floor)) if isinstance(one, CrossSpectra)}
    polarity = polarity_of(list(found.values()))
    return list(found), np.array([one.delays(polarity) for one in found.values()])


def _with_rear(takes: list[HeardTake], floor: Array | None) -> list[HeardTake]:
    """From where the delays begin to run against the neck, the source is behind."""
    heard, delays = _delays(takes, floor)
    azimuths = np.array([takes[index].azimuth for index in heard])
    lateral = np.abs(np.sin(azimuths)) > 0.2
    indices, azimuths, delays = np.array(heard)[lateral], azimuths[lateral], delays[lateral]
    if len(indices) < 2 * LEAST_REAR_TAKES:
        return takes

    def misfit(first_behind: int) -> float:
        labels = azimuths + math.pi * (np.arange(len(azimuths)) >= first_behind)
        return float(size_of(plane_wave(labels, delays)(labels) - delays).sum())

    first = min(range(LEAST_REAR_TAKES, len(indices) - LEAST_REAR_TAKES + 1), key=misfit)
    if misfit(first) > REAR_MISFIT * misfit(len(indices)):
        return takes
    # Between the two sweeps, a take at the centre could be from either side.
    rear = takes[indices[first] :]
    turned = [replace(take, azimuth=angles.wrap(take.azimuth + math.pi)) for take in rear]
    return takes[: indices[first - 1] + 1] + turned
