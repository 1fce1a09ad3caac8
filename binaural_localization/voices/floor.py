"""Who has the floor: whom the one voice is of."""

from collections.abc import Sequence
from dataclasses import dataclass

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.track import PAUSE_BLOCKS

GAP_BLOCKS = blocks_in(0.16)
"""Longer than the gaps between words, and shorter than the usual one between two people's turns."""

# Chosen on the tuning half of `benchmarks.voices.intelligibility`.
MEMORY = block_decay(1.0)
"""Of how much each has said."""
OUTTALKED = 3.0
"""Of two who talk at once, one takes the floor by saying so many times as much."""


@dataclass
class _Turn:
    spoken: float
    said: float = 0.0
    """A leaky sum of the blocks that were theirs."""
    gap: int = PAUSE_BLOCKS
    """Blocks since the last of those."""
    length: int = 0
    """Blocks since the first of those after a pause."""

    def advance(self, source: Source) -> None:
        sounded, self.spoken = source.spoken > self.spoken, source.spoken
        self.said = MEMORY * self.said + sounded
        self.length = 0 if self.gap >= PAUSE_BLOCKS else self.length + 1
        self.gap = 0 if sounded else self.gap + 1


class Floor:
    """A talker keeps it until they stop or are outtalked. After they stop, it goes to the next
    sound at once, since waiting to know that for speech would lose a word."""

    def __init__(self) -> None:
        self._holder = 0
        self._turns: dict[int, _Turn] = {}

    def holder(self, sources: Sequence[Source], latest: Source) -> Source:
        """`latest` is the likeliest to have sounded last: one of `sources`, or else has no id."""
        turns = self._turns = {s.id: self._turns.get(s.id) or _Turn(0.0) for s in sources}
        for source in sources:
            turns[source.id].advance(source)
        voices = {source.id: source for source in sources if not source.other_sound}
        for source in voices.values():
            if not turns[source.id].gap and self._yields_to(source, voices.get(self._holder)):
                self._holder = source.id
        if self._holder not in voices:
            return latest
        resting = all(turns[track].gap >= GAP_BLOCKS for track in voices)
        return latest if resting and not latest.id else voices[self._holder]

    def _yields_to(self, rival: Source, holder: Source | None) -> bool:
        if holder is None:
            return True
        own, other = self._turns[holder.id], self._turns[rival.id]
        replies = own.gap >= GAP_BLOCKS and other.length <= own.gap
        outtalks = other.said > OUTTALKED * own.said and rival.talking
        return replies or outtalks or own.gap >= PAUSE_BLOCKS
