"""Seeded audio of one talker and a still head, with the truth."""

import itertools
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks import scenes
from benchmarks.corpus import ROOMS, SPEECH_RATE, Split
from benchmarks.world import ears, shoebox
from benchmarks.world.voices import VOICES, spoken
from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio

LEAD_SECONDS, SPEECH_SECONDS = 1.0, 1.5
ONSET_LEAD_SECONDS = 2.4
"""Long enough for the background to be learnt, and a whole number of blocks."""
SMALLEST_ROOM, LARGEST_ROOM = (4.0, 3.5, 2.5), (9.0, 7.0, 3.5)
RT60_SECONDS = (0.25, 0.6)
HEAD_HEIGHT_METRES = (0.8, 1.6)
TALKER_METRES = (1.0, 2.5)
TALKER_CLEARANCE_METRES = 0.3
HEAD_CLEARANCE_METRES = 1.0
SNR_DB = (10.0, 30.0)
NEAR_EAR_DEG = (10.0, 35.0)
"""From the axis through the ears. Any nearer, and the wrong side is no error to speak of."""


@dataclass(frozen=True, eq=False)
class Take:
    """The talker speaks from `onset`, in seconds, to the end. Angles are radians."""

    audio: Audio
    """(frames, 2), left ear first."""
    rate: int
    azimuth: float
    elevation: float
    onset: float
    noise: scenes.Noise
    voice: str = "plain"


@dataclass(frozen=True)
class RandomRooms:
    """A new room for every take, with three talkers in four in front, in diffuse noise."""

    head: str
    """A name for `ears.named`, or `pair:SPACING`."""
    count: int
    elevations_deg: tuple[float, float]
    wall_metres: tuple[float, float] | None = None

    def takes(self, rng: np.random.Generator, split: Split) -> Iterator[Take]:
        kind, _, size = self.head.partition(":")
        head = float(size) if kind == "pair" else ears.named(self.head)
        directions = np.array([self._direction(rng, head, n % 4 > 0) for n in range(self.count)])
        impulses = [self._response(rng, head, direction) for direction in directions]
        azimuths, elevations = ears.azimuth_and_elevation(directions)
        taps = max(map(len, impulses))
        padded = np.stack([np.pad(each, ((0, taps - len(each)), (0, 0))) for each in impulses])
        frames = round((LEAD_SECONDS + SPEECH_SECONDS) * SPEECH_RATE)
        field = scenes.noise(
            rng, HeadResponses(azimuths, padded, SPEECH_RATE), "diffuse", 4 * frames
        )
        for impulse, azimuth, elevation in zip(impulses, azimuths, elevations, strict=True):
            level = scenes.Noise("diffuse", round(rng.uniform(*SNR_DB)))
            background = field[rng.integers(3 * frames) :][:frames]
            audio = scenes.scene(
                rng, impulse, background, level, split, LEAD_SECONDS, SPEECH_SECONDS
            )
            yield Take(audio, SPEECH_RATE, float(azimuth), float(elevation), LEAD_SECONDS, level)

    def _direction(
        self, rng: np.random.Generator, head: ears.Ears | float, front: bool
    ) -> ears.Array:
        """For a head, one that was measured, so that the truth is exact."""
        lowest, highest = np.radians(self.elevations_deg)
        while True:
            azimuth = rng.uniform(-math.pi / 2, math.pi / 2) + (0 if front else math.pi)
            direction = ears.unit_vectors(np.array(azimuth), np.array(rng.uniform(lowest, highest)))
            if isinstance(head, ears.Ears):
                direction = head.directions[head.nearest(direction)]
            if lowest - 1e-6 <= math.asin(direction[2]) <= highest + 1e-6:
                return direction

    def _response(
        self, rng: np.random.Generator, head: ears.Ears | float, direction: ears.Array
    ) -> Audio:
        """In the first room drawn that has space for the talker."""
        while True:
            size = rng.uniform(SMALLEST_ROOM, LARGEST_ROOM)
            x, y = rng.uniform(HEAD_CLEARANCE_METRES, size[:2] - HEAD_CLEARANCE_METRES)
            place = (x, y, rng.uniform(*HEAD_HEIGHT_METRES))
            room = shoebox.Room(
                tuple(size), rng.uniform(*RT60_SECONDS), place, rng.uniform(0, math.tau)
            )
            if self.wall_metres:
                room = replace(
                    room, head=(rng.uniform(*self.wall_metres), *place[1:]), hard_wall=True
                )
            talker = rng.uniform(*TALKER_METRES) * direction
            position = room.position(talker)
            if min(*position, *(size - position)) > TALKER_CLEARANCE_METRES:
                return shoebox.response(room, head, talker)


@dataclass(frozen=True)
class NearTheEars:
    """At ear level, either side of each ear, without a room: where a model is surest."""

    head: str
    count: int

    def takes(self, rng: np.random.Generator, split: Split) -> Iterator[Take]:
        head = ears.named(self.head)
        azimuths, elevations = ears.azimuth_and_elevation(head.directions)
        from_axis = np.degrees(angles.distance(np.abs(azimuths), math.pi / 2)).round(3)
        near = (from_axis >= NEAR_EAR_DEG[0]) & (from_axis <= NEAR_EAR_DEG[1])
        chosen = rng.permutation(np.flatnonzero(near & (np.abs(elevations) < 1e-6)))
        for index in np.resize(chosen, self.count):
            audio = scenes.heard_through(rng, head.impulses[index], split, SPEECH_SECONDS)
            onset = len(audio) / SPEECH_RATE - SPEECH_SECONDS
            yield Take(audio, SPEECH_RATE, float(azimuths[index]), 0.0, onset, scenes.HISS)


@dataclass(frozen=True)
class FixedRooms:
    """The room benchmark's rooms, once at each of their frontal azimuths."""

    noise: scenes.Noise

    def takes(self, rng: np.random.Generator, split: Split) -> Iterator[Take]:
        for room in ROOMS[split]:
            for azimuth, audio in scenes.room_scenes(rng, room, self.noise, split, LEAD_SECONDS):
                yield Take(audio, SPEECH_RATE, azimuth, 0.0, LEAD_SECONDS, self.noise)


@dataclass(frozen=True)
class Onsets:
    """A second of each voice in those rooms, `count` times in each."""

    noise: scenes.Noise
    count: int

    def takes(self, rng: np.random.Generator, split: Split) -> Iterator[Take]:
        frames = round((ONSET_LEAD_SECONDS + 1) * SPEECH_RATE)
        for name, voice, _ in itertools.product(ROOMS[split], VOICES, range(self.count)):
            room = scenes.room_responses(name)
            index = rng.integers(len(room.azimuths))
            words = spoken(rng, voice, split, 1)
            background = scenes.noise(rng, room, self.noise.kind, frames)
            audio = scenes.mixed(
                rng, words, room.impulses[index], background, self.noise, ONSET_LEAD_SECONDS
            )
            azimuth = float(room.azimuths[index])
            yield Take(audio, SPEECH_RATE, azimuth, 0.0, ONSET_LEAD_SECONDS, self.noise, voice)


Setting = RandomRooms | NearTheEars | FixedRooms | Onsets


def rendered(setting: Setting, split: Split) -> Iterator[Take]:
    """The same takes every time, and others for any other setting or half."""
    return setting.takes(np.random.default_rng(zlib.crc32(f"{split} {setting}".encode())), split)
