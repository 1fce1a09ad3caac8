"""From head responses to a model, for every cue set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from binaural_localization import angles
from binaural_localization.acoustics.direct_sound import interaural_differences
from binaural_localization.acoustics.guided import guided_responses
from binaural_localization.acoustics.interpolation import interpolate_responses
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cues.interface import Cues
from binaural_localization.cues.registry import CUE_SETS, cue_set
from binaural_localization.errors import BinauralError
from binaural_localization.model.interpolation import (
    interpolate_mixtures,
    posterior_spline,
    widened_to_neighbours,
)
from binaural_localization.model.mixtures import Mixtures
from binaural_localization.model.model import AZIMUTHS, Model
from binaural_localization.model.steering import scoring_grid
from binaural_localization.training.arrays import train_array
from binaural_localization.training.conditions import Tolerance
from binaural_localization.training.generic import (
    OTHER_HEADS,
    PINNA_SCALE,
    with_larger_pinnae,
)
from binaural_localization.training.mirroring import check_labels
from binaural_localization.training.preparation import (
    check_responses,
    distinct,
    measurements,
    prepared,
)
from binaural_localization.training.recipes import Spread, carried_bands, recipe_for
from binaural_localization.training.selection import Trials
from binaural_localization.training.steered import STREAM_WEIGHTS

INTERPOLATIONS = ("responses", "parameters", "posterior")
Progress = Callable[[str, int, int], None]
"""Called with the stage, the steps done and the steps in all."""
Result = TypeVar("Result")
_BATCH = 4
"""Calls sent to a process together, so that the audio they share is copied once."""


@dataclass(frozen=True)
class TrainingOptions:
    """What to train."""

    cues: str = "spectral"
    bands: str | int = "auto"
    """How many of the best subbands to keep: a count, "all", or "auto" for as few as will do."""
    interpolate: str = "responses"
    """What is interpolated to reach the azimuths that were not measured."""
    guided: bool = True
    """Whether a fitted sphere guides responses across wide gaps, or neighbours are only blended."""
    similar_heads: bool = False
    """Whether the model is meant for other human-like heads, at some cost on this one."""
    speech: Sequence[Audio] = field(default=(), repr=False, compare=False)
    """Mono recordings at 16 kHz to train on, instead of a synthetic voice."""
    seed: int = 0
    jobs: int = 1
    """Processes to use, or -1 for one per core. The model is the same."""

    def __post_init__(self) -> None:
        for value, choices in ((self.cues, CUE_SETS), (self.interpolate, INTERPOLATIONS)):
            if value not in choices:
                raise BinauralError(f"{value!r} is unknown. Choose one of: {', '.join(choices)}.")
        if self.similar_heads and (self.cues != "spectral" or self.interpolate == "posterior"):
            raise BinauralError(
                "--similar-heads needs the spectral cues and a mixture at every azimuth. "
                "Leave out --cues and --interpolate."
            )
        most = len(cue_set(self.cues).centres)
        if self.cues == "cepstrum" and self.bands not in ("auto", "all"):
            raise BinauralError("The cepstrum has no bands to select. Leave --bands out.")
        if self.bands not in ("auto", "all", *range(1, most + 1)):
            raise BinauralError(
                f"{self.bands!r} is not a number of bands. Give auto, all, or 1 to {most}."
            )


def train(
    responses: HeadResponses,
    options: TrainingOptions | None = None,
    progress: Progress | None = None,
) -> Model:
    """A model of the full circle, from responses at any azimuths. Mirrored labels are refused."""
    options = options or TrainingOptions()
    report = progress or (lambda stage, done, total: None)
    check_responses(responses)
    spread = partial(_spread, options.jobs, report)
    if responses.positions is None:
        check_labels(responses)
    if responses.microphones > 2 or responses.positions is not None:
        return _of_array(responses, options, spread)
    cues, grid = cue_set(options.cues), angles.grid(AZIMUTHS)
    bands = carried_bands(cues, responses.sample_rate)
    if options.cues == "spectral":
        delays, _ = interaural_differences(prepared(replace(responses, off_plane=None), grid))
        grid = scoring_grid(delays, cues.centres[bands].max())
    measured = prepared(responses, grid)
    kept_of_head = measurements(measured)
    if options.similar_heads:
        measured = prepared(with_larger_pinnae(responses, PINNA_SCALE), grid)
    guided = options.guided and options.interpolate == "responses"
    circle = (guided_responses if guided else interpolate_responses)(measured, grid)
    tolerance = OTHER_HEADS if options.similar_heads else Tolerance()
    recipe = recipe_for(cues, _level(circle, measured), options.speech, options.seed, tolerance)
    head, places = distinct(circle if options.interpolate == "responses" else measured)

    mixtures = recipe.fit(head, spread).take(bands, axis=0)
    record = _record(options, guided)

    kept = np.arange(len(bands))
    if options.cues != "cepstrum" and options.bands != "all":
        trials = recipe.hear(head, spread)
        heard = [Cues._make(part[:, :, bands] for part in each) for each in trials.values()]
        report("Ranking bands", 0, 1)
        tried = list(trials)
        ranking = recipe.rank(
            Trials(recipe.cues, mixtures.take(tried, 1), head.azimuths[tried], heard)
        )
        report("Ranking bands", 1, 1)
        count = ranking.enough if options.bands == "auto" else int(options.bands)
        kept = np.sort(ranking.order[:count])
        record["ranking"] = {
            "bands": bands[ranking.order].tolist(),
            "error_alone_deg": ranking.band_errors[ranking.order].round(3).tolist(),
            "error_together_deg": ranking.errors_by_count.round(3).tolist(),
        }

    mixtures, expansion = mixtures.take(kept, axis=0), None
    if options.interpolate == "parameters":
        mixtures = interpolate_mixtures(mixtures.take(places, axis=1), measured.azimuths, grid)
    elif options.interpolate == "posterior":
        mixtures = mixtures.take(places, axis=1)
        if options.cues != "cepstrum":
            exponents = STREAM_WEIGHTS if options.cues == "spectral" else 1.0
            mixtures = widened_to_neighbours(mixtures, measured.azimuths, exponents)
        expansion = posterior_spline(measured.azimuths, grid).astype(np.float32)
    elif options.cues == "spectral" and len(head.azimuths) < len(grid):
        # Directions that sound the same are scored once.
        expansion = np.eye(len(head.azimuths), dtype=np.float32)[:, places]
    else:
        mixtures = mixtures.take(places, axis=1)
    return Model(
        recipe.cues,
        bands[kept],
        _trimmed(mixtures),
        np.unique(responses.azimuths),
        responses.origin,
        expansion,
        record,
        options.similar_heads,
        kept_of_head,
    )


def _of_array(responses: HeadResponses, options: TrainingOptions, spread: Spread) -> Model:
    usual = options.cues == "spectral" and options.interpolate == "responses"
    if not usual or options.similar_heads or options.bands not in ("auto", "all"):
        raise BinauralError(
            "--cues, --bands, --interpolate and --similar-heads are for two ears. "
            "Leave them out, or choose two channels."
        )
    model = train_array(responses, options.speech, options.seed, spread)
    return replace(model, training=_record(options, guided=False))


def _record(options: TrainingOptions, guided: bool) -> dict[str, Any]:
    return {
        "interpolate": options.interpolate,
        "guided": guided,
        "speech": "recorded" if len(options.speech) else "synthetic",
        "similar_heads": options.similar_heads,
        "seed": options.seed,
    }


def _level(circle: HeadResponses, measured: HeadResponses) -> HeadResponses:
    """The interpolated plane, which may have changed its scale, as loud as the other elevations."""
    now, before = (np.mean(np.sum(head.impulses**2, axis=1)) for head in (circle, measured))
    return replace(circle, impulses=circle.impulses * np.sqrt(before / now))


def _trimmed(mixtures: Mixtures) -> Mixtures:
    """As float32, without the padding that only the bands left out had needed."""
    used = np.flatnonzero(mixtures.weights.any(axis=(0, 1)))
    parts = [part[:, :, used] for part in (mixtures.weights, mixtures.means, mixtures.variances)]
    steering = [] if mixtures.steering is None else [mixtures.steering]
    return Mixtures(*(part.astype(np.float32) for part in parts + steering))


def _spread(
    jobs: int,
    report: Progress,
    work: Callable[..., Result],
    calls: Sequence[tuple[Any, ...]],
    stage: str,
) -> list[Result]:
    """`work` of each of `calls`, over `jobs` processes."""
    from joblib import Parallel, delayed, effective_n_jobs

    results: list[Result] = []
    step = _BATCH * effective_n_jobs(jobs)
    with Parallel(jobs, batch_size=_BATCH, max_nbytes=None) as parallel:
        for start in range(0, len(calls), step):
            report(stage, start, len(calls))
            results += parallel(delayed(work)(*call) for call in calls[start : start + step])
    report(stage, len(calls), len(calls))
    return results
