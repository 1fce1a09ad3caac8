"""From the direct paths of some directions to a head's responses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.audio.timebase import LOWEST_RATE
from binaural_localization.calibration.direct_path import DirectPath
from binaural_localization.calibration.sound import FREQUENCIES, SAMPLE_RATE, Array, pairs_with
from binaural_localization.cues.pairs import Pairs
from binaural_localization.model.interpolation import MIRRORED_GAP

SPACING_HZ = 62.5
"""Of the responses' spectra, which makes them 16 ms long."""
NEIGHBOURHOOD_DEG = 10.0
LEAST_TRUST = 1e-3
_POWER_STEPS = 4


def head_responses(azimuths: Array, paths: Sequence[DirectPath], polarity: Array) -> HeadResponses:
    """Responses with the measured ratios between the microphones, and a flat total power.

    Their sample rate reaches only as high as most directions were heard, so that the trainer
    leaves out the bands above.
    """
    trust = np.array([path.trust for path in paths])
    heard = FREQUENCIES[np.mean(trust > 0.1, axis=(0, 1)) > 0.5]
    # Rounded down, since smoothing carries some trust past the end of a take's band.
    top = heard.max(initial=0)
    rate = SAMPLE_RATE if top == FREQUENCIES[-1] else max(LOWEST_RATE, 2000 * int(top / 1000))
    taps = round(rate / SPACING_HZ)
    frequencies = fft.rfftfreq(taps, 1 / rate)
    bins = np.abs(FREQUENCIES[:, None] - frequencies).argmin(axis=0)

    remainders, levels_db = _filled(azimuths, paths, polarity, bins)
    pairs = pairs_with(len(polarity))
    phases = _synchronized(remainders, trust[..., bins] + LEAST_TRUST, pairs)
    lags = np.array([[0, *path.delays[: pairs.microphones - 1]] for path in paths])[..., None]
    # With every pair measured, the least-squares level of a microphone is its mean over them.
    sides = np.eye(pairs.microphones)[pairs.ends]
    powers = 10 ** ((sides[0] - sides[1]).T @ levels_db / pairs.microphones / 10)
    spectra = np.sqrt(powers / powers.sum(axis=1, keepdims=True)) * phases
    impulses = fft.irfft(spectra * np.exp(-1j * math.tau * frequencies * lags), taps)
    return HeadResponses(azimuths, np.roll(impulses, taps // 2, 2).transpose(0, 2, 1), rate)


def _filled(
    azimuths: Array, paths: Sequence[DirectPath], polarity: Array, bins: NDArray[np.intp]
) -> tuple[NDArray[np.complex128], Array]:
    """(directions, pairs, bins) remainders and levels. What a direction lacks comes from its
    neighbours or, failing that, is a pure delay at its usual level."""
    apart = np.degrees(angles.distance(azimuths[:, None], azimuths))
    blend = partial(np.tensordot, 1 / (1 + (apart / NEIGHBOURHOOD_DEG) ** 2) ** 2, axes=1)
    trust = np.array([path.trust for path in paths]) + 1e-9
    levels = trust * [path.level_db for path in paths]
    near_in_frequency = 1 / (1 + ((FREQUENCIES[:, None] - FREQUENCIES[bins]) / 300) ** 4)
    usual = levels @ near_in_frequency / (trust @ near_in_frequency)
    remainders = blend((trust * [path.remainder for path in paths])[..., bins])
    levels = blend(levels[..., bins]) + LEAST_TRUST * usual
    levels /= blend(trust[..., bins]) + LEAST_TRUST
    return np.exp(1j * np.angle(remainders + LEAST_TRUST * polarity[:, None])), levels


def _synchronized(
    remainders: NDArray[np.complex128], trust: Array, pairs: Pairs
) -> NDArray[np.complex128]:
    """(directions, microphones, bins) unit vectors whose ratios come nearest to the pairs' own.

    It is the power method for angular synchronization. The first microphone has no phase.
    """
    count, (first, second) = pairs.microphones, pairs.ends
    matrices = np.zeros((len(trust), count, count, trust.shape[2]), complex)
    matrices[:, first, second] = trust * remainders
    matrices += matrices.swapaxes(1, 2).conj()
    matrices[:, range(count), range(count)] = trust.mean(axis=1, keepdims=True)
    phases = np.exp(1j * np.angle(matrices[:, :, 0]))
    for _ in range(_POWER_STEPS):
        phases = np.exp(1j * np.angle(np.einsum("dijf,djf->dif", matrices, phases)))
    return np.asarray(phases / phases[:, :1])


def arc_ends(azimuths: Array) -> list[int]:
    """The indices of an arc's right and left end. A full circle has none."""
    order = np.argsort(azimuths)
    gaps = np.diff(azimuths[order], append=azimuths[order[0]] + 2 * np.pi)
    widest = int(np.argmax(gaps))
    return (
        order[[(widest + 1) % len(order), widest]].tolist() if gaps[widest] > MIRRORED_GAP else []
    )
