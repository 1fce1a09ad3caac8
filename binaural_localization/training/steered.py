"""The default cue set's mixtures: each direction's own cues, and how rooms scatter them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import i0e

from binaural_localization import angles
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.spectra import bin_frequencies
from binaural_localization.cues.spectral import REFERENCE_HZ, SLOTS, SpectralCues
from binaural_localization.model.mixtures import Floats, Mixtures
from binaural_localization.model.steering import unwrapped
from binaural_localization.training.conditions import ELEVATION, SAMPLE_RATE

Array = NDArray[np.float64]
CONE_WIDTH = math.radians(7)
"""Heights are pooled over this much to either side: half the spacing of a coarse measurement."""
RING = math.radians(15)
BAND_SMOOTHING = 1.5
"""Bands over which the scatter is pooled, as a standard deviation."""
ITERATIONS = 12
LEAST_VARIANCES = np.array([0.25, 2.0])
"""In rad² and dB². No simulated room has a robot's shell in it, or its cheap microphones."""
STREAM_WEIGHTS = np.array([3.5, 1 / 3])
"""Exponents on the phase's and the ILD's likelihoods. A room's errors of phase average out over the
bands, and its errors of level do not. Chosen on the tuning half of `benchmarks.world`."""


@dataclass(frozen=True, eq=False)
class Templates:
    """What a lone direct sound from each of some directions gives."""

    phases: Array
    """(directions, bands, SLOTS) at ear level."""
    levels: Array
    """(directions, bands): the ILD's mean over the heights of talkers."""
    level_variances: Array

    @classmethod
    def of(cls, cues: SpectralCues, listener: Listener, azimuths: Array) -> Templates:
        """The first of the listener's directions are `azimuths`, at ear level."""
        phasors, levels = direct_cues(cues, listener.impulses)
        plane = phasors[: len(azimuths)].reshape(len(azimuths), -1)
        phases, _ = unwrapped(plane, cues.slots.ravel())
        levels = levels[:, :-1]
        cones = listener.cones
        departures = levels - levels[angles.distance(cones[:, None], azimuths).argmin(axis=1)]
        elevations = np.arcsin(np.clip(listener.directions[:, 2], -1, 1))
        _, rings, sizes = np.unique(
            np.rint(elevations / RING), return_inverse=True, return_counts=True
        )
        offsets = angles.distance(azimuths[:, None], cones) / CONE_WIDTH
        heights = (elevations - ELEVATION[0]) / ELEVATION[1]
        shares = np.exp(-(offsets**2 + heights**2) / 2) / sizes[rings]
        shares /= shares.sum(axis=1, keepdims=True)
        mean = shares @ departures
        return cls(
            phases.reshape(len(azimuths), -1, SLOTS),
            levels[: len(azimuths)] + mean,
            np.maximum(shares @ departures**2 - mean**2, 0),
        )


@dataclass(frozen=True, eq=False)
class Scatter:
    """Two components per band, as (2, bands) arrays: the direct sound, and that with the room.

    They are shared by all directions, each of which has too few rooms to be fitted alone.
    """

    weights: Array
    concentrations: Array
    shadows: Array
    """The share of the direct sound's ILD that is left. Reverberation reaches both ears alike."""
    level_variances: Array

    def mixtures(self, templates: Templates) -> Mixtures:
        """Every band's mixture for each of those directions."""
        shadows = self.shadows.T[:, None]
        levels = shadows * templates.levels.T[..., None]
        spread = (
            self.level_variances.T[:, None] + shadows**2 * templates.level_variances.T[..., None]
        )
        variances = np.stack(np.broadcast_arrays(1 / self.concentrations.T[:, None], spread), -1)
        return Mixtures(
            np.broadcast_to(self.weights.T[:, None], levels.shape),
            np.stack([np.zeros_like(levels), levels], axis=-1),
            (variances + LEAST_VARIANCES) / STREAM_WEIGHTS,
            templates.phases.swapaxes(0, 1),
        )


def balanced(cues: SpectralCues, head: HeadResponses) -> SpectralCues:
    """With the range of the ILD that a full-circle `head` has at the lowest frequencies."""
    lowest, highest = np.quantile(direct_cues(SpectralCues(), head.impulses)[1][:, -1], (0, 1))
    return replace(cues, gain_db=float(highest + lowest) / 2, shadow_db=float(highest - lowest) / 2)


def fit_scatter(
    templates: Templates, heard: Sequence[tuple[Cues, int]], log_floor: float
) -> Scatter:
    """By expectation-maximization on the cues of scenes from the templates with those indices,
    each as far as it is trusted. Outliers go to the floor."""
    agreement, level, trust, direct, doubt = np.concatenate(
        [_residuals(templates, cues, index) for cues, index in heard], axis=1
    )
    bands = np.arange(trust.shape[1])
    smoothing = np.exp(-0.5 * ((bands[:, None] - bands) / BAND_SMOOTHING) ** 2)
    start = np.array([[0.5, 0.5], [5.0, 1.0], [1.0, 0.5], [9.0, 16.0]])
    weights, concentrations, shadows, variances = start[:, :, None, None] + 0 * bands
    for _ in range(ITERATIONS):
        spread = variances + shadows**2 * doubt
        density = np.exp(
            concentrations * (agreement - 1) - (level - shadows * direct) ** 2 / (2 * spread)
        )
        density *= weights / (math.tau * i0e(concentrations) * np.sqrt(math.tau * spread))
        shares = trust * density / (density.sum(axis=0) + math.exp(log_floor))
        terms = (
            np.ones(1),
            agreement,
            level * direct,
            direct**2,
            (level - shadows * direct) ** 2 - shadows**2 * doubt,
        )
        mass, length, product, square, error = (
            np.sum(shares * term, axis=1, keepdims=True) @ smoothing + 1e-9 for term in terms
        )
        weights = mass / (trust.sum(axis=0) @ smoothing + 2e-9)
        length = np.clip(length / mass, 0.05, 0.99)
        concentrations = length * (2 - length**2) / (1 - length**2)  # Banerjee and others, 2005.
        # One dB² of prior keeps the share at 1 for microphones with no head between them.
        shadows[1] = np.clip((product + mass) / (square + mass), 0, 1)[1]
        variances = np.maximum(error / mass, LEAST_VARIANCES[1])
    return Scatter(weights[:, 0], concentrations[:, 0], shadows[:, 0], variances[:, 0])


def _residuals(templates: Templates, cues: Cues, index: int) -> Floats:
    """(5, blocks, bands): the steered slots' sum, the ILD, their trust, and the direction's ILD
    with its variance."""
    used = cues.weights[:, 0].any(axis=1)
    values, phases = cues.values[used, 0], templates.phases[index]
    steered = values[..., :SLOTS] * np.cos(phases) + values[..., SLOTS:-1] * np.sin(phases)
    own = (templates.levels[index], templates.level_variances[index])
    parts = np.broadcast_arrays(steered.sum(axis=2), values[..., -1], cues.weights[used, 0], *own)
    return np.array(parts, np.float32)


def direct_cues(cues: SpectralCues, impulses: Audio) -> tuple[NDArray[np.complex128], Array]:
    """Each direction's (bands, SLOTS) phasors and ILD, as a stream would pool them.

    The ILD is of each band, and then of the lowest frequencies together.
    """
    frequencies = bin_frequencies(SAMPLE_RATE)
    waves = np.exp(
        -1j * math.tau / SAMPLE_RATE * np.arange(impulses.shape[1])[:, None] * frequencies
    )
    left, right = np.moveaxis(impulses, 2, 0) @ waves.astype(np.complex64)
    size, pooling = np.abs(left * right) + 1e-20, cues.pooling(frequencies)
    phasors = np.tensordot(left * right.conj() / size, pooling, 1)
    bands = np.column_stack((pooling.sum(axis=2), frequencies < REFERENCE_HZ))
    powers = np.abs([left, right]) ** 2 / size @ bands + 1e-20
    levels = 10 * np.log10(powers[0] / powers[1])
    return phasors / (pooling.sum(axis=0) + 1e-20), levels - cues.gain_db
