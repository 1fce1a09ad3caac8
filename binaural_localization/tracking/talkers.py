"""Who is where: up to three talkers, whose ids survive pauses and then expire."""

import math
from itertools import count

from binaural_localization.tracking.glimpse import Glimpse
from binaural_localization.tracking.sides import Sides
from binaural_localization.tracking.talker import SPEAKING_BLOCKS, Talker
from binaural_localization.tracking.wiring import bounded

MOST_TALKERS = 3
EXPIRY_BLOCKS = 250
"""Ten seconds of silence."""
RECENT_BLOCKS = 25
FIRST_SCORE = 2.5
FURTHER_SCORE = 2.9
"""Sightings that confirm a talker: alone, and beside another, whose echo it might be."""


class Talkers:
    """Assigns each glimpse to a talker."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._ids = count(1)
        self._tentative: list[Talker] = []
        self.confirmed: list[Talker] = []
        """Oldest first."""
        self._earlier_miswiring = 0.0

    @property
    def miswiring(self) -> float:
        """The log odds, by all talkers so far, that the ears or the neck's sign are reversed."""
        now = sum([talker.miswiring for talker in self.confirmed])
        return bounded(self._earlier_miswiring + now)

    def age(self) -> bool:
        """Let one block pass. True if a talker has just fallen silent or expired."""
        changed = False
        for talker in self.confirmed + self._tentative:
            talker.age()
            changed |= talker.silent_blocks == SPEAKING_BLOCKS
            if talker.silent_blocks > (EXPIRY_BLOCKS if talker.id else RECENT_BLOCKS):
                self._drop(talker)
                changed = True
        return changed

    def match(self, folded: float, yaw: float) -> Talker | None:
        """The talker that a sound at this folded azimuth most likely comes from."""
        best, least = None, math.inf
        for talker in self.confirmed:
            if (miss := talker.miss(folded, yaw)) < 1 and miss < least:
                best, least = talker, miss
        if best:
            return best
        for talker in self._tentative:
            # One stray block is likelier to be near by chance than several are.
            if (miss := talker.miss(folded, yaw)) < 1 and miss - talker.score < least:
                best, least = talker, miss - talker.score
        return best

    def hear(self, glimpse: Glimpse) -> bool:
        """Take in a glimpse, and say whether it is to be believed as a source.

        While the servos may be sounding, a new voice is believed once it stays put in the room.
        """
        if self._tentative and not glimpse.servos:
            self._tentative = [talker for talker in self._tentative if talker.score]
        talker = self.match(glimpse.folded, glimpse.yaw)
        if talker is None and glimpse.hit:
            talker = Talker(glimpse, self._sides)
            self._tentative.append(talker)
        if talker is None or not self._believes(talker, glimpse):
            return False
        talker.hear(glimpse)
        if talker.id is None:
            self._consider(talker)
        return glimpse.hit

    @staticmethod
    def _believes(talker: Talker, glimpse: Glimpse) -> bool:
        if talker.id and talker.silent_blocks <= RECENT_BLOCKS:
            return True
        return glimpse.hit and not (glimpse.servos and talker.may_be_servos(glimpse))

    def _consider(self, talker: Talker) -> None:
        others = any(other.silent_blocks < RECENT_BLOCKS for other in self.confirmed)
        if talker.score < (FURTHER_SCORE if others else FIRST_SCORE):
            return
        if len(self.confirmed) == MOST_TALKERS:
            self._drop(max(self.confirmed, key=lambda other: other.silent_blocks))
        talker.id = next(self._ids)
        self._tentative.remove(talker)
        self.confirmed.append(talker)

    def _drop(self, talker: Talker) -> None:
        if talker.id:
            self._earlier_miswiring = bounded(self._earlier_miswiring + talker.miswiring)
        (self.confirmed if talker.id else self._tentative).remove(talker)
