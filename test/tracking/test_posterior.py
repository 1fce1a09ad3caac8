"""Confidence where a still head used to be sure and wrong. Angles here are degrees."""

import math
from pathlib import Path

import numpy as np
import pytest

from benchmarks import scenes
from benchmarks.corpus import head_file
from benchmarks.world import ears
from binaural_localization import Localizer, load_model
from binaural_localization.acoustics.sphere import pair_responses
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.io.response_sources import read_responses
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene_assets import read_head
from binaural_localization.simulation.scene_file import read_scene
from binaural_localization.training.preparation import every, only
from binaural_localization.training.trainer import TrainingOptions, train
from testbed.sounds import MODEL, talker

RATE = 16_000


@pytest.fixture
def hear(tmp_path):
    def hear(scene, model, place, **keywords):
        text = f"{scene}\ntalkers: [{{sound: reader, start_s: 0.5, duration_s: 3, {place}}}]"
        (tmp_path / "scene.yaml").write_text(text)
        blocks = SimulatedRobot(read_scene(tmp_path / "scene.yaml")).blocks()
        return active(model, np.concatenate([block.audio for block in blocks]), **keywords)

    return hear


def active(model, audio, **keywords):
    found = [e for e in Localizer(model, RATE, **keywords).process(audio) if e.active]
    assert len(found) > 10
    return found


def sure_and_wrong(estimates, truth):
    errors = errors_deg([e.azimuth for e in estimates], math.radians(truth))
    return np.mean((errors > 20) & (np.array([e.confidence for e in estimates]) > 0.8))


def through(head, azimuth, elevation=0):
    responses = ears.named(head)
    index = responses.nearest(ears.unit_vectors(*np.radians([azimuth, elevation])))
    return scenes.heard_through(np.random.default_rng(0), responses.impulses[index], "tuning", 2)


@pytest.mark.parametrize(("azimuth", "wall"), [(45, -90), (-30, 100), (10, 170)])
def test_a_near_wall_gives_no_sure_wrong_answer(hear, azimuth, wall):
    scene = f"walls: [{{azimuth_deg: {wall}, distance_m: 0.5}}]"
    assert (
        sure_and_wrong(hear(scene, load_model("kemar"), f"azimuth_deg: {azimuth}"), azimuth) < 0.05
    )


@pytest.mark.parametrize(("azimuth", "elevation"), [(150, 0), (60, 55)])
def test_a_pair_that_was_calibrated_in_front_is_not_sure_of_the_front(hear, azimuth, elevation):
    model = train(only(pair_responses(0.15), range(-90, 91, 30)))
    place = f"azimuth_deg: {azimuth}, elevation_deg: {elevation}"
    assert max(e.confidence for e in hear("head: pair:0.15", model, place)) < 0.76


def test_front_only_is_sure_of_the_front_and_never_answers_behind():
    last = active(load_model(MODEL), talker(150, 2, RATE), front_only=True)[-1]
    assert math.degrees(last.azimuth) == pytest.approx(30, abs=1)
    assert last.confidence > 0.9
    assert last.posterior[21:52].sum() < 1e-4


def test_the_front_is_the_robots_and_does_not_turn_with_its_head():
    localizer = Localizer(load_model(MODEL), RATE, front_only=True)
    # With the head 80° to the left, the mirror image of its -140° is in front of the robot too.
    posterior = localizer.process(talker(-140, 2, RATE), math.radians(80))[-1].posterior
    assert min(posterior[42:47].sum(), posterior[62:67].sum()) > 0.1
    assert posterior[4:36].sum() < 1e-3


def test_a_talker_at_the_side_may_be_higher_and_further_round():
    ahead, aside = (active(load_model(MODEL), talker(x, 2, RATE))[-1] for x in (0, 60))
    assert aside.confidence < ahead.confidence
    assert aside.posterior[14:17].sum() > aside.posterior[8:11].sum()


def test_confidence_falls_as_a_room_spoils_the_fit(hear):
    model, place = load_model("pair:0.058"), "azimuth_deg: -60"
    dry, live = (
        np.mean([e.confidence for e in hear(f"head: pair:0.058\n{room}", model, place)])
        for room in ("", "room: {rt60_s: 0.6, direct_to_reverberant_db: -8}")
    )
    assert live < dry - 0.05


def test_a_heads_own_model_allows_for_a_talker_above(data_dir):
    model = train(read_responses(head_file("CIPIC 009")))
    assert sure_and_wrong(active(model, through("CIPIC 009", -15, 45)), -15) < 0.05


def test_another_head_is_not_sure_of_the_side_near_an_ear(data_dir):
    assert sure_and_wrong(active(load_model("kemar"), through("CIPIC 003", 115)), 115) < 0.05


@pytest.mark.parametrize("azimuth", [75, -105])
def test_nor_is_a_head_that_was_measured_every_30_degrees(data_dir, azimuth):
    model = train(every(read_responses(head_file("TU Berlin")), 30))
    assert sure_and_wrong(active(model, through("TU Berlin", azimuth)), azimuth) < 0.05


def test_a_papers_model_that_hears_little_of_the_side_answers_in_front(hear):
    head = read_head("kemar", Path())
    model = train(every(head, 30), TrainingOptions("cepstrum", interpolate="posterior"))
    for degrees in (-60, 60):
        estimates = hear("duration_s: 3\ndiffuse_noise_db: -35", model, f"azimuth_deg: {degrees}")
        assert np.mean([math.cos(one.azimuth) > 0 for one in estimates]) > 0.8
