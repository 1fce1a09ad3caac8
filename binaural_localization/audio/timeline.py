"""Places chunks of audio in time: finds gaps, duplicates, reordering and jumps of the clock."""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from binaural_localization.audio.clock import Lateness

_EXACT = 2e-5
"""Seconds. Stamps that step by the chunk's length to within this are counted from samples."""
_STEADY = 0.011
"""The same as a share of the chunk, for stamps that are being slewed to follow another clock."""
_SMALLEST_GAP = 0.005
_SMALLEST_GAP_IN_JITTER = 0.02
_PATIENCE = 0.5
"""Seconds for which jittery stamps must stay late before audio counts as lost."""
_SURELY_LOST = 2.0
_REORDER_WINDOW = 1.0
_REWOUND_AFTER = 0.25
"""Seconds of old audio in a row that are a jump back, and not stragglers."""
_LONGEST_GAP = 3600.0


@dataclass(frozen=True, slots=True, eq=False)
class AudioChunk:
    """(frames, microphones) samples, float or signed integer, with a time in seconds."""

    samples: NDArray[Any]
    sample_rate: int
    stamp: float
    on_arrival: bool = False
    """False: `stamp` is the first sample's time. True: it was taken after the last sample."""

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate

    @property
    def start(self) -> float:
        return self.stamp - self.duration if self.on_arrival else self.stamp


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a chunk belongs."""

    start: float
    """The first sample's time, cleared of jitter."""
    lost: float = 0.0
    """Seconds of audio missing before it."""
    restart: bool = False
    """It begins a new stream: the first, or after a jump of the clock or a change of rate."""


@dataclass(frozen=True)
class StreamCounts:
    """What has gone wrong with a stream so far."""

    gaps: int = 0
    lost_seconds: float = 0.0
    duplicates: int = 0
    late: int = 0
    restarts: int = 0


def stamp_of(message: Any, arrival: float) -> float:
    """A message's header stamp in seconds, or `arrival` if its publisher left that at zero."""
    stamp = message.header.stamp
    return float(stamp.sec + stamp.nanosec * 1e-9) or arrival


class Timeline:
    """Follows one stream.

    Stamps from a sample clock are believed at once. Any others are late by a varying amount, so
    time is counted in samples and held to the earliest stamps; only lateness that lasts is a gap.
    """

    def __init__(self) -> None:
        self.counts = StreamCounts()
        self._previous: AudioChunk | None = None
        self._expected = 0.0
        self._old_audio = 0.0
        self._seen: deque[tuple[float, bytes]] = deque(maxlen=64)
        self._step_errors: deque[float] = deque(maxlen=8)
        self._lateness = Lateness(3, 1024, _PATIENCE)

    def place(self, chunk: AudioChunk) -> Placement | None:
        """None for a chunk to drop: an empty one, a duplicate, or one whose time has passed."""
        previous = self._previous
        if not len(chunk.samples):
            return None
        if previous is None:
            return self._begin(chunk)
        step = chunk.stamp - previous.stamp
        is_duplicate = step <= 0 and _fingerprint(chunk) in self._seen
        # Equal stamps on different audio come from a coarse clock, such as a bag player's.
        is_old = step < 0 or is_duplicate
        self._old_audio = self._old_audio + chunk.duration if step < 0 else 0.0
        if (
            chunk.sample_rate != previous.sample_rate
            or not -_REORDER_WINDOW - chunk.duration < step < _LONGEST_GAP
            or self._old_audio > max(_REWOUND_AFTER, 2.5 * chunk.duration)
        ):
            self._count(restarts=1)
            return self._begin(chunk)
        if is_old:
            self._count(duplicates=is_duplicate, late=not is_duplicate)
            return None
        shift, is_gap = self._shift(chunk, previous)
        if is_gap:
            self._count(gaps=1, lost_seconds=shift)
        return self._accept(chunk, Placement(self._expected + shift, shift if is_gap else 0.0))

    def _shift(self, chunk: AudioChunk, previous: AudioChunk) -> tuple[float, bool]:
        """Seconds by which the chunk starts later than expected, and whether they were lost."""
        late = chunk.start - self._expected
        if self._is_believed(chunk, previous) or late <= 0 or late > _SURELY_LOST:
            self._lateness.clear()
            return late, late > _SMALLEST_GAP
        # By the stamps' clock, on which the burst that follows a stall takes no time.
        least, lasting = self._lateness.least(chunk.stamp, late)
        if not lasting:
            return 0.0, False
        self._lateness.clear()
        return least, least > max(_SMALLEST_GAP_IN_JITTER, 0.75 * chunk.duration)

    def _is_believed(self, chunk: AudioChunk, previous: AudioChunk) -> bool:
        if chunk.on_arrival:
            return False
        errors = sorted(self._step_errors)
        self._step_errors.append(error := abs(chunk.start - previous.start - previous.duration))
        if len(errors) < 2:
            return False
        usual, tolerance = errors[len(errors) // 2], _STEADY * previous.duration
        # An idle machine's arrival times are steady too, but their stalls are not whole chunks.
        beyond_whole_chunks = abs(math.remainder(error, previous.duration))
        advanced = chunk.start - previous.start > previous.duration / 2
        return usual < _EXACT or (advanced and max(usual, beyond_whole_chunks) < tolerance)

    def _begin(self, chunk: AudioChunk) -> Placement:
        for history in (self._seen, self._step_errors, self._lateness):
            history.clear()
        self._old_audio = 0.0
        return self._accept(chunk, Placement(chunk.start, restart=True))

    def _accept(self, chunk: AudioChunk, placement: Placement) -> Placement:
        self._previous = chunk
        self._expected = placement.start + chunk.duration
        self._seen.append(_fingerprint(chunk))
        return placement

    def _count(self, **more: float) -> None:
        totals = {name: getattr(self.counts, name) + amount for name, amount in more.items()}
        self.counts = replace(self.counts, **totals)


def _fingerprint(chunk: AudioChunk) -> tuple[float, bytes]:
    return chunk.stamp, chunk.samples[:32].tobytes()
