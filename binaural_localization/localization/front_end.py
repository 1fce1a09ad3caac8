"""From blocks of samples to their foreground, and what can be said of it without a direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.cues.foreground import Foreground, ForegroundStream, Use
from binaural_localization.localization.activity import DEFAULT_THRESHOLD, Activity
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.microphones import Channels, MicrophoneWatch
from binaural_localization.localization.screening import screen

DROPOUT_BLOCKS = blocks_in(0.2)
"""Digital silence shorter than this is lost audio, and says nothing about the background."""


class Detection(NamedTuple):
    """What one block holds."""

    hit: bool
    """A source stands out in it, and the channels can be believed."""
    obstacle: Status | None
    """Why nothing can be located: a fault, or `MUTED`."""
    restlessness: float
    """Near 0 over steady noise, and 1 over babble."""
    channels: Channels


class FrontEnd:
    """Screening, foreground, wiring, activity and health, for one stream.

    It expects microphones up to `longest_delay` seconds apart, one for each of the `inversions`
    of polarity, and at `positions` if those are known.
    """

    def __init__(
        self,
        sample_rate: int,
        longest_delay: float,
        inversions: Sequence[bool] = (False, False),
        positions: NDArray[np.float64] | None = None,
    ) -> None:
        self._foreground = ForegroundStream(sample_rate, len(inversions))
        self._microphones = MicrophoneWatch(sample_rate, longest_delay, inversions, positions)
        self._activity = Activity(sample_rate, longest_delay)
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
        speaking: bool = False,
    ) -> tuple[Foreground, list[Detection]]:
        """The foreground of the next (microphones, blocks, samples), in the polarity that is
        expected, and with zeros for those that are left out."""
        screened, microphones, activity = screen(samples), self._microphones, self._activity
        heard, detections = self._foreground.begin(samples), []
        rewired = False
        for index, (fault, flat) in enumerate(screened):
            if microphones.exclude(flat):
                self._foreground.leave_out(microphones.channels.left_out)
            use, lead = self._use(uses[index], fault, muted), microphones.lead
            self._foreground.step(heard, use, speaking)
            inverted, (first, second) = lead.wiring.inverted, lead.ends
            block, power, credible = microphones.examine(heard, index, fault, not speaking)
            noises = heard.noise_powers[index]
            rise = power / (noises[first] + noises[second])
            hit = activity.stands_out(block, rise, threshold, inverted, use)
            obstacle = microphones.fault or (Status.MUTED if muted else None)
            hit = hit and credible and not (obstacle or microphones.in_doubt)
            channels = microphones.channels
            detections.append(Detection(hit, obstacle, activity.restlessness, channels))
            rewired = rewired or channels.inverted or bool(channels.left_out)
        if rewired:
            heard = heard.rewired(np.array([d.channels.signs for d in detections], np.float32).T)
        return heard, detections

    def _use(self, use: Use, fault: Status | None, muted: bool) -> Use:
        """What a block is good for: `use`, unless something spoils it or the block before."""
        self._silent_blocks = self._silent_blocks + 1 if fault is Status.SILENCE else 0
        spoilt, self._spoilt = self._spoilt, bool(fault) and self._silent_blocks < DROPOUT_BLOCKS
        if muted or self._spoilt:
            return Use.NOTHING
        return Use.SILENT if fault else Use.NOTHING if spoilt else use
