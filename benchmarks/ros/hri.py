"""Changing talkers through a localizer with `hri`, faster than real time, to a ROS4HRI client."""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from std_msgs.msg import Float32MultiArray

from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.audio.timeline import stamp_of
from testbed import foreign_messages
from testbed.graph import isolated_graph
from testbed.recordings import EPOCH, LEAD_IN, RATE, talker

PACKAGES = ("hri", "tf2", "ros-drivers")
AZIMUTHS_DEG = (-60, 20, -20, 60)
TURN_SECONDS, SPOKEN_SECONDS = 15, 3
"""A talker's track expires before the next one speaks."""
CHUNKS_A_SECOND = 2
REPORT_MINUTES = 10


def turns():
    rng = np.random.default_rng(0)
    for azimuth in itertools.cycle(AZIMUTHS_DEG):
        speech = talker(azimuth, SPOKEN_SECONDS).samples
        noise = speech[: round(LEAD_IN * RATE / 2)].std()
        quiet = rng.normal(0, noise, ((TURN_SECONDS - SPOKEN_SECONDS) * RATE, 2))
        yield np.concatenate([speech, quiet], dtype=np.float32)


def listen(ros, minutes):
    environment = foreign_messages.generate(*PACKAGES)
    hri_msgs, *_ = [foreign_messages.load(package) for package in PACKAGES]
    from testbed.voice_listener import NAMESPACE, VoiceListener

    localizer = ros.start("localizer", environment=environment, model="kemar", hri=True)
    listener, lists = ros.add(VoiceListener), ros.listen(f"{NAMESPACE}/tracked", hri_msgs.IdsList)
    audio = ros.publisher("audio", Float32MultiArray)
    chunks, most_topics = 0, 0
    for number, turn in enumerate(itertools.islice(turns(), minutes * 60 // TURN_SECONDS), 1):
        for chunk in np.split(turn, TURN_SECONDS * CHUNKS_A_SECOND):
            stamp = EPOCH + chunks / CHUNKS_A_SECOND
            audio.publish(encode_audio(FLOAT32_ARRAY, chunk, RATE, stamp, stamp_arrays=True))
            ros.wait_for(lambda sent=stamp: lists and stamp_of(lists[-1], 0) > sent)
            lists.clear()
            chunks, most_topics = chunks + 1, max(most_topics, len(listener.topics()))
        if number * TURN_SECONDS % (60 * REPORT_MINUTES) == 0:
            whole = sum(
                bool(one.audio and any(one.is_speaking) and f"voice_{one.id}" in listener.frames)
                for one in listener.lost
            )
            print(
                f"minute {number * TURN_SECONDS // 60}: {len(listener.lost)} more voices, {whole} "
                f"with audio, is_speaking and frame; at most {most_topics} topics; "
                f"{len(listener.frames)} frames ever; peak {localizer.peak_megabytes:.1f} MB, "
                f"{localizer.cpu_seconds:.0f} s of CPU",
                flush=True,
            )
            listener.lost.clear()
            most_topics = 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, isolated_graph(Path(folder)) as ros:
        listen(ros, minutes)


if __name__ == "__main__":
    main()
