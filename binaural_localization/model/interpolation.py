"""Values at azimuths that were not measured, as weighted sums of those that were."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.model.mixtures import Floats, Mixtures

SAME_DIRECTION = math.radians(0.05)
MIRRORED_GAP = math.radians(100)
"""A gap wider than this is filled with mirror images. Four directions in a cross leave none."""

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def neighbours(measured: Array, azimuths: Array) -> tuple[Indices, Indices, Array]:
    """The measured directions on either side of each azimuth, and its share of the way between."""
    ahead = (azimuths[:, None] - measured + 1e-9) % math.tau
    before, after = np.argmin(ahead, axis=1), np.argmax(ahead, axis=1)
    covered = ahead.min(axis=1) - 1e-9
    share = covered / (covered + math.tau - ahead.max(axis=1) + 1e-9)
    return before, after, np.where(share < 1e-7, 0.0, share)


def mirror_images(measured: Array) -> tuple[Array, Indices]:
    """The measured azimuths plus mirror images in wide gaps, and the index each is a copy of."""
    images = angles.mirror(measured)
    before, after, share = neighbours(measured, images)
    gap = math.tau - (measured[before] - measured[after]) % math.tau
    clear = gap * np.minimum(share, 1 - share) > SAME_DIRECTION
    sources = np.flatnonzero((gap > MIRRORED_GAP) & clear)
    return (
        np.concatenate([measured, images[sources]]),
        np.concatenate([np.arange(len(measured)), sources]),
    )


def folded(measured: Array, azimuths: Array) -> Array:
    """The azimuths, with those that only a mirror image covers reflected into the measured half."""
    knots, _ = mirror_images(measured)
    before, after, share = neighbours(knots, azimuths)
    beside = np.stack([before, np.where(share > 0, after, before)])
    in_an_images_half = (beside >= len(measured)) & (
        np.cos(knots[beside]) * np.cos(azimuths) > 1e-9
    )
    return np.where(in_an_images_half.any(axis=0), angles.mirror(azimuths), azimuths)


def spline_weights(measured: Array, azimuths: Array) -> Array:
    """The (azimuths, measured) matrix that evaluates a periodic cubic spline.

    Across a gap much wider than the spacing beside it, the spline goes through fewer knots: the
    slope between two close and noisy measurements would otherwise be carried far into the gap.
    """
    from scipy.interpolate import CubicSpline

    before, after, share = neighbours(measured, azimuths)
    weights = np.zeros((len(azimuths), len(measured)))
    weights[np.arange(len(azimuths)), before] = share == 0
    for start in np.unique(before[share > 0]):
        inside = np.flatnonzero((before == start) & (share > 0))
        offsets = (measured - measured[start]) % math.tau
        gap = offsets[after[inside[0]]] or math.tau
        knots = [start]
        for index in np.argsort(offsets):
            if min(offsets[index] - offsets[knots[-1]], math.tau - offsets[index]) >= gap / 4:
                knots.append(index)
        if after[inside[0]] not in knots:
            knots.append(after[inside[0]])
        basis = np.eye(len(knots))[[*range(len(knots)), 0]]
        spline = CubicSpline([*offsets[knots], math.tau], basis, bc_type="periodic")
        weights[np.ix_(inside, knots)] = spline(share[inside] * gap)
    return weights


def posterior_spline(measured: Array, azimuths: Array) -> Array:
    """Nishino and Takeda's method 3: the (measured, azimuths) matrix for a log posterior.

    Between the end of an arc and its mirror image, the spline would rise to a peak at the ear. An
    ear that is a step or more beyond the arc is therefore held at the mean of all directions.
    """
    knots, sources = mirror_images(measured)
    values = np.eye(len(measured))[sources]
    step = np.median(np.diff(np.sort(knots)))
    for ear in (math.pi / 2, -math.pi / 2):
        if len(knots) > len(measured) and angles.distance(knots, ear).min() > step - 1e-6:
            knots, values = np.append(knots, ear), np.vstack([values, values.mean(axis=0)])
    return np.asarray((spline_weights(knots, azimuths) @ values).T)


def widened_to_neighbours(
    mixtures: Mixtures, measured: Array, stream_weights: Array | float = 1.0
) -> Mixtures:
    """Mixtures that also answer to sound from between the measured directions.

    Narrow ones give such sound the floor everywhere, and leave a spline nothing to follow.
    `stream_weights` are the exponents that their dimensions' densities already have.
    """
    chain = _chained(_without_padding(mixtures).take(np.argsort(measured), axis=1))
    centres = np.sum(chain.weights[..., None] * chain.means, axis=2)
    if chain.steering is not None:
        centres[..., 0] += chain.steering.mean(axis=2)
    extra = np.mean((np.diff(centres, axis=1) / 2) ** 2, axis=1)[:, None, None]
    return replace(mixtures, variances=mixtures.variances + extra / stream_weights)


def interpolate_mixtures(mixtures: Mixtures, measured: Array, azimuths: Array) -> Mixtures:
    """Nishino and Takeda's method 2: splines through the means, log variances and log weights."""
    knots, sources = mirror_images(measured)
    order, count = np.argsort(knots), len(knots)
    # Going once round can permute the components. So the chain runs three laps, and each azimuth
    # uses the one lap that has its seam on the far side.
    chain = _chained(_without_padding(mixtures).take(np.tile(sources[order], 3), axis=1))
    lap = (
        neighbours(knots[order], azimuths)[0][:, None] + np.arange(count) + count - (count - 1) // 2
    )
    weights = np.zeros((len(azimuths), 3 * count))
    spline = np.take_along_axis(spline_weights(knots[order], azimuths), lap % count, axis=1)
    np.put_along_axis(weights, lap, spline, axis=1)

    def between(values: Floats) -> Array:
        return np.moveaxis(np.tensordot(weights, values, (1, 1)), 0, 1)

    shares = np.exp(between(np.log(chain.weights)))
    # A mixture's weights sum to less than 1 by the share of outliers.
    shares *= (between(chain.weights.sum(axis=2)) / shares.sum(axis=2))[..., None]
    steering = None if chain.steering is None else between(chain.steering)
    return Mixtures(
        shares, between(chain.means), np.exp(between(np.log(chain.variances))), steering
    )


def _without_padding(mixtures: Mixtures) -> Mixtures:
    """The same densities, with each unused component taking half of the heaviest one."""
    weights, means, variances = (
        values.astype(float) for values in (mixtures.weights, mixtures.means, mixtures.variances)
    )
    for band, azimuth, unused in np.argwhere(weights == 0):
        at = band, azimuth
        heaviest = np.argmax(weights[at])
        weights[at][[unused, heaviest]] = weights[at][heaviest] / 2
        means[at][unused], variances[at][unused] = means[at][heaviest], variances[at][heaviest]
    return Mixtures(weights, means, variances, mixtures.steering)


def _chained(mixtures: Mixtures) -> Mixtures:
    """Each azimuth's components matched to those of the one before."""
    if mixtures.steering is not None:  # These are the same two in every direction.
        return mixtures
    from scipy.optimize import linear_sum_assignment

    weights, variances = mixtures.weights.copy(), mixtures.variances.copy()
    peaks = mixtures.peaks()
    offsets = mixtures.means - peaks
    for index in range(1, weights.shape[1]):
        old, new = np.s_[:, index - 1, :, None], np.s_[:, index, None, :]
        apart = np.log1p((offsets[old] - offsets[new]) ** 2 / (variances[old] + variances[new]))
        unlike = np.sum(apart + np.abs(np.log(variances[old] / variances[new])) / 2, axis=-1)
        for band, cost in enumerate(unlike + np.abs(np.log(weights[old] / weights[new]))):
            match = linear_sum_assignment(cost)[1]
            for values in (weights, offsets, variances):
                values[band, index] = values[band, index, match]
    return Mixtures(weights, peaks + offsets, variances)
