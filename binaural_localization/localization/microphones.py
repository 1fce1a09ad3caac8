"""Which microphones work, and which way round they are wired, from pairs of neighbours.

The lead pair is examined in every block, and the others take turns at those with sound.
Two ears are the lead pair.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.noise import SEGMENT_BLOCKS, SEGMENTS
from binaural_localization.cues.pairs import as_index, pairs_of
from binaural_localization.cues.spectra import LEFT, RIGHT
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.health import Health
from binaural_localization.localization.pair_block import PairBlock
from binaural_localization.localization.wiring import Wiring

HEAD_METRES = 0.18
"""The lead pair is the one that is most like the ears for which activity was tuned."""
RELEARNING_BLOCKS = SEGMENTS * SEGMENT_BLOCKS
"""One that works again stays out until its background has been learnt anew."""
FAILED_BLOCKS = blocks_in(0.2)
"""One that is out for a shorter time has only lost some audio, and is not reported."""
_CULPRITS = {Status.DEAD_LEFT: LEFT, Status.DEAD_RIGHT: RIGHT, Status.MONO: RIGHT}
_OF_EITHER = (Status.UNRELATED, Status.DELAYED)


class Channels(NamedTuple):
    """How the microphones are being used."""

    signs: tuple[float, ...]
    """0 for one that is left out, -1 for one whose polarity is being corrected, and else 1."""
    inverted: bool = False
    """Whether any sign is -1."""
    left_out: tuple[int, ...] = ()
    failed: tuple[int, ...] = ()
    """Those of them that have been out for long enough to report."""


class PairWatch:
    """The health and the wiring of one pair."""

    def __init__(
        self, sample_rate: int, longest_delay: float, inverted: Sequence[bool], pair: int
    ) -> None:
        pairs = pairs_of(len(inverted))
        self.ends = first, second = pairs.each[pair]
        self._indices = as_index(self.ends), pairs.rows_of(pair)
        self._expected = inverted[first] != inverted[second]
        self._health = Health(sample_rate, longest_delay)
        self.wiring = Wiring(sample_rate, longest_delay, self._expected)
        self.fault: Status | None = None
        self.has_news = False
        """Whether the last block that it examined changed its fault or its wiring."""

    @property
    def flipped(self) -> bool:
        """Whether its polarity is the opposite of that expected."""
        return self.wiring.inverted != self._expected

    def examine(
        self, heard: Foreground, index: int, fault: Status | None, direct: bool
    ) -> tuple[PairBlock, float, bool]:
        """Its part of a block, that part's power, and whether it can be believed.

        `fault` is what screening found. Only `direct` sound, from afar, shows the wiring.
        """
        block, wiring = PairBlock.of(heard, index, *self._indices), self.wiring
        levels, before = self._health.levels(block), (self.fault, wiring.inverted, wiring.in_doubt)
        credible, fault = self._health.judge(block, levels, fault, wiring.inverted)
        if fault in (None, Status.UNRELATED):
            if block.energy and direct:
                wiring.hear(block.total, block.covariance, credible)
            fault = Status.DELAYED if wiring.delayed else fault
        self.fault, self.has_news = fault, (fault, wiring.inverted, wiring.in_doubt) != before
        return block, levels[0][LEFT] + levels[0][RIGHT], credible


class MicrophoneWatch:
    """Leaves out those that fail, as long as two remain."""

    def __init__(
        self,
        sample_rate: int,
        longest_delay: float,
        inverted: Sequence[bool],
        positions: NDArray[np.float64] | None,
    ) -> None:
        """With no `positions`, they are taken to be in a row, in their order."""
        self._count, self._wiring = len(inverted), (sample_rate, longest_delay, inverted)
        places = np.arange(self._count)[:, None] * HEAD_METRES if positions is None else positions
        self._metres = np.linalg.norm(places[:, None] - places, axis=2).round(4)
        self._watches: dict[int, PairWatch] = {}
        self._owed = [0] * self._count
        """The blocks for which each has still to stay out."""
        self._blamed: set[int] = set()
        self._flat: set[int] = set()
        self.channels = Channels((1.0,) * self._count)
        self.in_doubt = False
        """Whether another wiring of one of them fits better, but is not yet proven."""
        each = pairs_of(self._count).each
        for one, row in enumerate(np.argsort(self._metres, kind="stable")[:, 1:3].tolist()):
            for neighbour in row:
                self._watch(each.index((min(one, neighbour), max(one, neighbour))))
        self._choose_lead()

    def exclude(self, flat: tuple[int, ...]) -> bool:
        """Begin a block in which those give a constant. Returns whether others are now out."""
        if self._count == 2 or not (flat or self._blamed or any(self._owed)):
            return False
        self._flat, bad = {*flat}, self._blamed.union(flat)
        self._owed = owed = [
            min(blocks + 2, RELEARNING_BLOCKS) if one in bad else max(blocks - 1, 0)
            for one, blocks in enumerate(self._owed)
        ]
        out, before = tuple(one for one, blocks in enumerate(owed) if blocks), self.channels
        out = out if len(out) <= self._count - 2 else ()
        failed = tuple(one for one in out if one in before.failed or owed[one] >= 2 * FAILED_BLOCKS)
        self.channels = before._replace(left_out=out, failed=failed)
        if out != before.left_out:
            self._choose_lead()
            self._reconsider()
        return out != before.left_out

    def examine(
        self, heard: Foreground, index: int, fault: Status | None, direct: bool
    ) -> tuple[PairBlock, float, bool]:
        """What `PairWatch.examine` says of the lead pair."""
        other = next(self._turns, None) if heard.energies[index] else None
        if other and not fault and self._flat.isdisjoint(other.ends):
            other.examine(heard, index, None, direct)
        found = self.lead.examine(heard, index, fault, direct)
        if self.lead.has_news or (other and other.has_news):
            self._reconsider()
        return found

    @property
    def fault(self) -> Status | None:
        """Why they cannot be used at all."""
        fault = self.lead.fault
        if self._count == 2 or fault in (Status.SILENCE, Status.CORRUPT, Status.TOO_FEW):
            return fault
        if len(self._blamed) <= self._count - 2:
            return None
        return fault if fault in (*_OF_EITHER, Status.MONO) else Status.TOO_FEW

    def _watch(self, pair: int) -> PairWatch:
        if pair not in self._watches:
            self._watches[pair] = PairWatch(*self._wiring, pair)
        return self._watches[pair]

    def _choose_lead(self) -> None:
        each = pairs_of(self._count).each
        whole = (pair for pair, ends in enumerate(each) if not {*ends} & {*self.channels.left_out})
        self.lead = self._watch(min(whole, key=lambda p: abs(self._metres[each[p]] - HEAD_METRES)))
        self._turns = itertools.cycle([w for w in self._watches.values() if w is not self.lead])

    def _reconsider(self) -> None:
        """A microphone is to blame for what is wrong with all of its pairs."""
        watches = self._watches.values()
        own = [[w for w in watches if one in w.ends] for one in range(self._count)]
        self._blamed = {w.ends[_CULPRITS[w.fault]] for w in watches if w.fault in _CULPRITS}
        self._blamed |= {
            one for one, its in enumerate(own) if all(w.fault in _OF_EITHER for w in its)
        }
        left_out = self.channels.left_out
        whole = [w for w in watches if not {*w.ends} & {*left_out}]
        flipped = self._inverting({w.ends: w.flipped for w in whole})
        suspected = self._inverting({w.ends: w.flipped != w.wiring.in_doubt for w in whole})
        self.in_doubt = suspected != flipped
        signs = (
            0.0 if i in left_out else -1.0 if i in flipped else 1.0 for i in range(self._count)
        )
        self.channels = self.channels._replace(signs=tuple(signs), inverted=bool(flipped))

    def _inverting(self, opposite: dict[tuple[int, int], bool]) -> tuple[int, ...]:
        """The fewest microphones that explain the most pairs' polarity. Of two ears, the right."""
        if not any(opposite.values()):
            return ()
        last_first = range(self._count - 1, -1, -1)
        choices = (itertools.combinations(last_first, n) for n in range(self._count // 2 + 1))
        return max(
            itertools.chain(*choices),
            key=lambda some: sum(
                ((a in some) != (b in some)) == x for (a, b), x in opposite.items()
            ),
        )
