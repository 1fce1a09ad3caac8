"""How often `binaural check` names an array's fault and its fix, and how often it sees none."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import yaml

from benchmarks import real as recordings
from benchmarks.calibration.stage import SHELLS, Stage, speak
from benchmarks.corpus import SPEECH_RATE, Split
from benchmarks.scenes import Noise
from benchmarks.world.arrays import GEOMETRIES, ring
from benchmarks.world.ears import Array
from benchmarks.world.shell import Shell
from binaural_localization import angles, load_model
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.calibration.check.ears import PLACES
from binaural_localization.calibration.check.evidence import Finding, Setup
from binaural_localization.calibration.check.session import check_recorded
from binaural_localization.calibration.takes import Take
from binaural_localization.cli.console import print_table
from binaural_localization.model.model import Model
from testbed.channel_faults import FAULTS, spoilt

LINE = np.outer([-0.03, 0.01, -0.01, 0.03], [0, 1, 0])
ARRAYS: dict[Split, tuple[Shell | Array, ...]] = {
    "tuning": (
        ring(4, 0.064),
        GEOMETRIES["tuning"]["three, 120 mm"],
        LINE,
        *SHELLS["tuning"].values(),
    ),
    "report": (ring(4, 0.064), ring(6, 0.093), 1.5 * LINE, *SHELLS["report"].values()),
}
"""A shell's model is that of bare microphones at its positions, as from a drawing."""
NOISES = (Noise("quiet"), Noise("diffuse", 25), Noise("diffuse", 10), Noise("fan", 15))
GOOD_RUNS = 3
"""In each noise, for each array. The first is also given every other fault."""
PLACING = math.radians(7)
"""The standard deviation of where a person stands."""
HIGHEST = math.radians(35)
ROOM_SECONDS, TAKE_SECONDS = 2, 3
NONE, SWAPPED, MIRRORED, TURNED = "none", "two swapped", "mirrored", "turned by 40° to 180°"


def model_at(positions: Array, folder: Path) -> Model:
    (folder / "array.yaml").write_text(yaml.safe_dump({"microphones": positions.round(5).tolist()}))
    return load_model(f"array:{folder / 'array.yaml'}")


def walk(
    rng: np.random.Generator, stage: Stage, level: Noise, split: Split, yaw: float = 0.0
) -> Audio:
    """The room alone and then a take from each place, for an array that is turned by `yaw`."""
    kind = "diffuse" if level.kind == "quiet" else level.kind
    background, takes = stage.noise(rng, kind, ROOM_SECONDS + TAKE_SECONDS), []
    elevation = rng.uniform(0, HIGHEST)
    for place in PLACES:
        impulse = stage.response(place + rng.normal(0, PLACING) - yaw, elevation, rng.uniform(1, 2))
        background = np.roll(background, rng.integers(len(background)), axis=0)
        takes.append(speak(rng, impulse, background, level, split, ROOM_SECONDS))
    lead = ROOM_SECONDS * SPEECH_RATE
    return np.concatenate([takes[0][:lead], *(take[lead:] for take in takes)])


def checked(audio: Audio, setup: Setup, live: bool) -> list[Finding]:
    """As 16-bit audio: the guide's takes, or else one file of which nothing is known."""
    audio = np.round(audio * 2**15).astype(np.float32) / 2**15
    if not live:
        return check_recorded([Take("", math.nan, audio, SPEECH_RATE)], setup)
    room, rest = np.split(audio, [ROOM_SECONDS * SPEECH_RATE])
    parts = zip(PLACES, np.split(rest, len(PLACES)), strict=True)
    takes = [Take("", place, part, SPEECH_RATE) for place, part in parts]
    return check_recorded(takes, setup, background=(room, SPEECH_RATE))


def names(findings: Sequence[Finding], subject: str, channels: Sequence[int]) -> bool:
    """Whether the only fault is of that kind, and about one of those channels."""
    faults = [one for one in findings if not one.good]
    first = re.search(r"[Cc]hannel (\d)", faults[0].text) if len(faults) == 1 else None
    return bool(first and faults[0].subject == subject and int(first[1]) in channels)


def mends(findings: Sequence[Finding], heard: Array, model: Array, yaw: float) -> bool:
    """Whether the advice puts each of the model's microphones where its channel's really is.

    `heard` are the channels' true positions, on an array that is turned by `yaw`.
    """
    text = " ".join(one.text.partition("Or else")[0] for one in findings if not one.good)
    order = re.search(r"--ears ([\d,]+)", text)
    stated = re.search(r"--mounting-yaw (-?\d+)", text)
    true = (heard - heard.mean(axis=0)) @ [1, 1j, 0] * np.exp(1j * yaw)
    believed = (model - model.mean(axis=0)) @ [1, -1j if "sign of each y" in text else 1j, 0]
    believed *= np.exp(1j * math.radians(int(stated[1]) if stated else 0))
    true = true[[int(one) for one in order[1].split(",")]] if order else true
    return bool(np.linalg.norm(true - believed) < math.radians(20) * np.linalg.norm(true))


def runs(
    microphones: Shell | Array, split: Split, folder: Path, turn: int = 0
) -> Iterator[tuple[str, bool, list[Finding], bool]]:
    """The fault, whether the check was live, its findings, and whether they were right."""
    positions = microphones.positions if isinstance(microphones, Shell) else microphones
    setup, count = Setup(model_at(positions, folder)), len(positions)
    rng = np.random.default_rng([3, split == "report", round(1e4 * np.abs(positions).sum())])
    for index, level in enumerate(NOISES):
        stage = Stage.drawn(rng, microphones)
        walks = [walk(rng, stage, level, split) for _ in range(GOOD_RUNS)]
        yaw = angles.wrap(math.radians(rng.uniform(40, 320)))
        order = np.arange(count)
        pair = rng.choice(count, 2, replace=False)
        order[pair] = order[pair[::-1]]
        image = np.linalg.norm(positions[:, None] * [1, -1, 1] - positions, axis=2)
        layouts = {
            SWAPPED: (walks[0][:, order], positions[order], 0.0),
            TURNED: (walk(rng, stage, level, split, yaw), positions, yaw),
        }
        if image.min(axis=1).max() < 1e-6:
            mirror = image.argmin(axis=1)
            layouts[MIRRORED] = (walks[0][:, mirror], positions[mirror], 0.0)
        for name, (audio, heard, turned) in layouts.items():
            findings = checked(audio, setup, live=True)
            yield name, True, findings, mends(findings, heard, positions, turned)
        for live in (True, False):
            for audio in walks:
                findings = checked(audio, setup, live)
                yield NONE, live, findings, all(one.good for one in findings)
        for name, (subject, _) in list(FAULTS.items())[(index + turn) % 2 :: 2]:
            channel = int(rng.integers(count))
            audio = spoilt(walks[0], name, channel, rng)
            blamed = [channel, (channel - 1) % count] if name == "a copy" else [channel]
            for live in (True, False):
                findings = checked(audio, setup, live)
                yield name, live, findings, names(findings, subject, blamed)


def simulated(split: Split, folder: Path) -> None:
    tally = defaultdict(list)
    for turn, microphones in enumerate(ARRAYS[split]):
        for name, live, findings, right in runs(microphones, split, folder, turn):
            tally[name, live].append((not all(one.good for one in findings), right))
    rows = []
    for name in (NONE, *FAULTS, SWAPPED, MIRRORED, TURNED):
        rows.append([name])
        for own in (tally[name, True], tally[name, False]):
            rows[-1] += [str(x) for x in (len(own), *np.sum(own, axis=0))] if own else [""] * 3
    print("Runs, those with any alarm, and those with the right fault, channel and fix")
    print_table(["Fault", "live", "alarm", "right", "one file", "alarm", "right"], rows, left=1)


def real(split: Split, folder: Path) -> None:
    """The faults in real recordings, whose positions and labels were inferred. Never tuned on."""

    def show(name: str, takes: Sequence[recordings.Recording]) -> None:
        places = takes[0].microphones
        setup = Setup(
            model_at(np.column_stack([places.real, places.imag, 0 * places.real]), folder)
        )
        heard = [Take("", angles.wrap(one.azimuth), one.audio, one.rate) for one in takes]
        faults = [
            f"{one.subject}: {one.text}" for one in check_recorded(heard, setup) if not one.good
        ]
        print(f"{name}: {' '.join(faults) or 'no fault'}")

    for recording in (*recordings.walker(), *recordings.respeaker()):
        show(recording.name, [recording])
    show("The walker's takes together", list(recordings.walker()))
