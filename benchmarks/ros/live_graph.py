"""The real graph for a long time: a PortAudio device, audio_capture and the localizer.

Every captured chunk is compared with what was played, sample by sample.
"""

import math
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from std_msgs.msg import Float32, Float32MultiArray

from binaural_localization.audio.messages import FLOAT32_ARRAY, AudioDecoder
from testbed.graph import figures, isolated_graph
from testbed.sound_server import SoundServer
from testbed.sounds import MODEL, talker

AZIMUTH_DEG = 40
LOOP_SECONDS = 10
CHANNELS = [3, 1]


class Comparison:
    """Follows the captured audio through the loop that is played."""

    def __init__(self, sound):
        self._loop = np.round(sound * 32767).astype("<i2").tobytes()
        self._twice = 2 * self._loop
        self._position = None
        self.breaks = 0
        self.ages = []

    def add(self, message):
        chunk = AudioDecoder().decode(FLOAT32_ARRAY, message, 0.0)
        data = (chunk.samples * 32768).astype("<i2").tobytes()
        if self._position is None or not self._twice.startswith(data, self._position):
            self.breaks += self._position is not None
            if (found := self._twice.find(data)) < 0:
                self._position = None
                return
            self._position = found
        self._position = (self._position + len(data)) % len(self._loop)
        self.ages.append(time.time() - chunk.stamp - chunk.duration)


@click.command(help=__doc__)
@click.option("--minutes", default=20.0, show_default=True)
def main(minutes):
    with (
        tempfile.TemporaryDirectory() as folder,
        SoundServer() as server,
        isolated_graph(Path(folder)) as ros,
    ):
        sound = talker(AZIMUTH_DEG, LOOP_SECONDS, server.rate)
        comparison = Comparison(sound)
        ros.node.create_subscription(Float32MultiArray, "audio", comparison.add, 1000)
        azimuths = ros.listen("sound/azimuth", Float32)
        capture = ros.start(
            "audio_capture",
            environment=server.environment,
            device="fakemic",
            sample_rate=server.rate,
            channels=CHANNELS,
            message_type="Float32MultiArray",
            stamp_arrays=True,
        )
        localizer = ros.start("localizer", model=MODEL)
        ros.diagnosis("localizer", "digital silence")
        server.play(sound, CHANNELS, repeats=math.ceil(60 * minutes / LOOP_SECONDS) + 3)
        ros.spin(6 * minutes)
        early_memory = localizer.peak_megabytes, capture.peak_megabytes
        ros.spin(54 * minutes)

        for node in ("audio_capture", "localizer"):
            print(f"{node}: {figures(ros.diagnosis(node))}")
        print(f"Chunks identical to what was played: {len(comparison.ages)}")
        print(f"Breaks in that sequence: {comparison.breaks}")
        ages = np.array_split(1000 * np.array(comparison.ages), 10)
        errors = np.array_split(
            np.abs(np.degrees([one.data for one in azimuths]) - AZIMUTH_DEG), 10
        )
        print("In the first and the last tenth:")
        print(f"  median ms from a chunk's stamped end to its arrival: {_ends(ages, np.median)}")
        print(f"  mean error in degrees: {_ends(errors, np.mean)}")
        print(f"  localizer's peak MB: {early_memory[0]:.1f}, {localizer.peak_megabytes:.1f}")
        print(f"  capture's peak MB: {early_memory[1]:.1f}, {capture.peak_megabytes:.1f}")


def _ends(parts, summary):
    return f"{summary(parts[0]):.2f}, {summary(parts[-1]):.2f}"


if __name__ == "__main__":
    main()
