"""The heads and recordings that a scene names: shipped ones, or files beside the scene."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.audio.file import AudioFile
from binaural_localization.errors import BinauralError
from binaural_localization.io.response_sources import read_responses
from binaural_localization.shipped import shipped_path

SYNTHETIC = "synthetic"
SYNTHETIC_SECONDS = 10
MAX_RECORDED_SECONDS = 1200
"""Of all a scene's recordings together, which are held in memory."""


def read_head(name: str, folder: Path) -> HeadResponses:
    """`kemar`, or anything that `binaural train` reads."""
    if name.lower() != "kemar":
        return read_responses(folder / Path(name).expanduser())
    with np.load(shipped_path("config", "demo", "kemar_head.npz")) as head:
        off_plane = OffPlane(head["off_azimuths"], head["off_elevations"], head["off_impulses"])
        stored = HeadResponses(
            head["azimuths"], head["impulses"], int(head["sample_rate"]), name, off_plane
        )
    return stored.transformed(lambda impulses: impulses.astype(float))


class Recordings:
    """Mono signals at the scene's rate, each read once."""

    def __init__(self, folder: Path, sample_rate: int, rng: np.random.Generator) -> None:
        self.sample_rate = sample_rate
        self.paths: list[Path] = []
        self._folder, self._rng = folder, rng
        self._shipped = {path.stem: path for path in shipped_path("config", "demo").glob("*.ogg")}
        self._signals: dict[str, NDArray[np.float32]] = {}
        self._seconds = 0.0

    def get(self, name: str) -> NDArray[np.float32]:
        if name not in self._signals:
            if name.lower() == SYNTHETIC:
                signal = speech_like(self._rng, SYNTHETIC_SECONDS, self.sample_rate)
                self._signals[name] = signal.astype(np.float32)
            else:
                path = self._shipped.get(name.lower(), self._folder / Path(name).expanduser())
                self._signals[name] = self._read(path)
                self.paths.append(path)
        return self._signals[name]

    def _read(self, path: Path) -> NDArray[np.float32]:
        if not path.is_file():
            names = ", ".join([*sorted(self._shipped), SYNTHETIC])
            raise BinauralError(f"There is no file {path}. Name an audio file, or one of {names}.")
        parts = []
        with AudioFile(path) as file:
            for block in file.blocks(file.sample_rate):
                self._seconds += len(block) / file.sample_rate
                if self._seconds > MAX_RECORDED_SECONDS:
                    raise BinauralError(
                        f"With {path}, the scene's recordings pass {MAX_RECORDED_SECONDS} s. "
                        "Cut them shorter: a sound loops to fill its duration_s."
                    )
                parts.append(block.mean(axis=1))
        signal = np.concatenate(parts)
        if file.damage or not np.isfinite(signal).all() or not signal.any():
            raise BinauralError(f"{path} is silent or damaged. Save it again.")
        return np.asarray(resample_poly(signal, self.sample_rate, file.sample_rate), np.float32)
