"""An evaluation as one HTML page that needs no other file and runs no script."""

import base64
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

from matplotlib.figure import Figure

from binaural_localization.evaluation import plots, scores
from binaural_localization.evaluation.runs import Run
from binaural_localization.evaluation.summary import (
    Metric,
    Summary,
    scored,
    scored_elevations,
    shown_metrics,
    summarize,
)

MOST_TIMELINES = 12


def html_report(runs: Mapping[str, Sequence[Run]], failures: Sequence[str] = ()) -> str:
    """`runs` holds each model's runs on the same recordings; `failures` are missed thresholds."""
    totals = [(name, summarize(own)) for name, own in runs.items()]
    metrics = shown_metrics([total for _, total in totals])
    recordings = len(next(iter(runs.values())))
    page = files("binaural_localization.evaluation").joinpath("report.html").read_text("utf-8")
    return Template(page).substitute(
        scope=f"{recordings} recording(s), {totals[0][1].duration_s:.1f} s of audio.",
        failures=_paragraphs(failures, "failure"),
        summary=_table("Model", totals, metrics),
        models="\n".join(part for name, own in runs.items() for part in _model(name, own, metrics)),
        glossary="".join(f"<dt>{one.heading}</dt><dd>{one.meaning}</dd>" for one in metrics),
    )


def _model(name: str, runs: Sequence[Run], metrics: Sequence[Metric]) -> Iterator[str]:
    yield f"<h2>Model {escape(name)}</h2>"
    estimated, truth, confidence = scored(runs)
    if len(truth):
        bins = scores.confidence_bins(confidence, scores.errors_deg(estimated, truth))
        charts = {
            "Error by azimuth.": plots.error_figure(estimated, truth),
            "Confusion map. Front/back errors lie on the dotted lines.": plots.confusion_figure(
                estimated, truth
            ),
            "Confidence calibration. Below the line, it claims too much.": plots.calibration_figure(
                bins
            ),
        }
        if (elevations := scored_elevations(runs)).size:
            charts["Error of elevation."] = plots.elevation_error_figure(*elevations)
        yield '<div class="charts">'
        for caption, figure in charts.items():
            yield f"<figure>{_image(figure, caption)}<figcaption>{caption}</figcaption></figure>"
        yield "</div>"
    else:
        yield _paragraphs(["No estimate was active during speech."], "failure")
    summaries = {run: summarize([run]) for run in runs}
    if len(runs) > 1:
        yield _table("Recording", ((str(run.path), summaries[run]) for run in runs), metrics)
    worst = sorted(runs, key=lambda run: -_badness(summaries[run]))[:MOST_TIMELINES]
    if len(worst) < len(runs):
        yield _paragraphs([f"Timelines are drawn for the {len(worst)} worst recordings."], "aside")
    for run in runs:
        if run in worst or run.notes:
            yield f"<h3>{escape(str(run.path))}</h3>{_paragraphs(run.notes, 'note')}"
        if run in worst:
            figure = plots.timeline_figure(run.track, run.truth, height=3.0)
            yield _image(figure, "The posterior, the estimates and the truth over time")


def _badness(summary: Summary) -> float:
    if math.isnan(summary.mean_error_deg):
        return math.inf if summary.utterances else 180 * summary.false_alarms
    return summary.mean_error_deg


def _table(heading: str, rows: Iterable[tuple[str, Summary]], metrics: Sequence[Metric]) -> str:
    head = "".join(f'<th title="{escape(one.meaning)}">{one.heading}</th>' for one in metrics)
    body = "\n".join(
        f"<tr><td>{escape(name)}</td>{''.join(f'<td>{m.text(summary)}</td>' for m in metrics)}</tr>"
        for name, summary in rows
    )
    return (
        f'<div class="table"><table><thead><tr><th>{heading}</th>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def _paragraphs(texts: Iterable[str], style: str) -> str:
    return "".join(f'<p class="{style}">{escape(text)}</p>' for text in texts)


def _image(figure: Figure, description: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png")
    data = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{data}">'
