"""The tracker's parameters, by a search for the least error."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.fit.streams import PAIRS, TURNS, WALKS, Stream
from benchmarks.world.families import ROOM_FAMILY
from benchmarks.world.models import model_for
from binaural_localization import angles
from binaural_localization.localization.activity import Hold
from binaural_localization.tracking.circle import AZIMUTHS
from binaural_localization.tracking.fitted import Fitted
from binaural_localization.tracking.posterior import locator_for
from binaural_localization.tracking.tracker import Tracker

NAMES = (
    "temper",
    "half_weight",
    "stray_hit",
    "stray_faint",
    "half_babble",
    "turn_seconds",
    "newcomer",
)
FACTORS = (2.0, 1.4)
WORST_DEG = 30.0
"""All greater errors cost this much, and so does a talker who is missed or made up."""


def played(stream: Stream, fitted: Fitted) -> Iterator[tuple[int, Tracker, bool]]:
    """From the onset on: each block's index, the tracker after it, and whether it is active."""
    tracker, hold = Tracker(stream.front_only, fitted), Hold()
    tracker.broadside = locator_for(model_for(stream.model)).broadside
    for index, (movement, measured, detection, _) in enumerate(stream.blocks):
        tracker.advance(movement)
        hit = bool(measured) and tracker.correct(measured, detection.hit, detection.restlessness)
        active = hold.decide(hit)
        if index >= stream.onset:
            yield index, tracker, active


def costs(streams: Sequence[Stream], fitted: Fitted) -> dict[str, float]:
    """Mean degrees by kind of scene. Only a head that has turned is held to the side."""
    found = defaultdict(list)
    for stream in streams:
        seen, truths, ids = [], [], 0
        for index, tracker, active in played(stream, fitted):
            ids = max([ids, *(track.id for track in tracker.tracks)])
            if active or (stream.family == ROOM_FAMILY and index > stream.onset + 4):
                seen.append(
                    (AZIMUTHS[tracker.current.density.argmax()], tracker.current.has_turned)
                )
                truths.append(stream.truths[index, 0])
        if stream.family == PAIRS:
            places = [AZIMUTHS[track.density.argmax()] for track in tracker.tracks] or [np.pi]
            errors = angles.distance(np.array(places)[:, None], stream.truths[-1]).min(axis=0)
        else:
            (azimuths, turned), true = np.reshape(seen, (-1, 2)).T, np.array(truths)
            errors = np.abs(np.arcsin(np.sin(azimuths)) - np.arcsin(np.sin(true)))
            errors = np.where(turned, angles.distance(azimuths, true), errors)
        kind = stream.family if stream.family in (ROOM_FAMILY, PAIRS, TURNS, WALKS) else "still"
        found[kind] += np.minimum(np.degrees(errors), WORST_DEG).tolist()
        if kind != "still":
            found["made up"].append(WORST_DEG * (ids > stream.truths.shape[1]))
    return {kind: float(np.mean(values)) for kind, values in found.items()}


def fit_filter(streams: Sequence[Stream], fitted: Fitted) -> Fitted:
    """Each parameter in turn is multiplied or divided, for as long as that lowers the total."""
    best = costs(streams, fitted)
    for factor in FACTORS:
        for name in NAMES:
            steps = [factor, 1 / factor]
            while steps:
                trials = [replace(fitted, **{name: getattr(fitted, name) * x}) for x in steps]
                results = [costs(streams, trial) for trial in trials]
                winner = int(np.argmin([sum(result.values()) for result in results]))
                if sum(results[winner].values()) > 0.998 * sum(best.values()):
                    break
                fitted, best, steps = trials[winner], results[winner], [steps[winner]]
            print(f"{name} {getattr(fitted, name):.3g}:", {k: round(v, 2) for k, v in best.items()})
    return fitted
