"""A head's responses in and off the plane as one set, looked up by direction."""

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.angles import unit_vectors

Array = NDArray[np.float64]
LATERAL_WEIGHT = 9.0
"""An error in the angle from the ears' axis counts three times one round it, which they hardly
hear. So a head that was measured only at ear level answers from the same cone of confusion."""


class Listener:
    """All of a head's (directions, taps, microphones) `impulses`, on one clock."""

    def __init__(self, head: HeadResponses) -> None:
        self.sample_rate = head.sample_rate
        self._stretch = np.sqrt([1, LATERAL_WEIGHT if head.microphones == 2 else 1, 1])
        directions, sets = [unit_vectors(head.azimuths)], [head.impulses]
        if head.off_plane:
            directions.append(unit_vectors(head.off_plane.azimuths, head.off_plane.elevations))
            sets.append(head.off_plane.impulses)
        self.directions = np.concatenate(directions)
        """(directions, 3), with those at ear level first."""
        ahead, left, up = self.directions.T
        self.cones = np.arctan2(left, np.copysign(np.hypot(ahead, up), ahead))
        """For each, the azimuth at ear level that has the same delay between two ears."""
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
