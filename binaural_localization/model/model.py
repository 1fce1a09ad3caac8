"""What the localizer knows about one head."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.cues.gammatone import ITD
from binaural_localization.cues.interface import CueSet
from binaural_localization.model.mixtures import Mixtures

LONGEST_DELAY = 0.5 / 343
"""Seconds across the widest pair of microphones, for a model that knows nothing of delays."""


@dataclass(frozen=True, eq=False)
class Model:
    """Mixtures for the selected subbands of one cue set, round the full circle."""

    cues: CueSet
    bands: NDArray[np.int64]
    """The selected bands, as indices into `cues.centres`, in the order of `mixtures`."""
    mixtures: Mixtures
    measured_azimuths: NDArray[np.float64]
    """Radians. The other directions are interpolated or mirrored."""
    origin: str = ""
    """Where the head's responses came from, for people to read."""
    expansion: NDArray[np.float32] | None = None
    """(the mixtures' azimuths, `azimuths`): the spline that interpolates the log posterior, for a
    model that has mixtures at only some azimuths."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """How it was trained and what it scored, as plain JSON values. Never used to localize."""
    generic: bool = False
    """Meant for heads other than the measured one, so less sure about front and back."""

    @property
    def azimuths(self) -> NDArray[np.float64]:
        """The direction of each entry of a posterior: entry i of N is 2πi/N, in (-π, π]."""
        columns = self.mixtures.weights if self.expansion is None else self.expansion
        return angles.grid(columns.shape[1])

    @property
    def inverted(self) -> bool:
        """Whether its ears have opposite polarity, as its lowest band's phase tells."""
        if not self.cues.circular[0]:
            return False
        lowest = np.argmin(self.bands)
        resultant = self.mixtures.weights[lowest] * np.cos(self.mixtures.means[lowest, :, :, 0])
        return bool(resultant[0].sum() < 0)

    @property
    def longest_delay(self) -> float:
        """The most seconds by which one ear hears a sound before the other."""
        firsts, centres = self.mixtures.peaks()[:, :, 0, 0], self.cues.centres[self.bands]
        if self.cues.circular[0]:
            # Up to 1.5 kHz a phase can be followed from one azimuth to the next.
            low = centres <= max(1500, centres.min())
            phases = np.unwrap(angles.wrap(firsts[low] + math.pi * self.inverted))
            return float(np.median(np.abs(phases).max(axis=1) / (math.tau * centres[low])))
        if self.cues.dimensions[0] == ITD:
            return float(np.median(np.abs(firsts).max(axis=1))) / 1000
        return LONGEST_DELAY
