"""A diagonal Gaussian mixture per subband and azimuth, and scoring cues against them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = "NDArray[np.floating[Any]]"
LEAST_EXPONENT = -80.0  # Below this, float32 turns denormal and exp slows a hundredfold.


@dataclass(frozen=True, eq=False)
class Mixtures:
    """With `steering`, the first dimension is the phase that is left once a band has been steered.

    Along it the Gaussian is a von Mises of concentration 1/variance.
    """

    weights: Floats
    """(bands, azimuths, components). A mixture with fewer components is padded with zeros."""
    means: Floats
    """(bands, azimuths, components, dimensions)."""
    variances: Floats
    """(bands, azimuths, components, dimensions)."""
    steering: Floats | None = None
    """(bands, azimuths, slots): each slot's interaural phase, unwrapped across the azimuths."""

    def take(self, indices: ArrayLike, axis: int) -> Mixtures:
        """Only some bands (axis 0) or azimuths (axis 1)."""
        chosen = np.asarray(indices)
        weights, means, variances = (
            part.take(chosen, axis) for part in (self.weights, self.means, self.variances)
        )
        steering = None if self.steering is None else self.steering.take(chosen, axis)
        return Mixtures(weights, means, variances, steering)

    def peaks(self) -> Floats:
        """(bands, azimuths, 1, dimensions): the mean of each mixture's tallest component."""
        tallest = np.argmax(self.weights / np.sqrt(self.variances.prod(axis=3)), axis=2)
        return np.take_along_axis(self.means, tallest[..., None, None], axis=2)

    def as_cues(self, points: Floats, azimuth: int) -> Floats:
        """(..., bands, dimensions) points of one azimuth's mixtures, as a stream gives them."""
        if self.steering is None:
            return points
        phases, slots = points[..., :1] + self.steering[:, azimuth], self.steering.shape[2]
        return np.concatenate((np.cos(phases) / slots, np.sin(phases) / slots, points[..., 1:]), -1)

    @cached_property
    def coefficients(self) -> NDArray[np.float64]:
        """(bands, terms, components, azimuths): times `terms`, each log(weight · density)."""
        precision, means = 1 / self.variances.astype(np.float64), self.means.astype(np.float64)
        constant, phase_terms = np.log(np.maximum(self.weights, 1e-30)), []
        if self.steering is not None:
            from scipy.special import i0e

            concentration, phases = precision[..., :1], means[..., :1] + self.steering[:, :, None]
            phase_terms = [concentration * np.cos(phases), concentration * np.sin(phases)]
            constant = constant - (concentration + np.log(math.tau * i0e(concentration)))[..., 0]
            precision, means = precision[..., 1:], means[..., 1:]
        constant = constant - 0.5 * np.sum(means**2 * precision + np.log(math.tau / precision), -1)
        terms = (*phase_terms, precision * means, -0.5 * precision, constant[..., None])
        return np.ascontiguousarray(np.concatenate(terms, axis=-1).transpose(0, 3, 2, 1))


class Scorer:
    """Scores cues at their own precision, with one matrix product per band.

    A log density is linear in each value, its square and 1. A von Mises is linear in the slots of
    the cross-spectrum, so that the same product also steers them and pools them.
    """

    def __init__(self, mixtures: Mixtures, log_floor: float) -> None:
        bands, self._terms, self._components, self._azimuths = mixtures.coefficients.shape
        coefficients = mixtures.coefficients.reshape(bands, self._terms, -1)
        self._coefficients: dict[int, Floats] = {
            8: coefficients,
            4: coefficients.astype(np.float32),
        }
        self._log_floor = log_floor

    def log_likelihoods(self, values: Floats) -> Floats:
        """From (observations, bands, values) to (bands, observations, azimuths)."""
        count, bands, given = values.shape
        terms = np.empty((bands, count, self._terms), values.dtype)
        terms[..., :given] = values.swapaxes(0, 1)
        np.square(terms[..., 2 * given + 1 - self._terms : given], out=terms[..., given:-1])
        terms[..., -1] = 1
        parts: Floats = terms @ self._coefficients[values.itemsize]
        if self._components == 1:
            np.maximum(parts, self._log_floor, out=parts)
            return parts
        np.exp(np.maximum(parts, LEAST_EXPONENT, out=parts), out=parts)
        density = parts[..., : self._azimuths] + math.exp(self._log_floor)
        for start in range(self._azimuths, parts.shape[-1], self._azimuths):
            density += parts[..., start : start + self._azimuths]
        np.log(density, out=density)
        return density

    def evidence(self, values: Floats, weights: Floats, pairs: int = 1) -> Floats:
        """Each block's weighted sums of log-likelihoods, (blocks, pairs · azimuths)."""
        blocks, frames, bands, dimensions = values.shape
        scores = self.log_likelihoods(values.reshape(-1, bands, dimensions))
        by_pair = scores.reshape(pairs, bands // pairs, blocks * frames, -1).transpose(2, 0, 1, 3)
        pooled = weights.reshape(blocks * frames, pairs, 1, -1) @ by_pair
        by_frame: Floats = pooled.reshape(blocks, frames, -1)
        return by_frame[:, 0] if frames == 1 else by_frame.sum(axis=1)
