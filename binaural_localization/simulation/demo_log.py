"""What happened in a demo: snapshots to draw, and how the head did with each talker and sound."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene import Scene, Sound

FACING = math.radians(10)
_LONG_ENOUGH = 1.5
"""Seconds of a sound after which the head has had time to turn."""


class Place(NamedTuple):
    """Radians in the room. The elevation is None where the head cannot tilt, or cannot hear it."""

    bearing: float
    elevation: float | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    time: float
    """Seconds into the scene."""
    head: Place
    talkers: list[Place]
    doing: str
    sounds: tuple[tuple[str, Place], ...] = ()
    """The household sounds and televisions, with their names."""
    speaking: bool = False
    """The robot itself."""
    heard: Place | None = None
    """The estimate, while a source is heard."""
    not_speech: bool = False
    """The localizer has a speech model, and does not take that source for speech."""
    posterior: NDArray[np.float32] | None = None
    """By azimuth from where the head points."""


@dataclass(frozen=True)
class Outcome:
    """One talker's turn, or one other sound. Angles are radians."""

    sound: Sound
    is_talker: bool
    reachable: bool
    faced_after: float | None
    """Seconds from its start until the head came within 10° of as near as it can get."""
    head_error: float
    """From as near as it can get: the median over the last third."""
    estimate_error: float | None
    """In azimuth: the median, for another sound only while nobody speaks."""
    drew_the_head: bool
    """The head began elsewhere, and came to rest on it with no talker there."""


def place_of(sound: Sound, scene: Scene, time: float) -> Place:
    return Place(angles.wrap(float(sound.course.at(time))), sound.elevation if scene.tilt else None)


def snapshot_of(robot: SimulatedRobot, doing: str) -> Snapshot:
    """What is so now, with nothing of what is heard."""
    scene, time = robot.scene, robot.time
    return Snapshot(
        time,
        Place(robot.yaw, robot.tilt if scene.tilt else None),
        [place_of(talker, scene, time) for talker in scene.turns.at(time)],
        doing,
        tuple((other.name, place_of(other, scene, time)) for other in scene.distractors.at(time)),
        robot.speaking,
    )


def outcomes(scene: Scene, snapshots: list[Snapshot]) -> list[Outcome]:
    """For each that has sounded for 1.5 s or to its end, in one pass through the scene."""
    talkers, others = scene.talkers, scene.distractors.sounds
    times = np.array([snapshot.time for snapshot in snapshots])
    results = []
    for sound in sorted(talkers + others, key=lambda sound: sound.start):
        during = snapshots[slice(*np.searchsorted(times, [sound.start, sound.end]))]
        if during and during[-1].time >= min(sound.start + _LONG_ENOUGH, sound.end - 0.2):
            results.append(_outcome(scene, sound, sound not in others, during))
    return results


def _outcome(scene: Scene, sound: Sound, is_talker: bool, during: list[Snapshot]) -> Outcome:
    places = [place_of(sound, scene, snapshot.time) for snapshot in during]
    moments = list(zip(during, places, strict=True))
    errors = np.array([_head_error(scene, snapshot, place) for snapshot, place in moments])
    faced = np.flatnonzero(errors <= FACING)
    misses = [
        angles.distance(snapshot.heard.bearing, place.bearing)
        for snapshot, place in moments
        if snapshot.heard and (is_talker or not snapshot.talkers)
    ]
    dwelt = any(
        all(_head_error(scene, during[index], talker) > FACING for talker in during[index].talkers)
        and during[index].head == during[index - 1].head
        for index in faced
    )
    return Outcome(
        sound,
        is_talker,
        reachable=_within_reach(scene, places[-1]) == places[-1],
        faced_after=during[faced[0]].time - sound.start if len(faced) else None,
        head_error=float(np.median(errors[2 * len(errors) // 3 :])),
        estimate_error=float(np.median(misses)) if misses else None,
        drew_the_head=bool(errors[0] > FACING) and dwelt,
    )


def _within_reach(scene: Scene, place: Place) -> Place:
    tilt = scene.tilt.limited(place.elevation or 0.0) if scene.tilt else None
    return Place(scene.neck.limited(place.bearing), tilt)


def _head_error(scene: Scene, snapshot: Snapshot, place: Place) -> float:
    best, head = _within_reach(scene, place), snapshot.head
    rise = (best.elevation or 0.0) - (head.elevation or 0.0)
    return math.hypot(angles.distance(best.bearing, head.bearing), rise)
