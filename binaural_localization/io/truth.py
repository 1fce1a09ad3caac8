"""Where the talkers really were: intervals of time, each with an azimuth."""

import csv
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from binaural_localization import angles
from binaural_localization.io.table import csv_cell, read_table

_COLUMNS = ("start_s", "end_s", "azimuth_deg")


@dataclass(frozen=True, slots=True)
class Interval:
    """Someone speaks from `start` to `end`, in seconds from the first sample."""

    start: float
    end: float
    azimuth: float
    """Radians in the fixed frame, which is the head's own while the neck is at zero."""
    talker: str = ""


def truth_path(recording: Path) -> Path:
    """Where the truth about a file or a bag folder lies: beside it."""
    recording = recording.resolve()
    name = recording.name if recording.is_dir() else recording.stem
    return recording.with_name(f"{name}.truth.csv")


def truth_table(intervals: Iterable[Interval]) -> bytes:
    """The content of the file that `read_truth` reads."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_COLUMNS, "talker"])
    for each in intervals:
        degrees = math.degrees(each.azimuth)
        writer.writerow(
            [round(each.start, 4), round(each.end, 4), round(degrees, 2), csv_cell(each.talker)]
        )
    return text.getvalue().encode(errors="backslashreplace")


def read_truth(path: Path) -> list[Interval]:
    """Rows of `start_s,end_s,azimuth_deg`. Time in no row is silence; rows may overlap."""
    intervals = []
    for row in read_table(path, _COLUMNS):
        start, end, degrees = (row.number(column) for column in _COLUMNS)
        if not 0 <= start < end:
            raise row.error("end_s must come after start_s, in seconds from the first sample.")
        if abs(degrees) > 360:
            raise row.error(f"azimuth_deg is {degrees:g}. Give degrees, from -180 to 360.")
        intervals.append(Interval(start, end, angles.wrap(math.radians(degrees))))
    return intervals
