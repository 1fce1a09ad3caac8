"""Arrays through the Localizer, on plain delays that the package's renderers had no part in."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from binaural_localization import BinauralError, Localizer, Status, angles, load_model
from binaural_localization.acoustics.array import array_responses
from binaural_localization.training.trainer import train
from testbed.sounds import array_talker

RATE = 16_000
SQUARE = "array:respeaker_usb"
SHAPES = {
    "lengthwise line": [[-0.05, 0, 0], [0, 0, 0], [0.07, 0, 0]],
    "tetrahedron": [[0.2, 0.2, 0.2], [0.2, -0.2, -0.2], [-0.2, 0.2, -0.2], [-0.2, -0.2, 0.2]],
}


@cache
def model_of(name):
    return train(array_responses(np.array(SHAPES[name]))) if name in SHAPES else load_model(name)


def sound(azimuth, elevation, seconds=1.5, name=SQUARE, rate=RATE, seed=0):
    return array_talker(model_of(name).array.positions, azimuth, elevation, seconds, rate, seed)


def localize(audio, name=SQUARE, rate=RATE, **options):
    return Localizer(model_of(name), rate, speech_model=None).process(audio, **options)


def error(estimate, azimuth):
    return math.degrees(angles.distance(estimate.azimuth, math.radians(azimuth)))


def last_active(estimates):
    return [estimate for estimate in estimates if estimate.active][-1]


@pytest.mark.parametrize(
    ("azimuth", "elevation", "rate"),
    [(12, 25, 8000), (97, 45, 16_000), (-178, 33, 44_100), (-121, 60, 48_000)],
)
def test_a_flat_array_is_sure_all_round_and_gives_the_upper_side(azimuth, elevation, rate):
    for side in (1, -1):
        found = last_active(localize(sound(azimuth, side * elevation, rate=rate), rate=rate))
        assert error(found, azimuth) < 1.5 and found.confidence > 0.9
        assert math.degrees(found.elevation) == pytest.approx(elevation, abs=6)
        assert [source.elevation for source in found.sources] == [found.elevation]
        assert found.posterior.shape == (72,)


@pytest.mark.parametrize(("azimuth", "elevation"), [(143, -27), (-62.5, 15)])
def test_a_wide_solid_array_tells_below_from_above(azimuth, elevation):
    found = last_active(localize(sound(azimuth, elevation, name="tetrahedron"), "tetrahedron"))
    assert error(found, azimuth) < 1.5
    assert math.degrees(found.elevation) == pytest.approx(elevation, abs=2)


def test_a_line_is_blind_to_height_and_to_its_own_two_sides():
    name = "lengthwise line"
    found = last_active(localize(sound(70, 0, name=name), name))
    assert found.elevation is None and not model_of(name).hears_all_round
    assert min(error(found, 70), error(found, -70)) < 2 and found.confidence <= 0.5


def test_talkers_at_each_others_mirror_images_are_two():
    audio = np.concatenate([sound(40, 20), sound(140, 20, seed=1)])
    first, second = localize(audio)[-1].sources
    assert error(first, 40) < 3 and error(second, 140) < 3


@pytest.mark.parametrize(("name", "towards"), [(SQUARE, 0), ("tetrahedron", 90)])
def test_a_tilt_is_allowed_for(name, towards):
    model, tilt = model_of(name), math.radians(25)
    axis = angles.unit_vectors(math.radians(towards - 90))
    tilted = Rotation.from_rotvec(tilt * axis).apply(model.array.positions)
    audio = array_talker(tilted, 110, 45, 1.5, RATE)
    localizer = Localizer(model, RATE, tilt_towards=math.radians(towards))
    found = last_active(localizer.process(audio, head_tilt=tilt))
    assert error(found, 110) < 2 and found.head_tilt == tilt
    assert math.degrees(found.elevation) == pytest.approx(45, abs=4)
    assert error(last_active(localize(audio, name)), 110) > 4


def spoilt(audio, one, fault):
    hiss = np.random.default_rng(1).normal(0, 0.001, len(audio))
    other = audio[:, (one + 1) % 4]
    kinds = {
        "zeros": 0,
        "hiss": hiss,
        "crosstalk": 0.003 * other,
        "late": np.roll(audio[:, one], 40),
    }
    return np.where(np.arange(4) == one, np.reshape(kinds[fault], (-1, 1)), audio)


@pytest.mark.parametrize("fault", ["zeros", "hiss", "crosstalk", "late"])
@pytest.mark.parametrize("one", [0, 3])
def test_a_microphone_that_fails_is_left_out_and_the_rest_go_on(one, fault):
    estimates = localize(spoilt(sound(150, 30, 5), one, fault))
    assert {e.left_out for e in estimates} <= {(), (one,)} and estimates[-1].left_out == (one,)
    assert error(last_active(estimates), 150) < 2 and last_active(estimates).time > 4.5
    assert all(error(e, 150) < 10 for e in estimates if e.active and e.confidence > 0.8)


def test_it_comes_back_and_chunking_changes_nothing():
    audio = sound(-100, 20, 6)
    audio[RATE : 2 * RATE, 2] = 0
    whole, localizer = localize(audio), Localizer(model_of(SQUARE), RATE, speech_model=None)
    assert [e.left_out for e in whole[20::25]] == [(), (2,), (2,), (2,), (), ()]
    cuts = [0, *np.sort(np.random.default_rng(0).integers(len(audio), size=40)), len(audio)]
    parts = [e for a, b in pairwise(cuts) for e in localizer.process(audio[a:b])]
    assert [(e.status, e.left_out) for e in parts] == [(e.status, e.left_out) for e in whole]
    assert [e.azimuth for e in parts] == pytest.approx([e.azimuth for e in whole], abs=1e-3)


def test_the_last_two_are_as_unsure_as_two_ears_and_one_is_too_few():
    audio = sound(170, 0)
    audio[:, [0, 2]] = 0
    found = last_active(localize(audio))
    assert error(found, 10) < 3 and found.confidence < 0.8 and found.elevation is None
    audio[:, 1] = 0
    assert {e.status for e in localize(audio)} == {Status.TOO_FEW}


def test_mono_copied_to_all_is_named():
    assert localize(sound(30, 0)[:, [0] * 4])[-1].status is Status.MONO


@pytest.mark.parametrize("inverted", [[1], [0, 3]])
def test_inverted_microphones_are_corrected(inverted):
    audio = sound(65, 25, 5)
    audio[:, inverted] *= -1
    estimates = localize(audio)
    assert estimates[-1].inverted and error(last_active(estimates), 65) < 2
    assert all(error(e, 65) < 10 for e in estimates if e.active and e.confidence > 0.8)


def test_the_wrong_number_of_channels_is_refused():
    with pytest.raises(BinauralError, match=r"should be \(frames, 4\)"):
        localize(np.zeros((640, 6)))


def test_microphones_one_above_the_other_are_refused():
    with pytest.raises(BinauralError, match="side by side"):
        train(array_responses(np.array([[0, 0, z] for z in (0, 0.05, 0.1)])))
