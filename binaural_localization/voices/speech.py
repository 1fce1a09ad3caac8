"""Whether each track is a voice, from Silero VAD on that track's own share of the sound."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from binaural_localization.audio.timebase import block_decay, block_length, blocks_in
from binaural_localization.tracking.belief import SPEAKING_BLOCKS
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.track import PAUSE_BLOCKS
from binaural_localization.voices import silero
from binaural_localization.voices.block import Block
from binaural_localization.voices.frames import (
    KEPT_FRAMES,
    Array,
    Frames,
    Spectrum,
    Synthesis,
    coarse_bins,
)
from binaural_localization.voices.steering import TINY, Steering

BLOCK = block_length(silero.RATE)
LEVEL = 10 ** (-20 / 20)
"""The root mean square that the loudest recent block is brought to. Speech is then at -26 dBFS."""
LEVEL_DECAY = block_decay(1.0)
REST_BLOCKS, CHECK_BLOCKS = blocks_in(1.2), blocks_in(0.28)
"""A sound that goes on once it is known is only checked: so often, and for so long."""

# The rest were chosen on the tuning half of `benchmarks.voices.speech`.
LEAST_GAIN = 0.2
"""Of a bin that holds only the background."""
NEUTRAL, WEIGHT = 0.6, 2.0
"""The probability from Silero that is evidence for neither, and the log odds per unit beyond it."""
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
        self._sounded = deque([False] * KEPT_FRAMES, KEPT_FRAMES)
        """Whether each of the latest blocks stood out as this track's."""
        self._spoken, self._inactive, self._unheard, self._lasted = 0.0, 0, KEPT_FRAMES, 0

    def due(self, source: Source) -> int:
        """Let a block pass. Returns how many of the latest frames to hear now."""
        self._sounded.append(source.spoken > self._spoken)
        self._spoken = source.spoken
        self._unheard += 1
        if not source.active:
            self._inactive += 1
            return 0
        if self._inactive + SPEAKING_BLOCKS > PAUSE_BLOCKS:
            self.odds, self._lasted = min(self.odds, RESUMED_ODDS), 0
        self._inactive = 0
        self._lasted += 1
        # Speech in noise may take a second to be recognized, so no other sound is known sooner.
        if self.odds > KNOWN_ODDS or (self.odds < -KNOWN_ODDS and self._lasted > REST_BLOCKS):
            return CHECK_BLOCKS if self._unheard >= REST_BLOCKS else 0
        return min(self._unheard, KEPT_FRAMES)

    def hear(self, shares: Sequence[Spectrum]) -> None:
        """Weigh the track's share of the latest frames, oldest first.

        Silero gets the last 36 ms of each 40 ms block, which takes no queue. It keeps its state
        over what it has missed: from a fresh one, it takes many a sudden sound for speech.
        """
        windows = np.array([self._synthesis.add(share)[-silero.WINDOW :] for share in shares])
        loudest = math.sqrt(max([window.dot(window) for window in windows]) / silero.WINDOW)
        self._peak = max(loudest, self._peak * LEVEL_DECAY**self._unheard, 1e-10)
        self._unheard = 0
        windows *= LEVEL / self._peak
        chances, self._state = self._model.hear(windows, self._state)
        lowest, highest = ODDS_LIMITS
        for index, chance in enumerate(chances, -len(chances)):
            # A gap between words is no evidence against speech: only the track's own sound is.
            if chance > NEUTRAL or self._sounded[index]:
                self.odds = min(max(self.odds + WEIGHT * (chance - NEUTRAL), lowest), highest)


class Speech:
    """Listens to the tracks that sound. While none does, it does nothing."""

    def __init__(self, model: silero.Silero, sample_rate: int) -> None:
        self._model, self._coarse = model, coarse_bins(sample_rate)
        self._listeners: dict[int, Listener] = {}
        self._blocks: deque[Block] = deque(maxlen=KEPT_FRAMES + 1)

    def judge(
        self, block: Block, frames: Frames, steering: Steering, sources: Sequence[Source]
    ) -> list[float]:
        """The probability that each of `sources` is speech, after one more block.

        One that has no id yet is not listened to, but its sound is kept from the others.
        """
        self._blocks.appendleft(block)
        known = self._listeners
        self._listeners = {s.id: known.get(s.id) or Listener(self._model) for s in sources if s.id}
        kept = min(len(frames), len(self._blocks))
        dues = [min(self._listeners[s.id].due(s), kept) if s.id else 0 for s in sources]
        if any(dues):
            looks = [steering.look(source) for source in sources]
            shares = [
                steering.shares(frames.spectra(age), looks, self._foreground(age))
                for age in reversed(range(max(dues)))
            ]
            for index, (source, due) in enumerate(zip(sources, dues, strict=True)):
                if due:
                    self._listeners[source.id].hear([each[index] for each in shares[-due:]])
        return [probability(self._listeners[s.id].odds) if s.id else UNHEARD for s in sources]

    def _foreground(self, age: int) -> Array:
        """A frame's Wiener gain against the background. What the robot said is left out."""
        block, earlier = self._blocks[age], self._blocks[min(age + 1, len(self._blocks) - 1)]
        total, noise = np.add.reduce(block.total + earlier.total), np.add.reduce(block.noise)
        gain: Array = np.maximum(1 - 2 * noise / (total + TINY), LEAST_GAIN)
        return gain.take(self._coarse) * (not (block.muted or earlier.muted))
