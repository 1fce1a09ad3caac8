"""A person who speaks 10 dB below the robot's own voice, and that voice alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.command_line import split_parser
from benchmarks.corpus import HEADS, SPEECH_RATE, Split, utterance
from benchmarks.scenes import noise
from benchmarks.world import ears
from benchmarks.world.arrays import FOUR, GEOMETRIES, stages
from benchmarks.world.models import model_for
from binaural_localization import Estimate, Localizer, Model, angles
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.cli.console import print_table

LEAD, ALONE, TOGETHER = 1.0, 3.0, 1.0
"""Seconds: of quiet, of the robot's first words, and of both."""
BELOW_DB, NOISE_DB = 10, (25, 50)
"""The person and the room's noise, below the robot at its own microphones."""
NEAR = math.radians(15)


@dataclass(frozen=True, eq=False)
class Take:
    model: Model
    audio: Audio
    azimuth: float


def setups(split: Split) -> dict[str, tuple[Model, ears.Ears | np.ndarray]]:
    head, four = next(iter(HEADS[split])), GEOMETRIES[split][FOUR]
    return {
        "a head": (model_for(f"own:{head}"), ears.named(head)),
        "pair:0.1": (model_for("pair:0.1"), np.array([[0, 0.05, 0], [0, -0.05, 0]])),
        FOUR: (model_for(f"bare:{FOUR}"), four),
    }


def takes(split: Split, model: Model, microphones: ears.Ears | np.ndarray) -> Iterator[Take]:
    rng = np.random.default_rng(17)

    def said(impulse: Audio, after: float, seconds: float) -> Audio:
        words = np.pad(utterance(rng, split, seconds), (round(after * SPEECH_RATE), 0))
        heard = convolve(words, impulse)
        return heard / heard[-round(seconds * SPEECH_RATE) :].std()

    for stage in stages(split, microphones):
        places = zip(stage.talkers.azimuths, stage.elevations, stage.talkers.impulses, strict=True)
        for azimuth, elevation, impulse in places:
            audio = said(stage.loudspeaker, LEAD, ALONE + TOGETHER)
            audio += said(impulse, LEAD + ALONE, TOGETHER) * 10 ** (-BELOW_DB / 20)
            hum = noise(rng, stage.talkers, "diffuse", len(audio))
            audio += (hum + rng.normal(0, 0.1, hum.shape)) * 10 ** (-rng.uniform(*NOISE_DB) / 20)
            if not model.hears_all_round:
                azimuth = math.asin(math.sin(azimuth) * math.cos(elevation))
            yield Take(model, (0.05 * audio).astype(np.float32), azimuth)


def outcome(take: Take, speaking: bool) -> tuple[bool, bool]:
    """Whether the robot's voice became a source, and whether the person did within the second."""
    localizer, start = (
        Localizer(take.model, SPEECH_RATE, speech_model=None),
        round(LEAD * SPEECH_RATE),
    )
    localizer.process(take.audio[:start])
    estimates = localizer.process(take.audio[start:], speaking=speaking)

    def is_on_the_person(estimate: Estimate) -> bool:
        azimuth = (
            estimate.azimuth if take.model.hears_all_round else angles.lateral(estimate.azimuth)
        )
        return bool(
            estimate.active and estimate.sources and angles.distance(azimuth, take.azimuth) < NEAR
        )

    return (
        any(e.sources for e in estimates if e.time <= LEAD + ALONE),
        any(is_on_the_person(e) for e in estimates if e.time > LEAD + ALONE),
    )


def main() -> None:
    parser = split_parser(__doc__)
    split, rows = parser.parse_args().split, []
    for name, setup in setups(split).items():
        heard = list(takes(split, *setup))
        for speaking in (True, False):
            shares = np.mean([outcome(take, speaking) for take in heard], axis=0)
            label = name if speaking else "  without sound/speaking"
            rows.append([label, str(len(heard)), *(f"{share:.0%}" for share in shares)])
    print_table(["", "scenes", "own voice tracked", "person found in 1 s"], rows, left=1)


if __name__ == "__main__":
    main()
