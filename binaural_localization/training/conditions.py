"""The noise and reverberation that the default cue set is trained and selected under."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve, diffuse_noise, reverberant_tail
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.cues.foreground import ForegroundStream, Use
from binaural_localization.cues.interface import Cues, CueSet
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.training.fitting import fit_nested

SAMPLE_RATE = 16_000
COUNT = 16
LEAD_BLOCKS = blocks_in(0.4)
SPEECH_BLOCKS = blocks_in(0.96)
SNR_DB = (0.0, 30.0)
RANKING_SNR_DB = (-12.0, 6.0)
"""In easier conditions nearly any bands will do, and those that survive noise look useless."""
DIRECT_TO_REVERBERANT_DB = (3.0, 20.0)
RT60 = (0.2, 0.7)
NOISE_CORNER_HZ = (150.0, 4000.0)
LEAST_VARIANCES = np.array([0.03, 3.0])
WIDENING = np.array([1.0, 3.0])
"""Of the phase and the ILD. Real rooms and noises disturb the ILD more than these conditions do."""


@dataclass(frozen=True, eq=False)
class Condition:
    """A source in a noisy room. Only its direct sound depends on its azimuth.

    Every azimuth is heard in the same conditions, so chance does not tell one from the next.
    """

    source: Audio
    surroundings: Audio

    def render(self, impulse: Audio) -> Audio:
        """(frames, 2): noise alone, then the source through the (taps, 2) `impulse`."""
        return convolve(self.source, impulse) + self.surroundings


def draw_conditions(
    rng: np.random.Generator,
    head: HeadResponses,
    count: int,
    speech: Sequence[Audio] = (),
    snr_db: tuple[float, float] = SNR_DB,
) -> list[Condition]:
    """Conditions spread from clean to hard, for a full-circle `head`. `speech` is mono, at the
    head's rate; without it the source is synthetic."""
    block = block_length(head.sample_rate)
    lead, length = LEAD_BLOCKS * block, SPEECH_BLOCKS * block
    snrs = np.linspace(*snr_db, count)
    ratios = rng.permutation(np.linspace(*DIRECT_TO_REVERBERANT_DB, count))
    corners = rng.permutation(np.geomspace(*NOISE_CORNER_HZ, count))
    conditions = []
    for snr, ratio, corner in zip(snrs, ratios, corners, strict=True):
        if speech:
            recording = speech[int(rng.integers(len(speech)))]
            source = np.resize(np.roll(recording, rng.integers(len(recording))), length)
        else:
            source = speech_like(rng, length / head.sample_rate, head.sample_rate)
        source = np.pad(source, (lead, 0))
        level = convolve(source, head.nearest(0.0))[lead:].std()
        noise = diffuse_noise(rng, head, len(source), corner) * 10 ** (-snr / 20)
        noise += rng.normal(0, 3e-3, noise.shape)
        tail = reverberant_tail(rng, head, rng.uniform(*RT60), ratio)
        conditions.append(Condition(source, convolve(source, tail) + level * noise))
    return conditions


def observe(cues: CueSet, audio: Audio, sample_rate: int, bands: NDArray[np.int64]) -> Cues:
    """The cues that a fresh localizer takes from (frames, 2) `audio`."""
    block = block_length(sample_rate)
    count = len(audio) // block
    samples = np.ascontiguousarray(audio[: count * block].T, np.float32).reshape(2, count, block)
    heard = ForegroundStream(sample_rate).hear(samples, [Use.STILL] * count)
    return cues.open(sample_rate, bands).observe(heard)


def observe_conditions(cues: CueSet, conditions: Sequence[Condition], impulse: Audio) -> Cues:
    """Every band's cues while the source sounds: `SPEECH_BLOCKS` blocks per condition."""
    bands = np.arange(len(cues.centres))
    each = [
        observe(cues, condition.render(impulse), SAMPLE_RATE, bands) for condition in conditions
    ]
    return Cues(
        np.concatenate([part.values[LEAD_BLOCKS:] for part in each]),
        np.concatenate([part.weights[LEAD_BLOCKS:] for part in each]),
    )


def fit_azimuth(cues: CueSet, conditions: Sequence[Condition], impulse: Audio) -> Mixtures:
    """Every band's mixture for the direction whose (taps, 2) response is `impulse`."""
    heard = observe_conditions(cues, conditions, impulse)
    fitted = fit_nested(heard.values[:, 0], heard.weights[:, 0], cues.circular, LEAST_VARIANCES)
    return replace(fitted, variances=fitted.variances * WIDENING)
