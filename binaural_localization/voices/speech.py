"""Whether each track is a voice, from Silero VAD on that track's own share of the sound."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from binaural_localization.audio.timebase import block_decay, block_length, blocks_in
from binaural_localization.tracking.belief import SPEAKING_BLOCKS
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talkers import PAUSE_BLOCKS
from binaural_localization.voices import silero
from binaural_localization.voices.block import Block
from binaural_localization.voices.frames import Array, Frames, Spectrum, Synthesis, coarse_bins
from binaural_localization.voices.steering import TINY, Steering

BLOCK = block_length(silero.RATE)
LEVEL = 10 ** (-26 / 20)
"""The root mean square that the loudest recent block is brought to. Speech is then at -32 dBFS.
The louder music in noise is, the more Silero takes it for speech."""
LEVEL_DECAY = block_decay(1.0)
ONSET_BLOCKS = blocks_in(0.48)
"""How far back a sound is heard from, once its track is active."""
HIDDEN_BLOCKS, SYLLABLE_BLOCKS = blocks_in(1.2), blocks_in(0.12)
"""While another sound hides them, a talker is listened for so long after their last syllable."""
REST_BLOCKS, CHECK_BLOCKS = blocks_in(1.2), blocks_in(0.28)
"""A sound that goes on once it is known is only checked: so often, and for so long."""

# The rest were chosen on the tuning half of `benchmarks.voices.speech`.
LEAST_GAIN = 0.05
"""Of a bin that holds only the background."""
NEUTRAL = 1.25
"""The log odds from Silero that are evidence for neither. It gives the start of many a note a
probability of 0.8 and a word 0.99, so its evidence is weighed in log odds."""
EVIDENCE_LIMITS = (-1.2, 2.0)
"""Of one block, since Silero's answers for neighbouring blocks are far from independent."""
NEUTRAL_WHILE_SPEAKING = 2.25
"""Taking the robot's voice out of a sound leaves holes that have the shape of speech."""
FIRST_ODDS, RESUMED_ODDS = -2.0, -0.5
"""Log odds: for a new track, and the most for a new sound after a pause."""
ODDS_LIMITS, KNOWN_ODDS = (-4.0, 6.0), 3.5


def probability(odds: float) -> float:
    """From log odds."""
    return 1 / (1 + math.exp(-odds))


UNHEARD = probability(FIRST_ODDS)
"""That a sound is speech, before it has been listened to."""


class Listener:
    """Follows one track."""

    def __init__(self, model: silero.Silero) -> None:
        self._model, self._state = model, silero.NO_STATE
        self._synthesis, self._peak = Synthesis(BLOCK), 0.0
        self.odds = FIRST_ODDS
        """The log odds that its present or latest sound is a voice."""
        self._sounded = deque([False] * ONSET_BLOCKS, ONSET_BLOCKS)
        """Whether each of the latest blocks stood out as this track's."""
        self._spoken, self._lasted, self._unheard = 0.0, 0, ONSET_BLOCKS
        self._inactive, self._voiced, self._unvoiced = 0, 0, HIDDEN_BLOCKS
        self._hidden = False
        """A talker whom the tracker has lost, under a sound that has gone on ever since."""

    def judged(self, source: Source) -> Source:
        """With its `speech`. A hidden talker is active while their voice is heard."""
        heard = self._hidden and self._unvoiced < SPEAKING_BLOCKS
        return replace(source, speech=probability(self.odds), active=source.active or heard)

    def due(self, source: Source, hiding: bool) -> int:
        """Let a block pass. Returns how many of the latest frames to hear now.

        `hiding` says that something is active, and nothing that is known to be a voice.
        """
        self._sounded.append(source.spoken > self._spoken)
        self._spoken = source.spoken
        self._unheard += 1
        self._unvoiced += 1
        if not source.active:
            lost = self._hidden or self._inactive < SYLLABLE_BLOCKS
            self._inactive += 1
            self._hidden = lost and hiding and self.odds > 0 and self._inactive < HIDDEN_BLOCKS
            return min(self._unheard, ONSET_BLOCKS) if self._hidden else 0
        self._hidden = False
        if self._inactive + SPEAKING_BLOCKS > PAUSE_BLOCKS:
            self.odds, self._lasted = min(self.odds, RESUMED_ODDS), 0
        self._inactive = 0
        self._lasted += 1
        # Speech in noise may take a second to be recognized, so no other sound is known sooner.
        if self.odds > KNOWN_ODDS or (self.odds < -KNOWN_ODDS and self._lasted > REST_BLOCKS):
            return CHECK_BLOCKS if self._unheard >= REST_BLOCKS else 0
        return min(self._unheard, ONSET_BLOCKS)

    def hear(self, shares: Sequence[Spectrum], neutral: float) -> None:
        """Weigh the track's share of the latest frames, oldest first.

        Silero gets the last 36 ms of each 40 ms block, which takes no queue. It keeps its state
        over what it has missed: from a fresh one, it takes many a sudden sound for speech.
        """
        windows = np.array([self._synthesis.add(share)[-silero.WINDOW :] for share in shares])
        loudest = math.sqrt(max([window.dot(window) for window in windows]) / silero.WINDOW)
        self._peak = max(loudest, self._peak * LEVEL_DECAY**self._unheard, 1e-10)
        # After a skip, the first answer is still about what was heard before it.
        stale, self._unheard = int(self._unheard > len(shares)), 0
        windows *= LEVEL / self._peak
        chances, self._state = self._model.hear(windows, self._state)
        lowest, highest = ODDS_LIMITS
        weighed = (logit(chances[stale:]) - neutral).clip(*EVIDENCE_LIMITS).tolist()
        for index, evidence in enumerate(weighed, -len(weighed)):
            self._voiced = self._voiced + 1 if evidence > 0 else 0
            if self._voiced >= SYLLABLE_BLOCKS:
                self._inactive, self._unvoiced = 0, -1 - index
            # A gap between words is no evidence against speech: only the track's own sound is.
            if evidence > 0 or self._sounded[index]:
                self.odds = min(max(self.odds + evidence, lowest), highest)


class Speech:
    """Listens to the tracks that sound. While none does, it does nothing."""

    def __init__(self, model: silero.Silero, sample_rate: int) -> None:
        self._model, self._coarse = model, coarse_bins(sample_rate)
        self._listeners: dict[int, Listener] = {}
        self._blocks: deque[Block] = deque(maxlen=ONSET_BLOCKS + 1)

    def judge(
        self, block: Block, frames: Frames, steering: Steering, sources: Sequence[Source]
    ) -> tuple[Source, ...]:
        """`sources` with their `speech`, after one more block.

        One that has no id yet is left out, but its sound is kept from the others.
        """
        self._blocks.appendleft(block)
        if not sources:
            return ()
        known = self._listeners
        self._listeners = {s.id: known.get(s.id) or Listener(self._model) for s in sources if s.id}
        kept = min(len(frames), len(self._blocks))
        # The tracker gives each block to one source, so a louder sound may take them all.
        active = [self._listeners[s.id].odds if s.id else FIRST_ODDS for s in sources if s.active]
        hiding = bool(active) and max(active) < 0
        dues = [min(self._listeners[s.id].due(s, hiding), kept) if s.id else 0 for s in sources]
        if any(dues):
            looks = [steering.look(source) for source in sources]
            shares = [
                steering.shares(frames.spectra(age), looks, self._foreground(age))
                for age in reversed(range(max(dues)))
            ]
            neutral = NEUTRAL if block.others is None else NEUTRAL_WHILE_SPEAKING
            for index, (source, due) in enumerate(zip(sources, dues, strict=True)):
                if due:
                    self._listeners[source.id].hear(
                        [each[index] for each in shares[-due:]], neutral
                    )
        return tuple(self._listeners[s.id].judged(s) for s in sources if s.id)

    def _foreground(self, age: int) -> Array:
        """A frame's Wiener gain against the background. What the robot said is left out."""
        block, earlier = self._blocks[age], self._blocks[min(age + 1, len(self._blocks) - 1)]
        total, noise = np.add.reduce(block.total + earlier.total), np.add.reduce(block.noise)
        gain: Array = np.maximum(1 - 2 * noise / (total + TINY), LEAST_GAIN)
        gain *= np.sqrt(np.maximum(block.not_own, earlier.not_own))
        return gain.take(self._coarse)
