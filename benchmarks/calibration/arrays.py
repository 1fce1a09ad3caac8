"""Arrays in rigid shells, calibrated each way in one room and tested all round in others."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.calibration.stage import SHELLS, Stage, gains, speak
from benchmarks.corpus import SPEECH_RATE, Split
from benchmarks.scenes import Noise
from benchmarks.world.ears import Array, azimuth_and_elevation, unit_vectors
from benchmarks.world.shell import Shell, shell_ears
from binaural_localization import Localizer, angles
from binaural_localization.acoustics.array import array_responses
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.listening import YawChunk
from binaural_localization.calibration.output import fit
from binaural_localization.calibration.recorded_sweep import read_sweep
from binaural_localization.calibration.sweep import Sweep, SweepSettings
from binaural_localization.calibration.take_folder import TakeWriter
from binaural_localization.calibration.takes import Take, hear_takes
from binaural_localization.cli.console import print_table
from binaural_localization.model.model import Model
from binaural_localization.training.trainer import train

CALIBRATION_NOISE = Noise("diffuse", 20)
TAKE_SECONDS = 5.0
TEST_NOISES = (Noise("diffuse", 20), Noise("diffuse", 5))
ROOMS, TALKERS = 4, 12
"""Half of the talkers are at the array's level, and the others up to `HIGHEST`."""
HIGHEST = math.radians(45)
SURE, WRONG_DEG = 0.8, 20.0
Trial = tuple[float, float, Audio]
"""A talker's azimuth and elevation, and a second of noise followed by a second of speech in it."""


def from_takes(stage: Stage, degrees: Sequence[float]) -> Model:
    """As from a folder or the guide, which differ only in who presses the button."""
    rng = np.random.default_rng(0)
    background = stage.noise(rng, CALIBRATION_NOISE.kind, TAKE_SECONDS)

    def take(azimuth: float) -> Take:
        room = np.roll(background, rng.integers(len(background)), axis=0)
        audio = speak(rng, stage.response(azimuth), room, CALIBRATION_NOISE, "tuning")
        return Take("", angles.wrap(azimuth), audio, SPEECH_RATE)

    return fit(assess(hear_takes(map(take, np.radians(degrees)))), "")


@cache
def swept(
    stage: Stage, reach_deg: float, rear: bool, folder: Path
) -> tuple[Sweep, TakeWriter, list[YawChunk]]:
    """The calibrator's procedure, with a neck that is at once where it is sent."""
    rng, chunks = np.random.default_rng(0), []
    writer = TakeWriter(folder / "swept.npz", range(stage.response(0.0).shape[1]))
    reach = math.radians(reach_deg)
    sweep = Sweep(SweepSettings(rear=rear), (-reach, reach), writer)
    background, bearing = stage.noise(rng, CALIBRATION_NOISE.kind, TAKE_SECONDS), math.pi / 2
    while not sweep.finished:
        yaw = sweep.goal or 0.0
        impulse = stage.turned(yaw).response(bearing - yaw)
        room = np.roll(background, rng.integers(len(background)), axis=0)
        for audio in np.array_split(speak(rng, impulse, room, CALIBRATION_NOISE, "tuning"), 50):
            chunks.append(YawChunk(audio, SPEECH_RATE, yaw))
            sweep.hear(chunks[-1])
            asked = [place for words, place in _PLACES.items() if words in sweep.prompt]
            if (sweep.goal or 0.0) != yaw or asked not in ([], [bearing]):
                bearing = asked[0] if asked else bearing
                break
    if sweep.failure or sweep.notes:
        raise SystemExit(" ".join([sweep.failure, *sweep.notes]))
    return sweep, writer, chunks


_PLACES = {"straight ahead": 0.0, "straight behind": math.pi}


def from_sweep(stage: Stage, reach_deg: float, rear: bool, folder: Path) -> Model:
    sweep, writer, _ = swept(stage, reach_deg, rear, folder)
    takes = writer.takes()
    return fit(assess(hear_takes(takes.takes()), takes.floor(), left=sweep.side_check.side), "")


def from_recorded_sweep(stage: Stage, reach_deg: float, rear: bool, folder: Path) -> Model:
    sweep = read_sweep(swept(stage, reach_deg, rear, folder)[2])
    return fit(assess(sweep.takes, sweep.floor, left=sweep.left), "")


def from_responses(
    shell: Shell, degrees: Sequence[float], elevations_deg: Sequence[float] = ()
) -> Model:
    """Without a room, at these azimuths on the level and at each of the elevations."""
    ears, plane = shell_ears(shell), angles.wrap(np.radians(degrees))
    impulses = ears.impulses * gains(len(shell.microphones))
    head = HeadResponses(plane, impulses[ears.nearest(unit_vectors(plane, 0 * plane))], SPEECH_RATE)
    if elevations_deg:
        rings = np.meshgrid(plane, np.radians(elevations_deg))
        nearest = ears.nearest(unit_vectors(*rings)).ravel()
        where = azimuth_and_elevation(ears.directions[nearest])
        head = replace(head, off_plane=OffPlane(*where, impulses[nearest]))
    return train(head)


def ways(shell: Shell, folder: Path) -> dict[str, Callable[[], Model]]:
    stage, circle = Stage.drawn(np.random.default_rng(0), shell), range(0, 360, 30)
    return {
        "Not calibrated: the true positions, as bare microphones": lambda: train(
            array_responses(shell.positions)
        ),
        "Responses every 15°, at five heights": partial(
            from_responses, shell, range(0, 360, 15), (-20, 20, 40, 58)
        ),
        "Responses every 30°": partial(from_responses, shell, circle),
        "Takes every 30°": partial(from_takes, stage, circle),
        "Takes every 90°": partial(from_takes, stage, range(0, 360, 90)),
        "Takes from -90° to 90°": partial(from_takes, stage, range(-90, 91, 30)),
        "Sweep of ±45°": partial(from_sweep, stage, 45, False, folder),
        "Sweep of ±90°, ahead and behind": partial(from_sweep, stage, 90, True, folder),
        "The same, from its recording": partial(from_recorded_sweep, stage, 90, True, folder),
    }


def trials(shell: Shell, split: Split) -> Iterator[Trial]:
    rng = np.random.default_rng([2, split == "report"])
    for _ in range(ROOMS):
        stage = Stage.drawn(rng, shell)
        background = stage.noise(rng, "diffuse", 2.0)
        azimuths = (np.arange(TALKERS) + rng.uniform(size=TALKERS)) * math.tau / TALKERS
        elevations = rng.uniform(0, HIGHEST, TALKERS) * (rng.permutation(TALKERS) % 2)
        for azimuth, elevation, metres in zip(
            azimuths, elevations, rng.uniform(1, 2, TALKERS), strict=True
        ):
            impulse = stage.response(azimuth, elevation, metres)
            for level in TEST_NOISES:
                yield azimuth, elevation, speak(rng, impulse, background, level, split, 1.0)


def scores(model: Model, tests: Sequence[Trial]) -> list[str]:
    azimuths, elevations, audios = zip(*tests, strict=True)
    last = [Localizer(model, SPEECH_RATE).process(audio)[-1] for audio in audios]
    errors: Array = np.degrees(
        angles.distance(np.array([one.azimuth for one in last]), np.array(azimuths))
    )
    confidences = np.array([one.confidence for one in last])
    unmeasured = angles.distance(np.array(azimuths)[:, None], model.measured_azimuths).min(
        axis=1
    ) > math.radians(20)
    level = np.array(elevations) == 0
    means = [
        f"{errors[some].mean():.1f}" if some.any() else ""
        for some in (level | True, level, ~level, unmeasured)
    ]
    heights = [
        abs(one.elevation - true)
        for one, true in zip(last, elevations, strict=True)
        if one.elevation is not None
    ]
    return [
        *means,
        f"{errors.max():.0f}",
        f"{np.mean(errors <= 10):.0%}",
        f"{confidences.mean():.2f}",
        str(np.sum((confidences > SURE) & (errors > WRONG_DEG))),
        f"{math.degrees(np.mean(heights)):.1f}" if heights else "",
    ]


COLUMNS = (
    "mean",
    "level",
    "above",
    "unmeasured",
    "worst",
    "in 10°",
    "confidence",
    "sure, wrong",
    "elevation",
    "CPU s",
)


def arrays(split: Split, folder: Path) -> None:
    for name, shell in SHELLS[split].items():
        tests, rows = list(trials(shell, split)), []
        for way, make in ways(shell, folder).items():
            start = time.process_time()
            model = make()
            seconds = time.process_time() - start
            rows.append([way, *scores(model, tests), f"{seconds:.0f}"])
        print(f"\n{name}: degrees of error for {len(tests)} talkers all round, after 1 s")
        print_table(["", *COLUMNS], rows, left=1)
