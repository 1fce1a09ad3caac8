"""Fitting the papers' mixtures with scikit-learn, and setting them side by side."""

import warnings
from collections.abc import Sequence

import numpy as np

from binaural_localization.model.mixtures import Floats, Mixtures

_PATIENCE = 3


def fit_by_criteria(
    values: Floats, least_variances: Floats, most_components: int, seed: int
) -> Mixtures:
    """The mixture of (observations, dimensions) whose size AIC or BIC chooses, whichever is lower.

    Each size starts from the last, which takes a third less time than starting from k-means.
    The search ends once three sizes in a row have not changed the choice.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    def split(last: GaussianMixture) -> dict[str, Floats]:
        """A start with the broadest component cut across its longest axis, into half-normals."""
        weights, means, variances = last.weights_.copy(), last.means_, last.covariances_
        broadest = np.argmax(weights * np.sqrt(variances.prod(axis=1)))
        weights[broadest] /= 2
        shift, axis = np.zeros_like(means), np.argmax(variances[broadest])
        shift[broadest, axis] = np.sqrt(2 / np.pi * variances[broadest, axis])
        rows = [*range(len(weights)), broadest]
        return {
            "weights_init": weights[rows],
            "means_init": np.vstack([means - shift, (means + shift)[broadest]]),
            "precisions_init": 1 / (variances - shift**2)[rows],
        }

    # scikit-learn adds one floor to every dimension's variance, so each is scaled to a floor of 1.
    scale = np.sqrt(least_variances)
    scaled = values.astype(float) / scale
    # The criterion that charges more for a parameter never chooses the larger size.
    criterion = GaussianMixture.bic if np.log(len(values)) > 2 else GaussianMixture.aic
    fits: list[GaussianMixture] = []
    criteria = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for size in range(1, min(most_components, len(values)) + 1):
            mixture = GaussianMixture(
                size,
                covariance_type="diag",
                reg_covar=1,
                init_params="random",  # Older releases run k-means even beside a given start.
                random_state=seed % 2**32,
                **(split(fits[-1]) if fits else {}),
            )
            fits.append(mixture.fit(scaled))
            criteria.append(criterion(mixture, scaled))
            chosen = int(np.argmin(criteria))
            if size > chosen + _PATIENCE:
                break
    best = fits[chosen]
    parts = best.weights_, best.means_ * scale, best.covariances_ * least_variances
    weights, means, variances = (part[None, None] for part in parts)
    return Mixtures(weights, means, variances)


def joined(parts: Sequence[Mixtures], axis: int) -> Mixtures:
    """Mixtures side by side along the bands (0) or azimuths (1), padded to one size, as float32."""
    size = max(part.weights.shape[2] for part in parts)

    def join(arrays: list[Floats], padding: float) -> Floats:
        shapes = [(*a.shape[:2], size - a.shape[2], *a.shape[3:]) for a in arrays]
        padded = [
            np.concatenate((a, np.full(s, padding)), 2) for a, s in zip(arrays, shapes, strict=True)
        ]
        return np.concatenate(padded, axis).astype(np.float32)

    return Mixtures(
        join([part.weights for part in parts], 0),
        join([part.means for part in parts], 0),
        join([part.variances for part in parts], 1),
    )
