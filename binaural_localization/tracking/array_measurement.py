"""What one block of an array's says about where a sound is, over azimuth and elevation."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.model.array import MicrophoneArray
from binaural_localization.model.model import Model
from binaural_localization.tracking.circle import AZIMUTHS, COUNT, Density, mirror_about, refining
from binaural_localization.tracking.measurement import Evidence, Measurement, Measurer


class ArrayMeasurer(Measurer):
    """Its measurements are in the level frame: as the array would hear if it were not tilted."""

    def __init__(self, model: Model, array: MicrophoneArray, working: MicrophoneArray) -> None:
        """`working` is `array` less the microphones that are left out."""
        assert model.expansion is not None
        super().__init__(model, model.expansion)
        self._rings, self._flat = array.elevations, array.is_flat
        self._refining = refining(len(model.scored_azimuths)).astype(np.float32)
        self._mirror = None if working.broadside is None else mirror_about(working.broadside)
        self._elevations = np.zeros(1) if working.is_line and working.is_flat else self._rings
        self._tells_elevation = working.tells_elevation
        # Of its pairs, which are averaged, M - 1 have delays that the others' do not give.
        self._sharpness *= len(working.positions) - 1
        self._lookup = lru_cache(maxsize=8)(self._seen_at)

    def measure(self, evidence: Evidence, tilt: float, towards: float) -> Measurement:
        (row, weight, best_possible, *_), degrees = evidence, round(math.degrees(tilt))
        grid = row.reshape(len(self._rings), -1).dot(self._refining)
        if degrees or len(self._elevations) < len(self._rings):
            cells, shares = self._lookup(degrees, towards)
            lower, upper = grid.take(cells)
            grid = lower + shares * (upper - lower)
        if self._mirror is not None:
            grid = np.maximum(grid, grid.take(self._mirror, 1))
        lateral = np.maximum.reduce(grid)
        best, scale = lateral.item(lateral.argmax()), self._sharpness / weight
        lateral -= best
        lateral *= scale
        heights = (grid - best) * scale if self._tells_elevation else None
        fit = (best - weight * self._floor) / best_possible
        return Measurement(lateral, 0.0, 0.0, fit, weight, heights)

    def _seen_at(self, degrees: int, towards: float) -> tuple[NDArray[np.intp], Density]:
        """For each level direction: the array's own cells below and above it, and how far up."""
        level = angles.unit_vectors(AZIMUTHS, self._elevations[:, None])
        own = angles.tilted(level, math.radians(degrees), towards)
        azimuths, elevations = angles.azimuths_and_elevations(own)
        steps = np.arange(len(self._rings))
        rings = np.interp(np.abs(elevations) if self._flat else elevations, self._rings, steps)
        both = np.array([np.floor(rings), np.ceil(rings)], np.intp)
        cells = both * COUNT + np.rint(np.degrees(azimuths)).astype(np.intp) % COUNT
        return cells, (rings - both[0]).astype(np.float32)
