"""The direct sound in measured responses, and how it differs between the microphones."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.acoustics.responses import HeadResponses, Impulses

Array = NDArray[np.float64]
LONGEST_SECONDS = 0.04
"""Longer responses are taken to include a room, and are cut down to their direct sound."""
BEFORE_SECONDS, AFTER_SECONDS = 0.003, 0.009
"""What is kept of one, round its onset."""
DELAY_HZ = (150.0, 4000.0)
"""Below these a measurement is mostly noise, and above them mostly a shell's detail."""
_LONGEST_DELAY = 0.004
"""Seconds: 1.4 m of air."""
_DIRECT_SECONDS = 0.008
"""After the onset, in which the microphones are compared: twice `_LONGEST_DELAY`."""


def _onset(impulse: Array) -> int:
    """The first tap of a (taps, microphones) response that reaches half its peak."""
    envelope = np.abs(impulse).max(axis=1)
    return int(np.argmax(envelope >= 0.5 * envelope.max()))


def direct_sound(responses: HeadResponses, longest: float = LONGEST_SECONDS) -> HeadResponses:
    """Responses measured in a room, without it. Those of up to `longest` seconds are left alone."""
    rate = responses.sample_rate
    time = np.arange(-round(BEFORE_SECONDS * rate), round(AFTER_SECONDS * rate))
    fade = np.minimum(time - time[0], (time[-1] - time) / 4) / (0.001 * rate)
    window = np.sin(np.pi / 2 * np.minimum(fade, 1))[:, None] ** 2

    def cut(impulses: Impulses) -> Impulses:
        if impulses.shape[1] <= longest * rate:
            return impulses
        padded = np.pad(impulses, ((0, 0), (-time.item(0), time.item(-1)), (0, 0)))
        return np.array([each[_onset(each) + time] * window for each in padded])

    return responses.transformed(cut)


def interaural_differences(responses: HeadResponses) -> tuple[Array, Array]:
    """The direct sound's ITD in seconds and ILD in dB per direction, positive for the left."""
    delays, levels = pair_differences(responses.transformed(lambda impulses: impulses[..., :2]))
    return delays[:, 0], levels[:, 0]


def pair_differences(responses: HeadResponses) -> tuple[Array, Array]:
    """(directions, pairs): by how many seconds and dB each pair's first microphone is ahead."""
    rate = responses.sample_rate
    reach = round(_DIRECT_SECONDS * rate)
    length = fft.next_fast_len(3 * reach, real=True)
    frequencies = fft.rfftfreq(length, 1 / rate)
    lags = fft.fftfreq(10 * length, rate / length)
    possible = np.abs(lags) <= _LONGEST_DELAY
    first, second = np.triu_indices(responses.impulses.shape[2], 1)
    delays, levels = [], []
    for impulse in responses.impulses:
        start = _onset(impulse)
        direct = impulse[max(0, start - reach // 2) : start + reach]
        spectra = fft.rfft(direct / (np.abs(direct).max() or 1.0), length, axis=0).T
        cross = spectra[second] * spectra[first].conj()
        cross *= (frequencies > DELAY_HZ[0]) & (frequencies < DELAY_HZ[1])
        correlation = fft.irfft(cross / (np.abs(cross) + 1e-12), 10 * length)
        # The magnitude, so that a microphone of inverted polarity gives its true delay.
        delays.append(lags[np.argmax(np.abs(correlation) * possible, axis=1)])
        high = (frequencies > 1000) & (frequencies < 8000)
        power = np.sum(np.abs(spectra[:, high]) ** 2, axis=1) + 1e-12
        levels.append(10 * np.log10(power[first] / power[second]))
    return np.array(delays), np.array(levels)


def fit_plane_wave(directions: Array, delays: Array, in_step: float = 0.0) -> Array:
    """The least-squares (1 + axes, columns) terms of (count, columns) `delays`: a constant, and
    what each axis of the (count, axes) unit `directions` adds.

    A narrow arc cannot tell a channel's own delay from a microphone that sits further back.
    `in_step` is the weight, in measurements, of the belief that there is no such delay.
    """
    basis = np.column_stack((np.ones(len(directions)), directions))
    prior = np.diag([in_step, *[1e-9] * directions.shape[1]])
    return np.asarray(np.linalg.solve(basis.T @ basis + prior, basis.T @ delays))
