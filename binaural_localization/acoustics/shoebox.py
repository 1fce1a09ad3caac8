"""The early reflections of a rectangular room, by Allen and Berkley's image sources (1979)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.acoustics.listener import Listener
from binaural_localization.model.array import SPEED_OF_SOUND

Array = NDArray[np.float64]
ORDER = 2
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

    def reflections(self, listener: Listener, source: Array, yaw: float, taps: int) -> Array:
        """A response, on the scale and clock of a direct sound from `source`."""
        frequencies = fft.rfftfreq(taps, 1 / listener.sample_rate)
        places, strengths = self.images(source)
        distances, direct = np.linalg.norm(places, axis=1), float(np.linalg.norm(source))
        turned = (places[:, 0] + 1j * places[:, 1]) * np.exp(-1j * yaw)
        heard = np.column_stack([turned.real, turned.imag, places[:, 2]]) / distances[:, None]
        delays = (distances - direct) / SPEED_OF_SOUND
        # One that came later than half the response would wrap round. The room's tail has those.
        gains = strengths * direct / distances * (delays * frequencies[1] < 0.5)
        paths = gains[:, None] * np.exp(-1j * math.tau * delays[:, None] * frequencies)
        spectra = fft.rfft(listener.impulses[listener.nearest(heard)], taps, axis=1)
        return np.asarray(fft.irfft(np.einsum("if,ife->fe", paths, spectra), taps, axis=0))
