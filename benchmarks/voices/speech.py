"""How well speech is told from other sounds, and whether `azimuth` is on the talker beside one."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.command_line import share
from benchmarks.corpus import SPEECH_RATE, Split, utterance
from benchmarks.voices import sounds
from benchmarks.voices.stages import (
    LEAD,
    LEVEL_DBFS,
    LISTENERS,
    Stage,
    recorded,
    stage_parser,
    stages,
)
from binaural_localization import Estimate, Localizer, angles
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.audio.timebase import block_length
from binaural_localization.cli.console import print_table

CONDITIONS = (
    (False, 10, LEVEL_DBFS),
    (False, 0, LEVEL_DBFS),
    (True, 10, LEVEL_DBFS),
    (True, 0, LEVEL_DBFS),
    (False, 10, -60.0),
    (False, 0, -60.0),
)
"""Whether the talkers are children, their dB above diffuse noise, and their dBFS."""
QUIET_DB, NOISY_DB = 30, 10
"""How far diffuse noise is below a sound that is no speech."""
ROOM_NOISE = 10 ** (-QUIET_DB / 20)
SPEAKING_SHARE = 0.03
"""A block is of a talker's speech if it has this much of the power of their words."""


def other_sounds(listener: str, split: Split, snr_db: float) -> Iterator[tuple[str, Stage, Audio]]:
    """Each household sound and excerpt of music by itself, as loud as a talker."""
    each = sounds.others(split)
    for (kind, sound), (stage, rng) in zip(each, stages(listener, split, len(each)), strict=True):
        audio = stage.heard(sound, stage.places(rng)[0])
        noise = stage.noise(rng, len(audio)) * 10 ** (-snr_db / 20)
        yield kind, stage, recorded(rng, audio + noise)


def first_words(
    listener: str, split: Split, count: int, children: bool, snr_db: float, level_dbfs: float
) -> Iterator[tuple[Stage, Audio]]:
    """A talker's first second."""
    for stage, rng in stages(listener, split, count):
        audio = stage.heard(utterance(rng, split, 1, children), stage.places(rng)[0])
        audio /= audio[LEAD:].std()
        noise = stage.noise(rng, len(audio)) * 10 ** (-snr_db / 20)
        yield stage, recorded(rng, audio + noise, level_dbfs)


def beside_a_sound(listener: str, split: Split) -> Iterator[tuple[str, Stage, Audio, float, Audio]]:
    """Each sound, and from a second into it a talker: their azimuth, and their blocks of speech."""
    each = sounds.others(split)
    for (kind, sound), (stage, rng) in zip(each, stages(listener, split, len(each)), strict=True):
        talker, other = stage.places(rng)
        words = utterance(rng, split, sounds.SECONDS - 1)
        audio = stage.heard(words, talker) + stage.heard(sound, other, LEAD - SPEECH_RATE)
        audio = recorded(rng, audio + ROOM_NOISE * stage.noise(rng, len(audio)))
        speaking = sounds.block_powers(stage.dry(words, talker)) > SPEAKING_SHARE
        yield kind, stage, audio, stage.room.azimuths[talker], speaking


def first_speech(estimates: list[Estimate]) -> float:
    """The time at which a source first is active and speech."""
    return next((e.time for e in estimates if any(s.talking for s in e.sources)), math.inf)


def heard(stage: Stage, audio: Audio, speech_model: str | None = "auto") -> list[Estimate]:
    localizer = Localizer(stage.model, SPEECH_RATE, speech_model=speech_model)
    if localizer.speech_note:
        raise SystemExit(localizer.speech_note)
    return localizer.process(audio)


def print_mistakes(listeners: list[str], split: Split) -> None:
    rows = []
    for listener, snr_db in product(listeners, (QUIET_DB, NOISY_DB)):
        scenes = other_sounds(listener, split, snr_db)
        taken = [(kind, first_speech(heard(*scene)) < math.inf) for kind, *scene in scenes]
        kinds = Counter(kind for kind, mistaken in taken if mistaken)
        which = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        rows.append([f"{listener}, {snr_db} dB", share([mistaken for _, mistaken in taken]), which])
    print(f"Of {len(taken)} household sounds and excerpts of music, those ever taken for speech")
    print_table(["", "share", "which"], rows, left=1)


def print_recognition(listeners: list[str], split: Split, count: int) -> None:
    rows = []
    for children, snr_db, level_dbfs in CONDITIONS:
        row = [f"{'children' if children else 'adults'}, {snr_db} dB, {level_dbfs:g} dBFS"]
        for listener in listeners:
            scenes = first_words(listener, split, count, children, snr_db, level_dbfs)
            delays = np.array([first_speech(heard(*each)) for each in scenes]) - LEAD / SPEECH_RATE
            row.append(f"{np.mean((delays > 0) & (delays <= 1)):.0%}, {np.median(delays):.2f} s")
        rows.append(row)
    print(f"\nSpeech recognized within 1 s in {count} scenes of diffuse noise, and the median time")
    print_table(["", *listeners], rows, left=1)


def print_preference(listeners: list[str], split: Split) -> None:
    rows, second = [], (LEAD + SPEECH_RATE) // block_length(SPEECH_RATE)
    for listener in listeners:
        blocks: dict[str | None, list[tuple[bool, bool, bool]]] = {"auto": [], None: []}
        for kind, stage, audio, azimuth, speaking in beside_a_sound(listener, split):
            for model, found in blocks.items():
                answers = np.array([e.azimuth for e in heard(stage, audio, model)])
                errors = angles.distance(answers, azimuth)
                if not stage.model.hears_all_round:
                    errors = np.minimum(errors, angles.distance(angles.mirror(answers), azimuth))
                right = errors <= math.radians(10)
                found += [
                    (right[i], kind == "music", i >= second) for i in np.flatnonzero(speaking)
                ]
        for name, found in zip((listener, "  no speech model"), blocks.values(), strict=True):
            right, music, late = np.transpose(found)
            parts = (right, right[music], right[~music], right[late])
            rows.append([name, *(f"{part.mean():.1%}" for part in parts)])
    print(
        "\nThe share of a talker's first 4 s of speech for which `azimuth` is within 10° of them,"
    )
    print("beside an equally loud sound. For two ears, front and back are folded.")
    print_table(["", "all", "music", "household", "after 1 s"], rows, left=1)


def main() -> None:
    parser = stage_parser(__doc__, scenes=200)
    options = parser.parse_args()
    listeners = options.listener or list(LISTENERS)
    print_mistakes(listeners, options.split)
    print_recognition(listeners, options.split, options.scenes)
    print_preference(listeners, options.split)


if __name__ == "__main__":
    main()
