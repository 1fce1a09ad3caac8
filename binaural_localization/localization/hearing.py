"""From blocks of samples to what each says about where a sound is. Nothing here is tracked."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.front_end import Detection, FrontEnd
from binaural_localization.model.model import Model
from binaural_localization.tracking.array_measurement import ArrayMeasurer
from binaural_localization.tracking.measurement import EarsMeasurer, Measurement, Measurer
from binaural_localization.tracking.movement import Movement, MovementDetector
from binaural_localization.voices.block import Block


class Heard(NamedTuple):
    """One block."""

    movement: Movement
    measurement: Measurement | None
    detection: Detection
    block: Block | None = None
    """The sound itself, if it was asked for."""


class Hearing:
    """One stream, up to the tracker."""

    def __init__(self, model: Model, sample_rate: int, tilt_towards: float = 0.0) -> None:
        self.with_sound = False
        """Whether to pass the sound itself on."""
        positions = model.array.positions if model.array else None
        self.front_end = FrontEnd(sample_rate, model.longest_delay, model.inversions, positions)
        self._cues = model.cues.open(sample_rate, model.bands)
        self._model, self._motion, self._towards = model, MovementDetector(), tilt_towards
        self._evidence = _measurer(model, ()).evidence

    def hear(
        self,
        samples: NDArray[np.float32],
        yaws: Sequence[float | None],
        muted: bool = False,
        threshold: float = DEFAULT_THRESHOLD,
        tilts: Sequence[float | None] | None = None,
        speaking: bool = False,
    ) -> list[Heard]:
        """The next (microphones, blocks, samples), given the head's angles at each block's end."""
        movements = list(map(self._motion.advance, yaws, tilts or repeat(None)))
        uses = [movement.use for movement in movements]
        foreground, detections = self.front_end.hear(samples, uses, muted, threshold, speaking)
        evidence = None
        if any(foreground.energies):
            evidence = self._evidence(self._cues.observe(foreground))
        heard = []
        for index, (movement, detection) in enumerate(zip(movements, detections, strict=True)):
            obstacle, channels = detection.obstacle, detection.channels
            measurement = block = None
            if evidence and (own := evidence[index]) and not obstacle:
                measure = _measurer(self._model, channels.left_out).measure
                measurement = measure(own, movement.tilt, self._towards)
            if self.with_sound:
                count, faulty = len(samples), bool(obstacle and obstacle.is_fault)
                powers = foreground.total[:count, index], foreground.noise[:count, index]
                others = foreground.others[index]
                block = Block(samples[:, index], channels.signs, *powers, others, muted, faulty)
            heard.append(Heard(movement, measurement, detection, block))
        return heard


@lru_cache(maxsize=4)
def _measurer(model: Model, left_out: tuple[int, ...]) -> Measurer:
    """It holds nothing of a stream, so all streams share it."""
    if model.array is None:
        return EarsMeasurer(model)
    return ArrayMeasurer(model, model.array, model.array.without(left_out))
