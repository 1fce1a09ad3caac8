"""From blocks of samples to their foreground, and what can be said of it without a model."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.cues.foreground import Foreground
from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.front_end import Detection, FrontEnd
from binaural_localization.model.model import Model
from binaural_localization.tracking.movement import Movement, MovementDetector


class Heard(NamedTuple):
    """Some blocks."""

    samples: NDArray[np.float32]
    """As they came. The foreground's are rewired."""
    foreground: Foreground
    movements: list[Movement]
    detections: list[Detection]
    muted: bool


class Hearing:
    """One stream, up to its cues."""

    def __init__(self, model: Model, sample_rate: int) -> None:
        positions = model.array.positions if model.array else None
        self.front_end = FrontEnd(sample_rate, model.longest_delay, model.inversions, positions)
        self._motion = MovementDetector()

    def hear(
        self,
        samples: NDArray[np.float32],
        yaws: Sequence[float | None],
        muted: bool = False,
        threshold: float = DEFAULT_THRESHOLD,
        tilts: Sequence[float | None] | None = None,
        speaking: bool = False,
    ) -> Heard:
        """The next (microphones, blocks, samples), given the head's angles at each block's end."""
        movements = list(map(self._motion.advance, yaws, tilts or repeat(None)))
        uses = [movement.use for movement in movements]
        foreground, detections = self.front_end.hear(samples, uses, muted, threshold, speaking)
        return Heard(samples, foreground, movements, detections, muted)
