"""`binaural localize`: the talkers in an audio file or a bag."""

import csv
import json
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import click

from binaural_localization.audio.file import AUDIO_SUFFIXES
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.catalog import load_model, model_path
from binaural_localization.cli.console import note, print_table, progress_bar
from binaural_localization.cli.options import (
    EXISTING_PATH,
    OUTPUT_FILE,
    check_picture_name,
    model_option,
)
from binaural_localization.cli.recording_options import (
    hearing_options,
    read_options,
    speech_model_path,
    speech_notes,
    stream_options,
)
from binaural_localization.evaluation.offline import localize_recording, reading_for
from binaural_localization.evaluation.track import TrackBuilder
from binaural_localization.evaluation.turns import Turn, TurnLog
from binaural_localization.evaluation.voice_files import VoiceFeed, turn_files, voice_file
from binaural_localization.io.inputs import input_files
from binaural_localization.io.recording import is_live, open_recording
from binaural_localization.io.table import plain_degrees
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.faults import FaultLog, blind_spots
from binaural_localization.localization.stamped import StampedEstimate
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.outputs import Outputs, is_stdout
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


@click.command()
@click.argument("path", metavar="INPUT", type=EXISTING_PATH)
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON per estimate.")
@click.option(
    "--csv", "csv_path", type=OUTPUT_FILE, help="Write one row per estimate; - is stdout."
)
@click.option("--plot", type=OUTPUT_FILE, metavar="PNG", help="Draw the posterior over time.")
@click.option(
    "--voice",
    type=OUTPUT_FILE,
    metavar="WAV",
    help="Write the current talker's voice, lined up with INPUT; - is stdout.",
)
@click.option(
    "--talkers",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Write each turn as a WAV, and their table, into a new or empty folder.",
)
@read_options
@stream_options
@hearing_options
def command(
    path: Path,
    model_name: str | None,
    as_json: bool,
    csv_path: Path | None,
    plot: Path | None,
    voice: Path | None,
    talkers: Path | None,
    reading: ReadOptions,
    stream: StreamSettings,
) -> None:
    """Find who spoke when and where in INPUT.

    INPUT is an audio file (WAV, FLAC, Ogg, raw PCM), a ROS 2 bag or a ROS 1 bag, with a channel
    for each microphone. Azimuths are in degrees: 0 is straight ahead, and left is positive.
    """
    csv_to_stdout = csv_path == Path("-")
    if as_json and csv_to_stdout:
        raise click.UsageError("--json and --csv - cannot share stdout. Give --csv a file.")
    check_picture_name(plot)
    voice = voice and _checked_voice_path(voice, as_json or is_stdout(csv_path))
    model = load_model(model_name)
    inputs = input_files(path, model_path(model_name), speech_model_path(stream))
    outputs = Outputs(
        None if csv_to_stdout else csv_path, plot, voice, inputs=inputs, folder=talkers
    )
    live = is_live(path)
    if live:
        # No handler would run while libsndfile waits on a stalled pipe, and nothing is drafted.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    streams_out = as_json or csv_to_stdout or is_stdout(voice)
    log, faults, builder = TurnLog(), FaultLog(), TrackBuilder(len(model.azimuths))
    sinks: list[Callable[[StampedEstimate], object]] = [
        lambda one: log.add(one.estimate),
        lambda one: faults.add(one.estimate),
    ]
    feed = VoiceFeed()
    if voice or talkers:
        sinks.append(feed.add)
    if as_json:
        sinks.append(lambda one: print(json.dumps(_fields(one)), flush=live))
    if plot:
        sinks.append(builder.add)
    with outputs:
        with ExitStack() as stack:
            recording = stack.enter_context(open_recording(path, reading_for(model, reading)))
            show_bar = not (streams_out and sys.stdout.isatty())
            advance = stack.enter_context(progress_bar(path.name, show=show_bar))
            estimates = localize_recording(
                recording,
                model,
                stream,
                progress=advance,
                voice=bool(voice),
                voices=bool(talkers),
                on_cut=feed.add_last,
            )
            first = next(estimates)  # Input that is refused leaves no output behind.
            if csv_to_stdout:
                sinks.append(_csv_output(sys.stdout))
            elif csv_path:
                sinks.append(_csv_output(stack.enter_context(outputs.text(csv_path, live=live))))
            if voice:
                feed.sinks.append(stack.enter_context(voice_file(outputs, voice, live)))
            if talkers:
                feed.sinks.append(stack.enter_context(turn_files(outputs, talkers, live, log)))
            # Ctrl-C is how a live recording ends.
            with suppress(KeyboardInterrupt) if live else nullcontext():
                for stamped in chain([first], estimates):
                    for sink in sinks:
                        sink(stamped)
        if plot:
            from binaural_localization.evaluation.plots import timeline_figure

            with outputs.draft(plot) as draft:
                timeline_figure(builder.track(), title=path.name).savefig(draft)
    if not streams_out:
        _print_turns(log)
    for text in (*speech_notes(stream), *blind_spots(model), *recording.notes, *faults.notes()):
        note(text)


def _checked_voice_path(path: Path, stdout_taken: bool) -> Path:
    if path.suffix.lower() in set(AUDIO_SUFFIXES) - {".wav"}:
        raise click.UsageError("--voice writes a WAV. Give it a name that ends in .wav.")
    if is_stdout(path) and (stdout_taken or sys.stdout.isatty()):
        raise click.UsageError("--voice - needs stdout to itself, and a pipe or a file behind it.")
    return Path("/dev/stdout") if path == Path("-") else path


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


def _fields(stamped: StampedEstimate) -> dict[str, Any]:
    return estimate_fields(stamped.estimate) | {"stamp": round(stamped.stamp, 6)}


def _csv_output(file: TextIO) -> Callable[[StampedEstimate], object]:
    writer = csv.DictWriter(file, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    return lambda one: writer.writerow(_fields(one) | {"active": int(one.estimate.active)})


def _print_turns(log: TurnLog) -> None:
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
