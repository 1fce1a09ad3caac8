"""Estimates as the commands print them: JSON, CSV and the table of turns."""

import csv
from collections.abc import Callable
from typing import Any, TextIO

import click

from binaural_localization.cli.console import note, print_table
from binaural_localization.evaluation.turns import Turn, TurnLog
from binaural_localization.io.table import plain_degrees
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.stamped import StampedEstimate
from binaural_localization.tracking.source import is_other_sound

_CSV_COLUMNS = [
    "time",
    "azimuth_deg",
    "confidence",
    "active",
    "status",
    "head_yaw_deg",
    "stamp",
    "elevation_deg",
    "speech",
    "head_tilt_deg",
]


def estimate_fields(estimate: Estimate) -> dict[str, Any]:
    """An estimate as plain values, in seconds and degrees."""
    return {
        "time": round(estimate.time, 4),
        "azimuth_deg": plain_degrees(estimate.azimuth),
        "confidence": round(estimate.confidence, 3),
        "active": estimate.active,
        "status": estimate.status.value,
        "head_yaw_deg": plain_degrees(estimate.head_yaw),
        "inverted": estimate.inverted,
        "sources": [
            {
                "id": source.id,
                "azimuth_deg": plain_degrees(source.azimuth),
                "confidence": round(source.confidence, 3),
                "active": source.active,
                "elevation_deg": plain_degrees(source.elevation),
                "speech": source.speech and round(source.speech, 3),
            }
            for source in estimate.sources
        ],
        "elevation_deg": plain_degrees(estimate.elevation),
        "speech": estimate.speech and round(estimate.speech, 3),
        "head_tilt_deg": plain_degrees(estimate.head_tilt),
        "left_out": list(estimate.left_out),
    }


def stamped_fields(stamped: StampedEstimate) -> dict[str, Any]:
    return estimate_fields(stamped.estimate) | {"stamp": round(stamped.stamp, 6)}


def csv_output(file: TextIO) -> Callable[[StampedEstimate], object]:
    writer = csv.DictWriter(file, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    return lambda one: writer.writerow(stamped_fields(one) | {"active": int(one.estimate.active)})


def print_turns(log: TurnLog) -> None:
    turns = log.turns()
    if not turns:
        click.echo(f"No talker was heard in {log.duration:.1f} s of audio.")
        ((usual, _),) = log.statuses.most_common(1)
        if not usual.is_fault:  # A fault has its own note.
            note(usual.advice)
        return
    cells = [_cells(turn) for turn in turns]
    headings = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    print_table(headings, ([row[heading] for heading in headings] for row in cells))
    if log.head_moved:
        note("The table's azimuths are from the neck's zero position, not from the turned head.")


def _cells(turn: Turn) -> dict[str, str]:
    """By heading. What the microphones or the lack of a speech model leave open is empty."""
    elevation = plain_degrees(turn.elevation, 1)
    return {
        "Talker": "-" if turn.talker is None else str(turn.talker),
        "From (s)": f"{turn.start:.2f}",
        "To (s)": f"{turn.end:.2f}",
        "Azimuth (°, left +)": f"{plain_degrees(turn.azimuth, 1):+.1f}",
        "Confidence": f"{turn.confidence:.2f}",
        "Elevation (°, up +)": "" if elevation is None else f"{elevation:+.1f}",
        "Speech": "" if turn.speech is None else f"{turn.speech:.2f}",
        "": "not speech" if is_other_sound(turn.speech) else "",
    }
