"""Microphones in rooms, with places for sources. No room is in both halves."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.signal import oaconvolve

from benchmarks.command_line import split_parser
from benchmarks.corpus import ROOMS, SPEECH_RATE, Split
from benchmarks.scenes import MICROPHONE_SNR_DB, noise, room_responses
from benchmarks.voices.sounds import sounding_power
from benchmarks.world import arrays
from benchmarks.world.models import model_for
from binaural_localization import Model, angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio

ARRAY = "respeaker_usb"
LISTENERS = ("two ears", "two ears, kemar", "four microphones")
"""A head with its own model, the same head with another's, and `ARRAY`."""
SEEDS: dict[Split, int] = {"tuning": 100, "report": 200}
LEAST_APART = math.radians(30)
LEAD = 2 * SPEECH_RATE
"""Frames before anyone speaks."""
LEVEL_DBFS = -30.0


@dataclass(frozen=True)
class Stage:
    """A model, and the responses of a room to its microphones."""

    model: Model
    room: HeadResponses

    def places(self, rng: np.random.Generator) -> tuple[int, int]:
        """Two that are at least `LEAST_APART`."""
        while True:
            first, second = rng.integers(len(self.room.azimuths), size=2).tolist()
            if angles.distance(*self.room.azimuths[[first, second]]) >= LEAST_APART - 1e-6:
                return first, second

    def heard(self, sound: Audio, place: int, lead: int = LEAD) -> Audio:
        """(lead + frames, microphones), of unit power while it sounds."""
        audio = oaconvolve(sound[:, None], self.room.impulses[place], axes=0)[: len(sound)]
        return np.pad(audio / math.sqrt(sounding_power(audio)), ((lead, 0), (0, 0)))

    def dry(self, sound: Audio, place: int) -> Audio:
        """The sound itself, in step with the direct path of `heard`."""
        size = np.abs(self.room.impulses[place]).max(axis=1)
        return np.pad(sound, (LEAD + int(size.argmax()), 0))[: LEAD + len(sound)]

    def noise(self, rng: np.random.Generator, frames: int, place: int | None = None) -> Audio:
        """Of unit power: a fan at `place`, or else diffuse."""
        if place is None and self.model.array:
            diffuse = arrays.diffuse(rng, self.model.array.positions, frames)
            return diffuse / diffuse.std()
        if place is None:
            return noise(rng, self.room, "diffuse", frames)
        return noise(rng, self.room.subset([place]), "fan", frames)


def stage_parser(description: str | None, scenes: int) -> argparse.ArgumentParser:
    """A parser with `--split`, `--scenes` and `--listener`."""
    parser = split_parser(description)
    parser.add_argument("--scenes", type=int, default=scenes, help="for each row")
    parser.add_argument("--listener", choices=LISTENERS, action="append")
    return parser


def recorded(rng: np.random.Generator, audio: Audio, level_dbfs: float = LEVEL_DBFS) -> Audio:
    """With the microphones' own noise and in 16 bits, where unit power is at `level_dbfs`."""
    noisy = audio + rng.normal(0, 10 ** (-MICROPHONE_SNR_DB / 20), audio.shape)
    steps = np.clip(np.rint(noisy * 10 ** (level_dbfs / 20) * 2**15), -(2**15), 2**15 - 1)
    return np.asarray(steps / 2**15, np.float32)


def stages(listener: str, split: Split, count: int) -> Iterator[tuple[Stage, np.random.Generator]]:
    """For each of `count` scenes, one of the half's rooms in turn, and its own random numbers."""
    each = _stages(listener, split)
    for index in range(count):
        yield each[index % len(each)], np.random.default_rng([SEEDS[split], index])


@cache
def _stages(listener: str, split: Split) -> list[Stage]:
    if listener.startswith("two ears"):
        model = model_for("kemar" if listener.endswith("kemar") else f"rooms:{split}")
        return [Stage(model, room_responses(room)) for room in ROOMS[split]]
    model = model_for(f"array:{ARRAY}")
    return [Stage(model, each.talkers) for each in arrays.stages(split, model.array.positions)]
