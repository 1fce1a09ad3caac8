import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from binaural_localization import Localizer, Status, load_model
from binaural_localization.acoustics import rooms
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.acoustics.synthetic import speech_like
from testbed.sounds import EARS, MODEL, SPACING, array_talker, late, talker

RATE = 16_000


def localize(audio, model=MODEL, rate=RATE):
    return Localizer(load_model(model), rate).process(audio)


def degrees(estimates):
    return [math.degrees(e.azimuth) for e in estimates if e.active]


def suspects(estimates):
    return any(e.inverted or e.status.is_fault for e in estimates)


def in_a_room(head, azimuth_deg, source, wall_metres=None):
    """With reverberation, and perhaps the echo of a hard wall on the other side."""
    rng, head = np.random.default_rng(0), head.resampled(RATE)
    impulse, taps = rooms.reverberant_tail(rng, head, 0.4, 3), head.impulses.shape[1]
    impulse[:taps] += head.nearest(math.radians(azimuth_deg))
    if wall_metres:
        start = round(2 * wall_metres * abs(math.sin(math.radians(azimuth_deg))) / 343 * RATE)
        impulse[start : start + taps] += 0.7 * head.nearest(math.radians(-azimuth_deg))
    audio = rooms.convolve(np.pad(source, (RATE // 2, 0)), impulse)
    return 0.03 * audio + rng.normal(0, 3e-4, audio.shape)


@pytest.mark.parametrize("model", [MODEL, "kemar_itld"])
@pytest.mark.parametrize("azimuth", [0, 60, -85])
def test_inverted_polarity_is_corrected_and_reported(model, azimuth):
    audio = talker(azimuth, 2, RATE)
    upright, inverted = localize(audio, model), localize(audio * [-1, 1], model)
    assert inverted[-1].inverted and not suspects(upright)
    assert len(degrees(inverted)) > 25 and len(inverted[-1].sources) == 1
    assert np.median(degrees(inverted)) == pytest.approx(np.median(degrees(upright)), abs=2)


def test_talkers_whose_troughs_fall_on_one_delay_are_not_an_inverted_one():
    rng, turns = np.random.default_rng(0), []
    for azimuth in [85, -40, 25, -17] * 2:
        # At this pitch they reach the ears half a period apart, like an inverted talker ahead.
        hertz = 343 / (2 * SPACING * abs(math.sin(math.radians(azimuth))))
        band = butter(4, [0.7 * hertz, 1.3 * hertz], "band", fs=RATE, output="sos")
        sound = sosfilt(band, speech_like(rng, 1, RATE))
        sound *= 0.3 / sound.std()
        turns.append(array_talker(EARS, azimuth, 0, 0.8, RATE, len(turns), sound))
    assert not suspects(localize(np.concatenate(turns)))


def test_polarity_is_that_of_the_model():
    model = load_model(MODEL)
    steering = model.mixtures.steering + math.pi
    model = replace(model, mixtures=replace(model.mixtures, steering=steering))
    assert model.longest_delay == pytest.approx(SPACING / 343, rel=0.05)
    for sign in (1, -1):
        last = Localizer(model, RATE).process(talker(40, 2, RATE) * [1, sign])[-1]
        assert last.inverted == (sign > 0)
        assert math.degrees(last.azimuth) == pytest.approx(40, abs=2)


def test_chunking_does_not_change_the_correction():
    audio, localizer = talker(30, 2, RATE) * [1, -1], Localizer(load_model(MODEL), RATE)
    pieces = [e for chunk in np.split(audio, 50) for e in localizer.process(chunk)]
    assert degrees(pieces) == pytest.approx(degrees(localize(audio)), abs=0.1)


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
@pytest.mark.parametrize("milliseconds", [0.75, -1.5, 4, -9])
def test_an_impossible_delay_gives_no_azimuth_and_is_named(rate, milliseconds):
    estimates = localize(late(talker(30, 2, rate), round(milliseconds * rate / 1000)), rate=rate)
    assert not any(e.active or e.inverted for e in estimates)
    assert estimates[-1].status is Status.DELAYED


def test_azimuths_return_when_the_delay_is_gone():
    audio = talker(30, 6, RATE)
    audio[: 2 * RATE] = late(audio[: 2 * RATE], 30)
    estimates = localize(audio)
    assert estimates[45].status is Status.DELAYED
    assert degrees(estimates[-25:]) == pytest.approx([30] * 25, abs=2)


@pytest.mark.parametrize("azimuth", [90, 45])
@pytest.mark.parametrize("wall_metres", [None, 0.3, 0.5])
@pytest.mark.parametrize(
    ("head", "model"),
    [(sphere_responses(0.1), "kemar"), (pair_responses(1.2 * SPACING), MODEL)],
    ids=["head", "pair"],
)
def test_a_wall_or_a_model_a_little_too_small_is_no_fault(head, model, azimuth, wall_metres):
    speech = speech_like(np.random.default_rng(1), 2, RATE)
    estimates = localize(in_a_room(head, azimuth, speech, wall_metres), model)
    assert not suspects(estimates) and len(degrees(estimates)) > 25


@pytest.mark.parametrize("hertz", [150, 440, 1100, 3000])
def test_a_tone_that_a_room_turns_upside_down_is_no_fault(hertz):
    tone = np.sin(math.tau * hertz * np.arange(2 * RATE) / RATE)
    audio = np.pad(0.1 * tone * np.hanning(len(tone)), (RATE // 2, 0))[:, None] * [1, -0.6]
    assert not suspects(localize(audio + np.random.default_rng(0).normal(0, 1e-3, audio.shape)))


@pytest.mark.parametrize(
    ("model", "milliseconds"), [(MODEL, 0.44), ("kemar", 0.72), ("kemar_itld", 0.72)]
)
def test_a_model_knows_its_longest_delay(model, milliseconds):
    assert 1000 * load_model(model).longest_delay == pytest.approx(milliseconds, rel=0.1)
