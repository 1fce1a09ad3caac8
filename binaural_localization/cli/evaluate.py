"""`binaural evaluate`: models against ground truth."""

import csv
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TextIO

import click

from binaural_localization.audio.recording import ReadOptions
from binaural_localization.catalog import model_path
from binaural_localization.cli.console import note, print_table, progress_bar
from binaural_localization.cli.options import (
    EXISTING_PATH,
    MODEL_HELP,
    OUTPUT_FILE,
    Number,
    named_model,
)
from binaural_localization.cli.recording_options import (
    hearing_options,
    read_options,
    speech_model_path,
    speech_notes,
    stream_options,
)
from binaural_localization.evaluation.cases import constant_truth, find_cases
from binaural_localization.evaluation.runs import Run, RunOptions, run_all
from binaural_localization.evaluation.summary import METRICS, Summary, shown_metrics, summarize
from binaural_localization.io.inputs import input_files
from binaural_localization.io.table import csv_cell
from binaural_localization.io.truth import read_truth
from binaural_localization.localization.faults import blind_spots
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.outputs import Outputs

THRESHOLD_MISSED = 3
_THRESHOLDS = {
    "mean_error_deg": ("--max-mean-error", "DEGREES"),
    "median_error_deg": ("--max-median-error", "DEGREES"),
    "within_5": ("--min-within-5", "PERCENT"),
    "within_10": ("--min-within-10", "PERCENT"),
    "front_back": ("--max-front-back", "PERCENT"),
    "detection": ("--min-detection", "PERCENT"),
    "false_alarms": ("--max-false-alarms", "PERCENT"),
    "first_fix_s": ("--max-first-fix", "SECONDS"),
    "elevation_error_deg": ("--max-elevation-error", "DEGREES"),
    "speech_detection": ("--min-speech-detection", "PERCENT"),
    "speech_false_alarms": ("--max-false-speech", "PERCENT"),
}


def _limit_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for metric in reversed(METRICS):
        if metric.field in _THRESHOLDS:
            option, unit = _THRESHOLDS[metric.field]
            kind = Number(0, 100 if unit == "PERCENT" else 180)
            text = f"Threshold on the column {metric.heading}."
            function = click.option(option, metric.field, type=kind, metavar=unit, help=text)(
                function
            )
    return function


@click.command()
@click.argument("inputs", metavar="INPUT...", type=EXISTING_PATH, nargs=-1, required=True)
@click.option(
    "--model",
    "-m",
    "names",
    metavar="MODEL",
    multiple=True,
    help=f"{MODEL_HELP} Repeat to compare.",
)
@click.option(
    "--azimuth", type=Number(-360, 360), metavar="DEGREES", help="Truth: one talker, throughout."
)
@click.option(
    "--elevation", type=Number(-90, 90), metavar="DEGREES", help="Their height, up positive."
)
@click.option(
    "--truth",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="CSV",
    help="Truth: rows of start_s, end_s, azimuth_deg and, if known, elevation_deg.",
)
@click.option("--truth-topic", metavar="NAME", help="Truth: a bag's topic of poses or points.")
@click.option(
    "--truth-frame", type=click.Choice(["head", "fixed"]), help="Its frame.  [default: head]"
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("--csv", "csv_path", type=OUTPUT_FILE, help="Write a row per model and recording.")
@click.option("--report", "--html", type=OUTPUT_FILE, help="Write one self-contained HTML page.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1, 256), metavar="N", help="Processes.  [default: per core]"
)
@_limit_options
@read_options
@stream_options
@hearing_options
def command(
    inputs: Sequence[Path],
    names: Sequence[str],
    azimuth: float | None,
    elevation: float | None,
    truth: Path | None,
    truth_frame: str | None,
    as_json: bool,
    csv_path: Path | None,
    report: Path | None,
    jobs: int | None,
    reading: ReadOptions,
    stream: StreamSettings,
    **limits: float | None,
) -> None:
    """Score models on audio files, bags, or folders of them.

    Unless an option gives the truth, it is NAME.truth.csv beside each recording, a bag's topic
    /truth, or a folder's labels (labels.csv, or names like left_30.wav). Left is positive.

    The exit status is 3 if a model misses a threshold.
    """
    if sum(one is not None for one in (azimuth, truth, reading.truth_topic or None)) > 1:
        raise click.UsageError("Give only one of --azimuth, --truth and --truth-topic.")
    if elevation is not None and azimuth is None:
        raise click.UsageError("--elevation goes with --azimuth. In a table, add elevation_deg.")
    for field in ("within_5", "within_10", "detection", "speech_detection"):
        if 0 < (limit := limits[field] or 0) <= 1:
            raise click.UsageError(f"{_THRESHOLDS[field][0]} is in percent: {100 * limit:g}?")
    models = {name: named_model(name) for name in names or [""]}
    given = read_truth(truth) if truth else None
    if azimuth is not None:
        given = constant_truth(math.radians(azimuth), elevation and math.radians(elevation))
    cases = find_cases(inputs, given, from_topic=bool(reading.truth_topic))
    used = truth, speech_model_path(stream), *map(model_path, names)
    read = input_files(*inputs, *(case.path for case in cases), *used)
    outputs = Outputs(csv_path, report, inputs=read)
    options = RunOptions(reading, stream, truth_frame or "")
    with progress_bar("Evaluating") as advance:
        runs = run_all(models, cases, options, jobs or os.cpu_count() or 1, advance)

    totals = {name: summarize(own) for name, own in runs.items()}
    failures = list(_failures(totals, limits))
    if as_json:
        click.echo(json.dumps(_document(runs, totals, failures), indent=2))
    else:
        shown = shown_metrics(totals.values())
        rows = ([name, *(one.text(total) for one in shown)] for name, total in totals.items())
        print_table(["Model", *(one.heading for one in shown)], rows, left=1)
    blind = (f"{name}: {text}" for name, model in models.items() for text in blind_spots(model))
    for text in (*speech_notes(stream), *blind):
        note(text)
    every_run = (run for own in runs.values() for run in own)
    for text in dict.fromkeys(f"{run.path}: {text}" for run in every_run for text in run.notes):
        note(text)
    with outputs:
        if csv_path:
            with outputs.text(csv_path) as file:
                _write_csv(file, runs)
        if report:
            from binaural_localization.evaluation.report import html_report

            with outputs.text(report) as file:
                file.write(html_report(runs, failures))
    if failures:
        note("\n".join(failures))
        raise SystemExit(THRESHOLD_MISSED)


def _failures(totals: Mapping[str, Summary], limits: Mapping[str, float | None]) -> Iterator[str]:
    for name, total in totals.items():
        for metric in METRICS:
            if (limit := limits.get(metric.field)) is None:
                continue
            option, value = _THRESHOLDS[metric.field][0], round(metric.value(total), 6)
            if math.isnan(value):
                yield f"{name} misses {option} {limit:g}: there was nothing to measure it on."
            elif value < limit if option.startswith("--min") else value > limit:
                yield f"{name} misses {option} {limit:g}, with {value:.4g}."


def _plain(summary: Summary) -> dict[str, float | None]:
    return {key: None if math.isnan(one) else round(one, 4) for key, one in asdict(summary).items()}


def _document(
    runs: Mapping[str, Sequence[Run]], totals: Mapping[str, Summary], failures: Sequence[str]
) -> dict[str, Any]:
    models = [
        {
            "model": name,
            **_plain(totals[name]),
            "recordings": [
                {"recording": str(run.path), **_plain(summarize([run])), "notes": run.notes}
                for run in own
            ],
        }
        for name, own in runs.items()
    ]
    return {"passed": not failures, "failures": failures, "models": models}


def _write_csv(file: TextIO, runs: Mapping[str, Sequence[Run]]) -> None:
    file.write("\ufeff")  # The byte order mark tells Excel that accents in names are UTF-8.
    figures = [field.name for field in fields(Summary)]
    later = [metric.field for metric in METRICS if metric.optional]
    first = [figure for figure in figures if figure not in later]
    writer = csv.DictWriter(file, ["model", "recording", *first, "notes", *later])
    writer.writeheader()
    for name, own in runs.items():
        for run in own:
            texts = {"model": name, "recording": str(run.path), "notes": " ".join(run.notes)}
            cells = {column: csv_cell(text) for column, text in texts.items()}
            writer.writerow({**cells, **_plain(summarize([run]))})
