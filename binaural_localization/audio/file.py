"""Audio files, whole or block by block: whatever libsndfile reads, and unfinished WAVs."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from binaural_localization.audio.channels import check_format
from binaural_localization.errors import BinauralError

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".rf64", ".w64", ".aif", ".aiff")
MAX_WHOLE_SAMPLES = 2**27
"""The most that `read_audio` holds in memory: 23 minutes of stereo at 48 kHz."""

_READ_FRAMES = 8192


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # soundfile otherwise seeks after each read, which fails in a FLAC of unknown length.
        return False


class AudioFile(ExitStack):
    """An open audio file, read once from start to end. Use it in a `with` block."""

    def __init__(self, path: str | Path, other_fix: str = "") -> None:
        super().__init__()
        self.path = Path(path)
        self.damage = ""
        """After `blocks`: where and why the file ended early, if it did."""
        with ExitStack() as stack:
            file = stack.enter_context(self.path.open("rb", buffering=0))
            length_field = _unfinished_length_field(file) if file.seekable() else None
            # libsndfile gets a descriptor of its own, which it closes even if it refuses the file.
            source: Any = (
                os.dup(file.fileno())
                if length_field is None
                else stack.enter_context(_OpenEndedWav(self.path, length_field))
            )
            try:
                self._sound = stack.enter_context(_Stream(source))
            except RuntimeError as error:
                raise BinauralError(
                    f"{self.path} is not audio that can be read. "
                    f"Save it as WAV, FLAC or Ogg{other_fix}."
                ) from error
            self.sample_rate: int = self._sound.samplerate
            self.channels: int = self._sound.channels
            self.frames: int = self._sound.frames
            """As the header says; enormous where it does not say."""
            check_format(self.sample_rate, self.channels, str(self.path))
            self.push(stack.pop_all())

    def blocks(self, frames: int) -> Iterator[NDArray[np.float32]]:
        """(frames, channels) at a time, full scale 1. A damaged file gives what can be read."""
        total = 0
        while not self.damage:
            block = np.empty((frames, self.channels), np.float32)
            filled = self._fill(block, total)
            total += filled
            if filled:
                yield block[:filled]
            if filled < frames:
                break
        if not total:
            raise BinauralError(f"{self.path} holds no audio. Record it again.")

    def _fill(self, block: NDArray[np.float32], position: int) -> int:
        # In short reads, since one that meets damage returns nothing at all.
        filled = 0
        try:
            while filled < len(block):
                count = len(self._sound.read(out=block[filled : filled + _READ_FRAMES]))
                if not count:
                    break
                filled += count
        except RuntimeError:
            seconds = (position + filled) / self.sample_rate
            self.damage = f"{self.path} is cut off or damaged: it ends at {seconds:.2f} s."
        return filled


def read_audio(path: str | Path) -> tuple[NDArray[np.float32], int]:
    """A whole file as (frames, channels) samples, and its rate in hertz."""
    with AudioFile(path) as file:
        blocks, samples = [], 0
        for block in file.blocks(_READ_FRAMES):
            blocks.append(block)
            samples += block.size
            if samples > MAX_WHOLE_SAMPLES:
                limit = MAX_WHOLE_SAMPLES / file.channels / file.sample_rate
                raise BinauralError(f"{path} is longer than {limit:.0f} s. Cut it shorter.")
        if file.damage:
            raise BinauralError(f"{file.damage} Save it again.")
        return np.concatenate(blocks), file.sample_rate


def _unfinished_length_field(file: BinaryIO) -> int | None:
    """Where the data's length stands, in a WAV whose recorder was stopped before it set that."""
    size = file.seek(0, io.SEEK_END)
    try:
        file.seek(0)
        magic, riff_length, form = struct.unpack("<4sI4s", file.read(12))
        if (magic, form) != (b"RIFF", b"WAVE"):
            return None
        for _ in range(64):
            name, length = struct.unpack("<4sI", file.read(8))
            start = file.tell()
            end = file.seek(length + length % 2, io.SEEK_CUR)
            if name == b"data":
                audio_follows = end < size and file.read(3) not in (b"ID3", b"TAG", b"LIS")
                return start - 4 if audio_follows and riff_length + 8 <= end else None
        return None
    except struct.error:
        return None
    finally:
        file.seek(0)


class _OpenEndedWav(io.FileIO):
    """Reads as if the data's length were the greatest possible, which means: to the file's end."""

    def __init__(self, path: Path, length_field: int) -> None:
        super().__init__(path)
        self._length_field = length_field

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer)
        for offset in range(self._length_field - start, self._length_field - start + 4):
            if 0 <= offset < count:
                buffer[offset : offset + 1] = b"\xff"
        return count
