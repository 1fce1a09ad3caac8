"""The default cue set: interaural phase and level in subbands, from the spectrum.

A delay turns the phase within a band, so a band's bins would cancel if they were pooled as they
are. Each band therefore keeps a few slots of cross-spectrum apart. A model steers these, by taking
out the phase that it expects from a direction, and only then pools them.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectra import bin_frequencies

SLOTS = 4
"""In a band. The widest is then 170 Hz, over which a 0.5 m pair's delay cancels a fifth."""
CLEAR_STRENGTH = 25.0
"""The summed trust of a block of clear speech."""
REFERENCE_HZ = 800.0
"""Below this, a head hardly shadows an ear."""
REFERENCE_MEMORY = block_decay(0.38)
DEEPEST_SHADOW = 1e-3
"""Of the other ear's power: 30 dB. Taking the noise away can leave less, or less than none."""
_ONES = np.ones(SLOTS, np.float32)


@dataclass(frozen=True)
class SpectralCues:
    """One observation per pair of microphones, band and 40 ms block."""

    band_count: int = 32
    lowest_hz: float = 120.0
    highest_hz: float = 7500.0
    knee_hz: float = 700.0
    """Bands are evenly spaced well below this frequency, and in equal ratios well above it."""
    gain_db: float = 0.0
    """By how much the left microphone was the louder when the head was measured."""
    shadow_db: float = 0.0
    """The most that the head adds to or takes from that, below `REFERENCE_HZ`."""
    log_floor: float = -8.0
    sharpness: float = 20.0
    microphones: int = 2

    name: ClassVar[str] = "spectral"
    dimensions: ClassVar[tuple[str, ...]] = ("phase (rad)", "ILD (dB)")

    @property
    def centres(self) -> NDArray[np.float64]:
        """Each band's centre frequency in Hz."""
        return np.asarray(self._hz(np.arange(self.band_count)))

    @property
    def slots(self) -> NDArray[np.float64]:
        """(bands, SLOTS): each slot's centre frequency in Hz."""
        return self._hz(
            np.arange(self.band_count)[:, None] + (np.arange(SLOTS) + 0.5) / SLOTS - 0.5
        )

    def _hz(self, bands: NDArray[Any]) -> NDArray[np.float64]:
        lowest, highest = self.lowest_hz + self.knee_hz, self.highest_hz + self.knee_hz
        return np.asarray(
            lowest * (highest / lowest) ** (bands / (self.band_count - 1)) - self.knee_hz
        )

    def pooling(self, frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
        """(frequencies, bands, SLOTS): each evenly spaced bin's share in the slots near it."""
        slots = self.slots.ravel()
        widths = np.maximum(np.gradient(slots), frequencies[1] - frequencies[0])
        shares = np.maximum(0, 1 - np.abs(frequencies[:, None] - slots) / widths)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
        return np.asarray(shares.reshape(len(frequencies), -1, SLOTS))

    def open(self, sample_rate: int, bands: NDArray[np.int64]) -> "SpectralStream":
        """A stream of the cues in `bands`. Those above the stream's range get no weight."""
        frequencies = bin_frequencies(sample_rate)
        return SpectralStream(self.pooling(frequencies)[:, bands], frequencies < REFERENCE_HZ, self)


class SpectralStream:
    """Pools the foreground's bins into slots.

    A head hardly shadows the lowest frequencies. Any ILD that they have lately had beyond its
    shadow is the microphones' own, and is taken out of every band.
    """

    def __init__(
        self, pooling: NDArray[np.float64], reference: NDArray[np.bool_], cues: SpectralCues
    ) -> None:
        self._gain, self._shadow = cues.gain_db, cues.shadow_db
        self._bands, self._pairs = pooling.shape[1], pairs_of(cues.microphones)
        clear = CLEAR_STRENGTH * self._pairs.count
        self._slots = (pooling.reshape(len(pooling), -1) / clear).astype(np.float32)
        self._levels = (np.column_stack((pooling.sum(axis=2), reference)) / CLEAR_STRENGTH).astype(
            np.float32
        )
        self._no_gains = [self._gain] * self._pairs.count
        self._reference_sums = [0.0] * self._pairs.count
        self._reference_weights = [0.0] * self._pairs.count

    def observe(self, heard: Foreground) -> Cues:
        """Per band, for one pair after another: its slots' real parts and imaginary parts, whose
        magnitudes sum to 1, and its ILD. It is trusted as far as its cross-spectrum is strong."""
        count, bands, pairs = len(heard.energies), self._bands, self._pairs
        values = np.zeros((count, 1, pairs.count * bands, 2 * SLOTS + 1), np.float32)
        if not any(heard.energies):
            return Cues(values, values[..., 0])
        covariance = heard.covariance.swapaxes(0, 1)
        # One product for all the blocks is several times as quick as one for each.
        spectra = covariance[:, pairs.microphones :].reshape(-1, len(self._slots))
        cross = spectra.dot(self._slots).reshape(count, 2, -1, SLOTS)
        strength = np.hypot(cross[:, :1], cross[:, 1:]).dot(_ONES)
        cross /= strength[..., None] + 1e-20
        powers = covariance[:, : pairs.microphones].reshape(-1, len(self._levels)).dot(self._levels)
        powers = powers.reshape(count, pairs.microphones, -1).take(pairs.ends, 1)
        powers = np.maximum(powers, np.maximum(DEEPEST_SHADOW * powers[:, ::-1], 1e-12))
        levels = 10 * np.log10(powers[:, 0] / powers[:, 1])
        lows = zip(heard.energies, powers[..., -1].tolist(), levels[..., -1].tolist(), strict=True)
        gains = [
            list(map(self._own_gain, range(pairs.count), *ends, ilds)) if energy else self._no_gains
            for energy, ends, ilds in lows
        ]
        parts = values.reshape(count, pairs.count, bands, -1)
        np.subtract(levels[..., :bands], np.array(gains, np.float32)[..., None], parts[..., -1])
        values[:, 0, :, :SLOTS], values[:, 0, :, SLOTS:-1] = cross[:, 0], cross[:, 1]
        return Cues(values, strength)

    def _own_gain(self, pair: int, first: float, second: float, level: float) -> float:
        """The dB by which a pair's microphones differ, given their low powers and low ILD now."""
        sums, weights = self._reference_sums, self._reference_weights
        weight = math.sqrt(first * second)
        sums[pair] = REFERENCE_MEMORY * sums[pair] + weight * (level - self._gain)
        weights[pair] = REFERENCE_MEMORY * weights[pair] + weight
        recent = sums[pair] / (weights[pair] + 1e-3)
        return self._gain + recent - min(max(recent, -self._shadow), self._shadow)
