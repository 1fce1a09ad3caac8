"""`binaural localize`: the talkers in an audio file or a bag."""

import json
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from itertools import chain
from pathlib import Path

import click

from binaural_localization.audio.file import AUDIO_SUFFIXES
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.catalog import model_path
from binaural_localization.cli.console import note, progress_bar
from binaural_localization.cli.estimate_text import csv_output, print_turns, stamped_fields
from binaural_localization.cli.options import (
    EXISTING_PATH,
    OUTPUT_FILE,
    check_picture_name,
    model_option,
    named_model,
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
from binaural_localization.evaluation.turns import TurnLog
from binaural_localization.evaluation.voice_files import VoiceFeed, turn_files, voice_file
from binaural_localization.io.inputs import input_files
from binaural_localization.io.recording import is_live, open_recording
from binaural_localization.localization.faults import FaultLog, blind_spots
from binaural_localization.localization.stamped import StampedEstimate
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.outputs import Outputs, is_stdout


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
    model = named_model(model_name)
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
        sinks.append(lambda one: print(json.dumps(stamped_fields(one)), flush=live))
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
                sinks.append(csv_output(sys.stdout))
            elif csv_path:
                sinks.append(csv_output(stack.enter_context(outputs.text(csv_path, live=live))))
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
        print_turns(log)
    for text in (*speech_notes(stream), *blind_spots(model), *recording.notes, *faults.notes()):
        note(text)


def _checked_voice_path(path: Path, stdout_taken: bool) -> Path:
    if path.suffix.lower() in set(AUDIO_SUFFIXES) - {".wav"}:
        raise click.UsageError("--voice writes a WAV. Give it a name that ends in .wav.")
    if is_stdout(path) and (stdout_taken or sys.stdout.isatty()):
        raise click.UsageError("--voice - needs stdout to itself, and a pipe or a file behind it.")
    return Path("/dev/stdout") if path == Path("-") else path
