"""A folder of takes for calibration: reading one, and writing one take by take."""

from __future__ import annotations

import math
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from binaural_localization.audio.file import AudioFile
from binaural_localization.audio.pcm import to_float
from binaural_localization.audio.recording import Kind, ReadOptions
from binaural_localization.bags.files import is_bag
from binaural_localization.calibration.channels.choice import microphones_on, reading_of
from binaural_localization.calibration.sound import Array, Audio, hear
from binaural_localization.calibration.takes import Take, check_length
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import BACKGROUND, TABLE, background_file, read_labels
from binaural_localization.io.recording import open_recording
from binaural_localization.outputs import Outputs, naming_errors, spare_name

LONGEST_SECONDS = 180
_UNKNOWN_FRAMES = 2**62
"""libsndfile gives a length near the greatest count where a header has none."""


def read_take(
    path: Path, options: ReadOptions, enough: float = math.inf
) -> tuple[Audio, int, list[str]]:
    """A file's or a bag's audio up to `enough` seconds, its rate, and the reader's notes."""
    chunks, seconds = [], 0.0
    with open_recording(path, options) as recording:
        for event in recording.events():
            if event.kind is Kind.AUDIO:
                chunks.append(event.message)
                _check_take(path, seconds := seconds + event.message.duration)
            if seconds >= enough:
                recording.notes.append(f"Only the first {seconds:.0f} s were heard.")
                break
    audio = to_float(np.concatenate([chunk.samples for chunk in chunks]))
    return audio, chunks[0].sample_rate, recording.notes


class TakeFolder:
    """Labelled recordings and, if there is a `background.wav`, the room alone."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        self.labels = read_labels(path, with_background=True)
        self.notes: list[str] = []
        self._width = 0
        options = options or ReadOptions()
        self._background = background_file(path)
        self.options = ReadOptions(ears=options.ears, microphones=options.microphones)
        seconds = sum(_stated_seconds(label.path) for label in self.labels)
        check_length(seconds, options.microphones.count or 2)
        if self._background:
            _stated_seconds(self._background)

    def takes(self) -> Iterator[Take]:
        for label in self.labels:
            yield Take(label.path.name, label.azimuth, *self._read(label.path))

    def background(self) -> tuple[Audio, int] | None:
        """The room alone, and its rate."""
        return self._read(self._background) if self._background else None

    def floor(self) -> Array | None:
        """The background's power in each bin."""
        return hear(*room).floor if (room := self.background()) else None

    def _read(self, path: Path) -> tuple[Audio, int]:
        audio, sample_rate, notes = read_take(path, self.options)
        self._width = self._width or audio.shape[1]
        if audio.shape[1] != self._width:
            raise BinauralError(
                f"{path} has {audio.shape[1]} channels, and other takes have {self._width}. "
                "Record them all alike, or choose channels with --ears."
            )
        self.notes += [note for note in notes if note not in self.notes]
        return audio, sample_rate


def _stated_seconds(path: Path) -> float:
    """From the header, and zero if that does not say. An over-long file is refused."""
    if is_bag(path):
        return 0.0
    with AudioFile(path) as file:
        seconds = file.frames / file.sample_rate if file.frames < _UNKNOWN_FRAMES else 0.0
    _check_take(path, seconds)
    return seconds


def _check_take(path: Path, seconds: float) -> None:
    if seconds > LONGEST_SECONDS:
        raise BinauralError(f"{path} is longer than {LONGEST_SECONDS} s. Cut it: 5 s are enough.")


class TakeWriter:
    """A new folder beside a model, which can be calibrated from after every take."""

    def __init__(self, model_path: Path, channels: Sequence[int] = ()) -> None:
        """`channels` are an array's on its device. Its files keep the order they have there."""
        self.path: Path | None = None
        """None until something is kept."""
        self._model_path, self.channels = model_path, tuple(channels)
        self._rows = ["file,azimuth_deg"]

    def keep(self, take: Take) -> None:
        degrees = round(math.degrees(take.azimuth), 2) + 0.0
        name = f"take{len(self._rows):02d}_az{round(degrees):+d}.wav"
        rows = [*self._rows, f"{name},{degrees:g}"]
        with Outputs() as outputs:
            self._write(outputs, name, take.audio, take.sample_rate)
            with outputs.text(self.folder() / TABLE) as table:
                table.write("\n".join(rows) + "\n")
        self._rows = rows

    def keep_background(self, audio: Audio, sample_rate: int) -> None:
        with Outputs() as outputs:
            self._write(outputs, f"{BACKGROUND}.wav", audio, sample_rate)

    def folder(self) -> Path:
        """Made on first use, and never one that holds an earlier run."""
        if self.path is None:
            path = spare_name(self._model_path.with_name(f"{self._model_path.stem}_recordings"))
            with naming_errors(path):
                path.mkdir()
            self.path = path
        return self.path

    def takes(self) -> TakeFolder:
        """What has been kept, with the microphones in the order in which they were given."""
        return TakeFolder(self.folder(), reading_of(ReadOptions(ears=self.channels or None)))

    def whereabouts(self) -> str:
        """Where the recordings are, and the command that calibrates from them."""
        command = ["binaural", "calibrate", str(self.path), "-o", str(self._model_path)]
        if self.channels:
            command += ["--ears", ",".join(map(str, self.channels))]
        return f"The recordings are in {self.path}. To use them again: {shlex.join(command)}"

    def _write(self, outputs: Outputs, name: str, audio: Audio, sample_rate: int) -> None:
        audio = microphones_on(self.channels).as_stream(audio)
        with outputs.draft(self.folder() / name) as draft:
            soundfile.write(os.fsencode(draft), audio, sample_rate, "FLOAT", format="WAV")
