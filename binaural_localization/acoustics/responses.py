"""A head's impulse responses: what every source of a head becomes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization import angles
from binaural_localization.angles import unit_vectors

Impulses: TypeAlias = "NDArray[np.floating[Any]]"
ELEVATION_LIMITS_DEG = (-45.0, 60.0)
"""From a child beside a tall robot to an adult standing over a small one."""


@dataclass(frozen=True, eq=False)
class OffPlane:
    """Responses from above and below ear level, in any order and at any spacing."""

    azimuths: NDArray[np.float64]
    """(directions,) radians about the vertical, left positive."""
    elevations: NDArray[np.float64]
    """(directions,) radians above the horizontal plane."""
    impulses: Impulses
    """(directions, taps, microphones) at the plane's rate and scale, of any length and start."""

    def where(self, mask: NDArray[np.bool_]) -> OffPlane | None:
        """Only the directions under `mask`, or None for none."""
        if not mask.any():
            return None
        return OffPlane(self.azimuths[mask], self.elevations[mask], self.impulses[mask])

    def usable(self) -> OffPlane | None:
        """Less the directions that are out of range, not a number, or silent in an ear."""
        peaks = np.abs(self.impulses).max(axis=1)
        heard = (np.isfinite(peaks) & (peaks > 0)).all(axis=1)
        return self.where(heard & within_elevations(self.elevations))


@dataclass(frozen=True, eq=False)
class HeadResponses:
    """Impulse responses in the horizontal plane by azimuth, in any order and at any spacing."""

    azimuths: NDArray[np.float64]
    """(directions,) radians, left positive."""
    impulses: NDArray[np.floating[Any]]
    """(directions, taps, microphones), left ear first, with the delays between them left in."""
    sample_rate: int
    origin: str = ""
    """Where they came from, for people to read."""
    off_plane: OffPlane | None = None
    """The same head at other elevations, where its source has them."""
    positions: NDArray[np.float64] | None = None
    """(microphones, 3) in metres, where they are those of bare microphones."""

    @property
    def microphones(self) -> int:
        return int(self.impulses.shape[2])

    def nearest(self, azimuth: float) -> NDArray[np.floating[Any]]:
        """The (taps, microphones) response measured closest to `azimuth`."""
        return np.asarray(self.impulses[np.argmin(angles.distance(self.azimuths, azimuth))])

    def subset(self, indices: ArrayLike) -> HeadResponses:
        """Only the directions at `indices`, or under a boolean mask, and those above and below.

        A direction off the plane stays if the azimuth in the plane that is nearest to it does.
        """
        chosen, off_plane = np.asarray(indices), self.off_plane
        if off_plane:
            from scipy.spatial import KDTree

            kept = np.zeros(len(self.azimuths), bool)
            kept[chosen] = True
            nearest = KDTree(unit_vectors(self.azimuths)).query(unit_vectors(off_plane.azimuths))[1]
            off_plane = off_plane.where(kept[nearest])
        return replace(
            self,
            azimuths=self.azimuths[chosen],
            impulses=self.impulses[chosen],
            off_plane=off_plane,
        )

    def transformed(self, change: Callable[[Impulses], Impulses]) -> HeadResponses:
        """With `change` applied to the impulses, in the plane and off it."""
        off_plane = self.off_plane and replace(
            self.off_plane, impulses=change(self.off_plane.impulses)
        )
        return replace(self, impulses=change(self.impulses), off_plane=off_plane)

    def reflected(self) -> HeadResponses:
        """With the sign of every azimuth changed."""
        off_plane = self.off_plane and replace(
            self.off_plane, azimuths=angles.wrap(-self.off_plane.azimuths)
        )
        return replace(self, azimuths=angles.wrap(-self.azimuths), off_plane=off_plane)

    def resampled(self, sample_rate: int) -> HeadResponses:
        """The same filters at another rate, later by a millisecond or two."""
        if sample_rate == self.sample_rate:
            return self
        from scipy.signal import resample_poly

        # Room for the anti-aliasing filter's ringing, which would otherwise be cut off unevenly.
        margin = 16 * self.sample_rate // min(sample_rate, self.sample_rate)

        def resample(impulses: Impulses) -> Impulses:
            padded = np.pad(impulses, ((0, 0), (margin, margin), (0, 0)))
            changed = resample_poly(padded, sample_rate, self.sample_rate, axis=1)
            return np.asarray(changed * (self.sample_rate / sample_rate))

        return replace(self.transformed(resample), sample_rate=sample_rate)


def within_elevations(elevations: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of these, in radians, a head keeps."""
    degrees = np.degrees(elevations).round(3)
    return np.asarray((degrees >= ELEVATION_LIMITS_DEG[0]) & (degrees <= ELEVATION_LIMITS_DEG[1]))
