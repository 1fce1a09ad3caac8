"""An array's model: the default cue set's mixtures, for each pair of its microphones.

A pair hears many directions alike. So it has mixtures for only a few, whose log-likelihoods give
all the others' by a matrix: an interpolative decomposition (Cheng and others, 2005).
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpstrf

from binaural_localization import angles
from binaural_localization.acoustics.array import AZIMUTHS, ELEVATIONS, filled_in, fit_array
from binaural_localization.acoustics.direct_sound import direct_sound
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectral import SpectralCues
from binaural_localization.errors import BinauralError
from binaural_localization.model.array import SPEED_OF_SOUND, MicrophoneArray
from binaural_localization.model.mixtures import Mixtures, Scorer
from binaural_localization.model.model import Measurements, Model
from binaural_localization.model.steering import WIDEST_STEP
from binaural_localization.training import conditions
from binaural_localization.training.recipes import FACINGS, ROOMS, Spread, carried_bands
from binaural_localization.training.steered import Templates, direct_cues, fit_scatter

MOST_KEPT = 96
"""Directions for a pair. Bare microphones need about a quarter of these, and a shell more."""
TOLERANCE = 0.03
"""The error that the others' log-likelihoods may have, as a share of their spread."""
PROBES = 48
"""Observations in each band, on which the directions are chosen."""


def train_array(
    responses: HeadResponses, speech: Sequence[Audio], seed: int, spread: Spread
) -> Model:
    """From responses at any azimuths and heights. Their geometry need not be known."""
    measured = direct_sound(responses).resampled(conditions.SAMPLE_RATE)
    array = fit_array(measured)
    if array.is_upright or not array.aperture:
        raise BinauralError(
            "The microphones hear every azimuth with the same delays. At least two must be side "
            "by side: check their positions, or that the responses have their delays left in."
        )
    head, rng = filled_in(measured, array, AZIMUTHS, ELEVATIONS), np.random.default_rng(seed)
    listener, pairs = Listener(head), pairs_of(head.microphones)
    cues = SpectralCues(microphones=head.microphones)
    direct = [direct_cues(cues, listener.impulses[..., list(pair)]) for pair in pairs.each]
    cues = replace(cues, shadow_db=max(float(np.abs(ilds[:, -1]).max()) for _, ilds in direct))
    rooms = conditions.draw_conditions(rng, head, ROOMS, speech)
    calls = [(cues, listener, *each) for each in zip(rooms, FACINGS, strict=True)]
    heard = [scene for room in spread(_hear, calls, "Fitting mixtures") for scene in room]

    bands = _resolved_bands(cues, array, responses.sample_rate)
    scored = np.concatenate([np.flatnonzero(np.isclose(ELEVATIONS, e)) for e in array.elevations])
    by_pair = []
    for pair, (phasors, ilds) in enumerate(direct):
        own = np.s_[:, :, pair * cues.band_count : (pair + 1) * cues.band_count]
        templates = Templates(np.angle(phasors), ilds[:, :-1], np.zeros_like(ilds[:, :-1]))
        scenes = [(Cues(values[own], weights[own]), index) for (values, weights), index in heard]
        scatter = fit_scatter(templates, scenes, cues.log_floor)
        by_pair.append(scatter.mixtures(templates).take(bands, 0).take(scored, 1))
    mixtures, expansion = _decomposed(by_pair, cues.log_floor, rng)
    directions = np.column_stack((AZIMUTHS, ELEVATIONS))[scored].astype(np.float32)
    return Model(
        cues,
        bands,
        mixtures,
        np.unique(responses.azimuths),
        responses.origin,
        expansion,
        measurements=Measurements(directions, listener.impulses[scored].astype(np.float16)),
        array=array,
    )


def _hear(
    cues: SpectralCues,
    listener: Listener,
    room: conditions.Condition,
    azimuths: NDArray[np.float64],
) -> list[tuple[Cues, int]]:
    """The room's talker at each azimuth, with the index of the direction."""
    indices = listener.nearest(angles.unit_vectors(azimuths, room.elevation)).tolist()
    return [(conditions.observe(cues, room.heard_from(listener, i)), i) for i in indices]


def _resolved_bands(
    cues: SpectralCues, array: MicrophoneArray, sample_rate: int
) -> NDArray[np.int64]:
    """Those in which no peak can fall between two scored azimuths: all, up to about 17 cm."""
    highest = WIDEST_STEP / AZIMUTHS[1] * SPEED_OF_SOUND / (math.tau * array.aperture)
    bands = carried_bands(cues, sample_rate)
    return np.asarray(bands[cues.centres[bands] <= highest])


def _decomposed(
    by_pair: Sequence[Mixtures], log_floor: float, rng: np.random.Generator
) -> tuple[Mixtures, NDArray[np.float32]]:
    """Some directions' mixtures for each pair, and the `Model.expansion` to all the directions."""
    grams = [_gram(mixtures, log_floor, rng) for mixtures in by_pair]
    # Cholesky's factorization, with pivots, takes the direction that is worst explained so far.
    pivoted = [dpstrf(gram, TOLERANCE**2)[1:3] for gram in grams]
    count = min(MOST_KEPT, max(rank for _, rank in pivoted))
    kept = [order[:count] - 1 for order, _ in pivoted]
    expansion = [
        np.linalg.solve(gram[np.ix_(own, own)] + 1e-6 * np.eye(count), gram[own])
        for gram, own in zip(grams, kept, strict=True)
    ]
    chosen = [mixtures.take(own, 1) for mixtures, own in zip(by_pair, kept, strict=True)]
    parts = zip(*((m.weights, m.means, m.variances, m.steering) for m in chosen), strict=True)
    mixtures = Mixtures(*(np.concatenate(part).astype(np.float32) for part in parts))
    return mixtures, np.concatenate(expansion).astype(np.float32)


def _gram(mixtures: Mixtures, log_floor: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """How the directions' log-likelihoods go together, for sounds scattered round their own."""
    places = rng.integers(mixtures.weights.shape[1], size=PROBES).tolist()
    points = mixtures.means[:, places, 0] + rng.normal(size=(len(mixtures.means), PROBES, 2))
    probes = np.stack([mixtures.as_cues(points[:, i], place) for i, place in enumerate(places)])
    scores = Scorer(mixtures, log_floor).log_likelihoods(probes).reshape(points[..., 0].size, -1)
    scores -= scores.mean(axis=1, keepdims=True)
    # What is added makes the expansion keep a constant as it is.
    return np.asarray(scores.T @ scores / np.sum(scores**2, axis=0).mean() + 100)
