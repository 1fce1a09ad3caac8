"""What each cue set is trained on: the one part of training in which they differ."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.acoustics.direct_sound import interaural_differences
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.acoustics.synthetic import coloured_noise, speech_like
from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.cues.cepstrum import CepstrumCues
from binaural_localization.cues.gammatone import ILD, ITD, GammatoneCues
from binaural_localization.cues.interface import Cues, CueSet
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.training import conditions
from binaural_localization.training.fitting import fit_by_criteria, joined
from binaural_localization.training.selection import Ranking, Trials, rank_by_error, rank_greedily
from binaural_localization.training.steered import Templates, balanced, fit_scatter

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


Spread = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]], str], list[Any]]
"""Calls a function with each set of arguments, perhaps in parallel, as a stage of that name."""
ROOMS = 24
FACINGS = angles.grid(6 * ROOMS).reshape(-1, ROOMS).T
"""(rooms, 6): the default cue set is fitted in each room with the talker at these azimuths."""
RANKING_ROOMS, RANKING_AZIMUTHS = 12, 36


@dataclass(frozen=True, eq=False)
class RoomRecipe:
    """The default: short sounds in many noisy rooms, and bands ranked in others."""

    cues: SpectralCues
    circle: HeadResponses
    fitting: list[conditions.Condition]
    ranking: list[conditions.Condition]

    def fit(self, head: HeadResponses, spread: Spread) -> Mixtures:
        """Every band's mixture for each of the head's directions."""
        listener = Listener(self.circle)
        calls = [(self.cues, listener, *pair) for pair in zip(self.fitting, FACINGS, strict=True)]
        heard = [scene for room in spread(_hear, calls, "Fitting mixtures") for scene in room]
        all_round = Templates.of(self.cues, listener, self.circle.azimuths)
        scenes = [
            (cues, int(angles.distance(self.circle.azimuths, a).argmin())) for cues, a in heard
        ]
        scatter = fit_scatter(all_round, scenes, self.cues.log_floor)
        own = Listener(replace(head, off_plane=self.circle.off_plane))
        return scatter.mixtures(Templates.of(self.cues, own, head.azimuths))

    def hear(self, head: HeadResponses, spread: Spread) -> dict[int, Cues]:
        """Trials for ranking, by the index of their direction. These take turns at the rooms."""
        chosen = np.arange(len(head.azimuths))[:: max(1, len(head.azimuths) // RANKING_AZIMUTHS)]
        listener, parts = Listener(self.circle), min(3, len(chosen))
        groups = [chosen[turn % parts :: parts] for turn in range(len(self.ranking))]
        calls = [
            (self.cues, listener, room, head.azimuths[group])
            for room, group in zip(self.ranking, groups, strict=True)
        ]
        trials: dict[int, list[Cues]] = {index: [] for index in chosen.tolist()}
        for group, room in zip(groups, spread(_hear, calls, "Hearing new scenes"), strict=True):
            for index, (heard, _) in zip(group.tolist(), room, strict=True):
                trials[index].append(in_trials(heard, _TRIAL_BLOCKS))
        return {
            i: Cues(*map(np.concatenate, zip(*each, strict=True))) for i, each in trials.items()
        }

    def rank(self, trials: Trials) -> Ranking:
        return rank_greedily(trials)


def _hear(
    cues: CueSet, listener: Listener, room: conditions.Condition, azimuths: NDArray[np.float64]
) -> list[tuple[Cues, float]]:
    scenes = (room.render(listener, azimuth) for azimuth in azimuths)
    return [(conditions.observe(cues, audio), azimuth) for audio, azimuth in scenes]


@dataclass(frozen=True, eq=False)
class CleanRecipe:
    """The papers': clean speech, and bands ranked on further seconds of it in light noise."""

    cues: GammatoneCues | CepstrumCues
    fitting: Audio
    ranking: Audio
    seed: int

    def fit(self, head: HeadResponses, spread: Spread) -> Mixtures:
        """Every band's mixture for each of the head's directions."""
        calls = [(impulse,) for impulse in head.impulses]
        return joined(spread(self._fit, calls, "Fitting mixtures"), axis=1)

    def hear(self, head: HeadResponses, spread: Spread) -> dict[int, Cues]:
        """Trials for ranking, of a second each, by the index of their direction."""
        calls = [(self.ranking, impulse, RANKING_NOISE_DB) for impulse in head.impulses]
        heard = spread(self._cues, calls, "Hearing new scenes")
        return {index: in_trials(cues, blocks_in(1.0)) for index, cues in enumerate(heard)}

    def _fit(self, impulse: Audio) -> Mixtures:
        return fit_frames(self.cues, self._cues(self.fitting, impulse, SELF_NOISE_DB), self.seed)

    def rank(self, trials: Trials) -> Ranking:
        ranking = rank_by_error(trials)
        first_low = int(np.argmax(self.cues.centres[ranking.order] < _ANY_RATE_HZ))
        return replace(ranking, enough=max(ranking.enough, first_low + 1))

    def _cues(self, source: Audio, impulse: Audio, snr_db: tuple[float, float]) -> Cues:
        audio = convolve(source, impulse)
        levels = audio.std() * 10 ** (-np.linspace(*snr_db, len(audio)) / 20)
        audio += levels[:, None] * np.random.default_rng(self.seed).standard_normal(audio.shape)
        return frame_cues(self.cues, audio, _RATE)


Recipe = RoomRecipe | CleanRecipe


def recipe_for(
    cues: CueSet,
    head: HeadResponses,
    speech: Sequence[Audio],
    seed: int,
    tolerance: conditions.Tolerance,
) -> Recipe:
    """`head` covers the full circle; it and the mono `speech`, if any, are at the training rate."""
    rng = np.random.default_rng(seed)
    if isinstance(cues, GammatoneCues):
        widest_ms = 1e3 * np.abs(interaural_differences(head)[0]).max()
        cues = replace(cues, max_itd_ms=max(cues.max_itd_ms, math.ceil(11 * widest_ms) / 10))
    if isinstance(cues, GammatoneCues | CepstrumCues):
        fitting = (10 if isinstance(cues, GammatoneCues) else 4) * _RATE
        source = _clean_speech(rng, speech, fitting + 3 * _RATE)
        return CleanRecipe(cues, source[:fitting], source[fitting:], seed)
    assert isinstance(cues, SpectralCues)
    drawn, harder = (
        conditions.draw_conditions(rng, head, count, speech, snr_db, tolerance)
        for count, snr_db in (
            (ROOMS, conditions.SNR_DB),
            (RANKING_ROOMS, conditions.RANKING_SNR_DB),
        )
    )
    return RoomRecipe(balanced(cues, head), head, drawn, harder)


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
    return Cues._make(part[: count * blocks].reshape(count, -1, *part.shape[2:]) for part in heard)
