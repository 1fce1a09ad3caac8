"""From blocks of samples to what each says about where a sound is. Nothing here is tracked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.front_end import Detection, FrontEnd
from binaural_localization.model.model import Model
from binaural_localization.tracking.measurement import Measurement, measurer_for
from binaural_localization.tracking.movement import Movement, MovementDetector


class Heard(NamedTuple):
    """One block."""

    movement: Movement
    measurement: Measurement | None
    detection: Detection


class Hearing:
    """One stream, up to the tracker."""

    def __init__(self, model: Model, sample_rate: int) -> None:
        self.front_end = FrontEnd(sample_rate, model.longest_delay, model.inverted)
        self._cues = model.cues.open(sample_rate, model.bands)
        self._motion, self._measurer = MovementDetector(), measurer_for(model)

    def hear(
        self,
        samples: NDArray[np.float32],
        yaws: Sequence[float | None],
        muted: bool = False,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> list[Heard]:
        """The next (2, blocks, samples), given the head's yaw at the end of each block."""
        movements = [self._motion.advance(yaw) for yaw in yaws]
        uses = [movement.use for movement in movements]
        foreground, detections = self.front_end.hear(samples, uses, muted, threshold)
        measurements: Sequence[Measurement | None] = [None] * len(yaws)
        if any(foreground.energies):
            measurements = self._measurer.measure(self._cues.observe(foreground))
        return [
            Heard(movement, None if detection.obstacle else measurement, detection)
            for movement, measurement, detection in zip(
                movements, measurements, detections, strict=True
            )
        ]
