"""Responses across wide gaps, interpolated with what is known of how sound bends round a head.

Behind a head, waves that went round either side interfere, and the pattern changes too fast to
be blended from neighbours 30° apart. Spheres of about the right size show the same pattern. So
each ear's spectrum is taken as a Gaussian process over azimuth, whose covariance is that of a
family of such spheres, loosened to let a real head differ from them all.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.interpolation import interpolate_responses
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import plane_waves, sphere_spectra
from binaural_localization.model.interpolation import folded, neighbours

NARROW_GAP = math.radians(11)
"""Up to here, aligning and blending the two neighbours does as well."""
_CORRELATION_RADIANS = 2.0
"""The kernel's length, along the chord."""
_NOISE = 1e-4
"""A measurement's variance, as a share of the responses' mean power."""
_FIT_HZ = np.arange(200.0, 4001.0, 100.0)

Array = NDArray[np.float64]
Spectra = NDArray[np.complex128]
"""(directions, frequencies, 2)."""


@dataclass(frozen=True)
class _Shape:
    """Two ears on a rigid sphere or, if not `solid`, in free air."""

    radius: float
    solid: bool
    ears: tuple[float, float]

    def spectra(self, frequencies: Array, cosines: Array) -> Spectra:
        if self.solid:
            return sphere_spectra(self.radius, frequencies, cosines)
        return plane_waves(self.radius * cosines, frequencies)

    def family(self, frequencies: Array, azimuths: Array) -> Spectra:
        """(frequencies, 2, azimuths, members), of other sizes and with the ears elsewhere."""
        places = itertools.product(np.radians([-10, 0, 10]), np.radians([0, 12, 24]))
        cosines = np.array([_cosines(azimuths, np.add(self.ears, (b, -b)), e) for b, e in places])
        members = [
            replace(self, radius=self.radius * scale).spectra(frequencies, cosines)
            for scale in (0.92, 1.0, 1.08)
        ]
        return np.concatenate(members).transpose(2, 3, 1, 0)


def guided_responses(responses: HeadResponses, azimuths: Array) -> HeadResponses:
    """Responses at `azimuths` from short ones at any spacing, with an unmeasured half mirrored.

    What differs between the ears is kept at the measured directions. What they share, such as
    the time of arrival, may be replaced.
    """
    measured, targets = responses.azimuths, folded(responses.azimuths, azimuths)
    if angles.distance(targets[:, None], measured).min(axis=1).max() <= NARROW_GAP / 2:
        return replace(interpolate_responses(responses, targets), azimuths=azimuths)
    length = 2 * fft.next_fast_len(max(responses.impulses.shape[1], responses.sample_rate // 60))
    frequencies = fft.rfftfreq(length, 1 / responses.sample_rate)
    spectra = fft.rfft(responses.impulses.astype(float), length, axis=1)
    spectra /= np.sqrt(np.mean(np.abs(spectra) ** 2))
    shape = _fit_shape(spectra, frequencies, measured)

    known, wanted = (shape.family(frequencies, where) for where in (measured, targets))
    own = _covariance(known, known, measured, measured)
    precision = np.asarray(np.linalg.inv(own + _NOISE * np.eye(len(measured))), complex)
    guide = shape.spectra(frequencies, _cosines(measured, np.array(shape.ears)))
    spectra = min(_alignments(spectra, guide), key=lambda s: _left_out_error(s, precision))
    gains = precision @ spectra.transpose(1, 2, 0)[..., None]
    result = (_covariance(wanted, known, targets, measured) @ gains)[..., 0].transpose(2, 0, 1)
    # What the process took for noise goes back in, so that measured directions stay exact.
    rest = _NOISE * gains[..., 0].transpose(2, 0, 1)
    before, after, share = neighbours(measured, targets)
    result += rest[before] + share[:, None, None] * (rest[after] - rest[before])

    impulses = fft.irfft(result, length, axis=1)
    peak = int(np.argmax(np.sum(impulses**2, axis=(0, 2))))
    return replace(responses, azimuths=azimuths, impulses=np.roll(impulses, length // 4 - peak, 1))


def _cosines(azimuths: Array, ears: Array, elevation: float = 0.0) -> Array:
    return np.asarray(math.cos(elevation) * np.cos(azimuths[:, None] - ears))


def _fit_shape(spectra: Spectra, frequencies: Array, azimuths: Array) -> _Shape:
    """The shape whose interaural cues change with azimuth most as the measured ones do."""
    bins = np.unique(np.minimum(np.searchsorted(frequencies, _FIT_HZ), len(frequencies) - 1))
    phasors, levels = _interaural(spectra[:, bins])

    def best(radii: Array, solids: list[bool], ears: Array) -> _Shape:
        cosines = np.array([_cosines(azimuths, pair, math.radians(12)) for pair in ears])
        scored = []
        for radius, solid in itertools.product(radii, solids):
            shape = _Shape(radius, solid, (0, 0))
            turns, slopes = _interaural(shape.spectra(frequencies[bins], cosines))
            # A phase or gain that is the same in all directions is the microphones' own.
            fit = np.abs(np.mean(phasors * turns.conj(), axis=1)) - 0.1 * np.std(levels - slopes, 1)
            place = np.argmax(fit.mean(axis=1))
            scored.append((fit[place].mean(), replace(shape, ears=tuple(ears[place]))))
        return max(scored, key=lambda entry: entry[0])[1]

    places = np.radians(np.array(list(itertools.product(range(50, 131, 20), repeat=2))) * [1, -1])
    rough = best(np.geomspace(0.005, 0.3, 50), [True, False], places)
    shifts = np.radians(list(itertools.product(np.arange(-12, 13, 4), repeat=2)))
    ears = np.add(rough.ears, shifts) if rough.solid else _in_line(rough.ears)
    return best(rough.radius * np.linspace(0.85, 1.15, 13), [rough.solid], ears)


def _in_line(ears: tuple[float, float]) -> Array:
    """In free air only the line through the ears counts, so they are put opposite each other."""
    axis = sum(ears) / 2 + np.radians(np.arange(-10, 11, 2))
    return np.asarray(axis[:, None] + np.array([math.pi, -math.pi]) / 2)


def _interaural(spectra: Spectra) -> tuple[Spectra, Array]:
    left, right = spectra[..., 0], spectra[..., 1]
    return _unit(left * right.conj()), np.log((np.abs(left) + 1e-9) / (np.abs(right) + 1e-9))


def _unit(values: Spectra) -> Spectra:
    return np.asarray(np.exp(1j * np.angle(values)))


def _covariance(first: Spectra, second: Spectra, rows: Array, columns: Array) -> Spectra:
    """The family's covariance, times a Matérn kernel of order 3/2 on the chord between azimuths."""
    chord = 2 * np.sin(angles.distance(rows[:, None], columns) / 2)
    reach = math.sqrt(3) * chord / _CORRELATION_RADIANS
    kernel = (1 + reach) * np.exp(-reach) / first.shape[-1]
    return np.asarray(first @ second.conj().swapaxes(2, 3) * kernel)


def _alignments(spectra: Spectra, guide: Spectra) -> list[Spectra]:
    """The spectra as they are, and with more and more of what the ears share taken from the guide.

    Measurements made one by one differ in delay, and calibration finds only the ears' ratio.
    """
    ratio = _unit(np.sum(_interaural(spectra)[0] * _interaural(guide)[0].conj(), axis=0))
    ratio = ratio * np.exp(np.mean(_interaural(spectra)[1] - _interaural(guide)[1], axis=0))
    guide = (
        guide * np.stack([ratio, np.ones_like(ratio)], axis=1) / np.hypot(abs(ratio), 1)[:, None]
    )
    shared = _unit(np.sum(spectra * guide.conj(), axis=2))
    steps = 20 * (shared.shape[1] - 1)
    lags = np.argmax(fft.irfft(shared * shared[0].conj(), steps), axis=1)
    delay = np.exp(-1j * math.tau * lags[:, None] / steps * np.arange(shared.shape[1]))
    level = np.linalg.norm(guide, axis=2) / (np.linalg.norm(spectra, axis=2) + 1e-9)
    return [
        spectra * change[..., None]
        for change in (np.ones(1), 1 / delay, 1 / shared, level / shared)
    ]


def _left_out_error(spectra: Spectra, precision: Spectra) -> float:
    """How badly the ears' ratio at each measured direction is predicted from all the others."""
    errors = (precision @ spectra.transpose(1, 2, 0)[..., None])[..., 0]
    predicted = spectra - (errors / np.einsum("...ii->...i", precision)).transpose(2, 0, 1)
    (turns, levels), (true_turns, true_levels) = _interaural(predicted), _interaural(spectra)
    return float(
        np.mean(np.log1p(4 * (np.abs(turns - true_turns) ** 2 + (levels - true_levels) ** 2)))
    )
