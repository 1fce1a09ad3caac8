"""Which of a SOFA file's measurements to read, and whether their delays fit their positions."""

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import within_elevations
from binaural_localization.angles import azimuths_and_elevations
from binaural_localization.errors import BinauralError

Array = NDArray[np.float64]
MAX_ELEVATION_DEG = 5.0
"""Of the ring that stands for the horizontal plane."""
_RING_WIDTH_DEG = 1.5
_MOST_COMPARED = 36
"""Directions whose delays are compared with the receivers' positions."""


def horizontal_plane(positions: Array) -> tuple[NDArray[np.intp], Array, float]:
    """Rows in rising order, their azimuths, and the plane's half width in degrees.

    There is one row per direction, the farthest if several.
    """
    distances = np.linalg.norm(positions, axis=1)
    azimuths, heights = azimuths_and_elevations(positions)
    elevations = np.degrees(np.abs(heights))
    elevations[distances == 0] = 90.0
    limit = min(elevations.min() + _RING_WIDTH_DEG, MAX_ELEVATION_DEG + 1e-6)
    rows = np.flatnonzero(elevations <= limit)
    rows = rows[np.lexsort((elevations[rows], -distances[rows].round(1)))]
    tenths = np.round(np.degrees(azimuths[rows]) * 10).astype(int) % 3600
    rows = np.sort(rows[np.unique(tenths, return_index=True)[1]])
    if len(rows) < 3:
        raise BinauralError(
            f"it has no usable horizontal plane: {len(rows)} of its directions lie within "
            f"{MAX_ELEVATION_DEG:g}° of ear level. Use a set with at least three there."
        )
    return rows, azimuths[rows], limit


def off_plane_rows(positions: Array, plane_deg: float, most: int) -> NDArray[np.intp]:
    """In rising order: the farthest row in each cell of the finest grid that gives few enough."""
    directions = azimuths_and_elevations(positions)
    degrees = np.degrees(np.stack(directions, axis=1))
    rows = np.flatnonzero(within_elevations(directions[1]) & (np.abs(degrees[:, 1]) > plane_deg))
    rows = rows[np.argsort(-np.linalg.norm(positions[rows], axis=1).round(1), kind="stable")]
    for step_deg in (0.1, 2, 5, 10, 15, 30):
        turn, rise = np.round(degrees[rows] / step_deg).T
        firsts = np.unique(turn % round(360 / step_deg) + 1j * rise, return_index=True)[1]
        if len(firsts) <= most:
            return np.sort(rows[firsts])
    return rows[:0]


def _leads_and_levels(impulses: Array) -> tuple[Array, Array]:
    """(directions, pairs): the first receiver's lead in radians per bin, and its level in dB."""
    first, second = np.triu_indices(impulses.shape[2], 1)
    spectra = np.fft.rfft(impulses, axis=1)
    steps = spectra[:, 1:] * spectra[:, :-1].conj()
    leads = np.angle(np.einsum("dfi,dfj->dij", steps, steps.conj())[:, first, second])
    power = np.sum(np.abs(spectra) ** 2, axis=1) + 1e-30
    return leads, 10 * np.log10(power[:, first] / power[:, second])


def runs_backwards(impulses: Array) -> bool:
    """Whether the louder ear is the later one, as from solvers whose time factor is exp(-iωt)."""
    leads, levels = _leads_and_levels(impulses)
    return bool(np.ptp(levels, axis=0).max() > 3 and np.vdot(levels - levels.mean(0), leads) < 0)


def agreements(places: Array, sources: Array, impulses: Array) -> tuple[float, float]:
    """The delays' correlation with the receivers' `places`, and with their mirror image."""
    some = slice(None, None, -(-len(sources) // _MOST_COMPARED))
    leads, _ = _leads_and_levels(impulses[some])
    first, second = np.triu_indices(len(places), 1)

    def correlation(sides: list[int]) -> float:
        expected = sources[some] * sides @ (places[first] - places[second]).T
        scale = np.linalg.norm(leads) * np.linalg.norm(expected)
        return float(np.vdot(leads, expected) / (scale + 1e-30))

    return correlation([1, 1, 1]), correlation([1, -1, 1])
