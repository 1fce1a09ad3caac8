import math
from functools import partial

import numpy as np
import pytest

from binaural_localization import load_model
from binaural_localization.calibration.check.evidence import Setup
from binaural_localization.calibration.check.session import check
from binaural_localization.calibration.guide import Guide
from binaural_localization.calibration.listening import YawChunk, run
from binaural_localization.errors import BinauralError
from testbed.sounds import MODEL, late, talker
from testbed.takes import RATE, Kept, place_in


def follow(procedure, change=lambda audio: audio, ignoring=0):
    """Run a procedure with a person who does as told, bar the first `ignoring` times."""
    said, rng = [], np.random.default_rng(0)

    def chunks():
        while True:
            count = len(said)
            audio = 0.0005 * rng.standard_normal((3 * RATE, 2))
            if said[-1].startswith("Speak") and sum("Speak t" in one for one in said) > ignoring:
                audio = talker(place_in(said[-2]), 3, RATE, seed=count)
            for chunk in np.split(change(audio), 30):
                if len(said) == count:
                    yield YawChunk(chunk, RATE)

    return run(procedure(Guide(said.append, pause=0.2, seconds=2)), chunks()), said


def faults(change=lambda audio: audio, model=None):
    findings, _ = follow(lambda guide: check(guide, Setup(model and load_model(model))), change)
    return [finding.subject for finding in findings if not finding.good]


def test_a_silent_take_is_asked_for_again():
    kept, azimuths = Kept(), np.radians([60, 0, -90]).tolist()
    _, said = follow(lambda guide: guide.circuit(azimuths, kept), ignoring=1)
    assert [take.azimuth for take in kept.takes] == azimuths
    assert sum(line.startswith("Silent at +60°") for line in said) == 1
    assert kept.background.std() == pytest.approx(0.0005, rel=0.1)


def test_a_fault_that_repeating_cannot_cure_ends_the_circuit():
    with pytest.raises(BinauralError, match="mono copied"):
        follow(lambda guide: guide.circuit([math.pi / 2], Kept()), lambda audio: audio[:, [1, 1]])


def hiss_on_the_left(audio):
    return audio * [0, 1] + np.random.default_rng(1).normal(0, [0.0005, 0], audio.shape)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (np.zeros_like, "silent"),
        (lambda audio: audio * [1, 0], "dead right ear"),
        (hiss_on_the_left, "dead left ear"),
        (lambda audio: audio[:, [0, 0]], "mono"),
        (np.fliplr, "swapped ears"),
        (lambda audio: np.clip(6 * audio, -1, 1), "clipping"),
        (lambda audio: np.clip(300 * audio, -1, 1), "clipping"),
        (lambda audio: audio * [1, -1], "inverted polarity"),
        (partial(late, samples=8), "late channel"),
        (partial(late, samples=-28), "late channel"),
        (partial(late, samples=100), "late channel"),
    ],
)
def test_check_names_the_fault_and_no_other(change, fault):
    assert faults(change) == [fault]


@pytest.mark.parametrize(("model", "expected"), [(MODEL, []), ("kemar", ["model"])])
def test_check_tells_a_model_that_fits_from_one_that_does_not(model, expected):
    assert faults(model=model) == expected


def test_check_reports_inverted_polarity_although_the_localizer_corrects_it():
    assert faults(lambda audio: audio * [1, -1], MODEL) == ["inverted polarity"]
