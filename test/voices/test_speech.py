import math

import numpy as np
import pytest
from scipy.signal import resample_poly

from binaural_localization import Localizer, load_model
from testbed.sounds import MODEL
from testbed.speech import RATE, heard, knocks, source_at, words

pytest.importorskip("onnxruntime", reason="needs the speech model: run scripts/setup")


def estimates_of(audio, rate=RATE, **keywords):
    return Localizer(load_model(MODEL), rate, **keywords).process(audio)


def talking_times(estimates):
    return [e.time for e in estimates if any(source.talking for source in e.sources)]


@pytest.mark.parametrize(("rate", "gain"), [(16_000, 1), (8_000, 1), (44_100, 0.01)])
def test_speech_is_recognized_soon_at_any_rate_and_level(rate, gain):
    estimates = estimates_of(gain * resample_poly(heard(words(1.5), 40, 1, 2.5), rate, RATE), rate)
    assert 1 < talking_times(estimates)[0] < 1.6
    assert estimates[-1].speech == estimates[-1].sources[0].speech > 0.9


def test_another_sound_is_located_and_is_not_speech():
    estimates = estimates_of(heard(knocks(2), -30, 1, 3))
    assert not talking_times(estimates)
    assert any(e.active for e in estimates) and source_at(estimates[-1], -30).speech_ruled_out
    assert math.degrees(estimates[-1].azimuth) == pytest.approx(-30, abs=3)
    assert estimates[-1].speech < 0.05


def test_the_azimuth_stays_on_a_talker_beside_a_louder_sound():
    audio = heard(words(3), 45, 1, 4) + heard(1.5 * knocks(2), -40, 2, 4)

    def share_on_the_talker(estimates):
        return np.mean([abs(math.degrees(e.azimuth) - 45) < 10 for e in estimates[50:]])

    estimates = estimates_of(audio)
    assert share_on_the_talker(estimates) > 0.8
    assert share_on_the_talker(estimates_of(audio, speech_model=None)) < 0.5
    assert source_at(estimates[-1], 45).talking
    assert source_at(estimates[-1], -40).speech < 0.1
    on_the_left = load_model(MODEL).azimuths > 0
    assert np.median([e.posterior[on_the_left].sum() for e in estimates[50:]]) > 0.99


def test_the_azimuth_leaves_a_talker_who_has_stopped_for_another_sound():
    estimates = estimates_of(heard(words(1), 45, 1, 3.4) + heard(knocks(1), -40, 2.5, 3.4))
    assert all(e.azimuth < 0 and e.speech < 0.5 for e in estimates[66:])


def test_a_later_sound_elsewhere_does_not_bring_a_silent_talker_back():
    audio = heard(words(1.5), 45, 1, 5) + heard(knocks(1.6), -40, 3.2, 5)
    # What is left of a sound in the talker's share can be like speech. This is, and is too faint
    # for the tracker.
    audio += heard(0.05 * words(1.2, skip=5), 45, 3.6, 5)
    assert max(talking_times(estimates_of(audio))) < 3.2


def test_a_talker_stays_one_through_a_pause_but_a_knock_from_there_is_not_them():
    estimates = estimates_of(heard(words(1.5), 30, 1, 6) + heard(knocks(1.5), 30, 4.5, 6))
    paused, knocked = source_at(estimates[110], 30), source_at(estimates[-1], 30)
    assert not paused.active and paused.speech > 0.9
    assert knocked.id == paused.id and knocked.active and knocked.speech < 0.1
    assert max(talking_times(estimates)) < 3


@pytest.mark.parametrize("speech_first", [True, False])
def test_a_sound_that_changes_without_a_pause_is_judged_anew(speech_first):
    parts = (words(2), knocks(4)) if speech_first else (knocks(3), words(3))
    estimates = estimates_of(heard(np.concatenate(parts), 30, 1, 7))
    assert source_at(estimates[70], 30).talking == speech_first
    assert source_at(estimates[-1], 30).talking != speech_first


def test_the_robots_own_words_do_not_make_another_sound_speech():
    audio = heard(3 * words(4), 0, 1, 5) + heard(knocks(2), 60, 3, 5)
    localizer = Localizer(load_model(MODEL), RATE)
    estimates = localizer.process(audio[:RATE]) + localizer.process(audio[RATE:], speaking=True)
    assert source_at(estimates[-1], 60) and not talking_times(estimates)


def test_without_a_speech_model_every_sound_counts_as_talking():
    estimates = estimates_of(heard(knocks(1), 20, 1, 2), speech_model=None)
    assert estimates[-1].speech is None and estimates[-1].sources[0].speech is None
    assert talking_times(estimates)
