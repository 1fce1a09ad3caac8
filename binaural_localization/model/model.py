"""What the localizer knows about one head."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.cues.gammatone import ITD
from binaural_localization.cues.interface import CueSet
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.model.array import SPEED_OF_SOUND, MicrophoneArray
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.model.steering import best_delays

AZIMUTHS = 72
MEASURED_RATE = 16_000
"""Hz, of training and so of `Measurements`."""
LONGEST_DELAY = 0.5 / SPEED_OF_SOUND
"""Seconds across the widest pair of microphones, for a model that knows nothing of delays."""


class Measurements(NamedTuple):
    """The direct sounds that a model was made from, kept so that it can be fitted anew."""

    directions: NDArray[np.float32]
    """(count, 2): the azimuth and the elevation, in radians."""
    impulses: NDArray[np.float16]
    """(count, taps, microphones) at `MEASURED_RATE`, left ear first."""


@dataclass(frozen=True, eq=False)
class Model:
    """Mixtures for the selected subbands of one cue set, round the full circle."""

    cues: CueSet
    bands: NDArray[np.int64]
    """The selected bands, as indices into `cues.centres`, in the order of `mixtures`. An array
    has these bands' mixtures for each of its pairs in turn."""
    mixtures: Mixtures
    measured_azimuths: NDArray[np.float64]
    """Radians. The other directions are interpolated or mirrored."""
    origin: str = ""
    """Where the head's responses came from, for people to read."""
    expansion: NDArray[np.float32] | None = None
    """(the mixtures' azimuths, `scored_azimuths`): what spreads their log-likelihoods round the
    circle, for a model that has mixtures at only some azimuths. An array's spreads each pair's in
    turn, over a circle at each of its elevations."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """How it was trained and what it scored, as plain JSON values. Never used to localize."""
    generic: bool = False
    """Meant for heads other than the measured one, so less sure about front and back."""
    measurements: Measurements | None = None
    array: MicrophoneArray | None = None
    """None for two ears."""

    @property
    def microphones(self) -> int:
        """The columns of the audio that it takes."""
        return self.cues.microphones

    @property
    def hears_all_round(self) -> bool:
        """Whether no direction is like its mirror image, as it is for two ears or a line."""
        return self.array is not None and self.array.broadside is None

    @property
    def tells_elevation(self) -> bool:
        return self.array is not None and self.array.tells_elevation

    @property
    def azimuths(self) -> NDArray[np.float64]:
        """The direction of each entry of a posterior: entry i of N is 2πi/N, in (-π, π]."""
        return angles.grid(AZIMUTHS)

    @property
    def scored_azimuths(self) -> NDArray[np.float64]:
        """The even steps at which sound is scored: finer for microphones that are further apart."""
        if self.array:
            return self.azimuths
        columns = self.mixtures.weights if self.expansion is None else self.expansion
        return angles.grid(columns.shape[1])

    @property
    def inverted(self) -> bool:
        """Whether its ears have opposite polarity."""
        return self._wiring[1]

    @property
    def inversions(self) -> tuple[bool, ...]:
        """For each microphone, whether its polarity is the opposite of the first one's."""
        inverted = self.array.inverted if self.array else (1,) * self.inverted
        return tuple(one in inverted for one in range(self.microphones))

    @property
    def longest_delay(self) -> float:
        """The most seconds by which one microphone hears a sound before another."""
        return self._wiring[0]

    @cached_property
    def sounds_different_behind(self) -> bool:
        """Whether any direction's levels, or other cues, differ from its mirror image's."""
        if self.array:
            return self.hears_all_round
        cues = np.hstack(list(self.mixtures.peaks()[:, :, 0])).T
        cues = cues if self.expansion is None else cues @ self.expansion
        count = cues.shape[1]
        return not np.allclose(cues, cues[:, (count // 2 - np.arange(count)) % count], atol=1e-2)

    @cached_property
    def _wiring(self) -> tuple[float, bool]:
        if self.array:
            return self.array.aperture / SPEED_OF_SOUND, bool(self.array.inverted)
        steering = self.mixtures.steering
        if steering is not None and isinstance(self.cues, SpectralCues):
            phasors = np.exp(1j * np.hstack(list(steering)))
            delays, inverted = best_delays(phasors, self.cues.slots[self.bands].ravel())
            return float(np.abs(delays).max()), inverted
        if self.cues.dimensions[0] == ITD:
            longest_ms = np.abs(self.mixtures.peaks()[:, :, 0, 0]).max(axis=1)
            return float(np.median(longest_ms)) / 1000, False
        return LONGEST_DELAY, False
