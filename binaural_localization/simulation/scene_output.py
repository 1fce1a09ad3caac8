"""A rendered scene as an audio file or a bag, with its ground truth."""

import hashlib
import math
import os
from collections.abc import Iterable
from pathlib import Path

import soundfile

from binaural_localization import angles
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import audio_files
from binaural_localization.io.truth import Interval, truth_path, truth_table
from binaural_localization.outputs import Outputs
from binaural_localization.simulation.robot import JOINT, RenderedBlock
from binaural_localization.simulation.scene import Scene

BAG_START = 1000.0
"""The stamp of a bag's first sample. ROS takes a zero stamp for none."""
TRUTH_STEP = math.radians(0.5)
"""A talker who moves further than this, as the head hears it, starts a new row."""
_LARGEST_WAV = 2**32 - 1000
_HEADER_BYTES = 4096


def check_truth_is_ours(audio: Path, scene: Scene) -> None:
    """Refuse unless a truth table beside `audio` is its alone, and is as it was written with it."""
    truth = truth_path(audio)
    if not os.path.lexists(truth):
        return
    related = {path.resolve() for path in (audio, *scene.files)}
    for other in audio_files(truth.parent):
        if truth_path(other) == truth and other.resolve() not in related:
            raise BinauralError(
                f"Writing {audio} would overwrite {truth.name}, the truth of {other.name}. "
                "Choose another name."
            )
    if audio.is_file() and truth.is_file():
        with audio.open("rb") as file:
            if _seal(truth.read_bytes()) in file.read(_HEADER_BYTES):
                return
    raise BinauralError(
        f"Writing {audio} would overwrite {truth.name}, which was edited or was not made with it. "
        "Move or remove that table, or choose another name."
    )


def write_audio(
    outputs: Outputs, path: Path, scene: Scene, blocks: Iterable[RenderedBlock]
) -> None:
    """24-bit stereo, and its truth beside it: in the head's frame, as a file has no neck angles."""
    with outputs.draft(path) as draft:
        table = truth_table(_render(draft, scene, blocks))
        # The comment is written before the first sample, and the truth is known after the last.
        with draft.open("r+b") as file:
            header = file.read(_HEADER_BYTES)
            file.seek(0)
            file.write(header.replace(_seal(b""), _seal(table)))
    with outputs.draft(truth_path(path)) as draft:
        draft.write_bytes(table)


def _seal(table: bytes) -> bytes:
    """The audio file's comment, by which a later run knows that the table was not edited."""
    return b"truth sha256 " + hashlib.sha256(table).hexdigest().encode()


def _render(path: Path, scene: Scene, blocks: Iterable[RenderedBlock]) -> list[Interval]:
    left = round(scene.duration * scene.sample_rate)
    kind = "RF64" if path.suffix.lower() == ".wav" and 6 * left > _LARGEST_WAV else path.suffix[1:]
    rows: list[list[Interval]] = [[] for _ in scene.talkers]
    with soundfile.SoundFile(
        os.fsencode(path), "w", scene.sample_rate, 2, "PCM_24", format=kind
    ) as file:
        file.comment = _seal(b"").decode()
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
                azimuth = float(
                    talker.course.at(block.times[middle]) - block.yaws[middle] * scene.on_head
                )
                if own and angles.distance(own[-1].azimuth, azimuth) < TRUTH_STEP:
                    start, azimuth = own[-1].start, own.pop().azimuth
                own.append(Interval(start, end, angles.wrap(azimuth), talker.name))
    return sorted((row for own in rows for row in own), key=lambda row: row.start)


def write_bag(outputs: Outputs, path: Path, scene: Scene, blocks: Iterable[RenderedBlock]) -> None:
    """`/audio`, `/joint_states` and `/truth`."""
    from binaural_localization.bags.writer import BagWriter

    with outputs.draft(path) as draft, BagWriter(draft, frame_id="head_link") as bag:
        for block in blocks:
            first = 2 if block.start else 0
            for time, yaw in zip(block.times[first::2], block.yaws[first::2], strict=True):
                bag.joint_state(BAG_START + float(time), {JOINT: yaw})
            bag.audio(block.audio, scene.sample_rate, BAG_START + block.start)
            bag.truth(BAG_START + block.end, scene.azimuths(block.end, block.yaw))
