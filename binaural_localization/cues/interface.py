"""What every cue set offers, so that all share the mixtures, the trainer and the tracker."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from binaural_localization.cues.foreground import Foreground


class Cues(NamedTuple):
    """The observations in some 40 ms blocks."""

    values: NDArray["np.floating[Any]"]
    """(blocks, frames per block, bands, values), with an array's pairs' bands one after another.
    Always finite."""
    weights: NDArray[np.float32]
    """(blocks, frames per block, bands): how far to trust each. A block of clear speech sums
    to about 1, and one of background alone to about 0."""


class CueStream(Protocol):
    """Turns one stream of audio into cues. How the blocks are batched changes nothing."""

    def observe(self, heard: Foreground) -> Cues:
        """The cues of the stream's next blocks."""
        ...


class CueSet(Protocol):
    """A frozen dataclass of settings, whose fields are stored in the model file as JSON."""

    @property
    def name(self) -> str:
        """As given to `binaural train --cues`."""
        ...

    @property
    def microphones(self) -> int:
        """How many it hears with."""
        ...

    @property
    def centres(self) -> NDArray[np.float64]:
        """Each band's centre frequency in Hz."""
        ...

    @property
    def dimensions(self) -> tuple[str, ...]:
        """The name and unit of each cue in a band."""
        ...

    @property
    def log_floor(self) -> float:
        """The least log density of an observation, which keeps an outlier from having a veto."""
        ...

    @property
    def sharpness(self) -> float:
        """Nats of log posterior per nat of mean log-likelihood, once enough has been heard."""
        ...

    def open(self, sample_rate: int, bands: NDArray[np.int64]) -> CueStream:
        """A stream of the cues in `bands` (indices into `centres`), in that order."""
        ...
