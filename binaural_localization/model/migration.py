"""Models of format 1, as models of the present format."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.model.interpolation import interpolate_mixtures
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.model.model import Model
from binaural_localization.model.steering import free_field_delays, scoring_grid, unwrapped

WEIGHTS, SHADOWS = np.array([0.4, 0.5]), np.array([1.0, 0.4])
VARIANCES = np.array([[0.2, 40.0], [0.35, 50.0]])
"""Of the two components: their weights, their shares of the ILD, and their variances in rad² and
dB². They are the middle bands' when the tuning heads are trained."""


def from_format_1(model: Model) -> Model:
    """The papers' cue sets are unchanged. A `spectral` model's mixtures were of each band's pooled
    phase, and too sharp for real rooms: their means, which are the head's, are kept."""
    if not isinstance(model.cues, SpectralCues):
        return model
    cues = replace(model.cues, log_floor=SpectralCues.log_floor, sharpness=SpectralCues.sharpness)
    old, centres = model.mixtures, cues.centres[model.bands]
    phases, levels = old.peaks()[:, :, 0].astype(float).T
    spread = np.sum(old.weights * old.variances[..., 0], axis=2).T
    phasors, azimuths = np.exp(1j * phases - spread / 2), _azimuths_of_mixtures(model)
    phases, delays = unwrapped(phasors, centres, free_field_delays(phasors, centres, azimuths))
    within = math.tau * (cues.slots[model.bands] - centres[:, None])
    means = levels.T[:, :, None, None] * np.stack([0 * SHADOWS, SHADOWS], axis=1)
    mixtures = Mixtures(
        np.broadcast_to(WEIGHTS, means.shape[:3]),
        means,
        np.broadcast_to(VARIANCES, means.shape),
        phases.T[:, :, None] + within[:, None] * delays[:, None],
    )
    grid = scoring_grid(delays, centres.max())
    mixtures = interpolate_mixtures(mixtures, azimuths, grid)
    return replace(model, cues=cues, mixtures=mixtures, expansion=None)


def _azimuths_of_mixtures(model: Model) -> NDArray[np.float64]:
    """With an expansion, each mixture is of the measured azimuth at which it alone counts."""
    if model.expansion is None:
        return model.scored_azimuths
    apart = angles.distance(model.measured_azimuths[:, None], model.scored_azimuths)
    shares = model.expansion[:, apart.argmin(axis=1)] - apart.min(axis=1)
    return np.asarray(model.measured_azimuths[shares.argmax(axis=1)])
