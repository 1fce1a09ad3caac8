"""The direction of each audio file in a folder, from `labels.csv` or from the files' names."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from binaural_localization import angles
from binaural_localization.audio.file import AUDIO_SUFFIXES
from binaural_localization.errors import BinauralError
from binaural_localization.io.label_names import azimuth_in_name
from binaural_localization.io.skipped import warn_of_skipped
from binaural_localization.io.table import Row, read_table

TABLE = "labels.csv"
BACKGROUND = "background"
"""The stem of a recording of the room alone, which has no direction."""
MAX_FILES = 5_000
_HOW = f"Name it like left_30.wav or -30.wav, or list the files in {TABLE} (file,azimuth_deg)."


@dataclass(frozen=True)
class Label:
    """A file and its direction: radians, left positive."""

    path: Path
    azimuth: float


def read_labels(folder: str | Path, *, with_background: bool = False) -> list[Label]:
    """The folder's labelled files, by azimuth. Several may share one.

    With a `labels.csv`, only the files that it lists count, and their names mean nothing.
    Whatever is skipped is logged: the background too, unless the caller reads it.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise BinauralError(f"{folder} is not a folder. Give the folder that holds the files.")
    tables = _tables(folder)
    if len(tables) > 1:
        raise BinauralError(f"{folder} has both {tables[0].name} and {tables[1].name}. Keep one.")
    background = _backgrounds(folder)
    if tables:
        labels = _from_table(tables[0])
        used, reason = [*tables, *(one.path for one in labels)], f"no azimuth in {tables[0].name}"
    else:
        used, reason = [one for one in audio_files(folder) if one not in background], "no direction"
    warn_of_skipped(folder, used + (background[:1] if with_background else []), reason)
    if not tables:
        labels = _from_names(folder, used)
    return sorted(labels, key=lambda label: (label.azimuth, label.path))


def background_file(folder: Path) -> Path | None:
    """The recording of the room alone."""
    return next(iter(_backgrounds(folder)), None)


def _backgrounds(folder: Path) -> list[Path]:
    return [path for path in audio_files(folder) if path.stem.lower() == BACKGROUND]


def listed_files(folder: Path) -> Iterator[Path]:
    """The folder's table and the files that it lists, as far as it can be read."""
    for table in _tables(folder):
        yield table
        with suppress(BinauralError):
            yield from (label.path for label in _from_table(table))


def _tables(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.name.lower() in (TABLE, f"{TABLE}.csv")]


def audio_files(folder: Path) -> list[Path]:
    """The folder's own audio files, less hidden ones such as the `._` twins that macOS leaves."""
    return [path for path in _visible(folder) if path.suffix.lower() in AUDIO_SUFFIXES]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name[0] != "." and path.is_file())


def _check_count(count: int, where: Path) -> None:
    if not count:
        raise BinauralError(f"{where} has no audio files. Give one WAV, FLAC or Ogg per direction.")
    if count > MAX_FILES:
        raise BinauralError(f"{where} has over {MAX_FILES} files. Keep only the horizontal plane.")


def _label(path: Path, degrees: float) -> Label:
    # Wrapped in degrees first, so that 330 and -30 are exactly the same direction.
    return Label(path, angles.wrap(math.radians(round(degrees % 360, 6))))


def _from_names(folder: Path, files: list[Path]) -> list[Label]:
    for path in _visible(folder):
        if path.stem.lower().startswith("label") and path.suffix.lower() not in AUDIO_SUFFIXES:
            raise BinauralError(f"{path} is not read. Save it as CSV, under the name {TABLE}.")
    _check_count(len(files), folder)
    names, degrees = [path.stem for path in files], []
    for path in files:
        try:
            degrees.append(azimuth_in_name(path.stem, names))
        except BinauralError as error:
            raise BinauralError(f"{path} has no clear direction: {error}. {_HOW}") from None
    counted = sorted(set(degrees))
    if 2 < len(counted) < 360 and counted in (
        [*range(first, len(counted) + first)] for first in (0, 1)
    ):
        raise BinauralError(
            f"The numbers in the names in {folder} count the files, {counted[0]:g} to "
            f"{counted[-1]:g}, and are not angles. List the files in {TABLE} (file,azimuth_deg)."
        )
    return [_label(path, angle) for path, angle in zip(files, degrees, strict=True)]


def _from_table(table: Path) -> list[Label]:
    rows = read_table(table, ("file", "azimuth_deg"))
    rows = [row for row in rows if Path(row.text("file")).stem.lower() != BACKGROUND]
    _check_count(len(rows), table)
    loosely: dict[str, list[Path]] = {}
    for path in audio_files(table.parent):
        for spelling in (path.name, path.stem):
            loosely.setdefault(_loose(spelling), []).append(path)
    labels: dict[Path, Label] = {}
    for row in rows:
        degrees = row.number("azimuth_deg")
        if abs(degrees) > 360:
            raise row.error(f"{degrees:g} is not an angle. Write degrees from -360 to 360.")
        label = _label(_listed_file(row, loosely), degrees)
        if labels.setdefault(label.path, label) != label:
            raise row.error(f"{label.path.name} already has another azimuth. Keep one of the rows.")
    return list(labels.values())


def _loose(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _listed_file(row: Row, loosely: dict[str, list[Path]]) -> Path:
    """The row's file, forgiving what Windows does: letter case, backslashes and hidden suffixes."""
    name = row.text("file").removeprefix("'").replace("\\", "/")
    matches = loosely.get(_loose(name), [])
    if len(matches) == 1:
        return matches[0]
    if len(name) < 255 and "\0" not in name and (row.path.parent / name).is_file():
        return row.path.parent / name
    if matches:
        raise row.error(f"{name} could be {matches[0].name} or {matches[1].name}. Name it in full.")
    raise row.error(f"there is no file {name!r} beside the table. Correct the name or the row.")
