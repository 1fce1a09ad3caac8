"""The figure of an array's model: where its microphones are, and what it makes of each azimuth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from binaural_localization import angles
from binaural_localization.evaluation.model_plots import draw_posterior_map
from binaural_localization.localization.localizer import Localizer
from binaural_localization.model.array import MicrophoneArray
from binaural_localization.model.model import Measurements, Model
from binaural_localization.training.conditions import SAMPLE_RATE

_BURST_FRAMES = round(0.24 * SAMPLE_RATE)
_SNR_DB = 20


def array_figure(model: Model, array: MicrophoneArray) -> Figure:
    """Everything comes from the model alone."""
    figure = Figure((12, 4.2), dpi=110, constrained_layout=True)
    above, aside, posterior = figure.subplots(1, 3)
    ahead, left, up = 1e3 * (array.positions - array.positions.mean(axis=0)).T
    reach = 650 * array.aperture
    _draw_microphones(above, left, ahead, reach)
    above.set(title="Microphones from above", xlabel="Left (mm)", ylabel="Ahead (mm)")
    above.invert_xaxis()
    _draw_microphones(aside, ahead, up, reach)
    title = "From the right" + ("" if array.heights_known else ": heights are not known")
    aside.set(title=title, xlabel="Ahead (mm)", ylabel="Up (mm)")
    if model.measurements is None:
        posterior.set_axis_off()
    else:
        image = draw_posterior_map(posterior, burst_posteriors(model, model.measurements))
        posterior.set_title("Posterior for a burst of noise at its level")
        figure.colorbar(image, ax=posterior)
    return figure


def burst_posteriors(model: Model, measurements: Measurements) -> NDArray[np.float64]:
    """(true azimuths, estimated azimuths), for noise through the model's own responses."""
    rng, localizer = np.random.default_rng(0), Localizer(model, SAMPLE_RATE, speech_model=None)
    directions = angles.unit_vectors(*measurements.directions.astype(np.float64).T)
    burst = np.concatenate([np.zeros(_BURST_FRAMES), rng.normal(0, 0.03, _BURST_FRAMES)])
    rows = []
    for direction in angles.unit_vectors(model.azimuths):
        impulses = measurements.impulses[np.argmax(directions @ direction)].astype(np.float64)
        heard = fftconvolve(burst[:, None], impulses, axes=0)[: len(burst)]
        hiss = rng.normal(0, heard[_BURST_FRAMES:].std() * 10 ** (-_SNR_DB / 20), heard.shape)
        localizer.reset()
        rows.append(localizer.process(heard + hiss)[-1].posterior)
    return np.array(rows, np.float64)


def _draw_microphones(
    axes: Axes, across: NDArray[np.float64], up: NDArray[np.float64], reach: float
) -> None:
    """Each with its number. Those that hide each other share a label."""
    places: dict[tuple[float, float], list[str]] = {}
    for number, place in enumerate(zip(across.round(), up.round(), strict=True)):
        places.setdefault(place, []).append(str(number))
    axes.plot(across, up, "o", color="#1c64b8")
    for place, numbers in places.items():
        axes.annotate(", ".join(numbers), place, xytext=(5, 5), textcoords="offset points")
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
