"""A trained model's error on scenes that played no part in making it."""

from dataclasses import asdict, replace

import numpy as np

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.evaluation.scores import errors_deg, score_errors
from binaural_localization.localization.localizer import Localizer
from binaural_localization.model.interpolation import folded
from binaural_localization.model.model import Model
from binaural_localization.training.conditions import SAMPLE_RATE
from binaural_localization.training.preparation import distinct, prepared
from binaural_localization.training.trainer import Progress

SNR_DB = 30.0
TRIALS = 72
_LEAD_SECONDS = 0.4


def final_azimuth(
    model: Model, source: Audio, impulse: Audio, rng: np.random.Generator, rate: int = SAMPLE_RATE
) -> float:
    """A fresh localizer's last answer for `source`, after a pause, in white noise at `SNR_DB`."""
    lead = round(_LEAD_SECONDS * rate)
    audio = convolve(np.pad(source, (lead, 0)), impulse)
    audio = audio / audio[lead:].std() + rng.normal(0, 10 ** (-SNR_DB / 20), audio.shape)
    return Localizer(model, rate, speech_model=None).process(0.03 * audio)[-1].azimuth


def with_held_out_error(
    model: Model, responses: HeadResponses, seed: int = 0, progress: Progress | None = None
) -> Model:
    """The model, with its scores on new seconds of a synthetic voice in its training record.

    Only measured responses are heard: an interpolated one would agree with the model by design.
    Those that the model was not trained on are the real test of its interpolation. A half that
    only mirrors the other is left out: there it takes head movement to tell front from back.
    """
    own = folded(model.measured_azimuths, responses.azimuths) == responses.azimuths
    head, _ = distinct(prepared(responses.subset(own), angles.grid(TRIALS)))
    rng = np.random.default_rng([seed, 1])
    turns = np.arange(TRIALS) % len(head.azimuths)
    estimates = []
    for done, turn in enumerate(turns, 1):
        source = speech_like(rng, 1.0, SAMPLE_RATE)
        estimates.append(final_azimuth(model, source, head.impulses[turn], rng))
        if progress:
            progress("Testing", done, TRIALS)
    unseen = errors_deg(head.azimuths[:, None], model.measured_azimuths).min(axis=1) > 0.1
    scores = {
        **asdict(score_errors(estimates, head.azimuths[turns])),
        "snr_db": SNR_DB,
        "directions": len(head.azimuths),
        "untrained_directions": int(unseen.sum()),
    }
    return replace(model, training={**model.training, "held_out": scores})
