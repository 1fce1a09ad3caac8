"""A room's reverberation of all its sounds together, while the head turns."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization.acoustics import rooms
from binaural_localization.simulation.head_filters import HeadFilters
from binaural_localization.simulation.scene import Room

Array: TypeAlias = "NDArray[np.floating[Any]]"


class Reverberation:
    """One tail for all sounds, by partitioned convolution. Its reflections stay in the room."""

    def __init__(self, room: Room, filters: HeadFilters, frames: int, seed: int) -> None:
        self._room, self._filters, self._frames, self._seed = room, filters, frames, seed
        self._tails: dict[int, NDArray[np.complex64]] = {}
        self._heading: int | None = None
        self._previous: Array = np.zeros(frames)
        self._spectra = np.zeros(self._tail(0).shape[1:], np.complex64)
        self._fade = ((np.arange(frames) + 0.5) / frames)[:, None]

    def process(self, dry: Array, yaw: float) -> Array:
        """(frames, microphones), from the next mono block."""
        self._spectra[1:] = self._spectra[:-1]
        self._spectra[0] = fft.rfft(np.concatenate([self._previous, dry]))
        self._previous = dry
        heading = round(yaw / math.tau * rooms.FIELD_DIRECTIONS) % rooms.FIELD_DIRECTIONS
        wet = self._wet(heading)
        if self._heading is not None and self._heading != heading:
            wet += (1 - self._fade) * (self._wet(self._heading) - wet)
        self._heading = heading
        return wet

    def _wet(self, heading: int) -> Array:
        spectrum = np.sum(self._spectra * self._tail(heading), axis=1)
        return np.asarray(fft.irfft(spectrum)[:, self._frames :].T)

    def _tail(self, heading: int) -> NDArray[np.complex64]:
        """(microphones, partitions, bins): the same random room, with the head at `heading`."""
        if heading not in self._tails:
            tail = rooms.reverberant_tail(
                np.random.default_rng([self._seed, 2]),
                self._filters.field(heading / rooms.FIELD_DIRECTIONS * math.tau),
                self._room.rt60_s,
                self._room.direct_to_reverberant_db,
            )
            padded = np.pad(tail.T, ((0, 0), (0, -len(tail) % self._frames))).astype(np.float32)
            partitions = padded.reshape(len(padded), -1, self._frames)
            self._tails[heading] = fft.rfft(partitions, 2 * self._frames)
        return self._tails[heading]
