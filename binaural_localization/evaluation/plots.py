"""Figures of tracks and scores. They need no screen."""

import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.evaluation import scores
from binaural_localization.evaluation.alignment import Truth
from binaural_localization.evaluation.track import Track
from binaural_localization.tracking.source import SPEECH_THRESHOLD

_ESTIMATE, _TRUTH, _GREY = "#d9480f", "#2b8a3e", "#6b7280"
_BLUE, _OTHER = "#1c64b8", "#862e9c"
_MOST_POINTS = 6000
_PANEL_INCHES = 1.1
_TICKS = list(range(-180, 181, 45))

# A file name in a script that the font lacks is drawn as boxes, which is warning enough.
warnings.filterwarnings("ignore", "Glyph .* missing from")


def timeline_figure(
    track: Track, truth: Truth | None = None, title: str = "", height: float = 4.5
) -> Figure:
    """The posterior over time, under the estimates and the truth.

    All is turned into the fixed frame, where a talker stays in place while the head moves.
    Elevation and the probability of speech get a panel each, where the track has them.
    """
    optional = {_draw_elevation: track.elevation, _draw_speech: track.speech}
    panels = [draw for draw, values in optional.items() if not np.isnan(values).all()]
    heights = [height - 0.8, *[_PANEL_INCHES] * len(panels)]
    figure = _blank(11, height + _PANEL_INCHES * len(panels))
    rows = figure.subplots(
        len(heights), sharex=True, squeeze=False, gridspec_kw={"height_ratios": heights}
    )[:, 0]
    shown = slice(None, None, len(track.time) // _MOST_POINTS + 1)
    for draw, axes in zip([_draw_azimuth, *panels], rows, strict=True):
        draw(axes, track, truth, shown)
    rows[0].set_title(literal(title), loc="left")
    rows[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=5, frameon=False, markerscale=2)
    rows[-1].set_xlabel("Time (s)")
    return figure


def _draw_azimuth(axes: Axes, track: Track, truth: Truth | None, shown: slice) -> None:
    columns, directions = track.posterior.shape
    degrees = np.degrees(angles.grid(directions))
    order, half = np.argsort(degrees), 180 / directions
    end = columns * track.column_seconds
    image = axes.imshow(
        track.posterior.T[order],
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(0, end, degrees.min() - half, degrees.max() + half),
        cmap="Blues",
        norm=PowerNorm(0.4, 0, 1),
    )
    axes.figure.colorbar(image, ax=axes, label="Posterior", pad=0.01, aspect=30)
    time = track.time[shown]

    def in_room(azimuths: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.degrees(angles.wrap(azimuths[shown].T + track.head_yaw[shown])).T)

    if track.muted.any():
        edges = np.flatnonzero(np.diff(track.muted, prepend=False, append=False)).reshape(-1, 2)
        starts, ends = track.time[edges[:, 0]] - BLOCK_SECONDS, track.time[edges[:, 1] - 1]
        spans = list(zip(starts, ends - starts, strict=True))
        axes.broken_barh(spans, (-183, 366), color=_GREY, alpha=0.25, linewidth=0, label="Muted")
    if track.head_yaw.any():
        yaw = np.degrees(angles.wrap(track.head_yaw[shown]))
        axes.plot(time, yaw, color=_GREY, linewidth=1, linestyle="--", label="Head yaw")
    if truth is not None:
        _draw_truth(axes, time, in_room(truth.azimuths))
    _draw_estimates(axes, track, shown, in_room(track.azimuth))
    if not np.isnan(track.aside).all():
        label = None if track.other_sound[shown].any() else "Not speech"
        axes.plot(time, in_room(track.aside), ".", color=_OTHER, markersize=2.5, label=label)
    axes.set(xlim=(0, end), ylim=(-183, 183), yticks=_TICKS)
    axes.set_ylabel(f"Azimuth{' in the room' if track.head_yaw.any() else ''} (°, left +)")


def _draw_elevation(axes: Axes, track: Track, truth: Truth | None, shown: slice) -> None:
    time = track.time[shown]
    if track.head_tilt.any():
        axes.plot(time, np.degrees(track.head_tilt[shown]), "--", color=_GREY, linewidth=1)
    if truth is not None:
        _draw_truth(axes, time, np.degrees(truth.elevations[shown]))
    _draw_estimates(axes, track, shown, np.degrees(track.elevation[shown]))
    axes.set(yticks=range(-90, 91, 45), ylim=(min(-10, axes.get_ylim()[0]), 93))
    axes.set_ylabel("Elevation (°)")


def _draw_speech(axes: Axes, track: Track, truth: Truth | None, shown: slice) -> None:
    axes.axhline(SPEECH_THRESHOLD, color=_GREY, linewidth=0.5)
    _draw_estimates(axes, track, shown, track.speech[shown])
    axes.set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1], ylabel="P(speech)")


def _draw_truth(axes: Axes, time: NDArray[np.float64], talkers: NDArray[np.float64]) -> None:
    times = np.repeat(time, talkers.shape[1])
    axes.plot(times, talkers.ravel(), "s", color=_TRUTH, ms=4, mfc="none", mew=0.4, label="Truth")


def _draw_estimates(axes: Axes, track: Track, shown: slice, values: NDArray[np.float64]) -> None:
    """A value for each shown estimate, drawn while it is active."""
    time, other = track.time[shown], track.other_sound[shown]
    heard = np.where(track.active[shown] & ~other, values, np.nan)
    axes.plot(time, heard, ".", color=_ESTIMATE, markersize=2.5, label="Estimate")
    if other.any():
        axes.plot(time[other], values[other], ".", color=_OTHER, markersize=2.5, label="Not speech")


def error_figure(estimated: NDArray[np.float64], truth: NDArray[np.float64]) -> Figure:
    """Mean and median error for each 10° of true azimuth."""
    figure, axes = _error_bars(estimated, truth)
    axes.set(xlim=(-190, 190), xticks=_TICKS[::2], xlabel="True azimuth (°, left +)")
    return figure


def elevation_error_figure(estimated: NDArray[np.float64], truth: NDArray[np.float64]) -> Figure:
    """Mean and median error of elevation for each 10° of the true one."""
    figure, axes = _error_bars(estimated, truth)
    axes.set(xlim=(-95, 95), xticks=range(-90, 91, 30), xlabel="True elevation (°, up +)")
    return figure


def _error_bars(estimated: NDArray[np.float64], truth: NDArray[np.float64]) -> tuple[Figure, Axes]:
    figure, axes = _figure()
    errors = scores.errors_deg(estimated, truth)
    sectors = np.floor(np.degrees(truth) / 10 + 0.5) * 10
    centres = np.unique(sectors)
    groups = [errors[sectors == centre] for centre in centres]
    axes.bar(centres, [group.mean() for group in groups], 8, color=_BLUE, label="Mean")
    axes.plot(centres, [np.median(one) for one in groups], ".", color=_ESTIMATE, label="Median")
    axes.set(ylim=(0, max(5, axes.get_ylim()[1] * 1.15)), ylabel="Error (°)")
    axes.legend(frameon=False, ncol=2)
    return figure, axes


def confusion_figure(estimated: NDArray[np.float64], truth: NDArray[np.float64]) -> Figure:
    """Where the estimates went, as a share of those for each true azimuth."""
    figure, axes = _figure()
    edges = np.arange(-185, 186, 10)
    counts = np.histogram2d(np.degrees(estimated), np.degrees(truth), [edges, edges])[0]
    shares = np.ma.masked_equal(counts / np.maximum(counts.sum(axis=0), 1), 0)
    image = axes.pcolormesh(edges, edges, shares, cmap="Blues", norm=PowerNorm(0.4, 0, 1))
    figure.colorbar(image, ax=axes, label="Share")
    axes.plot([-180, 180], [-180, 180], color=_GREY, linewidth=0.5)
    axes.plot([-180, 0, np.nan, 0, 180], [0, -180, np.nan, 180, 0], ":", color=_GREY, linewidth=0.7)
    axes.set(xticks=_TICKS[::2], yticks=_TICKS[::2])
    axes.set(xlabel="True azimuth (°, left +)", ylabel="Estimate (°)")
    return figure


def calibration_figure(bins: list[scores.ConfidenceBin]) -> Figure:
    """The share that was right against the confidence claimed. Area shows how many estimates."""
    figure, axes = _figure()
    total = sum(one.count for one in bins)
    axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.5)
    axes.scatter(
        [one.confidence for one in bins],
        [one.accuracy for one in bins],
        [8 + 400 * one.count / total for one in bins],
        color=_BLUE,
        alpha=0.8,
    )
    axes.set(xlim=(-0.06, 1.06), ylim=(-0.06, 1.06), xlabel="Confidence", ylabel="Share within 10°")
    return figure


def _figure() -> tuple[Figure, Axes]:
    figure = _blank(3.9, 3.3)
    return figure, figure.subplots()


def _blank(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=130, constrained_layout=True)


def literal(text: str) -> str:
    """matplotlib reads what stands between two dollar signs as a formula."""
    return "".join(one if one.isprintable() else "?" for one in text).replace("$", r"\$")
