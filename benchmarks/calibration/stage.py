"""Arrays in shells, the rooms that they stand in, and a person who speaks to them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.corpus import SPEECH_RATE, Split
from benchmarks.scenes import Noise, noise, scene
from benchmarks.world import shoebox
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.ears import Array, Ears, unit_vectors
from benchmarks.world.shell import Shell, shell_ears
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio

SHELLS: dict[Split, dict[str, Shell]] = {
    "tuning": {
        "Box, four in its sides": Shell(
            (0.07, 0.06, 0.05), ((35, 10), (-60, 0), (150, 20), (-130, 0))
        ),
        "Egg, four on top": Shell(
            (0.06, 0.08, 0.06), ((50, 50), (-50, 50), (130, 50), (-130, 50)), 2.5
        ),
    },
    "report": {
        "Box, four in its sides": Shell(
            (0.06, 0.08, 0.055), ((0, 15), (95, -10), (175, 0), (-80, 15))
        ),
        "Drum, three in its lid": Shell(
            (0.07, 0.07, 0.035), ((10, 35), (125, 40), (-110, 35)), 3.0
        ),
    },
}
RT60_SECONDS = (0.3, 0.6)
GAIN_DB = 1.0
"""The standard deviation of the microphones' gains."""


@dataclass(frozen=True, eq=False)
class Stage:
    """Microphones in a room: in a shell, or bare at (microphones, 3) positions."""

    microphones: Shell | Array
    room: shoebox.Room

    @classmethod
    def drawn(cls, rng: np.random.Generator, microphones: Shell | Array) -> "Stage":
        size = rng.uniform((4.6, 4.6, 2.7), (8, 7, 3.4))
        head = rng.uniform((2.1, 2.1, 0.7), (size[0] - 2.1, size[1] - 2.1, 1.2))
        rt60, yaw = rng.uniform(*RT60_SECONDS), rng.uniform(0, math.tau)
        return cls(microphones, shoebox.Room(tuple(size), rt60, tuple(head), yaw))

    def turned(self, yaw: float) -> "Stage":
        return replace(self, room=replace(self.room, yaw=self.room.yaw + yaw))

    def response(self, azimuth: float, elevation: float = 0.0, metres: float = 1.5) -> Audio:
        place = metres * unit_vectors(np.array(azimuth), np.array(elevation))
        impulse = _response(self.room, self.microphones, place, source_digest(__name__))
        return np.asarray(impulse * gains(impulse.shape[1]))

    def noise(self, rng: np.random.Generator, kind: str, seconds: float) -> Audio:
        """From far places all round, or for a fan from one of them."""
        azimuths = np.arange(0.3, math.tau, math.tau / 5)
        impulses = np.array([self.response(one, 0.2, 2.0) for one in azimuths]).repeat(3, axis=0)
        places = HeadResponses(azimuths.repeat(3), impulses, SPEECH_RATE)
        return noise(rng, places, kind, round(seconds * SPEECH_RATE))


def gains(microphones: int) -> Array:
    """The same for an array in every room."""
    return np.asarray(10 ** (np.random.default_rng(1).normal(0, GAIN_DB, microphones) / 20))


def speak(
    rng: np.random.Generator,
    impulse: Audio,
    background: Audio,
    level: Noise,
    split: Split,
    lead: float = 0.0,
) -> Audio:
    """For as long as `background` lasts, after `lead` seconds."""
    return scene(rng, impulse, background, level, split, lead, len(background) / SPEECH_RATE - lead)


@MEMORY.cache
def _response(room: shoebox.Room, microphones: Shell | Array, place: Array, digest: str) -> Audio:
    ears: Ears | Array = shell_ears(microphones) if isinstance(microphones, Shell) else microphones
    return shoebox.response(room, ears, place).astype(np.float32)
