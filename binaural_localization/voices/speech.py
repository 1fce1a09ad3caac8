"""Whether each track is a voice, from Silero VAD on that track's own share of the sound."""

import math
from collections.abc import Sequence

import numpy as np

from binaural_localization.audio.timebase import block_decay, block_length, blocks_in
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.track import PAUSE_BLOCKS
from binaural_localization.voices import silero
from binaural_localization.voices.frames import Frames, Spectrum, Synthesis
from binaural_localization.voices.steering import Steering

BLOCK = block_length(silero.RATE)
LEVEL = 10 ** (-20 / 20)
"""The root mean square that the loudest recent block is brought to. Speech is then at -26 dBFS."""
LEVEL_DECAY = block_decay(1.0)
ONSET_BLOCKS, RESUMING_BLOCKS = blocks_in(0.32), blocks_in(0.12)
"""How far back a new track is heard from, and one that sounds again."""
HOLD_BLOCKS = blocks_in(0.4)

# The rest were chosen on the tuning half of `benchmarks.voices.speech`.
ELSEWHERE = 1.0
"""The prior odds that a bin is no track's, against its being a given one's."""
NEUTRAL = 0.6
"""The probability from Silero that is evidence for neither."""
RISE, FALL = 3.0, 0.7
"""Log odds a block, per unit of probability above and below that."""
FIRST_ODDS, RESUMED_ODDS, MOST_ODDS = -2.5, -0.5, 4.0
"""Log odds: for a new track, the most for a new sound after a pause, and the most at any time."""


UNHEARD = 1 / (1 + math.exp(-FIRST_ODDS))
"""The probability that a sound is speech before it has been listened to."""


class Listener:
    """Follows one track."""

    def __init__(self, model: silero.Silero) -> None:
        self._model = model
        self.odds = FIRST_ODDS
        """The log odds that its present or latest sound is a voice."""
        self.waited = ONSET_BLOCKS
        """Blocks since it was last listened to."""
        self.unvoiced = HOLD_BLOCKS
        """Blocks since Silero heard speech."""
        self.spoken = 0.0
        self._start()

    def _start(self) -> None:
        self._synthesis, self._state, self._peak = Synthesis(BLOCK), silero.NO_STATE, 1e-10

    def resume(self) -> int:
        """How many of the latest frames it must hear to catch up."""
        waited, self.waited = self.waited, 0
        if waited > RESUMING_BLOCKS:
            self._start()
        if waited + HOLD_BLOCKS > PAUSE_BLOCKS:
            self.odds = min(self.odds, RESUMED_ODDS)
        return min(waited, RESUMING_BLOCKS if self.spoken else ONSET_BLOCKS)

    def hear(self, shares: Sequence[Spectrum]) -> list[float]:
        """Silero's probability for each frame of the track's share.

        It gets the last 36 ms of each 40 ms block. That takes one call a block, and no queue.
        """
        windows = np.empty((len(shares), silero.WINDOW), np.float32)
        for share, window in zip(shares, windows, strict=True):
            sound = self._synthesis.add(share)[-silero.WINDOW :]
            self._peak = max(
                math.sqrt(sound.dot(sound) / len(sound)), LEVEL_DECAY * self._peak, 1e-10
            )
            np.multiply(sound, LEVEL / self._peak, out=window)
        probabilities, self._state = self._model.hear(windows, self._state)
        return probabilities

    def weigh(self, probability: float, sounded: bool) -> None:
        """A gap between words is no evidence against speech: only the track's own sound is."""
        evidence = probability - NEUTRAL
        self.unvoiced = 0 if evidence > 0 else self.unvoiced + 1
        self.odds += evidence * (RISE if evidence > 0 else FALL * sounded)
        self.odds = min(max(self.odds, -MOST_ODDS), MOST_ODDS)


class Speech:
    """Listens to the tracks that sound. While none does, it does nothing."""

    def __init__(self, model: silero.Silero) -> None:
        self._model = model
        self._listeners: dict[int, Listener] = {}

    @property
    def voiced(self) -> list[int]:
        """The ids of the voices in which the last block was speech."""
        return [i for i, each in self._listeners.items() if each.odds > 0 and not each.unvoiced]

    def judge(
        self, frames: Frames, steering: Steering, sources: Sequence[Source], tilt: float, deaf: bool
    ) -> list[float]:
        """The probability that each of `sources` is speech, given one more block unless `deaf`."""
        known = self._listeners
        self._listeners = {s.id: known.get(s.id) or Listener(self._model) for s in sources}
        sounding = []
        for source, listener in zip(sources, self._listeners.values(), strict=True):
            listener.waited += 1
            if deaf:
                listener.unvoiced = HOLD_BLOCKS
            elif source.active or (listener.odds > 0 and listener.unvoiced < HOLD_BLOCKS):
                sounding.append((source, listener))
        if sounding:
            self._listen(frames, steering, sounding, tilt)
        return [1 / (1 + math.exp(-listener.odds)) for listener in self._listeners.values()]

    def _listen(
        self,
        frames: Frames,
        steering: Steering,
        sounding: Sequence[tuple[Source, Listener]],
        tilt: float,
    ) -> None:
        looks = [steering.look(source, tilt) for source, _ in sounding]
        backlogs = [min(listener.resume(), len(frames)) for _, listener in sounding]
        shares = [
            steering.shares(frames.spectra(age), looks, ELSEWHERE) for age in range(max(backlogs))
        ]
        for index, (source, listener) in enumerate(sounding):
            own = [each[index] for each in reversed(shares[: backlogs[index]])]
            *earlier, latest = listener.hear(own)
            for probability in earlier:
                listener.weigh(probability, False)
            listener.weigh(latest, source.spoken > listener.spoken)
            listener.spoken = source.spoken
