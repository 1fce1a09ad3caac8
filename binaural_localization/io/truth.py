"""Where the talkers really were: intervals of time, each with a direction."""

import csv
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from binaural_localization import angles
from binaural_localization.io.table import Row, csv_cell, plain_degrees, read_table

_COLUMNS = ("start_s", "end_s", "azimuth_deg")
_ELEVATION, _SPEECH = "elevation_deg", "speech"
_UNKNOWN = ("", "-", "?", "na", "n/a", "#n/a", "nan")
"""How people, spreadsheets, R and pandas leave a cell open."""
_IS_SPEECH = {
    "": True,
    "1": True,
    "yes": True,
    "true": True,
    "0": False,
    "no": False,
    "false": False,
}


@dataclass(frozen=True, slots=True)
class Interval:
    """Someone speaks from `start` to `end`, in seconds from the first sample."""

    start: float
    end: float
    azimuth: float
    """Radians in the fixed frame, which is the head's own while the neck is at zero."""
    talker: str = ""
    elevation: float | None = None
    """Radians above the horizon. None where it is not known."""
    speech: bool = True
    """False for another sound, such as a bark or music."""


def truth_path(recording: Path) -> Path:
    """Where the truth about a file or a bag folder lies: beside it."""
    recording = recording.resolve()
    name = recording.name if recording.is_dir() else recording.stem
    return recording.with_name(f"{name}.truth.csv")


def truth_table(intervals: Iterable[Interval]) -> bytes:
    """The content of the file that `read_truth` reads, with the optional columns that it needs."""
    rows = list(intervals)
    has_heights = any(each.elevation is not None for each in rows)
    has_others = not all(each.speech for each in rows)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_COLUMNS, "talker", *[_ELEVATION] * has_heights, *[_SPEECH] * has_others])
    for each in rows:
        times = round(each.start, 4), round(each.end, 4)
        azimuth, elevation = map(plain_degrees, (each.azimuth, each.elevation))
        optional = [elevation] * has_heights + [int(each.speech)] * has_others
        writer.writerow([*times, azimuth, csv_cell(each.talker), *optional])
    return text.getvalue().encode(errors="backslashreplace")


def read_truth(path: Path) -> list[Interval]:
    """Rows of `start_s,end_s,azimuth_deg`, and optionally of `elevation_deg` and `speech`.

    Time in no row is silence; rows may overlap.
    """
    intervals = []
    for row in read_table(path, _COLUMNS, [_ELEVATION, _SPEECH]):
        start, end, degrees = (row.number(column) for column in _COLUMNS)
        if not 0 <= start < end:
            raise row.error("end_s must come after start_s, in seconds from the first sample.")
        if abs(degrees) > 360:
            raise row.error(f"azimuth_deg is {degrees:g}. Give degrees, from -180 to 360.")
        azimuth = angles.wrap(math.radians(degrees))
        intervals.append(Interval(start, end, azimuth, "", _elevation(row), _is_speech(row)))
    return intervals


def _elevation(row: Row) -> float | None:
    if row.text(_ELEVATION).lower() in _UNKNOWN:
        return None
    if abs(degrees := row.number(_ELEVATION)) > 90:
        raise row.error(f"{_ELEVATION} is {degrees:g}. Give degrees above the horizon, -90 to 90.")
    return math.radians(degrees)


def _is_speech(row: Row) -> bool:
    if (is_speech := _IS_SPEECH.get(row.text(_SPEECH).lower())) is None:
        raise row.error(
            f"{_SPEECH} is {row.text(_SPEECH)!r}. Write 1 for speech and 0 for another sound, "
            "or rename the column."
        )
    return is_speech
