"""Real speech through measured heads and rooms that the models have not heard."""

import math

import numpy as np
import pytest

from benchmarks import heads, scenes
from binaural_localization import Localizer, load_model
from binaural_localization.evaluation import scores
from binaural_localization.io.sofa import read_sofa
from binaural_localization.training.trainer import train


@pytest.fixture(scope="module")
def surrey_model(data_dir):
    return train(scenes.surrey("Anechoic"))


@pytest.mark.parametrize(("rate", "level_db"), [(16_000, -10), (44_100, -35), (48_000, -60)])
def test_kemar_locates_talkers_on_the_berlin_head(data_dir, rate, level_db):
    head = heads.part(read_sofa(data_dir / "heads" / "KEMAR_HRTFs_lfcorr.sofa"), front=True)
    head = head.subset(np.arange(0, len(head.azimuths), 3)).resampled(rate)
    ahead, sides = heads.worst_errors(load_model("kemar"), head, level_db, "tuning")
    assert float(ahead) <= 5 and float(sides) <= 10


@pytest.mark.parametrize("noise", [("diffuse", 0), ("fan", -5), ("babble", 10)], ids=str)
def test_talkers_are_found_in_a_noisy_lecture_theatre(surrey_model, noise):
    drawn = scenes.room_scenes(np.random.default_rng(0), "Room_C", scenes.Noise(*noise), "tuning")
    pairs = [(Localizer(surrey_model, 16_000).process(x)[-1].azimuth, truth) for truth, x in drawn]
    score = scores.score_errors(*zip(*pairs, strict=True))
    assert score.median_deg < 1.5 and score.within_10 > 0.9


def test_confidence_is_low_where_the_head_was_never_measured(data_dir):
    head = scenes.surrey("Anechoic")
    model = train(head.subset(np.abs(head.azimuths) < math.radians(21)))
    rng = np.random.default_rng(0)
    inside, outside = (
        Localizer(model, 16_000, front_only=True).process(
            scenes.heard_through(rng, head.nearest(at), "tuning")
        )[-1]
        for at in np.radians([10, 85])
    )
    assert inside.confidence > 0.9
    assert outside.confidence < 0.5
