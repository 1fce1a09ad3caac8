"""From blocks of samples to what each says about where a sound is. Nothing here is tracked."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.cues.foreground import Foreground
from binaural_localization.cues.interface import Cues
from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.front_end import Detection, FrontEnd
from binaural_localization.model.model import Model
from binaural_localization.tracking.array_measurement import ArrayMeasurer
from binaural_localization.tracking.measurement import EarsMeasurer, Measurement, Measurer, Tilt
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
        _measurer(model, ())  # Now, so that the first sound does not wait for it.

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
        movements = list(map(self._motion.advance, yaws, tilts or [None] * len(yaws)))
        uses = [movement.use for movement in movements]
        foreground, detections = self.front_end.hear(samples, uses, muted, threshold, speaking)
        measurements: Sequence[Measurement | None] = [None] * len(yaws)
        if any(foreground.energies):
            measurements = self._measure(self._cues.observe(foreground), movements, detections)
        blocks: Sequence[Block | None] = [None] * len(yaws)
        if self.with_sound:
            blocks = _blocks(samples, foreground, detections, muted)
        return [
            Heard(movement, None if detection.obstacle else measurement, detection, block)
            for movement, measurement, detection, block in zip(
                movements, measurements, detections, blocks, strict=True
            )
        ]

    def _measure(
        self, cues: Cues, movements: list[Movement], detections: list[Detection]
    ) -> list[Measurement | None]:
        tilts = [Tilt(round(math.degrees(each.tilt)), self._towards) for each in movements]
        found: list[Measurement | None] = []
        for left_out, run in groupby([detection.left_out for detection in detections]):
            part = slice(len(found), len(found) + len([*run]))
            own = Cues(cues.values[part], cues.weights[part])
            found += _measurer(self._model, left_out).measure(own, tilts[part])
        return found


def _blocks(
    samples: NDArray[np.float32], foreground: Foreground, detections: list[Detection], muted: bool
) -> list[Block]:
    count, blocks = len(samples), []
    for index, detection in enumerate(detections):
        own, signs = samples[:, index], (1.0,) * count
        if detection.inverted or detection.left_out:
            products = np.einsum("ms,ms->m", own, foreground.samples[:, index]).tolist()
            signs = tuple(
                0.0 if one in detection.left_out else -1.0 if product < 0 else 1.0
                for one, product in enumerate(products)
            )
        powers = foreground.total[:count, index], foreground.noise[:count, index]
        faulty = bool(detection.obstacle and detection.obstacle.is_fault)
        blocks.append(Block(own, signs, *powers, muted, faulty))
    return blocks


@lru_cache(maxsize=4)
def _measurer(model: Model, left_out: tuple[int, ...]) -> Measurer:
    """It holds nothing of a stream, so all streams share it."""
    if model.array is None:
        return EarsMeasurer(model)
    return ArrayMeasurer(model, model.array, model.array.without(left_out))
