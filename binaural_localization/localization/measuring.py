"""From what was heard to what each block says about where a sound is. Nothing here is tracked."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from binaural_localization.localization.front_end import Detection
from binaural_localization.localization.hearing import Heard
from binaural_localization.model.model import Model
from binaural_localization.tracking.array_measurement import ArrayMeasurer
from binaural_localization.tracking.measurement import EarsMeasurer, Measurement, Measurer
from binaural_localization.tracking.movement import Movement
from binaural_localization.voices.block import Block


class Measured(NamedTuple):
    """One block."""

    movement: Movement
    measurement: Measurement | None
    detection: Detection
    block: Block | None = None
    """The sound itself, if it was asked for."""


class Measuring:
    """One stream, from its foreground up to the tracker."""

    def __init__(self, model: Model, sample_rate: int, tilt_towards: float = 0.0) -> None:
        self._cues = model.cues.open(sample_rate, model.bands)
        self._model, self._towards = model, tilt_towards
        self._evidence = _measurer(model, ()).evidence

    def measure(self, heard: Heard, with_sound: bool = False) -> Iterator[Measured]:
        """Each of the stream's next blocks."""
        samples, foreground, movements, detections, muted = heard
        cues = self._cues.observe(foreground)  # In silence too, for the state of its filters.
        evidence = self._evidence(cues) if any(foreground.energies) else None
        for index, (movement, detection) in enumerate(zip(movements, detections, strict=True)):
            obstacle, channels = detection.obstacle, detection.channels
            measurement = block = None
            if evidence and (own := evidence[index]) and not obstacle:
                measure = _measurer(self._model, channels.left_out).measure
                measurement = measure(own, movement.tilt, self._towards)
            if with_sound:
                count, faulty = len(samples), bool(obstacle and obstacle.is_fault)
                powers = foreground.total[:count, index], foreground.noise[:count, index]
                others = foreground.others[index]
                block = Block(samples[:, index], channels.signs, *powers, others, muted, faulty)
            yield Measured(movement, measurement, detection, block)


@lru_cache(maxsize=4)
def _measurer(model: Model, left_out: tuple[int, ...]) -> Measurer:
    """It holds nothing of a stream, so all streams share it."""
    if model.array is None:
        return EarsMeasurer(model)
    return ArrayMeasurer(model, model.array, model.array.without(left_out))
