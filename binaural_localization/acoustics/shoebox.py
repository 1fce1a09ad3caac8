"""The early reflections of a rectangular room, by Allen and Berkley's image sources (1979)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.angles import unit_vectors
from binaural_localization.model.array import SPEED_OF_SOUND

Array = NDArray[np.float64]
ORDER = 2
LATERAL_WEIGHT = 9.0
"""An error in the angle from the ears' axis counts three times one round it, which they hardly
hear. So a head that was measured only at ear level answers from the same cone of confusion."""
_LAPS = np.array(list(itertools.product(range(-ORDER, ORDER + 1), repeat=3)))
_LAPS = _LAPS[(np.abs(_LAPS).sum(axis=1) <= ORDER) & _LAPS.any(axis=1)]


@dataclass(frozen=True, eq=False)
class Shoebox:
    """A room as seen from a head in it. A table is a floor that is near."""

    behind: Array
    """Metres from the head to the surfaces at lower x, y and z."""
    ahead: Array
    """And to those opposite."""
    reflection: float
    """Of the pressure, at each surface."""

    @property
    def volume(self) -> float:
        return float(np.prod(self.behind + self.ahead))

    def images(self, source: Array) -> tuple[Array, Array]:
        """The places of a source's images, and their strengths."""
        size, odd = self.behind + self.ahead, _LAPS % 2
        places = _LAPS * size + np.where(odd, self.ahead - self.behind - source, source)
        return places, self.reflection ** np.abs(_LAPS).sum(axis=1)


class Listener:
    """A head's responses from any direction, and so to a room's reflections."""

    def __init__(self, head: HeadResponses) -> None:
        self._sample_rate = head.sample_rate
        self._stretch = np.sqrt([1, LATERAL_WEIGHT if head.microphones == 2 else 1, 1])
        directions, sets = [unit_vectors(head.azimuths)], [head.impulses]
        if head.off_plane:
            directions.append(unit_vectors(head.off_plane.azimuths, head.off_plane.elevations))
            sets.append(head.off_plane.impulses)
        self.directions = np.concatenate(directions)
        """(directions, 3), with those at ear level first."""
        # The two sets may begin at different times.
        peaks = np.array([np.argmax(np.sum(each**2, axis=(0, 2))) for each in sets])
        ends = peaks.max() - peaks + [each.shape[1] for each in sets]
        self.impulses = np.concatenate(
            [
                np.pad(each, ((0, 0), (peaks.max() - peak, ends.max() - end), (0, 0)))
                for each, peak, end in zip(sets, peaks, ends, strict=True)
            ]
        ).astype(np.float32)

    def nearest(self, directions: Array) -> NDArray[np.intp]:
        """Indices, for (count, 3) unit vectors."""
        ours, theirs = self.directions * self._stretch, directions * self._stretch
        return np.asarray(np.argmax(2 * theirs @ ours.T - np.sum(ours**2, axis=1), axis=1))

    def reflections(self, room: Shoebox, source: Array, yaw: float, taps: int) -> Array:
        """A response, on the scale and clock of a direct sound from `source`."""
        frequencies = fft.rfftfreq(taps, 1 / self._sample_rate)
        places, strengths = room.images(source)
        distances, direct = np.linalg.norm(places, axis=1), float(np.linalg.norm(source))
        turned = (places[:, 0] + 1j * places[:, 1]) * np.exp(-1j * yaw)
        heard = np.column_stack([turned.real, turned.imag, places[:, 2]]) / distances[:, None]
        delays = (distances - direct) / SPEED_OF_SOUND
        # One that came later than half the response would wrap round. The room's tail has those.
        gains = strengths * direct / distances * (delays * frequencies[1] < 0.5)
        paths = gains[:, None] * np.exp(-1j * math.tau * delays[:, None] * frequencies)
        spectra = fft.rfft(self.impulses[self.nearest(heard)], taps, axis=1)
        return np.asarray(fft.irfft(np.einsum("if,ife->fe", paths, spectra), taps, axis=0))
