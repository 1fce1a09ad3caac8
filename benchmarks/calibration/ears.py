"""Two ears, calibrated from speech in a measured room, and from a neck's own sweep."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import yaml

from benchmarks.corpus import SPEECH_RATE, Split, speech
from benchmarks.scenes import Noise, noise, scene, surrey
from binaural_localization import Localizer, load_model
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, diffuse_noise, reverberant_tail
from binaural_localization.evaluation.scores import ErrorScores, score_errors
from binaural_localization.model.model import Model
from binaural_localization.simulation.robot import JOINT, TRAJECTORY_TOPIC
from binaural_localization.simulation.scene_file import read_scene
from testbed.graph import isolated_graph

NOISE = Noise("diffuse", 20)
TAKE_SECONDS = 5
RUNS = 3
TRIALS = 4
HEAD = {"radius_m": 0.06, "ears_deg": [105, -80], "gains_db": [0, -4]}
RT60, DIRECT_TO_REVERBERANT_DB = 0.5, 3.0
RIVALS = (
    *("kemar", "kemar_itld"),
    *(f"sphere:{radius}" for radius in (0.06, 0.065, 0.07)),
    *(f"pair:{spacing}" for spacing in (0.14, 0.16, 0.18)),
)
Trial = tuple[float, Audio]


def score(model: Model, trials: Sequence[Trial]) -> ErrorScores:
    """A fresh localizer's last answer to each: 1 s of noise, then 1 s of speech in it."""
    answers = [Localizer(model, SPEECH_RATE).process(audio)[-1].azimuth for _, audio in trials]
    return score_errors(answers, [azimuth for azimuth, _ in trials])


def rooms(split: Split, folder: Path) -> None:
    """The takes are always the tuning speakers', so the report's are other people."""
    print("| Calibrated in | Tested in | Mean error | Within 5° | Command's CPU time |")
    print("|---|---|---|---|---|")
    for here, there in (("Room_A", "Room_C"), ("Room_C", "Room_A")):
        rng = np.random.default_rng(0)
        room = surrey(there)
        trials = [
            (azimuth, scene(rng, impulse, noise(rng, room, NOISE.kind, 32_000), NOISE, split))
            for azimuth, impulse in zip(room.azimuths, room.impulses, strict=True)
            for _ in range(TRIALS)
        ]
        runs = [_calibrate(rng, surrey(here), folder / f"{here}_{run}") for run in range(RUNS)]
        scores = [score(model, trials) for model, _ in runs]
        means, shares = [one.mean_deg for one in scores], [one.within_5 for one in scores]
        print(
            f"| {here} | {there} | {np.mean(means):.2f}° (worst run {max(means):.2f}°) "
            f"| {np.mean(shares):.1%} (worst run {min(shares):.1%}) "
            f"| {max(seconds for _, seconds in runs):.0f} s |",
            flush=True,
        )


def _calibrate(rng: np.random.Generator, room: HeadResponses, folder: Path) -> tuple[Model, float]:
    """`binaural calibrate` on a take at every 30°, and the CPU seconds that it took."""
    folder.mkdir()
    for azimuth, impulse in zip(room.azimuths[::6], room.impulses[::6], strict=True):
        background = noise(rng, room, NOISE.kind, TAKE_SECONDS * SPEECH_RATE)
        audio = scene(rng, impulse, background, NOISE, "tuning", 0, TAKE_SECONDS)
        soundfile.write(folder / f"{math.degrees(azimuth):.0f}.wav", audio, SPEECH_RATE)
    command = [sys.executable, "-m", "binaural_localization", "calibrate", str(folder)]
    start = sum(os.times()[2:4])
    subprocess.run([*command, "-o", str(folder / "head.npz")], check=True, capture_output=True)
    return load_model(folder / "head.npz"), sum(os.times()[2:4]) - start


def sweep(split: Split, folder: Path) -> None:
    """Self-calibration through the real nodes, in real time, tested in other rooms."""
    soundfile.write(folder / "talker.wav", np.concatenate(speech("tuning")[:8]), SPEECH_RATE)
    talkers = [
        {"sound": "talker.wav", "azimuth_deg": 80, "start_s": 2, "duration_s": 3},
        {"sound": "talker.wav", "azimuth_deg": 0, "start_s": 8, "duration_s": 300},
    ]
    setting = {
        "head": HEAD,
        "room": {"rt60_s": RT60, "direct_to_reverberant_db": DIRECT_TO_REVERBERANT_DB},
        "servo": {"level_db": -40},
        "diffuse_noise_db": -50,
        "talkers": talkers,
    }
    (folder / "scene.yaml").write_text(yaml.safe_dump(setting))
    swept, written = _self_calibrate(folder / "scene.yaml", folder / "swept.npz")
    model = load_model(folder / "swept.npz")
    arc = np.degrees([model.measured_azimuths.min(), model.measured_azimuths.max()])
    print(
        f"\nThe sweep covered {arc[0]:.0f}° to {arc[1]:.0f}°. From the start, the head was back at "
        f"its centre after {swept:.0f} s and the model written after {written:.0f} s.\n"
    )

    rng, head = np.random.default_rng(1), read_scene(folder / "scene.yaml").head
    trials = []
    for azimuth in head.azimuths[np.abs(head.azimuths) <= np.radians(arc[1])].repeat(TRIALS):
        impulse = reverberant_tail(rng, head, RT60, DIRECT_TO_REVERBERANT_DB)
        impulse[: head.impulses.shape[1]] += head.nearest(azimuth)
        trials.append(
            (azimuth, scene(rng, impulse, diffuse_noise(rng, head, 32_000), NOISE, split))
        )
    print("| Model | Mean error | Within 5° |\n|---|---|---|")
    for name in ("self-calibrated", *RIVALS):
        scores = score(load_model(name) if name in RIVALS else model, trials)
        print(f"| {name} | {scores.mean_deg:.2f}° | {scores.within_5:.1%} |", flush=True)


def _self_calibrate(scene_file: Path, output: Path) -> tuple[float, float]:
    """The robot's seconds until the neck is done, and until the model is written."""
    neck = {"neck_joint": JOINT, "neck_min_deg": -90, "neck_max_deg": 90}
    with isolated_graph(output.parent) as ros:
        start = time.monotonic()
        head = ros.add("head_simulator", scene=str(scene_file))
        calibrator = ros.start(
            "calibrator", output=str(output), command_topic=TRAJECTORY_TOPIC, **neck
        )
        ros.wait_for(
            lambda: "The sweep is done" in calibrator.log and abs(head.robot.yaw) < 0.01,
            timeout=300,
            explain=lambda: calibrator.log,
        )
        swept = time.monotonic() - start
        ros.wait_for(output.exists, timeout=300, explain=lambda: calibrator.log)
        return swept, time.monotonic() - start
