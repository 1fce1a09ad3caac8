"""Who has the floor: whom the one voice is of."""

from collections.abc import Collection, Sequence

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.tracking.source import Source

GAP_BLOCKS = blocks_in(0.16)
"""Longer than the gaps between words, and shorter than the usual one between two people's turns."""
NO_VOICE = 0.05
"""A track that is less likely speech than this has shown that it is none."""


class Floor:
    """A talker keeps it until they stop. It then goes to the next sound at once, since waiting to
    know that for speech would lose a word."""

    def __init__(self) -> None:
        self._holder, self._spoken, self._gap = 0, 0.0, 0

    def holder(self, sources: Sequence[Source], latest: Source, voiced: Collection[int]) -> Source:
        """`latest` is the tracker's choice, and `voiced` the ids that are speech in this block."""
        voices = [s for s in sources if s.speech is None or s.speech > NO_VOICE]
        held = next((source for source in voices if source.id == self._holder), None)
        self._gap += 1
        if held and (held.id in voiced or (held.talking and held.spoken > self._spoken)):
            self._gap = 0
        if held and self._gap < GAP_BLOCKS:
            chosen = held
        else:
            # The earliest in this list is preferred.
            candidates = [
                *(source for source in voices if source.id in voiced),
                *(source for source in voices if source.id == latest.id),
                *([] if latest.id else [latest]),
                *(source for source in voices if source.active),
            ]
            chosen = candidates[0] if candidates else held or latest
        self._holder, self._spoken = chosen.id, chosen.spoken
        return chosen
