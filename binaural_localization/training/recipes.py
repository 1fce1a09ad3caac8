"""What each cue set is trained on: the one part of training in which they differ."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.acoustics.synthetic import coloured_noise, speech_like
from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.cues.cepstrum import CepstrumCues
from binaural_localization.cues.gammatone import ILD, ITD, GammatoneCues
from binaural_localization.cues.interface import Cues, CueSet
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.training import conditions
from binaural_localization.training.fitting import fit_by_criteria, joined
from binaural_localization.training.mirroring import interaural_differences
from binaural_localization.training.selection import Ranking, Trials, rank_by_error, rank_greedily

MOST_COMPONENTS = 20
LEAST_VARIANCES = {ITD: 1e-6, ILD: 1e-2}
LEAST_CEPSTRUM_VARIANCE = 1e-3
SELF_NOISE_DB = (35.0, 60.0)
"""Below the speech. Without it a symmetric head's mixture straight ahead is a spike that no real
recording hits."""
RANKING_NOISE_DB = (20.0, 20.0)
"""On clean speech most bands tie at no error, and the one band that is then enough is frail."""
_RATE = conditions.SAMPLE_RATE
_ANY_RATE_HZ = 3000.0
"""A model keeps a band below this, so that it hears streams of 8 kHz too."""
_TRIAL_BLOCKS = blocks_in(0.24)


@dataclass(frozen=True, eq=False)
class NoisyRecipe:
    """The default: short sounds in many noisy rooms, and bands ranked in others."""

    cues: CueSet
    fitting: list[conditions.Condition]
    ranking: list[conditions.Condition]

    def fit(self, impulse: Audio) -> Mixtures:
        """Every band's mixture for one direction."""
        return conditions.fit_azimuth(self.cues, self.fitting, impulse)

    def hear(self, impulse: Audio, turn: int) -> Cues:
        """One direction's trials for ranking. Directions take turns at the conditions."""
        heard = conditions.observe_conditions(self.cues, self.ranking[turn % 3 :: 3], impulse)
        return in_trials(heard, _TRIAL_BLOCKS)

    def rank(self, trials: Trials) -> Ranking:
        return rank_greedily(trials)


@dataclass(frozen=True, eq=False)
class CleanRecipe:
    """The papers': clean speech, and bands ranked on further seconds of it in light noise."""

    cues: GammatoneCues | CepstrumCues
    fitting: Audio
    ranking: Audio
    seed: int

    def fit(self, impulse: Audio) -> Mixtures:
        """Every band's mixture for one direction."""
        heard = self._cues(self.fitting, impulse, SELF_NOISE_DB)
        return fit_frames(self.cues, heard, self.seed)

    def hear(self, impulse: Audio, turn: int) -> Cues:
        """One direction's trials for ranking, of a second each."""
        return in_trials(self._cues(self.ranking, impulse, RANKING_NOISE_DB), blocks_in(1.0))

    def rank(self, trials: Trials) -> Ranking:
        ranking = rank_by_error(trials)
        first_low = int(np.argmax(self.cues.centres[ranking.order] < _ANY_RATE_HZ))
        return replace(ranking, enough=max(ranking.enough, first_low + 1))

    def _cues(self, source: Audio, impulse: Audio, snr_db: tuple[float, float]) -> Cues:
        audio = convolve(source, impulse)
        levels = audio.std() * 10 ** (-np.linspace(*snr_db, len(audio)) / 20)
        audio += levels[:, None] * np.random.default_rng(self.seed).standard_normal(audio.shape)
        return frame_cues(self.cues, audio, _RATE)


Recipe = NoisyRecipe | CleanRecipe


def recipe_for(cues: CueSet, head: HeadResponses, speech: Sequence[Audio], seed: int) -> Recipe:
    """`head` covers the full circle; it and the mono `speech`, if any, are at the training rate."""
    rng = np.random.default_rng(seed)
    if isinstance(cues, GammatoneCues):
        widest_ms = 1e3 * np.abs(interaural_differences(head)[0]).max()
        cues = replace(cues, max_itd_ms=max(cues.max_itd_ms, math.ceil(11 * widest_ms) / 10))
    if isinstance(cues, GammatoneCues | CepstrumCues):
        fitting = (10 if isinstance(cues, GammatoneCues) else 4) * _RATE
        source = _clean_speech(rng, speech, fitting + 3 * _RATE)
        return CleanRecipe(cues, source[:fitting], source[fitting:], seed)
    drawn = conditions.draw_conditions(rng, head, conditions.COUNT, speech)
    harder = conditions.draw_conditions(rng, head, 12, speech, conditions.RANKING_SNR_DB)
    return NoisyRecipe(cues, drawn, harder)


def carried_bands(cues: CueSet, sample_rate: int) -> NDArray[np.int64]:
    """The bands that responses measured at `sample_rate` say anything about."""
    reach = 2.0 if isinstance(cues, CepstrumCues) else 1.05
    return np.flatnonzero(reach * cues.centres <= sample_rate / 2)


def frame_cues(cues: GammatoneCues | CepstrumCues, audio: Audio, sample_rate: int) -> Cues:
    """Every band's cues of (frames, 2) `audio`, each weighted 1 or 0 as in the papers."""
    block = block_length(sample_rate)
    samples = np.ascontiguousarray(audio[: len(audio) // block * block].T, np.float32)
    bands = np.arange(len(cues.centres))
    # A stream of the cepstrum measures only the widest of its bands.
    groups = bands[:, None] if isinstance(cues, CepstrumCues) else bands[None]
    parts = [cues.open(sample_rate, g).frames(samples.reshape(2, -1, block)) for g in groups]
    return Cues(*(np.concatenate(arrays, axis=2) for arrays in zip(*parts, strict=True)))


def fit_frames(cues: CueSet, heard: Cues, seed: int) -> Mixtures:
    """One direction's mixtures: up to 20 components per subband, or one for the cepstrum."""
    floors = [LEAST_VARIANCES.get(name, LEAST_CEPSTRUM_VARIANCE) for name in cues.dimensions]
    most = 1 if isinstance(cues, CepstrumCues) else MOST_COMPONENTS
    values, weights = np.concatenate(heard.values), np.concatenate(heard.weights)
    # A band in which next to nothing was measured still needs a mixture.
    usable = (weights > 0) | (weights.sum(axis=0) < 2)
    bands = [values[rows, band] for band, rows in enumerate(usable.T)]
    return joined([fit_by_criteria(each, np.array(floors), most, seed) for each in bands], axis=0)


def without_pauses(recording: Audio, sample_rate: int) -> Audio:
    """Mono speech at unit power, less each tenth of a second that is 20 dB below its mean."""
    step = sample_rate // 10
    pieces = (recording - recording.mean())[: len(recording) // step * step].reshape(-1, step)
    power = np.mean(pieces**2, axis=1)
    kept = pieces[power >= 0.01 * power.mean()].ravel()
    return np.asarray(kept / kept.std())


def _clean_speech(rng: np.random.Generator, speech: Sequence[Audio], frames: int) -> Audio:
    if speech:
        talk = np.concatenate([without_pauses(recording, _RATE) for recording in speech])
        seconds = np.array_split(talk, max(1, len(talk) // _RATE))
        return np.resize(
            np.concatenate([seconds[i] for i in rng.permutation(len(seconds))]), frames
        )
    # No recording is ever silent between its words.
    return speech_like(rng, frames / _RATE, _RATE) + 0.01 * coloured_noise(rng, frames, _RATE)


def in_trials(heard: Cues, blocks: int) -> Cues:
    """Cues regrouped as (trials, frames, bands, ...), with `blocks` blocks in each trial."""
    count = len(heard.values) // blocks
    return Cues(*(part[: count * blocks].reshape(count, -1, *part.shape[2:]) for part in heard))
