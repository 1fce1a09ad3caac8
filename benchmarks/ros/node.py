"""The localizer node's CPU, latency and memory, beside an empty node with the same messages."""

import bisect
import math
import pickle
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import click
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from scipy.signal import resample_poly
from sensor_msgs.msg import JointState, LaserScan, PointCloud2
from std_msgs.msg import Float32, Float32MultiArray
from visualization_msgs.msg import MarkerArray

from benchmarks.corpus import SPEECH_RATE
from benchmarks.world.conversation import turns
from binaural_localization import load_model
from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.cli.console import print_table
from binaural_localization.localization.mounting import microphones_of
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.nodes.plumbing.polling import polled_subscription, take_stamped
from binaural_localization.voices.silero import open_speech_model
from testbed.graph import isolated_graph

CHUNK = 0.04
WARM_UP = 25
TYPES = {
    "sound/azimuth": Float32,
    "sound/direction": PoseWithCovarianceStamped,
    "sound/posterior": Float32MultiArray,
    "sound/posterior_stamped": LaserScan,
    "sound/sources": PoseArray,
    "sound/talkers": PointCloud2,
    "sound/markers": MarkerArray,
    "sound/voice": Float32MultiArray,
}


@dataclass(frozen=True)
class Use:
    """Who listens, and how often the neck reports."""

    name: str
    topics: tuple[str, ...]
    joint_states_hz: int = 0


USES = (
    Use("azimuth", ("sound/azimuth",)),
    Use("the voice", ("sound/voice",)),
    Use("every topic", tuple(TYPES)),
    Use("turning a neck", ("sound/talkers",), 50),
    Use("a neck at 1 kHz", ("sound/talkers",), 1000),
)


@dataclass(frozen=True)
class Run:
    cpu_ms_per_s: float
    latencies_ms: list[float]
    megabytes: float
    answers: list[list[tuple[str, object]]]


def conversation(model, seconds, rate):
    """Talkers in turn, speaking for four fifths of the time."""
    audio = np.concatenate([turn for _, turn in turns(model, math.ceil(seconds / 5), 5, 4)])
    audio = resample_poly(audio, rate, SPEECH_RATE)[: round(seconds * rate)]
    return microphones_of(model).as_stream(audio.astype(np.float32))


def measure(start, use, audio, rate):
    """Play `audio` in real time to the process that `start(ros)` gives."""
    with tempfile.TemporaryDirectory() as folder, isolated_graph(Path(folder)) as ros:
        # Answers are collected afterwards, with their times of sending, to leave the CPU idle.
        types = {topic: TYPES[topic] for topic in use.topics} | {"/diagnostics": DiagnosticArray}
        heard = {topic: polled_subscription(ros.node, types[topic], topic, 5000) for topic in types}
        process = start(ros)
        publisher = ros.publisher("audio", Float32MultiArray)
        joints = ros.publisher("joint_states", JointState)
        ros.spin(1)

        sent, began = [], time.time()
        for index, samples in enumerate(np.split(audio, len(audio) // round(CHUNK * rate))):
            if index == WARM_UP:
                cpu_before = process.cpu_seconds
            stamp = began + index * CHUNK
            message = encode_audio(FLOAT32_ARRAY, samples, rate, stamp, stamp_arrays=True)
            for state in range(round(CHUNK * use.joint_states_hz)):
                moment = stamp + (state + 0.5) / use.joint_states_hz
                _sleep_until(moment)
                header, yaw = build_header(moment, ""), 0.3 * math.sin(moment - began)
                joints.publish(JointState(header=header, name=["neck_yaw"], position=[yaw]))
            _sleep_until(stamp + CHUNK)
            sent.append(time.time_ns())
            publisher.publish(message)
        time.sleep(CHUNK)
        cpu = (process.cpu_seconds - cpu_before) / (CHUNK * (len(sent) - WARM_UP))

        answers, latencies = [[] for _ in sent], {}
        for topic, subscription in heard.items():
            taken = chain.from_iterable(iter(partial(take_stamped, subscription), []))
            for answer, moment in taken:
                index = max(bisect.bisect(sent, moment) - 1, 0)
                answers[index].append((topic, answer))
                if index >= WARM_UP and topic not in ("/diagnostics", "sound/markers"):
                    latencies[index] = max(latencies.get(index, 0), (moment - sent[index]) / 1e6)
        return Run(1000 * cpu, list(latencies.values()), process.peak_megabytes, answers)


def _sleep_until(moment):
    time.sleep(max(moment - time.time(), 0))


def compare(use, audio, rate, parameters):
    ours = measure(lambda ros: ros.start("localizer", **parameters), use, audio, rate)
    with tempfile.NamedTemporaryFile() as script:
        Path(script.name).write_bytes(pickle.dumps(ours.answers))
        module = "benchmarks.ros.empty_node"
        command = [sys.executable, "-m", module, script.name, "--ros-args", "-r"]
        empty = measure(lambda ros: ros.run([*command, f"__ns:={ros.namespace}"]), use, audio, rate)
    return [
        use.name,
        str(rate // 1000),
        f"{ours.cpu_ms_per_s:.1f}",
        f"{empty.cpu_ms_per_s:.1f}",
        f"{ours.cpu_ms_per_s / empty.cpu_ms_per_s:.2f}",
        f"{np.median(ours.latencies_ms):.1f}",
        f"{np.percentile(ours.latencies_ms, 99):.1f}",
        f"{np.percentile(empty.latencies_ms, 99):.1f}",
        f"{ours.megabytes:.0f}",
    ]


@click.command(help=__doc__)
@click.option("--seconds", default=15, show_default=True, help="Of audio, for each of 20 runs.")
@click.option("--model", default="kemar", show_default=True, help="Or array:respeaker_usb.")
@click.option("--speech-model", default="auto", show_default=True, help="Or none, or a path.")
def main(seconds, model, speech_model):
    if note := open_speech_model(StreamSettings(speech_model=speech_model).speech_choice)[1]:
        raise click.ClickException(note)
    parameters = {"model": model, "speech_model": speech_model, "voice_message_type": FLOAT32_ARRAY}
    rows = []
    for rate in (16_000, 48_000):
        audio = conversation(load_model(model), seconds, rate)
        rows += [compare(use, audio, rate, parameters) for use in USES]
    cpu = ["CPU ms/s", "empty node", "ratio"]
    print_table(["Use", "kHz", *cpu, "median ms", "p99 ms", "empty p99", "peak MB"], rows, left=1)


if __name__ == "__main__":
    main()
