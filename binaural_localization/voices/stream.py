"""One stream's tracks as voices."""

import numpy as np

from binaural_localization.audio.timebase import block_length
from binaural_localization.model.model import Model
from binaural_localization.tracking.belief import Answer
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.source import Source
from binaural_localization.voices.block import Block
from binaural_localization.voices.floor import Floor
from binaural_localization.voices.frames import Array, Frames, bin_count
from binaural_localization.voices.responses import responses_of
from binaural_localization.voices.separation import Separation, Sounds
from binaural_localization.voices.silero import Silero
from binaural_localization.voices.speech import Speech
from binaural_localization.voices.steering import Steering

_NO_SOUNDS = Sounds()


class VoiceStream:
    """The speech decision and the separation, each only if wanted, on frames that they share."""

    def __init__(
        self, model: Model, sample_rate: int, tilt_towards: float, silero: Silero | None
    ) -> None:
        self._rate = sample_rate
        block = block_length(sample_rate)
        self._responses, self._bins = responses_of(model), bin_count(block)
        self._frames, self._floor = Frames(block, model.microphones), Floor()
        self._signs = (1.0,) * model.microphones
        self._towards = tilt_towards
        self._steering = Steering(
            self._responses, range(model.microphones), self._bins, tilt_towards
        )
        self._speech = silero and Speech(silero, sample_rate)
        self._separation: Separation | None = None
        self._scene: tuple[Block, Movement, tuple[Source, ...], Source] | None = None

    def separate(self, voice: bool, voices: bool) -> None:
        """From now on, give the current talker's voice, each talker's, both or neither."""
        if voice or voices:
            self._separation = self._separation or Separation(self._rate, self._steering)
            self._separation.give(voice, voices)
        else:
            self._separation = self._scene = None

    def interrupt(self, rest: Array) -> Sounds:
        """The audio breaks off after `rest`, less than a block. Gives the sound up to there.

        Each talker is taken to be where they last were.
        """
        sounds = _NO_SOUNDS
        if self._separation and self._scene:
            length, block = rest.shape[1], block_length(self._rate)
            halves = []
            for samples in np.hsplit(np.pad(rest, [(0, 0), (0, 2 * block - length)]), 2):
                self._frames.push(samples)
                halves.append(self._separation.hear(self._frames, *self._scene))
            sounds = halves[0].followed_by(halves[1], length)
            self._separation.interrupt()
        self._frames.clear()
        return sounds

    def judge(
        self, block: Block, head: Movement, sources: tuple[Source, ...], newcomer: Source | None
    ) -> tuple[Source, ...]:
        """Take in a block, and give `sources` with their `speech`."""
        if block.signs != self._signs and not block.faulty:
            self._rewire(block.signs)
        self._frames.push(block.samples)
        self._steering.tilt = head.tilt
        if self._speech:
            everyone = (*sources, newcomer) if newcomer else sources
            sources = self._speech.judge(block, self._frames, self._steering, everyone)
        return sources

    def sounds(self, block: Block, head: Movement, answer: Answer) -> Sounds:
        """The audio that the block just judged completes."""
        if not self._separation:
            return _NO_SOUNDS
        latest = Source(answer.track, answer.azimuth, answer.confidence, elevation=answer.elevation)
        self._scene = (
            block,
            head,
            answer.sources,
            self._floor.holder(answer.sources, latest, float(block.total.sum())),
        )
        return self._separation.hear(self._frames, *self._scene)

    def _rewire(self, signs: tuple[float, ...]) -> None:
        self._signs = signs
        self._frames.rewire(signs)
        working = [index for index, sign in enumerate(signs) if sign]
        self._steering = Steering(self._responses, working, self._bins, self._towards)
        if self._separation:
            self._separation.rewire(self._steering)
