"""A rendered scene as an audio file or a bag, with its ground truth."""

import hashlib
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from binaural_localization import angles
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import audio_files
from binaural_localization.io.truth import Interval, truth_path, truth_table
from binaural_localization.outputs import Outputs
from binaural_localization.simulation.robot import JOINT, TILT_JOINT, RenderedBlock
from binaural_localization.simulation.scene import Scene, Sound

BAG_START = 1000.0
"""The stamp of a bag's first sample. ROS takes a zero stamp for none."""
TRUTH_STEP = math.radians(0.5)
"""A sound that moves further than this, as the head hears it, starts a new row."""
_LARGEST_WAV = 2**32 - 1000
_HEADER_BYTES = 4096
_FLAC_CHANNELS = 8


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
    """24 bits, and its truth beside it: in the head's frame, as a file has no neck angles."""
    if path.suffix.lower() == ".flac" and scene.stream_channels > _FLAC_CHANNELS:
        raise BinauralError(
            f"The scene's device has {scene.stream_channels} channels, and FLAC holds "
            f"{_FLAC_CHANNELS}. End the name in .wav."
        )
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
    left, channels = round(scene.duration * scene.sample_rate), scene.stream_channels
    too_large = path.suffix.lower() == ".wav" and 3 * channels * left > _LARGEST_WAV
    kind = "RF64" if too_large else path.suffix[1:]
    rows: dict[Sound, list[Interval]] = {}
    with soundfile.SoundFile(
        os.fsencode(path), "w", scene.sample_rate, channels, "PCM_24", format=kind
    ) as file:
        file.comment = _seal(b"").decode()
        for block in blocks:
            file.write(scene.stream(block.audio[:left]))
            left -= min(left, len(block.audio))
            for sound, row in _truth(scene, block):
                _extend(rows.setdefault(sound, []), row)
    truth = sorted((row for own in rows.values() for row in own), key=lambda row: row.start)
    if scene.microphones == 2 and not any(row.elevation for row in truth):
        return [replace(row, elevation=None) for row in truth]
    return truth


def _truth(scene: Scene, block: RenderedBlock) -> Iterator[tuple[Sound, Interval]]:
    middle = len(block.times) // 2
    for timetable, speech in ((scene.speech, True), (scene.other_sounds, False)):
        for sound in timetable.during(block.start, block.end):
            start, end = max(sound.start, block.start), min(sound.end, block.end, scene.duration)
            if end - start >= 1e-3:
                azimuth, elevation = scene.heard_from(
                    sound, block.times[middle], block.pose(middle)
                )
                yield sound, Interval(start, end, azimuth, sound.name, elevation, speech)


def _extend(rows: list[Interval], row: Interval) -> None:
    """Lengthen the last row by `row`, unless the sound has moved."""
    if rows:
        turn = angles.distance(rows[-1].azimuth, row.azimuth)
        rise = abs((rows[-1].elevation or 0.0) - (row.elevation or 0.0))
        if max(turn, rise) < TRUTH_STEP:
            row = replace(rows.pop(), end=row.end)
    rows.append(row)


def write_bag(outputs: Outputs, path: Path, scene: Scene, blocks: Iterable[RenderedBlock]) -> None:
    """`/audio`, `/joint_states` and `/truth`; if the scene has them, other sounds and speaking."""
    from binaural_localization.bags.writer import BagWriter

    speaking = None
    with outputs.draft(path) as draft, BagWriter(draft, frame_id="head_link") as bag:
        for block in blocks:
            if scene.own_voice and block.speaking != speaking:
                speaking = block.speaking
                bag.speaking(BAG_START + block.start, speaking)
            for index in range(2 if block.start else 0, len(block.times), 2):
                tilt = {TILT_JOINT: block.tilts[index]} if scene.tilt else {}
                positions = {JOINT: block.yaws[index], **tilt}
                bag.joint_state(BAG_START + float(block.times[index]), positions)
            bag.audio(scene.stream(block.audio), scene.sample_rate, BAG_START + block.start)
            for topic, directions in scene.truth(block.end, block.pose()).items():
                azimuths, elevations = np.reshape(directions, (-1, 2)).T.tolist()
                bag.truth(BAG_START + block.end, azimuths, elevations, f"/{topic}")
