"""The heads and recordings that a scene names: shipped ones, or files beside the scene."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from binaural_localization import angles
from binaural_localization.acoustics.array import (
    AZIMUTHS,
    ELEVATIONS,
    array_responses,
    filled_in,
    fit_array,
)
from binaural_localization.acoustics.direct_sound import direct_sound
from binaural_localization.acoustics.guided import NARROW_GAP
from binaural_localization.acoustics.responses import HeadResponses, OffPlane
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.audio.file import AudioFile
from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import array_path, read_array, shipped_arrays
from binaural_localization.io.response_sources import read_responses
from binaural_localization.shipped import shipped_path
from binaural_localization.simulation import household
from binaural_localization.simulation.head_filters import RESPONSE_SECONDS
from binaural_localization.simulation.scene_fields import PROGRAMME
from binaural_localization.text_file import user_path
from binaural_localization.training.mirroring import check_spread
from binaural_localization.training.preparation import check_responses

SYNTHETIC_SECONDS = 10
MUSIC_UNDER_SPEECH_DB = -15
"""In the television's programme."""
MAX_RECORDED_SECONDS = 1200
"""Of all a scene's recordings together, which are held in memory."""


def head_path(name: str, folder: Path) -> Path:
    """Where a head of this name would be read from, if it is the user's own."""
    return array_file(name, folder) or folder / user_path(name)


def array_file(name: str, folder: Path) -> Path | None:
    """The geometry's file, of a head that is named `array:NAME` or `array:FILE.yaml`."""
    shape, _, text = (part.strip() for part in name.partition(":"))
    if shape.lower() != "array":
        return None
    shipped = text.lower() in shipped_arrays()
    return array_path(text if shipped or not text else str(folder / user_path(text)))


def read_head(name: str, folder: Path) -> HeadResponses:
    """`kemar`, an array of bare microphones, or anything that `binaural train` reads."""
    if path := array_file(name, folder):
        array = read_array(str(path))
        return array_responses(array.positions, f"array:{array.name}")
    if name.lower() != "kemar":
        return _measured(read_responses(head_path(name, folder)))
    with np.load(shipped_path("config", "demo", "kemar_head.npz")) as head:
        off_plane = OffPlane(head["off_azimuths"], head["off_elevations"], head["off_impulses"])
        stored = HeadResponses(
            head["azimuths"], head["impulses"], int(head["sample_rate"]), name, off_plane
        )
    return stored.transformed(lambda impulses: impulses.astype(float))


def _measured(responses: HeadResponses) -> HeadResponses:
    """Each direction's direct sound, whenever it begins. An array's wide gaps are filled in."""
    check_responses(responses)
    check_spread(responses.azimuths)
    head = direct_sound(responses, RESPONSE_SECONDS)
    gaps = angles.distance(AZIMUTHS[ELEVATIONS == 0, None], head.azimuths).min(axis=1)
    if head.microphones == 2 or gaps.max() <= NARROW_GAP / 2:
        return head
    wanted = (ELEVATIONS == 0) | bool(head.off_plane)
    return filled_in(head, fit_array(head), AZIMUTHS[wanted], ELEVATIONS[wanted])


class Recordings:
    """Mono signals at the scene's rate, each read once."""

    def __init__(self, folder: Path, sample_rate: int, rng: np.random.Generator) -> None:
        self.sample_rate = sample_rate
        self.paths: list[Path] = []
        self._folder = folder
        self._made: dict[str, Callable[[], NDArray[Any]]] = {
            "synthetic": partial(speech_like, rng, SYNTHETIC_SECONDS, sample_rate),
            PROGRAMME: self._programme,
            **{name: partial(make, rng, sample_rate) for name, make in household.SOUNDS.items()},
        }
        self._shipped = {path.stem: path for path in shipped_path("config", "demo").glob("*.ogg")}
        self._signals: dict[str, NDArray[np.float32]] = {}
        self._seconds = 0.0

    def get(self, name: str) -> NDArray[np.float32]:
        if name not in self._signals:
            if make := self._made.get(name.lower()):
                self._signals[name] = make().astype(np.float32)
            else:
                path = self._shipped.get(name.lower(), self._folder / user_path(name))
                self._signals[name] = self._read(path)
                self.paths.append(path)
        return self._signals[name]

    def _programme(self) -> NDArray[Any]:
        """The shipped voices in turn, over music."""
        speech = np.concatenate([(x := self.get(name)) / x.std() for name in sorted(self._shipped)])
        music = np.resize(self.get("music"), len(speech))
        return np.asarray(speech + music / music.std() * 10 ** (MUSIC_UNDER_SPEECH_DB / 20))

    def _read(self, path: Path) -> NDArray[np.float32]:
        if not path.is_file():
            names = ", ".join([*sorted(self._shipped), *self._made])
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
