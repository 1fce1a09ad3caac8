"""From blocks of samples to their foreground, and what can be said of it without a direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.foreground import Foreground, ForegroundStream, Use
from binaural_localization.cues.spectra import LEFT, RIGHT
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Activity
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.health import Health
from binaural_localization.localization.screening import screen
from binaural_localization.localization.wiring import Wiring

DROPOUT_BLOCKS = blocks_in(0.2)
"""Digital silence shorter than this is lost audio, and says nothing about the background."""


class Detection(NamedTuple):
    """What one block holds."""

    hit: bool
    """A source stands out in it, and the channels can be believed."""
    obstacle: Status | None
    """Why nothing can be located: a fault, or `MUTED`."""
    inverted: bool
    """Its polarity was the opposite of that expected, and has been corrected."""
    restlessness: float
    """Near 0 over steady noise, and 1 over babble."""


class FrontEnd:
    """Screening, foreground, wiring, activity and health, for one stream.

    It expects microphones up to `longest_delay` seconds apart, of opposite polarity if `inverted`.
    """

    def __init__(self, sample_rate: int, longest_delay: float, inverted: bool = False) -> None:
        self._foreground = ForegroundStream(sample_rate)
        self._wiring = Wiring(sample_rate, longest_delay, inverted)
        self._activity = Activity(sample_rate)
        self._health = Health(sample_rate)
        self._expects_inverted = inverted
        self._spoilt = False
        self._silent_blocks = DROPOUT_BLOCKS

    def interrupt(self) -> None:
        """Audio was lost. The next block's first frames would hear the cut as a click."""
        self._spoilt = True

    def hear(
        self,
        samples: NDArray[np.float32],
        uses: Sequence[Use],
        muted: bool = False,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> tuple[Foreground, list[Detection]]:
        """The foreground of the next (2, blocks, samples), in the polarity that is expected."""
        faults = screen(samples)
        uses = [self._use(use, fault, muted) for use, fault in zip(uses, faults, strict=True)]
        heard = self._foreground.hear(samples, uses)
        wiring, activity, health, detections = self._wiring, self._activity, self._health, []
        for index in range(len(uses)):
            levels = health.levels(heard, index)
            rise = (levels[0][LEFT] + levels[0][RIGHT]) / heard.backgrounds[index].power
            hit = activity.stands_out(heard, index, rise, threshold, wiring.inverted, uses[index])
            credible, fault = health.judge(heard, index, levels, faults[index], wiring.inverted)
            if fault in (None, Status.UNRELATED):
                if heard.energies[index]:
                    wiring.hear(heard.total[:, index], heard.covariance[:, index], credible)
                fault = Status.DELAYED if wiring.delayed else fault
            obstacle = fault or (Status.MUTED if muted else None)
            hit = hit and credible and not (obstacle or wiring.in_doubt)
            inverted = wiring.inverted != self._expects_inverted
            detections.append(Detection(hit, obstacle, inverted, activity.restlessness))
        inversions = [detection.inverted for detection in detections]
        return heard.inverted(inversions) if any(inversions) else heard, detections

    def _use(self, use: Use, fault: Status | None, muted: bool) -> Use:
        """What a block is good for: `use`, unless something spoils it or the block before."""
        self._silent_blocks = self._silent_blocks + 1 if fault is Status.SILENCE else 0
        spoilt, self._spoilt = self._spoilt, bool(fault) and self._silent_blocks < DROPOUT_BLOCKS
        if muted or self._spoilt:
            return Use.NOTHING
        return Use.SILENT if fault else Use.NOTHING if spoilt else use
