"""The default cue set: interaural phase and level in gammatone subbands, from the spectrum."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.spectra import IMAGINARY, LEFT, REAL, RIGHT, bin_frequencies

TILT = -0.15
"""Low bins count for slightly more: a voice's harmonics are steadier than its hiss."""
CLEAR_STRENGTH = 25.0
REFERENCE_HZ = 800.0
REFERENCE_MEMORY = block_decay(0.38)


@dataclass(frozen=True)
class SpectralCues:
    """One observation per band and 40 ms block."""

    band_count: int = 32
    lowest_hz: float = 120.0
    highest_hz: float = 7500.0
    knee_hz: float = 700.0
    """Bands are evenly spaced well below this frequency, and in equal ratios well above it."""
    log_floor: float = -13.0
    sharpness: float = 20.0

    name: ClassVar[str] = "spectral"
    dimensions: ClassVar[tuple[str, ...]] = ("phase (rad)", "ILD (dB)")
    circular: ClassVar[tuple[bool, ...]] = (True, False)

    @property
    def centres(self) -> NDArray[np.float64]:
        """Each band's centre frequency in Hz."""
        ends = np.array([self.lowest_hz, self.highest_hz]) + self.knee_hz
        return np.geomspace(ends[0], ends[1], self.band_count) - self.knee_hz

    def pooling(self, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
        """(frequencies, bands): power responses of fourth-order gammatones."""
        widths = np.gradient(self.centres)
        return np.asarray((1 + ((frequencies[:, None] - self.centres) / widths) ** 2) ** -4)

    def open(self, sample_rate: int, bands: NDArray[np.int64]) -> "SpectralStream":
        """A stream of the cues in `bands`. Those above the stream's range get no weight."""
        frequencies = bin_frequencies(sample_rate)
        filters = (self.pooling(frequencies) * (self.centres < frequencies[-1]))[:, bands]
        filters = np.where(filters > 1e-4, filters, 0) * (frequencies[:, None] / 1000) ** TILT
        pooling = np.column_stack((filters, frequencies < REFERENCE_HZ)) / CLEAR_STRENGTH
        return SpectralStream(pooling.astype(np.float32))


class SpectralStream:
    """Pools the foreground's bins into bands.

    Each band's ILD is taken against the recent ILD of the lowest frequencies, which a head
    hardly shadows. Unequal microphone gains cancel out of that difference.
    """

    def __init__(self, pooling: NDArray[np.float32]) -> None:
        self._pooling = pooling  # The last column pools the reference.
        self._reference_sum = 0.0
        self._reference_weight = 0.0

    def observe(self, heard: Foreground) -> Cues:
        """Each band's phase and ILD, trusted as far as its cross-spectrum is strong."""
        count, bands = len(heard.energies), self._pooling.shape[1] - 1
        values = np.zeros((count, 1, bands + 1, 2), np.float32)
        if not any(heard.energies):
            return Cues(values[:, :, :bands], values[:, :, :bands, 0])
        pooled = (heard.covariance.swapaxes(0, 1) @ self._pooling).swapaxes(0, 1)
        strength = np.hypot(pooled[IMAGINARY], pooled[REAL])
        powers = np.maximum(pooled[:REAL], 0.03 * strength + 1e-12)
        levels = 10 * np.log10(powers[LEFT] / powers[RIGHT])
        for index, energy in enumerate(heard.energies):
            if energy:
                weight, level = strength.item(index, bands), levels.item(index, bands)
                self._reference_sum = REFERENCE_MEMORY * self._reference_sum + weight * level
                self._reference_weight = REFERENCE_MEMORY * self._reference_weight + weight
                levels[index] -= self._reference_sum / (self._reference_weight + 1e-3)
        values[:, 0, :, 0] = np.arctan2(pooled[IMAGINARY], pooled[REAL])
        values[:, 0, :, 1] = levels
        return Cues(values[:, :, :bands], strength[:, None, :bands])
