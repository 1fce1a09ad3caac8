"""Talkers in turn at 10 dB, for the benchmarks that run for long or in real time."""

import numpy as np

from benchmarks.corpus import SPEECH_RATE
from benchmarks.scenes import SIMULATED, Noise, noise, scene, surrey
from benchmarks.world import arrays, shoebox
from benchmarks.world.ears import unit_vectors
from binaural_localization import Model, angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio

LEVEL = Noise("diffuse", 10)
LEAD = 1
"""Seconds of noise before each talker."""
PLACES, METRES = 7, 1.5
"""Round an array."""


def turns(model: Model, count: int, seconds: int, speech: int) -> list[tuple[float, Audio]]:
    """Each talker's azimuth and `seconds` of audio, of which `speech` are theirs.

    Two ears are in Surrey's Room A. An array's bare microphones are in an image-source office.
    """
    rng, frames = np.random.default_rng(0), seconds * SPEECH_RATE
    if model.array:
        room = _office(model.array.positions)
        background = arrays.diffuse(rng, model.array.positions, frames)
    else:
        room = surrey("Room_A")
        background = noise(rng, room, LEVEL.kind, frames)
    places = rng.integers(len(room.azimuths), size=count)
    return [
        (
            room.azimuths[at],
            scene(rng, room.impulses[at], background, LEVEL, "report", LEAD, speech),
        )
        for at in places
    ]


def _office(positions: Audio) -> HeadResponses:
    azimuths = angles.grid(PLACES)
    places = METRES * unit_vectors(azimuths, np.linspace(*arrays.ELEVATIONS, PLACES))
    impulses = [shoebox.response(SIMULATED["simulated office"], positions, at) for at in places]
    return HeadResponses(azimuths, np.stack(impulses), SPEECH_RATE)
