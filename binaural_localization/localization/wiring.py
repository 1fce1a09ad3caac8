"""The polarity and the delay between the channels, from their long-term cross-correlation."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft

from binaural_localization.audio.timebase import block_decay, blocks_in
from binaural_localization.cues.foreground import Array
from binaural_localization.cues.spectra import FIRST_BIN, REAL, bin_frequencies, window_length
from binaural_localization.localization.correlation import unsubtracted

# Those without a source were chosen on the tuning half of `benchmarks.world`.
MEMORY_SECONDS = 2.0
"""Of sound: a phrase, in which many pitches are heard. Pauses do not count."""
MEMORY, MEMORY_BLOCKS = block_decay(MEMORY_SECONDS), blocks_in(MEMORY_SECONDS)
PRIOR_TRUST = 0.3
"""Added to each bin's, so that one faint frame is not perfectly coherent."""
LOWEST_HZ = 400.0
"""Below this, standing waves and the microphones' own high-pass filters turn the phase."""
SHADOW_HZ = 2000.0
"""Above this, a head shadows the far ear so well that a wall's echo there outdoes the talker."""
SIZE_TOLERANCE = 1.3
"""How many times its model's size a head may be."""
POLARITY_MARGIN = 4.0
"""Standard deviations of chance by which the other polarity must fit better."""
DELAY_RATIO = 3.5
"""How many times better an impossible delay must fit than any possible one."""
PROOF_BLOCKS = blocks_in(0.2)
"""Of sound, for which either must hold. One onset may fit anything."""
NEWS = 0.4
"""While nothing is in doubt, the peaks are compared once this share of the memory is new."""
LAGS = 512
"""Over a frame's 32 ms: two to the shortest period."""


class Wiring:
    """Compares the peaks of a generalized cross-correlation (Knapp and Carter 1976).

    Each bin counts by its coherence, so for at most one however long it sounds. A tone, whose
    phase a room may turn any way, therefore never outweighs chance.
    """

    def __init__(self, sample_rate: int, longest_delay: float, inverted: bool) -> None:
        self.inverted = inverted
        """Whether the channels have opposite polarity."""
        self.delayed = False
        """Whether they are further apart in time than the microphones can put them."""
        self.in_doubt = False
        """Whether another wiring fits better, but is not yet proven."""
        hertz = bin_frequencies(sample_rate)
        high_pass = hertz**2 / (hertz**2 + LOWEST_HZ**2)
        shadow = hertz / SHADOW_HZ
        self._emphases = high_pass / np.array([np.hypot(1, shadow), 1 + shadow**4], np.float32)
        lag = window_length(sample_rate) / sample_rate / LAGS
        self._reach = math.ceil(SIZE_TOLERANCE * longest_delay / lag)
        self._from_earliest = np.roll(np.arange(LAGS), self._reach)
        self._unread: list[tuple[Array, Array]] = []
        self._cross = np.zeros(len(hertz), np.complex64)
        self._latest = np.zeros((0, len(hertz)), np.complex64)
        self._trust = np.zeros(len(hertz), np.float32)
        self._blocks = 0.0
        self._proof = 0

    def hear(self, total: Array, foreground: Array, related: bool) -> None:
        """Take in a block with sound: its (4, bins) `Foreground.total` and `.covariance`.

        Unless the channels are `related`, they have no polarity.
        """
        self._unread.append((total, foreground))
        if self.in_doubt or len(self._unread) > NEWS * self._blocks:
            self._accumulate()
            self._compare(related)

    def _accumulate(self) -> None:
        total, foreground = np.array(self._unread).transpose(1, 2, 0, 3)
        real, imaginary = unsubtracted(total, foreground)
        each = real + 1j * imaginary
        self._latest = np.concatenate((self._latest, each))[-MEMORY_BLOCKS:]
        kept = MEMORY ** len(self._unread)
        self._cross = kept * self._cross + each.sum(axis=0)
        self._trust = kept * self._trust + np.hypot(*foreground[REAL:]).sum(axis=0)
        self._blocks = kept * self._blocks + len(self._unread)
        self._unread = []

    def _compare(self, related: bool) -> None:
        weights = self._emphases / (self._trust + PRIOR_TRUST)
        weighted = weights * self._cross
        whole, unshadowed = self._correlations(weighted)
        # The transform counts each bin twice.
        chance = 2 * math.sqrt(np.vdot(weighted[0], weighted[0]).real / 2 + PRIOR_TRUST)
        count = 2 * self._reach + 1
        possible, impossible = np.maximum.reduceat(np.abs(unshadowed), (0, count)).tolist()
        contrary = self._contrary(whole) / chance
        # Talkers in several places add their troughs, but not their peaks. A block has one talker.
        if contrary > POLARITY_MARGIN / 2:
            contrary *= self._contrary(self._correlations(weights[0] * self._latest)) > 0
        late = impossible > possible
        self.delayed &= late
        # The case against the wiring as it is taken to be, where 1 is enough.
        case = impossible / (DELAY_RATIO * possible + 1e-9) if late else contrary / POLARITY_MARGIN
        self._proof = self._proof + (case > 1) if case > 0.5 else 0
        self.in_doubt = case > (0.5 if self._blocks < 2 * PROOF_BLOCKS else 1) and not self.delayed
        if self._proof >= PROOF_BLOCKS and (late or related):
            self.delayed, self.inverted = late, self.inverted != (not late)
            self._proof, self.in_doubt = 0, False

    def _correlations(self, crosses: NDArray[np.complex64]) -> Array:
        """Of (rows, bins) cross-spectra, from the earliest possible delay on."""
        spectra = np.zeros((len(crosses), LAGS // 2 + 1), np.complex64)
        spectra[:, FIRST_BIN : FIRST_BIN + crosses.shape[1]] = crosses
        return np.asarray(irfft(spectra, norm="forward").take(self._from_earliest, 1))

    def _contrary(self, correlations: Array) -> float:
        """By how much the other polarity's peak is higher, summed over the correlations."""
        possible = correlations[..., : 2 * self._reach + 1]
        upright = float(np.sum(possible.max(axis=-1) + possible.min(axis=-1)))
        return upright if self.inverted else -upright
