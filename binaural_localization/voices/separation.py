"""Each talker's voice, and the current one's."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.source import Source
from binaural_localization.voices.beam import Beam
from binaural_localization.voices.block import Block
from binaural_localization.voices.frames import (
    Array,
    Frames,
    Spectrum,
    Synthesis,
    bin_count,
    coarse_bins,
)
from binaural_localization.voices.interference import Interference
from binaural_localization.voices.steering import ELSEWHERE, Look, Steering, loudest

STEERING_BLOCKS = blocks_in(0.16)
"""Between new weights, for a talker who has not moved."""
SURENESS_STEPS = 3
LOUDSPEAKER = -1
"""The id under which the robot's own voice is learnt and suppressed, as a track's is."""
_NOBODY = Source(0, 0.0, 0.0)


class Sounds(NamedTuple):
    """The parts of an `Estimate` that are audio."""

    voice: Array | None = None
    voices: dict[int, Array] | None = None
    lead_ins: dict[int, Array] | None = None

    def followed_by(self, more: "Sounds", frames: int) -> "Sounds":
        """With the first `frames` of the same talkers' next block."""
        voice, voices = self.voice, self.voices
        if voice is not None and more.voice is not None:
            voice = np.concatenate((voice, more.voice[:frames]))
        if voices and more.voices:
            voices = {t: np.concatenate((voices[t], more.voices[t][:frames])) for t in voices}
        return Sounds(voice, voices)


class Separation:
    """Its output is one block behind its input."""

    def __init__(self, sample_rate: int, steering: Steering) -> None:
        self._rate, self._block = sample_rate, block_length(sample_rate)
        self._silence = np.zeros(bin_count(self._block), np.complex64)
        self._voice: Synthesis | None = None
        self._voices: dict[int, Synthesis] | None = None
        self._unmuted, self._tilt = 1, 0.0
        self.rewire(steering)

    def give(self, voice: bool, voices: bool) -> None:
        """Which of the `Sounds` to work out from now on."""
        self._voice = (self._voice or Synthesis(self._block)) if voice else None
        self._voices = (self._voices or {}) if voices else None

    def rewire(self, steering: Steering) -> None:
        """Other microphones work now, or have another polarity."""
        self._steering, self._interference = steering, Interference(self._rate, steering.diffuse)
        self._beams: dict[int, Beam] = {}
        self._steered = STEERING_BLOCKS

    def interrupt(self) -> None:
        """Audio was lost, and with it the end of what was under way."""
        for synthesis in (self._voice, *(self._voices or {}).values()):
            if synthesis:
                synthesis.add(self._silence)

    def hear(
        self,
        frames: Frames,
        block: Block,
        head: Movement,
        sources: Sequence[Source],
        current: Source,
    ) -> Sounds:
        """`current` is one of `sources`, or else has an id of 0 and is not confirmed."""
        wanted = {source.id: source for source in sources if self._voices is not None}
        if self._voice:
            wanted[current.id] = current if current.id else _roughly(current)
        self._interference.age(math.hypot(head.turn, head.tilt - self._tilt))
        self._tilt = head.tilt
        # A frame that touches a muted block is left out, so the voice fades instead of stopping.
        self._unmuted = -1 if block.muted else self._unmuted + 1
        if self._unmuted <= 0:
            heard = dict.fromkeys(wanted, self._silence)
        elif block.faulty:
            heard = dict.fromkeys(wanted, self._silence)
            heard[current.id] = frames.spectra()[loudest(frames.spectra())]
        else:
            heard = self._separate(frames.spectra(), block, sources, wanted)
        voice = self._voice.add(heard[current.id]) if self._voice else None
        if self._voices is None:
            return Sounds(voice)
        known, lead_ins = self._voices, {}
        self._voices = {s.id: known.get(s.id) or Synthesis(self._block) for s in sources}
        for track in self._voices.keys() - known.keys():
            lead_ins[track] = self._lead_in(frames, sources, track, self._voices[track])
        return Sounds(voice, {t: each.add(heard[t]) for t, each in self._voices.items()}, lead_ins)

    def _separate(
        self, spectra: Spectrum, block: Block, sources: Sequence[Source], wanted: dict[int, Source]
    ) -> dict[int, Spectrum]:
        everyone = {source.id: source for source in sources} | wanted
        looks = {track: self._steering.look(source) for track, source in everyone.items()}
        sounding = [source.id for source in sources if source.active]
        shares, masks = self._share_out(spectra, looks, sounding)
        if block.others is not None:
            others = block.others.max(axis=0).take(coarse_bins(self._rate))
            shares = {track: share * others for track, share in shares.items()}
            shares[LOUDSPEAKER] = 1 - others
            masks |= {track: others * masks.get(track, 1) for track in looks.keys() - sounding}
        self._interference.learn(spectra, block, shares)
        self._steer(looks, wanted)
        heard = {track: beam.hear(spectra) for track, beam in self._beams.items()}
        for track in heard.keys() & masks:
            heard[track] *= masks[track]
        return heard

    def _share_out(
        self, spectra: Spectrum, looks: dict[int, Look], sounding: list[int]
    ) -> tuple[dict[int, Array], dict[int, Array]]:
        """By direction, how far each bin is each sounding track's, and is no other track's."""
        if len(looks) < 2 or not sounding:
            return {}, {}
        found = dict(zip(looks, self._steering.compare(spectra, [*looks.values()])[1], strict=True))
        total = sum([found[track] for track in sounding], ELSEWHERE)
        masks = {
            track: (own + ELSEWHERE) / (total if track in sounding else total + own)
            for track, own in found.items()
            if track and sounding != [track]
        }
        return {track: found[track] / total for track in sounding}, masks

    def _steer(self, looks: dict[int, Look], wanted: dict[int, Source]) -> None:
        """Leave a beam for each that is wanted, and renew the weights that are due."""
        self._steered += 1
        if self._steered >= STEERING_BLOCKS or wanted.keys() - self._beams.keys():
            self._steered = 0
            self._interference.keep_only({LOUDSPEAKER, *looks})
            self._covariances = self._interference.covariances()
        noise, tracks = self._covariances
        self._beams = {t: self._beams.get(t) or Beam(len(self._silence)) for t in wanted}
        for track, beam in self._beams.items():
            look, sureness = looks[track], 1.0 if track else wanted[track].confidence
            if not self._steered or beam.aim[0] is not look or beam.aim[1] != sureness:
                # A sound with no id may yet turn out to be a known track's.
                rivals = [c for t, c in tracks.items() if t == LOUDSPEAKER or track not in (0, t)]
                beam.steer(look, sureness, noise, sum(rivals, noise))

    def _lead_in(
        self, frames: Frames, sources: Sequence[Source], track: int, synthesis: Synthesis
    ) -> Array:
        """The frames before a track had an id, through its beam."""
        blocks = [np.empty(0, np.float32)]
        if beam := self._beams.get(track):
            looks = {source.id: self._steering.look(source) for source in sources}
            for age in reversed(range(1, min(len(frames), self._unmuted))):
                _, masks = self._share_out(frames.spectra(age), looks, [*looks])
                blocks.append(synthesis.add(beam.hear(frames.spectra(age)) * masks.get(track, 1)))
        return np.concatenate(blocks)


def _roughly(newcomer: Source) -> Source:
    """In a few steps of confidence, so that noise does not have it steered anew in each block."""
    confidence = round(newcomer.confidence * SURENESS_STEPS) / SURENESS_STEPS
    return replace(newcomer, confidence=confidence) if confidence else _NOBODY
