"""Figures of two ears' model: its cues against azimuth, its band ranking and its posterior map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.model.mixtures import Floats, Mixtures, Scorer
from binaural_localization.model.model import Model

_TICKS = range(-180, 181, 90)
_AZIMUTH = "Azimuth (°, left +)"
_DRAWS = 50
_MOST_LINES = 8


def model_figure(model: Model) -> Figure:
    """Everything comes from the model alone, so it needs neither responses nor audio."""
    figure = Figure((11, 8), dpi=110, constrained_layout=True)
    halves = figure.add_gridspec(2, 1)
    mixtures, cues = _at_every_azimuth(model), model.cues
    peaks = mixtures.peaks()[:, :, 0]
    if mixtures.steering is not None:
        peaks[..., 0] = angles.wrap(mixtures.steering.mean(axis=2))
    if cues.name == "cepstrum":
        panels = [("ILD cepstrum (dB)", peaks[-1].T)]
        rows, kind = [str(order) for order in range(peaks.shape[2])], "Order"
    else:
        panels = list(zip(cues.dimensions, peaks.transpose(2, 0, 1), strict=True))
        rows, kind = [f"{centre:.0f}" for centre in cues.centres[model.bands]], "Band (Hz)"
    upper, lower = halves[0].subgridspec(1, len(panels)), halves[1].subgridspec(1, 2)
    for column, (title, values) in enumerate(panels):
        _draw_cue(figure.add_subplot(upper[column]), title, values, rows, kind)
    left, right = figure.add_subplot(lower[0]), figure.add_subplot(lower[1])
    _draw_ranking(left, model)
    image = draw_posterior_map(right, posterior_map(model))
    right.set_title("Posterior for cues drawn from the model")
    figure.colorbar(image, ax=right)
    return figure


def posterior_map(model: Model) -> NDArray[np.float64]:
    """(true azimuths, estimated azimuths): the belief that each direction's own cues lead to."""
    rng, mixtures = np.random.default_rng(0), _at_every_azimuth(model)
    scorer = Scorer(model.mixtures, model.cues.log_floor)
    bands = np.arange(len(model.bands))
    rows = []
    for azimuth in range(len(model.scored_azimuths)):
        shares = np.cumsum(mixtures.weights[:, azimuth], axis=1)
        drawn = bands, azimuth, np.argmax(rng.random((_DRAWS, 1, 1)) < shares, axis=2)
        values = rng.normal(mixtures.means[drawn], np.sqrt(mixtures.variances[drawn]))
        rows.append(scorer.log_likelihoods(mixtures.as_cues(values, azimuth)).mean(axis=(0, 1)))
    log = np.array(rows) if model.expansion is None else np.array(rows) @ model.expansion
    posterior = np.exp(model.cues.sharpness * (log - log.max(axis=1, keepdims=True)))
    return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))


def draw_posterior_map(axes: Axes, values: Floats, gamma: float = 0.3) -> Any:
    """Values from 0 to 1 by true and estimated azimuth on the grid, with a dot on each estimate."""
    degrees = np.degrees(angles.grid(len(values)))
    order = np.argsort(degrees)
    mesh = axes.pcolormesh(
        degrees[order],
        degrees[order],
        values[np.ix_(order, order)].T,
        cmap="Blues",
        norm=PowerNorm(gamma, 0, 1),
        shading="nearest",
    )
    axes.plot(degrees, degrees[values.argmax(axis=1)], ".", color="#d9480f", markersize=2.5)
    axes.set(xticks=_TICKS, yticks=_TICKS, xlabel="True azimuth (°, left +)", ylabel="Estimate (°)")
    return mesh


def _at_every_azimuth(model: Model) -> Mixtures:
    if model.expansion is None:
        return model.mixtures
    return model.mixtures.take(model.expansion.argmax(axis=0), axis=1)


def _draw_cue(axes: Axes, title: str, values: Floats, rows: list[str], kind: str) -> None:
    degrees = np.degrees(angles.grid(values.shape[1]))
    degrees, values = np.sort(degrees), values[:, np.argsort(degrees)]
    if len(rows) <= _MOST_LINES:
        for row, line in zip(rows, values, strict=True):
            axes.plot(degrees, line, ".", label=row)
        axes.legend(title=kind, frameon=False)
    else:
        reach, places = float(np.abs(values).max()), np.arange(len(rows))
        mesh = axes.pcolormesh(
            degrees, places, values, cmap="RdBu_r", vmin=-reach, vmax=reach, shading="nearest"
        )
        axes.figure.colorbar(mesh, ax=axes)
        step = 1 + len(rows) // 12
        axes.set(yticks=places[::step], yticklabels=rows[::step], ylabel=kind)
    axes.set(title=f"Likeliest {title}", xticks=_TICKS, xlabel=_AZIMUTH)


def _draw_ranking(axes: Axes, model: Model) -> None:
    ranking = model.training.get("ranking")
    axes.set_title("Band ranking")
    if not ranking:
        axes.text(0.5, 0.5, "No bands were ranked: all are used.", ha="center")
        axes.set_axis_off()
        return
    places = np.arange(1, len(ranking["bands"]) + 1)
    kept, alone = np.isin(ranking["bands"], model.bands), np.array(ranking["error_alone_deg"])
    axes.bar(places[kept], alone[kept], color="#1c64b8", label="Alone, kept")
    axes.bar(places[~kept], alone[~kept], color="#c8ccd2", label="Alone, left out")
    together = ranking["error_together_deg"]
    axes.plot(places, together, ".-", color="#d9480f", label="With all better bands")
    axes.set(xticks=places, xlabel="Band (Hz), best first", ylabel="Error (°)")
    names = [f"{centre:.0f}" for centre in model.cues.centres[ranking["bands"]]]
    axes.set_xticklabels(names, rotation=90, fontsize=6)
    axes.legend(frameon=False)
