"""A model for heads like the measured one, as against that head itself."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from binaural_localization.acoustics.responses import HeadResponses, Impulses
from binaural_localization.training.conditions import Tolerance

PINNA_SCALE = 1.23
"""The shipped KEMAR was measured with ears smaller than most adults have."""
PINNA_SPREAD = 1.22
"""Ears differ, even a head's own two, so the spectra of a range of sizes are averaged."""
PINNA_HZ = (2000.0, 3500.0)
"""Between these, the ear's shape takes over from the head's."""
SMOOTHING_HZ = 250.0
OTHER_HEADS = Tolerance(delay=30e-6, gain_db=3.0)
"""Adults' greatest ITDs differ by about 33 µs (Algazi and others, 2001)."""


def with_larger_pinnae(responses: HeadResponses, scale: float) -> HeadResponses:
    """Each ear's peaks and notches moved down in frequency by `scale`. Phases stay as they are."""
    return responses.transformed(lambda impulses: _warped(impulses, responses.sample_rate, scale))


def _warped(impulses: Impulses, sample_rate: int, scale: float) -> Impulses:
    taps = impulses.shape[1]
    spectra = np.fft.rfft(impulses, 2 * taps, axis=1)
    frequencies = np.fft.rfftfreq(2 * taps, 1 / sample_rate)
    power = gaussian_filter1d(np.abs(spectra) ** 2, SMOOTHING_HZ / frequencies[1], axis=1)
    scales = scale * np.geomspace(1 / PINNA_SPREAD, PINNA_SPREAD, 7)[:, None]
    moved = frequencies * scales ** np.interp(frequencies, PINNA_HZ, (0, 1))
    origins = np.minimum(np.round(moved / frequencies[1]).astype(int), len(frequencies) - 1)
    typical = np.exp(np.log(power)[:, origins].mean(axis=1))
    impulses = np.fft.irfft(spectra * np.sqrt(typical / power), axis=1)
    # The change of magnitude has no phase, so it rings before the response as well as after.
    return np.roll(impulses, taps // 8, axis=1)[:, :taps]
