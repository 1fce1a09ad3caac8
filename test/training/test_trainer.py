from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from binaural_localization import Localizer
from binaural_localization.acoustics.direct_sound import direct_sound
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import convolve
from binaural_localization.acoustics.sphere import sphere_responses
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.errors import BinauralError
from binaural_localization.evaluation.held_out import final_azimuth
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.model.file import read_model, save_model
from binaural_localization.training.mirroring import MirroredLabelsError, corrected
from binaural_localization.training.preparation import distinct, every, only
from binaural_localization.training.trainer import TrainingOptions, train

SPHERE = sphere_responses(0.08)
ARC = only(SPHERE, [-60, -30, 0, 30, 60])


@cache
def trained(cues, interpolate, bands):
    return train(ARC, TrainingOptions(cues, bands, interpolate))


def error(model, degrees, rate=16_000):
    rng = np.random.default_rng(1)
    impulse = SPHERE.resampled(rate).nearest(np.radians(degrees))
    found = final_azimuth(model, speech_like(rng, 1, rate), impulse, rng, rate)
    return errors_deg(found, np.radians(degrees))


@pytest.mark.parametrize(
    ("cues", "interpolate", "bands", "limit"),
    [
        ("spectral", "responses", "auto", 1),
        ("spectral", "parameters", 20, 1),
        ("spectral", "posterior", "all", 8),
        ("itld", "parameters", "auto", 3),
        ("itd", "parameters", 10, 3),
        ("ild", "parameters", "all", 8),
        ("cepstrum", "responses", "auto", 4),
    ],
)
def test_a_saved_model_finds_untrained_directions(tmp_path, cues, interpolate, bands, limit):
    save_model(trained(cues, interpolate, bands), tmp_path / "model.npz")
    model = read_model(tmp_path / "model.npz")
    assert (model.cues.name, len(model.azimuths)) == (cues, 72)
    assert isinstance(bands, str) or len(model.bands) == bands
    # Half way between measured directions, the nearest of them is 15° wrong.
    assert error(model, 15) <= limit
    assert error(model, -45, 44_100) <= limit


@pytest.mark.parametrize("rate", [8000, 96_000])
@pytest.mark.parametrize(
    "kind", [("itld", "parameters", "auto"), ("cepstrum", "responses", "auto")]
)
def test_the_papers_cues_stream_at_any_rate_in_any_chunks(kind, rate):
    model, rng = trained(*kind), np.random.default_rng(0)
    source = np.pad(speech_like(rng, 1, rate), (rate // 2, 0))
    audio = 0.05 * convolve(source, SPHERE.resampled(rate).nearest(np.radians(25)))
    audio += rng.normal(0, 1e-4, audio.shape)
    whole, localizer = Localizer(model, rate).process(audio), Localizer(model, rate)
    pieces = [e for chunk in np.array_split(audio, 53) for e in localizer.process(chunk)]
    for piece, one in zip(pieces, whole, strict=True):
        np.testing.assert_allclose(piece.posterior, one.posterior, atol=1e-3)
        assert piece.azimuth == pytest.approx(one.azimuth, abs=5e-3)
    # The cepstrum has only level to go by, and a smooth sphere gives little of it.
    assert errors_deg(whole[-1].azimuth, np.radians(25)) < (12 if kind[0] == "cepstrum" else 3)


def test_the_seed_and_the_speech_decide_the_model_and_the_processes_do_not():
    def means(**options):
        return train(
            ARC, TrainingOptions("cepstrum", interpolate="posterior", **options)
        ).mixtures.means

    usual = means()
    np.testing.assert_allclose(means(jobs=2), usual, atol=1e-5)
    assert not np.allclose(means(seed=1), usual, atol=1e-3)
    assert not np.allclose(
        means(speech=[np.random.default_rng(0).random(40_000)]), usual, atol=1e-3
    )


def test_a_stream_that_carries_none_of_the_bands_is_refused():
    model = trained("itld", "parameters", "auto")
    with pytest.raises(BinauralError, match="16 kHz or more"):
        Localizer(replace(model, bands=np.array([31]), mixtures=model.mixtures.take([0], 0)), 8000)


def test_bands_that_the_responses_do_not_reach_are_left_out():
    model = train(ARC.resampled(8000), TrainingOptions(bands="all", interpolate="parameters"))
    assert 3500 < model.cues.centres[model.bands].max() < 4000


def test_a_model_keeps_what_was_measured_at_every_height(tmp_path):
    save_model(trained("spectral", "responses", "auto"), tmp_path / "model.npz")
    directions, impulses = read_model(tmp_path / "model.npz").measurements
    assert set(np.degrees(directions[:, 1]).round()) == {-45, -30, -15, 0, 15, 30, 45, 60}
    level = directions[:, 1] == 0
    again = train(
        HeadResponses(directions[level, 0].astype(float), impulses[level].astype(float), 16_000)
    )
    assert error(again, 15) <= 1


def test_a_mirrored_or_deaf_head_is_refused():
    with pytest.raises(MirroredLabelsError):
        train(corrected(ARC, clockwise=True))
    with pytest.raises(BinauralError, match=r"right ear.*is silent"):
        train(replace(ARC, impulses=ARC.impulses * [1, 0]))


@pytest.mark.parametrize(
    "options",
    [
        {"cues": "mfcc"},
        {"bands": 0},
        {"cues": "itd", "bands": 33},
        {"cues": "cepstrum", "bands": 3},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(BinauralError):
        TrainingOptions(**options)


def test_a_room_is_cut_off_and_the_delay_between_the_ears_kept():
    impulses = np.zeros((1, 8000, 2))
    impulses[0, [900, 930, 2500, 2500], [0, 1, 0, 1]] = 1, 0.3, 0.8, 0.8
    cut = direct_sound(replace(SPHERE, impulses=impulses)).impulses[0]
    assert cut.sum(axis=0) == pytest.approx([1, 0.3])
    assert np.diff(cut.argmax(axis=0)) == 30


def test_repeated_rear_responses_are_fitted_once():
    head, places = distinct(SPHERE)
    assert len(head.azimuths) == 37
    np.testing.assert_allclose(head.impulses[places], SPHERE.impulses, atol=1e-9)
    assert len(distinct(sphere_responses(0.08, (1.4, -1.7)))[0].azimuths) == 72


def test_directions_are_chosen_by_step_or_by_name():
    assert sorted(np.degrees(every(SPHERE, 90).azimuths)) == pytest.approx([-90, 0, 90, 180])
    with pytest.raises(BinauralError, match="nearest direction is 30"):
        only(ARC, [25])
