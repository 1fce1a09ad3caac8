"""The robot's own voice, learnt while it speaks, and which bins hold somebody else's.

Speech is sparse, so a quieter person still outdoes the loudspeaker in some bins. Those are told by
their direction: the loudspeaker's sound reaches the microphones in the same way every time.
"""

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectra import FRAMES_PER_BLOCK

Array = NDArray[np.float32]
MEMORY = block_decay(8.0)
"""Of its speech. Pauses do not count."""
ECHO_DECAY = block_decay(0.05)
"""Of its power in a room of 0.7 s."""
LEAST_SHARE = 0.01
"""Of a bin's power, that must be unlike the loudspeaker's. With less, the bin's phase is its.
Chosen on the tuning half of `benchmarks.barge_in`."""


class OwnVoice:
    """Its spatial covariance in each bin, at whatever level it sounds."""

    def __init__(self, microphones: int, bins: int) -> None:
        self._microphones = microphones
        self._sum = np.zeros((microphones**2, bins), np.float32)
        self._echo = np.zeros(bins, np.float32)
        self._entries = pairs_of(microphones).entries

    def forget(self) -> None:
        """The microphones have moved, and the loudspeaker may not have."""
        self._sum.fill(0)

    def others(self, frames: Array, total: Array, noise: Array) -> Array:
        """From 0 to 1: how far each of a block's (rows, frames, bins) is another's sound.

        `total` is their mean, and `noise` the background's part of it. The block is learnt first,
        so that a loud new sound explains itself.
        """
        count = self._microphones
        self._sum = MEMORY * self._sum + total
        shape = self._sum / (self._sum[:count].sum(axis=0) + np.float32(1e-20))
        weights = shape * self._entries
        # With R its covariance at unit trace and X a frame's: tr(R X) is the power that is like
        # it, and 1 - tr(R R) the share of its own that is not, because of the room.
        diffuse = 1 - np.einsum("rb,rb->b", weights, shape)
        power = frames[:count].sum(axis=0)
        unlike = power - np.einsum("rb,rfb->fb", weights, frames)
        echoes = np.empty_like(power)
        for frame, now in enumerate(power):
            self._echo *= ECHO_DECAY ** (1 / FRAMES_PER_BLOCK)
            echoes[frame] = np.maximum(self._echo, now, out=self._echo)
        explained = diffuse * echoes + noise[:count].sum(axis=0) + LEAST_SHARE * power
        return np.asarray(1 - explained / np.maximum(unlike, explained), np.float32)
