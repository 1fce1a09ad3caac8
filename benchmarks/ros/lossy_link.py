"""Capture and localizer on two hosts, with packets lost between them.

The hosts are two new network namespaces, joined to each other and to nothing else. Needs root,
iproute2 and nftables.
"""

import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from scipy.signal import resample_poly

from benchmarks.corpus import SPEECH_RATE
from benchmarks.scenes import Noise, noise, scene, surrey
from binaural_localization import angles
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.cli.console import print_table
from binaural_localization.localization.yaw import quaternion_yaw
from binaural_localization.model.file import save_model
from binaural_localization.training.trainer import train
from testbed.graph import figures, isolated_graph
from testbed.sound_server import SoundServer

TURN_SECONDS, LEAD, SPEECH = 5, 1.5, 3
# Only the link between the namespaces, and no shared memory behind its back.
OVER_THE_LINK = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
RULES = """flush ruleset
table ip loss {{ chain arriving {{
    type filter hook prerouting priority -500
    iifname "cable" counter
    iifname "cable" numgen random mod 100 < {percent} counter drop
}}
}}
"""


@contextmanager
def second_host():
    """The command prefix that runs a program on the other end of a new cable."""
    with subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) as host:
        while Path(f"/proc/{host.pid}/ns/net").samefile("/proc/self/ns/net"):
            time.sleep(0.01)
        there = ["nsenter", f"--net=/proc/{host.pid}/ns/net"]
        cable = f"ip link add cable type veth peer name cable netns {host.pid}"
        subprocess.run(cable.split(), check=True)
        for number, prefix in enumerate(([], there), 1):
            for command in (f"address add 192.0.2.{number}/24 dev cable", "link set cable up"):
                subprocess.run([*prefix, "ip", *command.split()], check=True)
            subprocess.run([*prefix, "ip", "link", "set", "lo", "up"], check=True)
        yield there


def lose(percent, there):
    """Drop IP packets, and so each fragment of a datagram, in both directions."""
    for prefix in ([], there):
        rules = RULES.format(percent=percent)
        subprocess.run([*prefix, "nft", "-f", "-"], input=rules, text=True, check=True)


def conversation(turns, rate):
    """Talkers in turn in Room A at 10 dB, and their azimuths."""
    rng, room = np.random.default_rng(0), surrey("Room_A")
    background = noise(rng, room, "diffuse", TURN_SECONDS * SPEECH_RATE)
    places = rng.choice(len(room.azimuths), turns)
    level = Noise("diffuse", 10)
    audio = [
        scene(rng, impulse, background, level, "report", LEAD, SPEECH)
        for impulse in room.impulses[places]
    ]
    return resample_poly(np.concatenate(audio), rate, SPEECH_RATE), room.azimuths[places]


def trial(there, percent, turns, rate, model):
    lose(0, there)
    with (
        tempfile.TemporaryDirectory() as folder,
        SoundServer() as server,
        isolated_graph(Path(folder)) as ros,
    ):
        heard = []
        ros.node.create_subscription(
            PoseWithCovarianceStamped,
            "sound/direction",
            lambda message: heard.append((message, time.time())),
            1000,
        )
        capture = {"device": "fakemic", "sample_rate": rate, "channels": [2, 3]}
        capture |= {"message_type": "Float32MultiArray", "stamp_arrays": True}
        environment = server.environment | OVER_THE_LINK
        ros.start("audio_capture", prefix=there, environment=environment, **capture)
        ros.start("localizer", environment=OVER_THE_LINK, model=str(model))
        ros.diagnosis("localizer", "digital silence")

        audio, truth = conversation(turns + 1, server.rate)
        lose(percent, there)
        server.play(audio, channels=(2, 3))
        began = time.time()
        ros.spin((turns + 1) * TURN_SECONDS + 0.5)
        counts = figures(ros.diagnosis("localizer"))
        rules = subprocess.check_output(["nft", "list", "ruleset"], text=True)

    sent, dropped = map(int, re.findall(r"packets (\d+)", rules))
    stamps = np.array([stamp_of(message, 0.0) for message, _ in heard])
    azimuths = np.array([quaternion_yaw(message.pose.pose.orientation) for message, _ in heard])
    turn, within = np.divmod(stamps - began, TURN_SECONDS)
    # The first turn is not scored: there the noise itself is new.
    spoken = (within > LEAD) & (within < LEAD + SPEECH) & (turn >= 1) & (turn <= turns)
    errors = np.degrees(angles.distance(azimuths[spoken], truth[turn[spoken].astype(int)]))
    delays = np.array([arrival for _, arrival in heard]) - stamps
    return [
        f"{100 * dropped / sent:.1f}",
        f"{float(counts['lost seconds']):.1f}",
        str(len(errors)),
        f"{errors.mean():.2f}",
        *(f"{math.ceil(1000 * np.percentile(delays, share))}" for share in (50, 99)),
    ]


@click.command(help=__doc__)
@click.option("--turns", default=8, show_default=True, help="Of 5 s each, in each of 4 runs.")
@click.option("--inside", is_flag=True, hidden=True)
def main(turns, inside):
    if not inside:
        again = [sys.executable, "-m", __spec__.name, "--inside", f"--turns={turns}"]
        os.execvp("unshare", ["unshare", "--net", *again])
    rows = []
    with second_host() as there, tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "surrey.npz"
        save_model(train(surrey("Anechoic")), model)
        for rate, percent in itertools.product((16_000, 48_000), (0, 5)):
            rows.append([str(rate // 1000), *trial(there, percent, turns, rate, model)])
    headers = ["Packets lost %", "Audio lost s", "Azimuths", "Error °", "Median delay ms", "p99"]
    print_table(["kHz", *headers], rows)


if __name__ == "__main__":
    main()
