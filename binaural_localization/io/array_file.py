"""Where an array's microphones are, from a shipped or a user's YAML file."""

import math
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.channels import LAST_CHANNEL, MICROPHONE_LIMITS
from binaural_localization.errors import BinauralError
from binaural_localization.settings import setting
from binaural_localization.settings_file import Section, parse_settings
from binaural_localization.shipped import shipped_path
from binaural_localization.text_file import read_text, user_path

WIDEST = 1.0
"""Metres between two microphones."""
CLOSEST = 0.003
"""Metres between two microphones: the size of a MEMS microphone's case."""
_MAX_BYTES = 64 * 1024


@dataclass(frozen=True, eq=False)
class ArrayGeometry:
    name: str
    """A shipped array's name, or the file's without its suffix."""
    positions: NDArray[np.float64]
    """Shape (microphones, 3), in metres: x ahead, y left, z up."""
    channels: tuple[int, ...] | None
    """Where each microphone is in the device's stream, counted from 0. None where not given."""
    stream_channels: int
    """How many channels that stream has in all."""
    devices: tuple[str, ...] = ()
    """Parts of the names under which the sound device appears."""


@dataclass(frozen=True, kw_only=True)
class _ArrayFile(Section):
    microphones: tuple[tuple[float, ...], ...] = setting(
        "A line `- [x, y, z]` for each microphone, in metres: x ahead, y left, z up."
    )
    channels: tuple[int, ...] | None = setting(
        "Where each microphone is in the device's stream, counted from 0.",
        None,
        limits=(0, LAST_CHANNEL),
    )
    stream_channels: int | None = setting(
        "How many channels the device's stream has, if any follow the last microphone.",
        None,
        limits=(2, LAST_CHANNEL + 1),
    )
    devices: tuple[str, ...] = setting("Parts of the sound device's names.", ())


def shipped_arrays() -> list[str]:
    """The names that `array:NAME` takes."""
    return sorted(path.stem for path in shipped_path("config", "arrays").glob("*.yaml"))


def array_path(text: str) -> Path:
    """The file of `array:TEXT`: a shipped array's, or the user's own."""
    text = text.strip()
    if text.lower() in shipped_arrays():
        return shipped_path("config", "arrays", f"{text.lower()}.yaml")
    if (path := user_path(text)).is_file():
        return path
    raise BinauralError(
        f"There is no array or array file called {text!r}. Name one of "
        f"{', '.join(f'array:{name}' for name in shipped_arrays())}, or array:FILE.yaml with the "
        "positions of your own microphones. If you do not know those, run `binaural calibrate`."
    )


def read_array(text: str) -> ArrayGeometry:
    """The geometry of `array:TEXT`."""
    path = array_path(text)
    file = parse_settings(_ArrayFile, read_text(path, _MAX_BYTES), path)
    with file.using("microphones"):
        _check_positions(file.microphones)
    with file.using("channels"):
        if file.channels is not None:
            _check_channels(file.channels, len(file.microphones))
    needed = max(file.channels or range(len(file.microphones))) + 1
    with file.using("stream_channels"):
        if (width := file.stream_channels or needed) < needed:
            raise BinauralError(f"The microphones' channels need at least {needed}. Raise it.")
    positions = np.array(file.microphones, float)
    return ArrayGeometry(path.stem, positions, file.channels, width, file.devices)


def array_on(device: str) -> ArrayGeometry | None:
    """The shipped array that a sound device of this name is, if any."""
    for array in map(read_array, shipped_arrays()):
        if any(part.casefold() in device.casefold() for part in array.devices):
            return array
    return None


def _check_positions(positions: tuple[tuple[float, ...], ...]) -> None:
    fewest, most = MICROPHONE_LIMITS
    if not fewest <= len(positions) <= most:
        raise BinauralError(
            f"It lists {len(positions)}. Give {fewest} to {most}; of a larger array, choose "
            "those that lie furthest apart, and name their `channels`."
        )
    for position in positions:
        if len(position) != 3:
            raise BinauralError(
                f"{_written(position)} is not three numbers. Write [x, y, z] with decimal points, "
                "not commas, and with z = 0 for a flat array."
            )
    for first, second in combinations(positions, 2):
        apart = math.dist(first, second)
        both = f"{_written(first)} and {_written(second)}"
        if apart > WIDEST:
            raise BinauralError(
                f"{both} are {apart:.3g} m apart, and the limit is {WIDEST:g} m. "
                "Give metres, not millimetres or centimetres: 32 mm is 0.032."
            )
        if apart < CLOSEST:
            raise BinauralError(
                f"{both} are in the same place, within {CLOSEST * 1000:g} mm. "
                "List each microphone once, in metres, and check the signs."
            )


def _check_channels(channels: tuple[int, ...], microphones: int) -> None:
    if len(channels) != microphones:
        raise BinauralError(
            f"It has {len(channels)} entries for {microphones} microphones. "
            "Give the channel of each microphone, in their order, counted from 0."
        )
    if len(set(channels)) < microphones:
        raise BinauralError(f"{list(channels)} has a channel twice. Give each microphone its own.")


def _written(position: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:g}' for value in position[:6])}]"
