"""Whether the ears hear different things, and which of them hears anything."""

from typing import Any

import numpy as np

from binaural_localization.audio.timebase import block_decay
from binaural_localization.cues.foreground import Array
from binaural_localization.cues.spectra import REAL, bin_frequencies
from binaural_localization.localization.estimate import Status

# Chosen on tuning speech and on synthetic wind, rumble, tones and automatic gain.
MEMORY = block_decay(2.0)
"""Of sound. Pauses do not count."""
BAND_HZ = 250.0
"""Wide enough to steady the level of noise, and narrow enough to show a formant."""
LOWEST_PITCH_HZ = 100.0
"""Of most voices. What lies below is a band of its own."""
CONTRAST = 10.0
"""A power ratio between two such bands that noise does not reach by chance."""
LEAST_CONSISTENCY = 0.15
"""Of a bin's phase from block to block: 0 for unrelated channels, and 1 for a tone."""
PROOF = 5.0
"""Blocks in which an ear has heard a voice that the other has not."""


class Independence:
    """Blames an ear only for missing a sound that must have come through the air.

    Wind and rumble are as unrelated between two good ears as hiss is, but they fall with frequency.
    Automatic gain raises all frequencies alike. A voice raises some band far above a lower one.
    """

    def __init__(self, sample_rate: int) -> None:
        hertz = bin_frequencies(sample_rate)
        bands = (hertz // BAND_HZ).astype(int) + (hertz > LOWEST_PITCH_HZ)
        members = bands[:, None] == np.arange(bands[-1])
        self._pooling = (members / members.sum(axis=0)).astype(np.float32)
        self.forget()

    def forget(self) -> None:
        """The ears have been heard to agree."""
        self.fault: Status | None = None
        self._cross: Any = 0j
        self._trust: Any = 0.0
        self._agreement = self._most_agreement = 0.0
        self._voiced: Any = 0.0

    def hear(self, cross: Array, total: Array, noise: Array) -> None:
        """Take in a block with sound: its (2, bins) cross-spectrum, and (4, bins) covariances."""
        if self._is_consistent(cross[0] + 1j * cross[1]):
            self._voiced *= MEMORY
            return
        self._voiced = voiced = MEMORY * self._voiced + self._voices(total, noise)
        left, right = voiced > PROOF
        if left or right:
            dead = Status.DEAD_RIGHT if left else Status.DEAD_LEFT
            self.fault = Status.UNRELATED if left and right else dead

    def _is_consistent(self, cross: Array) -> bool:
        """Whether each bin keeps its phase, whatever that is: a room turns a tone's any way."""
        trust = np.abs(cross)
        self._agreement = MEMORY * self._agreement + np.sum(cross.conj() * self._cross).real
        self._most_agreement = MEMORY * self._most_agreement + np.sum(trust * self._trust)
        self._cross, self._trust = MEMORY * self._cross + cross, MEMORY * self._trust + trust
        return bool(self._agreement >= LEAST_CONSISTENCY * self._most_agreement)

    def _voices(self, total: Array, noise: Array) -> Array:
        """For each ear, 1 if it hears a voice, unless wind may be drowning that in the other."""
        power, background = (np.log(one[:REAL] @ self._pooling + 1e-30) for one in (total, noise))
        levels = np.array([power, np.maximum(power - background, 0)])
        # By how much both put each band above each other band.
        contrasts = (levels[..., :, None] - levels[..., None, :]).min(axis=0) > np.log(CONTRAST)
        voiced, windy = np.tril(contrasts).any(axis=(1, 2)), np.triu(contrasts).any(axis=(1, 2))
        drowned = np.any(windy & ~voiced)
        return np.asarray(voiced & ~drowned, np.float32)
