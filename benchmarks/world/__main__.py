"""How right and how sure the localizer is, in a world wider than the one it was trained in."""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from benchmarks.corpus import ROOMS, Split
from benchmarks.world.families import ONSET_FAMILY, ROOM_FAMILY, Scene, families, scenes
from benchmarks.world.models import model_for
from benchmarks.world.voices import VOICES
from binaural_localization import Estimate, Localizer, angles
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores

SURE, WRONG_DEG = 0.8, 20.0
ROOM_KEYWORDS: list[dict[str, Any]] = [{}, {"front_only": True}]
"""The fixed rooms are heard once with each of these sets of `Localizer`'s keywords."""
DEADLINES = {10: 0.2, 0: 1.0}
"""Seconds in which speech should be active, by SNR in dB."""
HEADERS = ["", "scenes", "never active", "mean°", "folded°", "% sure", "% of sure: wrong"]
HEADERS += ["wrong side", "confidence", "over by"]

Answers = np.ndarray
"""(estimates, 3): the azimuth, the confidence and the truth."""


def active_estimates(scene: Scene, **keywords: Any) -> list[Estimate]:
    """Those of a fresh localizer, once the talker has begun."""
    estimates = Localizer(model_for(scene.model), scene.rate, **keywords).process(scene.audio)
    return [each for each in estimates if each.active and each.time > scene.onset + 1e-6]


def answers(scene: Scene, **keywords: Any) -> Answers:
    found = [(e.azimuth, e.confidence, scene.azimuth) for e in active_estimates(scene, **keywords)]
    return np.reshape(found, (-1, 3))


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return float(np.mean(listed)) if listed else math.nan


def row(name: str, by_scene: list[Answers]) -> list[str]:
    azimuths, confidences, truths = np.concatenate(by_scene).T
    errors, sure = scores.errors_deg(azimuths, truths), confidences > SURE
    folded = scores.errors_deg(angles.lateral(azimuths), angles.lateral(truths))
    return [
        name,
        str(len(by_scene)),
        str(sum(len(each) == 0 for each in by_scene)),
        f"{mean(errors):.1f}",
        f"{mean(folded):.1f}",
        f"{100 * mean(sure):.0f}",
        f"{100 * mean(errors[sure] > WRONG_DEG):.1f}",
        f"{100 * mean(scores.is_front_back_error(azimuths, truths)[sure]):.1f}",
        f"{mean(confidences):.2f}",
        f"{mean(confidences) - mean(errors <= scores.CONFIDENCE_RADIUS_DEG):+.2f}",
    ]


def room_rows(chosen: Iterable[Scene], keywords: dict[str, Any]) -> list[list[str]]:
    by_noise = defaultdict(list)
    for scene in chosen:
        by_noise[str(scene.noise)].append(answers(scene, **keywords))
    by_noise["all"] = [each for group in by_noise.values() for each in group]
    return [row(name, group) for name, group in by_noise.items()]


def onset_rows(chosen: Iterable[Scene]) -> list[list[str]]:
    in_time: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for scene in chosen:
        deadline = DEADLINES[round(scene.noise.snr_db)]
        prompt = any(e.time < scene.onset + deadline + 1e-6 for e in active_estimates(scene))
        for noise in (f"any at {scene.noise.snr_db:g} dB", str(scene.noise)):
            for voice in (scene.voice, "all"):
                in_time[f"{noise}, by {deadline:g} s"][voice].append(prompt)
    return [
        [name, *(f"{100 * mean(by_voice[voice]):.1f}" for voice in (*VOICES, "all"))]
        for name, by_voice in in_time.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the half that may be tuned on")
    parser.add_argument("--quick", action="store_true", help="fewer heads and scenes")
    parser.add_argument("--family", action="append", choices=families("report"), help="only this")
    options = parser.parse_args()
    split: Split = "tuning" if options.tuning else "report"
    chosen = {
        name: scenes(split, [name], options.quick) for name in options.family or families(split)
    }
    rooms, onsets = chosen.pop(ROOM_FAMILY, None), chosen.pop(ONSET_FAMILY, None)

    print(f"Active estimates of the {split} half. Sure: above {SURE}. Wrong: over {WRONG_DEG:g}°.")
    print("Over by: mean confidence less the share within 10°.")
    if chosen:
        rows = [row(name, [answers(scene) for scene in group]) for name, group in chosen.items()]
        print_table(HEADERS, rows, left=1)
    if rooms:
        kept = list(rooms)
        for keywords in ROOM_KEYWORDS:
            print(f"\n{' and '.join(ROOMS[split])}", keywords or "")
            print_table(HEADERS, room_rows(kept, keywords), left=1)
    if onsets:
        print("\nPer cent of scenes in those rooms that are active in time")
        print_table(["", *VOICES, "all"], onset_rows(onsets), left=1)


if __name__ == "__main__":
    main()
