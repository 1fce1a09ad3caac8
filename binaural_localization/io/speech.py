"""A user's own speech, to train on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from binaural_localization.audio.file import AudioFile
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import audio_files
from binaural_localization.io.skipped import warn_of, warn_of_skipped

MAX_FILES = 100
SECONDS_PER_FILE = 30
"""Training hears less than a minute in all, so more is not read."""
LEAST_SECONDS = 2.0


def read_speech(paths: Sequence[Path], sample_rate: int) -> list[NDArray[np.float64]]:
    """The loudest channel of each file, or of each folder's files, at unit power."""
    files = [file for path in paths for file in (audio_files(path) if path.is_dir() else [path])]
    chosen = files[:: 1 + len(files) // MAX_FILES]
    for folder in filter(Path.is_dir, paths):
        warn_of_skipped(folder, chosen, f"{MAX_FILES} files are enough")
    if named := [path for path in paths if not path.is_dir() and path not in chosen]:
        warn_of(Path(), named, f"{MAX_FILES} files are enough")
    recordings = [_read(file, sample_rate) for file in chosen]
    seconds = sum(map(len, recordings)) / sample_rate
    if paths and seconds < LEAST_SECONDS:
        raise BinauralError(
            f"There are {seconds:.1f} s of speech in {', '.join(map(str, paths))}. "
            f"Give WAV, FLAC or Ogg files of at least {LEAST_SECONDS:g} s in all; 15 s is plenty."
        )
    return recordings


def _read(path: Path, sample_rate: int) -> NDArray[np.float64]:
    with AudioFile(path) as file:
        samples = np.nan_to_num(
            next(file.blocks(SECONDS_PER_FILE * file.sample_rate)), False, 0, 0, 0
        )
    loudest = samples[:, np.argmax(samples.std(axis=0))].astype(float)
    if np.ptp(loudest) == 0 or len(loudest) < 0.2 * file.sample_rate:
        raise BinauralError(f"{path} is silent, or too short to hold a word. Leave it out.")
    speech = resample_poly(loudest - loudest.mean(), sample_rate, file.sample_rate)
    return np.asarray(speech / speech.std())
