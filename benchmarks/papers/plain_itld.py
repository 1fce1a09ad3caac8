"""Karthik and Ghosh's classifier read plainly with scipy and scikit-learn: the speed baseline."""

import numpy as np
from scipy.signal import gammatone, oaconvolve
from sklearn.mixture import GaussianMixture

from binaural_localization.acoustics.rooms import Audio
from binaural_localization.model.mixtures import Floats, Mixtures


def as_estimators(mixtures: Mixtures) -> list[list[GaussianMixture]]:
    """The same mixtures, by band and direction, so that both sides do the same classification."""

    def estimator(weights: Floats, means: Floats, variances: Floats) -> GaussianMixture:
        used = weights > 0
        result = GaussianMixture(int(used.sum()), covariance_type="diag")
        result.weights_, result.means_ = weights[used].astype(float), means[used].astype(float)
        result.precisions_cholesky_ = variances[used].astype(float) ** -0.5
        return result

    bands = zip(mixtures.weights, mixtures.means, mixtures.variances, strict=True)
    return [list(map(estimator, *band)) for band in bands]


def band_cues(audio: Audio, rate: int, centre: float) -> Floats:
    """(frames, 2): the ITD in ms and the ILD in dB, at the audio's own rate."""
    taps, _ = gammatone(centre, "fir", numtaps=rate // 10, fs=rate)
    left, right = np.sqrt(np.maximum(oaconvolve(audio.T, taps[None], axes=1)[:, : len(audio)], 0))
    window, shift, reach = rate // 50, rate // 100, rate // 1000
    cues = []
    for start in range(reach, len(audio) - window - reach, shift):
        frame = left[start : start + window]
        wide = right[start - reach : start + window + reach]
        centred, ones = frame - frame.mean(), np.ones(window)
        spread = np.correlate(wide**2, ones) - np.correlate(wide, ones) ** 2 / window
        ncc = np.correlate(wide, centred) / np.sqrt(spread * (centred @ centred) + 1e-30)
        lag = float(peak := int(np.argmax(ncc)))
        if 0 < peak < 2 * reach:
            before, at, after = np.log(np.maximum(ncc[peak - 1 : peak + 2], 1e-3))
            lag += (after - before) / max(4 * at - 2 * before - 2 * after, 1e-9)
        other = wide[reach:-reach]
        level = 20 * np.log10((frame @ frame + 1e-18) / (other @ other + 1e-18))
        cues.append(((lag - reach) / rate * 1000, level))
    return np.array(cues)


def classify(
    audio: Audio, rate: int, centres: Floats, estimators: list[list[GaussianMixture]]
) -> int:
    """The direction that most frames decide on."""
    total = np.zeros(1)
    for centre, directions in zip(centres, estimators, strict=True):
        cues = band_cues(audio, rate, centre)
        scores = [mixture.score_samples(cues) for mixture in directions]
        total = total + np.maximum(scores, np.log(np.finfo(float).eps))
    return int(np.bincount(total.argmax(axis=0)).argmax())
