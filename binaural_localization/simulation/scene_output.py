"""A rendered scene as an audio file or a bag, with its ground truth."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path

import soundfile

from binaural_localization import angles
from binaural_localization.io.truth import Interval
from binaural_localization.simulation.robot import JOINT, Block
from binaural_localization.simulation.scene import Scene

BAG_START = 1000.0
"""The stamp of a bag's first sample. ROS takes a zero stamp for none."""
TRUTH_STEP = math.radians(0.5)
"""A talker who moves further than this, as the head hears it, starts a new row."""
_LARGEST_WAV = 2**32 - 1000


def write_audio(path: Path, scene: Scene, blocks: Iterable[Block]) -> list[Interval]:
    """24-bit stereo. A file has no neck angles, so the truth returned is in the head's frame."""
    left = round(scene.duration * scene.sample_rate)
    kind = "RF64" if path.suffix.lower() == ".wav" and 6 * left > _LARGEST_WAV else None
    rows: list[list[Interval]] = [[] for _ in scene.talkers]
    with soundfile.SoundFile(path, "w", scene.sample_rate, 2, "PCM_24", format=kind) as file:
        for block in blocks:
            file.write(block.audio[:left])
            left -= min(left, len(block.audio))
            for index in scene.talking(block.start, block.end):
                talker, own = scene.talkers[index], rows[index]
                start = max(talker.start, block.start)
                end = min(talker.end, block.end, scene.duration)
                if end - start < 1e-3:
                    continue
                middle = len(block.times) // 2
                azimuth = float(talker.course.at(block.times[middle]) - block.yaws[middle])
                if own and angles.distance(own[-1].azimuth, azimuth) < TRUTH_STEP:
                    start, azimuth = own[-1].start, own.pop().azimuth
                own.append(Interval(start, end, angles.wrap(azimuth), talker.name))
    return sorted((row for own in rows for row in own), key=lambda row: row.start)


def write_bag(path: Path, scene: Scene, blocks: Iterable[Block]) -> None:
    """`/audio`, `/joint_states` and `/truth`."""
    from binaural_localization.bags.writer import BagWriter

    with BagWriter(path, frame_id="head_link") as bag:
        for block in blocks:
            first = 2 if block.start else 0
            for time, yaw in zip(block.times[first::2], block.yaws[first::2], strict=True):
                bag.joint_state(BAG_START + float(time), {JOINT: yaw})
            bag.audio(block.audio, scene.sample_rate, BAG_START + block.start)
            bag.truth(BAG_START + block.end, [x - block.yaw for x in scene.bearings(block.end)])
