"""A head's direct sound from any direction, as spectra to multiply by."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.array import fit_array
from binaural_localization.acoustics.interpolation import interpolate_responses
from binaural_localization.acoustics.responses import HeadResponses, Impulses
from binaural_localization.acoustics.rooms import FIELD_DIRECTIONS
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.model.interpolation import folded, mirror_images
from binaural_localization.simulation.pose import Direction

DIRECTIONS = 360
RESPONSE_SECONDS = 0.012
"""How much of a head's responses is used, from the first arrival. The room is the scene's."""
LEAD_SECONDS = 0.002
_PLANE_STEP = 5
"""Of the plane's directions, every so many stand beside those off it."""
_NEAREST_M = 0.02
"""A loudspeaker has a size, so no microphone is nearer to the whole of it than this."""
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2

Array = NDArray[np.float64]
Spectra = NDArray[np.complex64]


class HeadFilters:
    """For overlap-save in hops of `hop` samples, with transforms of `size`."""

    def __init__(self, head: HeadResponses, hop: int) -> None:
        self._measured = head.azimuths
        self._has_mirrored_half = len(mirror_images(head.azimuths)[0]) > len(head.azimuths)
        self.head = _dense(head)
        self.size = fft.next_fast_len(hop + self.head.impulses.shape[1], real=True)
        self.plane = self._spectra(self.head.impulses)
        self._radians_per_metre = (
            math.tau * fft.rfftfreq(self.size, 1 / head.sample_rate) / SPEED_OF_SOUND
        )

    def at(self, direction: Direction, distance: float | None = None) -> Spectra:
        """(directions, bins, microphones), of plane waves or of a point `distance` metres away.

        Off the plane it is the nearest response, with each microphone's delay moved to the right
        one. A near point's delays and levels are those of a spherical wave at `_positions`.
        """
        azimuths, elevations = np.atleast_1d(direction.azimuth), direction.elevation
        if distance is None and np.abs(elevations).max() < 1e-9:
            steps = np.rint(azimuths / math.tau * DIRECTIONS).astype(int)
            return np.asarray(self.plane[steps % DIRECTIONS])
        directions, spectra = self._all_round
        if self._has_mirrored_half:
            azimuths = folded(self._measured, angles.wrap(azimuths))
        wanted = angles.unit_vectors(azimuths, elevations)
        nearest = np.argmax(wanted @ directions.T, axis=1)
        responses, leads = spectra[nearest], wanted @ self._positions.T
        if distance is not None:
            paths = np.linalg.norm(distance * wanted[:, None] - self._positions, axis=2)
            gains = 1 / np.maximum(paths, _NEAREST_M)
            responses *= (gains / np.sqrt(np.mean(gains**2, axis=1, keepdims=True)))[:, None]
            leads = paths.mean(axis=1, keepdims=True) - paths
        leads -= directions[nearest] @ self._positions.T
        phases = (self._radians_per_metre[:, None] * leads[:, None]).astype(np.float32)
        return np.asarray(responses * (np.cos(phases) + 1j * np.sin(phases)), np.complex64)

    def field(self, yaw: float = 0.0) -> HeadResponses:
        """The head, turned by `yaw`, by the bearings from which a diffuse field's waves come.

        For an array they come from all heights, evenly over the sphere, as a field at ear level
        would pull its elevations down. Two ears give no elevation, and most heads have no others.
        """
        bearings = angles.grid(FIELD_DIRECTIONS)
        heights = np.arcsin(2 * ((np.arange(FIELD_DIRECTIONS) + 0.5) * _GOLDEN_RATIO % 1) - 1)
        _, taps, microphones = self.head.impulses.shape
        spectra = self.at(Direction(bearings - yaw, heights if microphones > 2 else 0.0))
        impulses = fft.irfft(spectra, self.size, axis=1)[:, :taps]
        return HeadResponses(bearings, impulses, self.head.sample_rate)

    def _spectra(self, impulses: Impulses) -> Spectra:
        return np.asarray(fft.rfft(impulses.astype(np.float32), self.size, axis=1))

    @cached_property
    def _all_round(self) -> tuple[Array, Spectra]:
        directions = [angles.unit_vectors(self.head.azimuths[::_PLANE_STEP])]
        spectra = [self.plane[::_PLANE_STEP]]
        if off_plane := self.head.off_plane:
            directions.append(angles.unit_vectors(off_plane.azimuths, off_plane.elevations))
            spectra.append(self._spectra(off_plane.impulses[:, : self.head.impulses.shape[1]]))
        return np.concatenate(directions), np.concatenate(spectra)

    @cached_property
    def _positions(self) -> Array:
        """(microphones, 3): metres from their centre at which bare ones would have these delays."""
        positions = fit_array(self.head).positions
        return np.asarray(positions - positions.mean(axis=0))


@lru_cache(maxsize=2)
def _dense(head: HeadResponses) -> HeadResponses:
    """The direct sound only, at every degree."""

    def direct(impulses: Impulses) -> Impulses:
        envelope = np.abs(impulses).max(axis=(0, 2))
        arrival = int(np.argmax(envelope > 0.1 * envelope.max()))
        start = max(0, arrival - round(LEAD_SECONDS * head.sample_rate))
        return impulses[:, start : arrival + round(RESPONSE_SECONDS * head.sample_rate)]

    return interpolate_responses(head.transformed(direct), angles.grid(DIRECTIONS))
