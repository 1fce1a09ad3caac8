"""From the direct paths of some directions to a head's responses."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.audio.timebase import LOWEST_RATE
from binaural_localization.calibration.direct_path import DirectPath
from binaural_localization.calibration.sound import FREQUENCIES, SAMPLE_RATE, Array
from binaural_localization.model.interpolation import MIRRORED_GAP

SPACING_HZ = 62.5
"""Of the responses' spectra, which makes them 16 ms long."""
NEIGHBOURHOOD_DEG = 10.0
LEAST_TRUST = 1e-3


def head_responses(azimuths: Array, paths: Sequence[DirectPath], polarity: int) -> HeadResponses:
    """Responses with the measured ratio between the ears, and a flat total power.

    Their sample rate reaches only as high as most directions were heard, so that the trainer
    leaves out the bands above.
    """
    trust = np.array([path.trust for path in paths])
    heard = FREQUENCIES[np.mean(trust > 0.1, axis=0) > 0.5]
    # Rounded down, since smoothing carries some trust past the end of a take's band.
    top = heard.max(initial=0)
    rate = SAMPLE_RATE if top == FREQUENCIES[-1] else max(LOWEST_RATE, 2000 * int(top / 1000))
    taps = round(rate / SPACING_HZ)
    frequencies = fft.rfftfreq(taps, 1 / rate)
    bins = np.abs(FREQUENCIES[:, None] - frequencies).argmin(axis=0)

    remainders, levels_db = _filled(azimuths, paths, polarity)
    delays = np.array([path.delay for path in paths])[:, None]
    cross = remainders[:, bins] * np.exp(2j * np.pi * frequencies * delays)
    share = 1 / (1 + 10 ** (-levels_db[:, bins] / 10))
    spectra = np.stack([np.sqrt(share), np.sqrt(1 - share) * cross.conj()], axis=2)
    return HeadResponses(azimuths, np.roll(fft.irfft(spectra, taps, axis=1), taps // 2, 1), rate)


def _filled(
    azimuths: Array, paths: Sequence[DirectPath], polarity: int
) -> tuple[NDArray[np.complex128], Array]:
    """Remainders and levels. What a direction lacks comes from its neighbours or, failing that,
    is a pure delay at its usual level."""
    apart = np.degrees(angles.distance(azimuths[:, None], azimuths))
    nearness = 1 / (1 + (apart / NEIGHBOURHOOD_DEG) ** 2) ** 2
    trust = np.array([path.trust for path in paths]) + 1e-9
    levels = np.array([path.level_db for path in paths])
    near_in_frequency = 1 / (1 + ((FREQUENCIES[:, None] - FREQUENCIES) / 300) ** 4)
    usual = (trust * levels) @ near_in_frequency / (trust @ near_in_frequency)
    remainders = nearness @ (trust * [path.remainder for path in paths]) + LEAST_TRUST * polarity
    levels = (nearness @ (trust * levels) + LEAST_TRUST * usual) / (nearness @ trust + LEAST_TRUST)
    return np.exp(1j * np.angle(remainders)), levels


def arc_ends(azimuths: Array) -> list[int]:
    """The indices of an arc's right and left end. A full circle has none."""
    order = np.argsort(azimuths)
    gaps = np.diff(azimuths[order], append=azimuths[order[0]] + 2 * np.pi)
    widest = int(np.argmax(gaps))
    return (
        order[[(widest + 1) % len(order), widest]].tolist() if gaps[widest] > MIRRORED_GAP else []
    )
