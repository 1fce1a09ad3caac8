"""The tuning half's scenes, heard up to the tracker, with the truth at each block."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.corpus import HEADS, ROOMS, SPEECH_RATE
from benchmarks.scenes import heard_through, room_responses
from benchmarks.turning import scenes as turning_scenes
from benchmarks.turning.scenes import FIRST_WORD
from benchmarks.world import ears
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.families import (
    GEOMETRIES,
    HEIGHTS_DEG,
    ONSET_FAMILY,
    ROOM_FAMILY,
    families,
    scenes,
)
from benchmarks.world.models import model_for
from binaural_localization import angles, load_model
from binaural_localization.audio.timebase import BLOCK_SECONDS, block_length
from binaural_localization.localization.hearing import Hearing
from binaural_localization.localization.measuring import Measured, Measuring
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene import Course, Scene

TURNS, WALKS, PAIRS = "turns", "walks", "two talkers"
COUNT = 160
"""Scenes in each of those."""


@dataclass(frozen=True, eq=False)
class Stream:
    family: str
    model: str
    blocks: list[Measured]
    truths: np.ndarray
    """(blocks, talkers): azimuths in the head's frame."""
    onset: int
    elevation: float = 0.0

    @property
    def front_only(self) -> bool:
        """The fixed rooms have nobody behind."""
        return self.family in (ROOM_FAMILY, PAIRS)


def streams() -> list[Stream]:
    """Kept on disk until the code that hears them, or the shipped model, changes."""
    modules = (Measuring.__module__, load_model.__module__, SimulatedRobot.__module__)
    digest = source_digest(*modules), source_digest(__name__)
    return _streams(digest, model_for("kemar").mixtures.variances)


@MEMORY.cache
def _streams(*_: object) -> list[Stream]:
    still = scenes("tuning", [name for name in families("tuning") if name != ONSET_FAMILY])
    found = [heard(s.family, s.model, s.audio, s.onset, [s.azimuth]) for s in still]
    sparse = [
        heard("sparse", s.model.replace("own", "every30"), s.audio, s.onset, [s.azimuth])
        for s in scenes("tuning", ["heights"])
    ]
    return [*found, *_moving(), *_pairs(), *_dry(), *sparse]


def heard(
    family: str, model: str, audio: np.ndarray, onset: float, truth: object, yaws: object = 0.0
) -> Stream:
    length = block_length(SPEECH_RATE)
    count = len(audio) // length
    samples = np.ascontiguousarray(audio[: count * length].T, np.float32).reshape(-1, count, length)
    yaws = np.broadcast_to(yaws, count)
    batch = Hearing(model_for(model), SPEECH_RATE).hear(samples, yaws.tolist())
    blocks = list(Measuring(model_for(model), SPEECH_RATE).measure(batch))
    return Stream(
        family, model, blocks, angles.wrap(truth - yaws[:, None]), round(onset / BLOCK_SECONDS)
    )


def _moving() -> Iterator[Stream]:
    """`kemar` on other heads, which turn by 30°: a talker who stands, or walks at up to 40°/s."""
    rng, heads = np.random.default_rng(11), turning_scenes.HEADS["tuning"]
    for index in range(2 * COUNT):
        walks, behind = index % 2, rng.random() < 0.25
        bearing = rng.uniform(-math.pi / 2, math.pi / 2) + behind * math.pi
        way = walks * rng.choice([-1, 1]) * math.radians(rng.uniform(10, 40)) * 1.5
        course = Course((FIRST_WORD, FIRST_WORD + 3), (bearing - way, bearing + way))
        scene = turning_scenes.with_talker(rng, heads[index // 2 % len(heads)], "tuning", course, 3)
        start = FIRST_WORD + rng.uniform(0.5, 1.5)
        turn = Course((start, start + 0.25), (0, rng.choice([-1, 1]) * math.pi / 6))
        yield _played(
            WALKS if walks else TURNS, replace(scene, neck=replace(scene.neck, course=turn))
        )


def _played(family: str, scene: Scene) -> Stream:
    blocks = list(SimulatedRobot(scene).blocks())
    audio, yaws = np.concatenate([b.audio for b in blocks]), [b.yaw for b in blocks]
    bearings = scene.talkers[0].course.at([[block.end] for block in blocks])
    return heard(family, "kemar", audio, FIRST_WORD, bearings, yaws)


def _dry() -> Iterator[Stream]:
    """With no room the sound fits best, and a model is surest. Half are at ear level."""
    rng = np.random.default_rng(13)
    for head in [*HEADS["tuning"], *GEOMETRIES["spheres"]]:
        responses = ears.named(head)
        models = (
            [head]
            if ":" in head
            else ["kemar", *(f"{x}:{head}" for x in ("own", "level", "every30"))]
        )
        for index in range(COUNT // 2):
            azimuth = rng.uniform(-math.pi / 2, math.pi / 2) + math.pi * (index % 8 < 2)
            elevation = index % 2 * math.radians(rng.uniform(*HEIGHTS_DEG))
            nearest = responses.nearest(ears.unit_vectors(np.array(azimuth), np.array(elevation)))
            truth = ears.azimuth_and_elevation(responses.directions[nearest])[0]
            audio = heard_through(rng, responses.impulses[nearest], "tuning")
            for model in models:
                yield heard(f"dry, {model.partition(':')[0]}", model, audio, 0.5, [truth])


def _pairs() -> Iterator[Stream]:
    rng, room = np.random.default_rng(12), room_responses(ROOMS["tuning"][0])
    for _ in range(COUNT):
        first = rng.integers(len(room.azimuths))
        others = np.flatnonzero(angles.distance(room.azimuths, room.azimuths[first]) > 0.5)
        places = [first, rng.choice(others)]
        audio = sum(heard_through(rng, room.impulses[place], "tuning", 2) for place in places)
        yield heard(PAIRS, "rooms:tuning", audio, 0.5, room.azimuths[places])
