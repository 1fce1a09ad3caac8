"""Mono 16-bit WAV, which every speech recognizer reads, written as the samples come.

libsndfile and `wave` write none to a pipe, and leave a file unreadable if the process is killed.
"""

import logging
import struct
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.pcm import to_int16

_TO_THE_END = 2**32 - 1
"""As a chunk's size: not known, or over 4 GB. Readers then go on to the file's end."""


class WavWriter:
    """Holds the part of a stream from frame `start` on."""

    def __init__(self, file: BinaryIO, sample_rate: int, start: int = 0) -> None:
        self.file, self.sample_rate = file, sample_rate
        self.start = self.end = start
        file.write(self._header(_TO_THE_END))

    def place(self, start: int, samples: NDArray[np.float32]) -> None:
        """Write samples at their frame in the stream. Gaps are silent, and nothing is rewritten."""
        while self.end < start:
            self._append(np.zeros(min(start - self.end, self.sample_rate), np.float32))
        self._append(samples[self.end - start :])

    def finish(self) -> None:
        """State the length, where the file allows it."""
        if self.file.seekable():
            self.file.seek(0)
            self.file.write(self._header(2 * (self.end - self.start)))

    def _append(self, samples: NDArray[np.float32]) -> None:
        if np.abs(samples).max(initial=0) > 1:
            logging.getLogger(__name__).warning(
                "The voice is clipped at full scale. Lower the level of the input."
            )
        self.file.write(to_int16(samples).astype("<i2", copy=False).tobytes())
        self.end += len(samples)

    def _header(self, size: int) -> bytes:
        rate = self.sample_rate
        return (
            struct.pack("<4sI4s", b"RIFF", min(36 + size, _TO_THE_END), b"WAVE")
            + struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)
            + struct.pack("<4sI", b"data", min(size, _TO_THE_END))
        )
