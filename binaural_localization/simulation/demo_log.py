"""What happened in a demo: snapshots to draw, and how the head did with each talker."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.simulation.scene import Scene, Sound

FACING = math.radians(10)


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """Angles are radians in the room, except the posterior's, which are the head's."""

    time: float
    """Seconds into the scene."""
    yaw: float
    talkers: list[float]
    bearing: float | None
    """The estimate, while a source is heard."""
    posterior: NDArray[np.float32] | None
    doing: str


@dataclass(frozen=True)
class Outcome:
    """One talker's turn. Angles are radians."""

    talker: Sound
    reachable: bool
    faced_after: float | None
    """Seconds from the first word until the head came within 10° of as near as it can get."""
    head_error: float
    """From as near as it can get: the median over the last third of the turn."""
    estimate_error: float | None
    """The median over the turn."""


def outcomes(scene: Scene, snapshots: list[Snapshot]) -> list[Outcome]:
    """For each talker who has spoken for 1.5 s or to the end, in one pass through the scene."""
    results = []
    for talker in sorted(scene.talkers, key=lambda talker: talker.start):
        during = [snapshot for snapshot in snapshots if talker.start <= snapshot.time < talker.end]
        if not during or during[-1].time < min(talker.start + 1.5, talker.end - 0.2):
            continue
        bearings = angles.wrap(talker.course.at([snapshot.time for snapshot in during]))
        best = np.clip(bearings, scene.neck.lowest, scene.neck.highest)
        errors = angles.distance(best, np.array([snapshot.yaw for snapshot in during]))
        faced = np.flatnonzero(errors <= FACING)
        misses = [
            angles.distance(snapshot.bearing, float(bearing))
            for snapshot, bearing in zip(during, bearings, strict=True)
            if snapshot.bearing is not None
        ]
        results.append(
            Outcome(
                talker,
                reachable=bool(best[-1] == bearings[-1]),
                faced_after=during[faced[0]].time - talker.start if len(faced) else None,
                head_error=float(np.median(errors[2 * len(errors) // 3 :])),
                estimate_error=float(np.median(misses)) if misses else None,
            )
        )
    return results
