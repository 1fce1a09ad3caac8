"""A head's direct sound from any direction, as spectra to multiply by."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.interpolation import interpolate_responses
from binaural_localization.acoustics.responses import HeadResponses, Impulses, unit_vectors
from binaural_localization.model.interpolation import folded
from binaural_localization.training.mirroring import interaural_differences

DIRECTIONS = 360
RESPONSE_SECONDS = 0.012
"""How much of a head's responses is used, from the first arrival. The room is the scene's."""
LEAD_SECONDS = 0.002
_PLANE_STEP = 5
"""Of the plane's directions, every so many stand beside those off it."""

Array = NDArray[np.float64]
Spectra = NDArray[np.complex64]


class HeadFilters:
    """For overlap-save in hops of `hop` samples, with transforms of `size`."""

    def __init__(self, head: HeadResponses, hop: int) -> None:
        self._measured = head.azimuths
        self.head = _dense(head)
        self.size = fft.next_fast_len(hop + self.head.impulses.shape[1], real=True)
        self.plane = self._spectra(self.head.impulses)

    def at(self, azimuths: Array, elevations: Array | float = 0.0) -> Spectra:
        """(directions, bins, 2). Off the plane, the nearest response, moved to the right ITD."""
        if np.abs(elevations).max() < 1e-9:
            steps = np.rint(azimuths / math.tau * DIRECTIONS).astype(int)
            return np.asarray(self.plane[steps % DIRECTIONS])
        directions, spectra = self._all_round
        wanted = unit_vectors(folded(self._measured, angles.wrap(azimuths)), elevations)
        nearest = np.argmax(wanted @ directions.T, axis=1)
        leads = np.outer((wanted - directions[nearest])[:, :2] @ self._itd_slopes, [0.5, -0.5])
        frequencies = fft.rfftfreq(self.size, 1 / self.head.sample_rate)
        shifts = np.exp(1j * math.tau * frequencies[:, None] * leads[:, None])
        return np.asarray(spectra[nearest] * shifts, np.complex64)

    def _spectra(self, impulses: Impulses) -> Spectra:
        return np.asarray(fft.rfft(impulses.astype(np.float32), self.size, axis=1))

    @cached_property
    def _all_round(self) -> tuple[Array, Spectra]:
        directions = [unit_vectors(self.head.azimuths[::_PLANE_STEP])]
        spectra = [self.plane[::_PLANE_STEP]]
        if off_plane := self.head.off_plane:
            directions.append(unit_vectors(off_plane.azimuths, off_plane.elevations))
            spectra.append(self._spectra(off_plane.impulses[:, : self.head.impulses.shape[1]]))
        return np.concatenate(directions), np.concatenate(spectra)

    @cached_property
    def _itd_slopes(self) -> Array:
        """Seconds of ITD per unit of a direction's parts ahead and left, fitted in the plane."""
        plane = self.head.subset(np.arange(0, DIRECTIONS, _PLANE_STEP))
        terms = np.column_stack([unit_vectors(plane.azimuths)[:, :2], np.ones(len(plane.azimuths))])
        return np.asarray(np.linalg.lstsq(terms, interaural_differences(plane)[0], None)[0][:2])


@lru_cache(maxsize=2)
def _dense(head: HeadResponses) -> HeadResponses:
    """The direct sound only, at every degree."""

    def direct(impulses: Impulses) -> Impulses:
        envelope = np.abs(impulses).max(axis=(0, 2))
        arrival = int(np.argmax(envelope > 0.1 * envelope.max()))
        start = max(0, arrival - round(LEAD_SECONDS * head.sample_rate))
        return impulses[:, start : arrival + round(RESPONSE_SECONDS * head.sample_rate)]

    return interpolate_responses(head.transformed(direct), angles.grid(DIRECTIONS))
