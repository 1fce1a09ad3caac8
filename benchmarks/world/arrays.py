"""Scenes for arrays: talkers all round and above, in image-source rooms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.signal import istft, lfilter, stft

from benchmarks.corpus import SPEECH_RATE, Split
from benchmarks.scenes import Noise, noise, scene
from benchmarks.world import shoebox
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.ears import Array, Ears, unit_vectors
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.model.array import SPEED_OF_SOUND


def ring(count: int, across: float) -> Array:
    return across / 2 * unit_vectors(np.arange(count) * math.tau / count, np.zeros(count))


FOUR = "four, 64 mm"
GEOMETRIES: dict[Split, dict[str, Array]] = {
    "tuning": {
        FOUR: ring(4, 0.064),
        "three, 120 mm": ring(3, 0.12),
        "four, 400 mm": ring(4, 0.4),
        "tetrahedron": 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]),
    },
    "report": {
        FOUR: ring(4, 0.064),
        "three, 64 mm": ring(3, 0.064),
        "six, 93 mm": ring(6, 0.093),
        "five, irregular": np.array(
            [[70, 10, 0], [20, 60, 40], [-50, 40, -10], [-30, -50, 50], [30, -40, -20]]
        )
        / 1000,
    },
}
"""The ReSpeaker's is in both halves, in other rooms and with other speakers."""
NOISES = (
    Noise("quiet"),
    *(Noise("diffuse", x) for x in (10, 0)),
    *(Noise("fan", x) for x in (5, -5)),
)
ROOMS, TALKERS = 12, 5
RT60 = (0.3, 0.6)
TALKER_METRES = (1.0, 2.0)
ELEVATIONS = (0.0, math.radians(45))
GAIN_DB, PLACEMENT_METRES = 1.0, 0.0005
"""How each room's microphones differ from their model's: standard deviations."""
CRAMPED_WALL_METRES, CRAMPED_PLACEMENT_METRES = (0.15, 0.6), 0.002
"""A cramped array is so near a hard wall, and its geometry was measured with a ruler."""
LOUDSPEAKER_METRES = (0.1, 0.3)
LEAD, SECONDS = 2.0, 1.0
"""Of noise alone, and then of speech."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One room's responses."""

    talkers: HeadResponses
    elevations: Array
    loudspeaker: Audio
    """The robot's own, somewhere near its microphones and not above them."""


@dataclass(frozen=True, eq=False)
class Take:
    audio: Audio
    azimuth: float
    elevation: float


def stages(split: Split, microphones: Array | Ears, cramped: bool = False) -> list[Stage]:
    """For bare microphones at those positions, or a head."""
    return _stages(split, microphones, cramped, source_digest(shoebox.__name__))


@MEMORY.cache
def _stages(split: Split, microphones: Array | Ears, cramped: bool, digest: str) -> list[Stage]:
    seeds = np.random.default_rng([15, split == "report", cramped]).integers(2**32, size=ROOMS)
    return [_stage(np.random.default_rng(seed), microphones, cramped) for seed in seeds]


def _stage(rng: np.random.Generator, built: Array | Ears, cramped: bool) -> Stage:
    size = rng.uniform((4.6, 4.6, 2.7), (8, 7, 3.4))
    head = rng.uniform((2.1, 2.1, 0.6), (size[0] - 2.1, size[1] - 2.1, 1.2))
    if cramped:
        head[0] = rng.uniform(*CRAMPED_WALL_METRES) + np.ptp(built, axis=0).max() / 2
    rt60, yaw = rng.uniform(*RT60), rng.uniform(0, math.tau)
    room = shoebox.Room(tuple(size), rt60, tuple(head), yaw, cramped)
    # They are at least 30° apart, so that another one's place can be the fan's.
    steps = rng.uniform() + np.arange(TALKERS) + rng.uniform(-0.29, 0.29, TALKERS)
    azimuths, elevations = steps * math.tau / TALKERS, rng.uniform(*ELEVATIONS, TALKERS)
    if cramped:  # The same spread, over the half of the circle that is in the room.
        azimuths = np.arcsin(0.99 * (azimuths % math.tau / math.pi - 1)) - yaw
    places = rng.uniform(*TALKER_METRES, (TALKERS, 1)) * unit_vectors(azimuths, elevations)
    own = (
        rng.uniform(*LOUDSPEAKER_METRES)
        / (1 + cramped)
        * unit_vectors(*rng.uniform((0, -1.2), (math.tau, 0)))
    )
    gains = 1.0
    if not isinstance(built, Ears):
        error = CRAMPED_PLACEMENT_METRES if cramped else PLACEMENT_METRES
        built = built + rng.normal(0, error, built.shape)
        gains = 10 ** (rng.normal(0, GAIN_DB, len(built)) / 20)
    *talkers, speaker = (gains * shoebox.response(room, built, each) for each in (*places, own))
    return Stage(HeadResponses(azimuths, np.array(talkers), SPEECH_RATE), elevations, speaker)


def takes(split: Split, positions: Array, level: Noise, cramped: bool = False) -> Iterator[Take]:
    """One for each talker of each room."""
    rng, frames = np.random.default_rng(16), round((LEAD + SECONDS) * SPEECH_RATE)
    for stage in stages(split, positions, cramped):
        talkers, background = stage.talkers, diffuse(rng, positions, frames)
        for index, impulse in enumerate(talkers.impulses):
            if level.kind in ("fan", "babble"):
                others = talkers.subset(np.arange(TALKERS) != index)
                background = noise(rng, others, level.kind, frames)
            audio = scene(rng, impulse, background, level, split, LEAD, SECONDS)
            yield Take(audio, talkers.azimuths[index], stage.elevations[index])


def diffuse(rng: np.random.Generator, positions: Array, frames: int) -> Audio:
    """Noise with a spherically isotropic field's coherence (Habets, Cohen and Gannot, 2008)."""
    sources = lfilter([1], [1, -0.9], rng.standard_normal((len(positions), frames)))
    hertz, _, spectra = stft(sources, SPEECH_RATE, nperseg=512)
    metres = np.linalg.norm(positions[:, None] - positions, axis=2)
    values, vectors = np.linalg.eigh(np.sinc(2 * hertz[:, None, None] * metres / SPEED_OF_SOUND))
    roots = vectors * np.sqrt(np.abs(values))[:, None] @ vectors.swapaxes(1, 2)
    return np.asarray(istft(np.einsum("fij,jft->ift", roots, spectra))[1][:, :frames].T)
