"""CPU and memory of each node in a short run and a longer one, with two microphones and four.

The localizer and the head turner follow a shipped scene's simulated head. The capture node reads a
real PortAudio device meanwhile. The calibrator sweeps a head by itself, with short and long takes.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from benchmarks.long_recordings import HEADS, LAUNCHER
from binaural_localization.cli.console import print_table
from binaural_localization.simulation.node_settings import node_parameters
from binaural_localization.simulation.robot import JOINT, TRAJECTORY_TOPIC
from binaural_localization.simulation.scene_file import read_scene
from testbed.graph import Graph, isolated_graph
from testbed.sound_server import SoundServer

SCENES = {2: "demo", 4: "array"}
SMALL_SECONDS, SMALL_TAKE_SECONDS = 10, 1.5
SWEEP = {"neck_joint": JOINT, "neck_min_deg": -62, "neck_max_deg": 62, "step_deg": 30}


@contextmanager
def _graph() -> Iterator[tuple[Graph, Path]]:
    with TemporaryDirectory() as folder, isolated_graph(Path(folder)) as ros:
        yield ros, Path(folder)


def running(microphones: int, times: int) -> dict[str, list[tuple[float, float]]]:
    """Each node's CPU seconds since it was ready, and its peak megabytes, at the two lengths."""
    scene, parameters = SCENES[microphones], node_parameters(read_scene(SCENES[microphones]))
    with SoundServer() as server, _graph() as (ros, _):
        device = {"device": "fakemic", "channels": list(range(microphones))}
        nodes = {
            "audio_capture": ros.start(
                "audio_capture", "-r", "audio:=captured", environment=server.environment, **device
            ),
            "localizer": ros.start(
                "localizer", model=HEADS[microphones], **parameters["localizer"]
            ),
            "head_turner": ros.start("head_turner", **parameters["head_turner"]),
            "head_simulator": ros.start("head_simulator", scene=scene),
        }
        noise = np.random.default_rng(0).normal(0, 0.1, (SMALL_SECONDS * server.rate, microphones))
        ros.diagnosis("localizer", "is being heard")
        server.play(noise, range(microphones), times + 1)
        before = {name: node.cpu_seconds for name, node in nodes.items()}
        found: dict[str, list[tuple[float, float]]] = {name: [] for name in nodes}
        for seconds in (SMALL_SECONDS, SMALL_SECONDS * (times - 1)):
            ros.spin(seconds)
            for name, node in nodes.items():
                found[name].append((node.cpu_seconds - before[name], node.peak_megabytes))
        return found


def calibrating(microphones: int, times: int) -> tuple[float, float]:
    """The same for a whole calibration, with its start and its training."""
    talkers = [
        {"sound": "reader", "azimuth_deg": 80, "start_s": 0.5, "duration_s": 3.5},
        {"sound": "reader", "azimuth_deg": 0, "start_s": 4, "duration_s": 600},
    ]
    scene = {"head": HEADS[microphones], "room": {"rt60_s": 0.3}, "talkers": talkers}
    with _graph() as (ros, folder):
        (folder / "scene.yaml").write_text(yaml.safe_dump(scene))
        layout = ros.add("head_simulator", scene=str(folder / "scene.yaml")).robot.scene.layout
        calibrator = ros.start(
            "calibrator",
            prefix=[sys.executable, "-c", LAUNCHER],
            output=str(folder / "head.npz"),
            command_topic=TRAJECTORY_TOPIC,
            ears=list(layout.channels) if layout else [0, 1],
            take_s=SMALL_TAKE_SECONDS * times,
            **SWEEP,
        )
        ros.wait_for(lambda: calibrator.popen.poll() is not None, timeout=600)
        assert calibrator.wait() == 0, calibrator.log
        cpu, megabytes = map(float, calibrator.log.split())
        return cpu, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10, help="The longer run, in short ones.")
    parser.add_argument("--microphones", type=int, nargs="+", choices=HEADS, default=list(HEADS))
    arguments = parser.parse_args()
    rows = []
    for microphones in arguments.microphones:
        found = running(microphones, arguments.times)
        found["calibrator"] = [calibrating(microphones, one) for one in (1, arguments.times)]
        for name, ((small_cpu, small_megabytes), (cpu, megabytes)) in found.items():
            figures = f"{small_cpu:.2f} {cpu:.2f} {small_megabytes:.0f} {megabytes:.0f}"
            rows.append([name, str(microphones), *figures.split()])
    print(f"Small: {SMALL_SECONDS} s, or takes of {SMALL_TAKE_SECONDS} s.", end=" ")
    print(f"Large: {arguments.times} times that.")
    headings = ["Small CPU s", "Large CPU s", "Small MB", "Large MB"]
    print_table(["Node", "Microphones", *headings], rows, left=1)


if __name__ == "__main__":
    main()
