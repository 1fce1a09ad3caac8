"""Who has the floor: whom the one voice is of."""

from collections.abc import Sequence
from dataclasses import dataclass

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.tracking.source import Source

GAP_BLOCKS = blocks_in(0.16)
"""Longer than the gaps between words, and shorter than the usual one between two people's turns."""
LONG_BLOCKS = blocks_in(30.0)
"""A turn that has lasted so long, as a television's has, goes to anyone who is louder."""

# Chosen on the tuning half of `benchmarks.voices.intelligibility`.
MEMORY = block_decay(4.0)
"""Of each one's level. It runs only while they are heard."""
UNPROVEN_BLOCKS = blocks_in(0.2)
"""A rival's level counts so much silence too, so that one loud syllable does not take the floor."""
BREAK_BLOCKS, LOST_BLOCKS = blocks_in(1.0), blocks_in(1.6)
"""Gaps: longer than another voice usually hides one for, and after which a turn is over."""
OUTTALKED = 4.0
"""Of two who talk at once, one takes the floor with so many times the power."""


@dataclass
class _Turn:
    spoken: float
    said: float = 0.0
    blocks: float = 0.0
    """Leaky sums over the blocks that were theirs: of their power, and of their number."""
    gap: int = LOST_BLOCKS
    """Blocks since the last of those."""
    length: int = 0
    """Blocks since the first of those in this turn."""
    unbroken: int = 0
    """Likewise, since their last break."""

    def advance(self, source: Source, power: float) -> None:
        sounded, self.spoken = source.spoken > self.spoken, source.spoken
        if sounded:
            self.said, self.blocks = MEMORY * self.said + power, MEMORY * self.blocks + 1
        self.length = 0 if self.gap >= LOST_BLOCKS else self.length + 1
        self.unbroken = 0 if self.gap >= BREAK_BLOCKS else self.unbroken + 1
        self.gap = 0 if sounded else self.gap + 1


class Floor:
    """A talker keeps it until their turn is over or they are outtalked. In their pauses it is lent
    to the next sound at once, since waiting to know that for speech would lose a word."""

    def __init__(self) -> None:
        self._owner = 0
        self._turns: dict[int, _Turn] = {}

    def holder(self, sources: Sequence[Source], latest: Source, power: float) -> Source:
        """`latest` is the likeliest to have sounded last: one of `sources`, or else has no id.

        `power` is the block's.
        """
        turns = self._turns = {s.id: self._turns.get(s.id) or _Turn(0.0) for s in sources}
        for source in sources:
            turns[source.id].advance(source, power)
        voices = {source.id: source for source in sources if not source.speech_ruled_out}
        if not voices:
            return latest
        last = min(voices, key=lambda track: turns[track].gap)
        if self._owner not in voices or self._is_lost(voices[last]):
            self._owner = last
        own, other = turns[self._owner], turns[last]
        if other.gap >= GAP_BLOCKS and not latest.id:
            return latest
        # The longer two have talked at once, the less a gap says: one may only hide the other.
        overlap = other.unbroken - own.gap
        return voices[last if own.gap >= max(GAP_BLOCKS, overlap) else self._owner]

    def _is_lost(self, rival: Source) -> bool:
        own, other = self._turns[self._owner], self._turns[rival.id]
        margin = OUTTALKED if own.length < LONG_BLOCKS else 1
        # By level, and not by who has said more of late: any pause would then lose the floor.
        louder = other.said * own.blocks > margin * own.said * (other.blocks + UNPROVEN_BLOCKS)
        return own.gap >= LOST_BLOCKS or (rival.talking and louder)
