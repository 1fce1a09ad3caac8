"""Headerless PCM in a file or a pipe, as ODAS and `arecord -t raw` write it."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.channels import check_format
from binaural_localization.audio.pcm import pcm_format, to_float
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.errors import BinauralError

_HEADERS = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"caff", b".snd", b"ID3")


def has_header(file: io.BufferedReader) -> bool:
    """Not left to libsndfile, which takes PCM that begins with a sample of -1 for MP3."""
    return file.peek(4).startswith(_HEADERS)


class RawFile:
    """Reads like an `AudioFile`, in the format that `options` state."""

    def __init__(self, path: Path, file: io.BufferedReader, options: ReadOptions) -> None:
        self.path, self._file, self.damage = path, file, ""
        self.sample_rate, self.channels = options.sample_rate, options.channels
        check_format(self.sample_rate, self.channels, str(path))
        self._pcm = pcm_format(options.sample_format)
        self._frame_size = self.channels * self._pcm.width
        self.frames = path.stat().st_size // self._frame_size
        if has_header(file):
            raise BinauralError(f"{path} has a header. Leave out --sample-rate and --channels.")

    def blocks(self, frames: int) -> Iterator[NDArray[np.float32]]:
        while data := self._file.read(frames * self._frame_size):
            if rest := len(data) % self._frame_size:
                self.damage = (
                    f"{self.path} ends inside a frame. Either it is cut off, or --channels or "
                    "--sample-format is wrong."
                )
            samples = self._pcm.decode(np.frombuffer(data, np.uint8, len(data) - rest))
            yield to_float(samples).reshape(-1, self.channels)
