"""Moving heads and talkers, rendered by a delay that changes from sample to sample."""

import math

import numpy as np
import pytest
from scipy.signal import resample_poly

from binaural_localization import Localizer, angles, load_model
from binaural_localization.acoustics.synthetic import coloured_noise, speech_like
from testbed.sounds import MODEL, SPACING
from testbed.speech import words

RATE, BLOCK, FINE = 16_000, 640, 8


def times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def voice(time, start, end, seed=0):
    return speech_like(np.random.default_rng(seed), len(time) / RATE, RATE) * (
        (time >= start) & (time < end)
    )


def heard_from(source, degrees):
    lead = SPACING * np.sin(np.radians(degrees)) / 343 * RATE / 2
    fine, frames = resample_poly(source, FINE, 1), np.arange(len(source))
    grid = np.arange(len(fine)) / FINE
    return np.column_stack([np.interp(frames + sign * lead, grid, fine) for sign in (1, -1)])


def listen(audio, yaw_deg=None):
    localizer = Localizer(load_model(MODEL), RATE)
    audio = 0.05 * (audio + np.random.default_rng(9).normal(0, 0.02, audio.shape))
    return [
        localizer.process(
            audio[end - BLOCK : end], None if yaw_deg is None else math.radians(yaw_deg[end - 1])
        )[0]
        for end in range(BLOCK, len(audio) + 1, BLOCK)
    ]


def miss_deg(azimuth, degrees):
    return math.degrees(angles.distance(azimuth, math.radians(degrees)))


def test_a_tie_between_front_and_back_goes_to_the_front_and_shows_in_the_posterior():
    last = listen(heard_from(voice(times(2), 0.5, 2), 150))[-1]
    assert miss_deg(last.azimuth, 30) < 2
    assert last.posterior[27:34].sum() == pytest.approx(0.25, abs=0.03)
    assert last.confidence == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("bearing", [180, 140, -140, 20, -45])
@pytest.mark.parametrize(("turn", "seconds"), [(30, 0.25), (-30, 1.5)])
@pytest.mark.parametrize("start_yaw", [0, 170])
def test_a_turn_settles_front_and_back_for_good(bearing, turn, seconds, start_yaw):
    time = times(6)
    yaw = np.interp(time, [1.2, 1.2 + seconds], [0, turn])
    wrapped = np.degrees(angles.wrap(np.radians(yaw + start_yaw)))
    estimates = listen(heard_from(voice(time, 0.5, 6), bearing - yaw), wrapped)
    for estimate in estimates[75:]:
        assert miss_deg(estimate.azimuth, bearing - turn) < 5
    assert estimates[-1].confidence > 0.9
    assert {source.id for e in estimates for source in e.sources} == {1}


def test_a_talker_who_begins_while_the_head_turns_is_found_behind():
    time = times(1.8)
    yaw = np.interp(time, [1, 1.8], [0, 40])
    heard = [e for e in listen(heard_from(voice(time, 1, 2), 170 - yaw), yaw) if e.active]
    assert miss_deg(heard[-1].azimuth + heard[-1].head_yaw, 170) < 5


def test_a_silent_talker_stays_put_in_the_room_while_the_head_turns():
    time = times(3)
    yaw = np.interp(time, [2, 2.5], [0, 50])
    last = listen(heard_from(voice(time, 0.5, 1.5), 20 - yaw), yaw)[-1]
    assert not last.active
    assert [round(miss_deg(source.azimuth, -30)) for source in last.sources] == [0]


@pytest.mark.parametrize("speed", [-30, 15, 45])
def test_a_walker_is_followed_without_lag(speed):
    time = times(3)
    path = speed * (time - 1.75)
    estimates = listen(heard_from(voice(time, 0.5, 3), path))
    misses = [miss_deg(e.azimuth, speed * (e.time - 1.75)) for e in estimates[30:] if e.active]
    assert len(misses) > 35 and np.mean(misses) < 3
    assert {source.id for e in estimates for source in e.sources} == {1}


@pytest.mark.parametrize("side", [0, 180])
def test_a_walker_is_not_taken_for_its_mirror_image_standing_still(side):
    # From 2.5 s the head turns at half the walker's speed, and the image stands still in the room.
    time = times(6)
    path, yaw = side + 30 * (time - 3), np.interp(time, [1, 1.4, 2.5, 6], [0, -40, -40, 12.5])
    estimates = listen(heard_from(voice(time, 0.5, 6), path - yaw), yaw)
    heard = [e for e in estimates[50:144] if e.active]  # To within 10° of the ear.
    misses = [miss_deg(e.azimuth + e.head_yaw, side + 30 * (e.time - 3)) for e in heard]
    assert len(misses) > 70 and max(misses) < 15
    assert {source.id for e in estimates for source in e.sources} == {1}


@pytest.mark.parametrize("turn", [30, -30])
def test_a_walker_is_followed_past_the_ear_where_they_might_have_turned_back(turn):
    time = times(8)
    yaw, path = np.interp(time, [1, 1.3], [0, turn]), turn + np.interp(time, [2, 8], [10, 160])
    estimates = listen(heard_from(voice(time, 0.5, 8), path - yaw), yaw)
    assert estimates[75].confidence > 0.9
    assert miss_deg(estimates[-1].azimuth, 160) < 5
    assert estimates[-1].confidence > 0.5


@pytest.mark.parametrize("gap", [1, 12])
def test_lost_audio_after_a_runner_leaves_no_trace(gap):
    time, localizer = times(2.5), Localizer(load_model(MODEL), RATE)
    noise = np.random.default_rng(9).normal(0, 0.02, (len(time), 2))
    localizer.process(0.05 * (heard_from(voice(time, 0.5, 2.5), 80 * (time - 2)) + noise))
    localizer.skip(gap * RATE)
    later = localizer.process(0.05 * (heard_from(voice(time, 0.3, 2.5, 2), -40) + noise))
    misses = [miss_deg(e.azimuth, -40) for e in later if e.active]
    assert len(misses) > 30 and np.mean(np.array(misses) < 5) > 0.95


def test_a_very_slow_turn_finds_the_talker_behind():
    time = times(9)
    yaw = np.interp(time, [1, 9], [0, 32])
    last = listen(heard_from(voice(time, 0.5, 9), 160 - yaw), yaw)[-1]
    assert miss_deg(last.azimuth, 128) < 5


@pytest.mark.parametrize(("bearing", "side_is_known"), [(150, True), (74, False)])
def test_only_a_voice_from_the_same_place_inherits_the_side(bearing, side_is_known):
    # After the turn, 150° is heard at a lateral angle of 60°, and 74° at one of 44°.
    time = times(6)
    yaw = np.interp(time, [1.2, 1.5], [0, 30])
    first, second = voice(time, 0.5, 2.5), voice(time, 4.5, 6, 3)
    last = listen(heard_from(first, 150 - yaw) + heard_from(second, bearing - yaw), yaw)[-1]
    assert miss_deg(last.azimuth, bearing - 30) < 4
    assert (last.confidence > 0.9) == side_is_known


def test_a_new_talker_takes_over_at_once():
    time = times(4)
    estimates = listen(
        heard_from(voice(time, 0.5, 2), 50) + 0.3 * heard_from(voice(time, 2.6, 4), -20)
    )
    heard = [miss_deg(e.azimuth, -20) for e in estimates if e.active and e.time > 2.6]
    assert len(heard) > 25 and max(heard) < 3


def test_two_talkers_at_once_are_both_tracked():
    time = times(3)
    last = listen(heard_from(voice(time, 0.5, 3, 1), -15) + heard_from(voice(time, 0.5, 3, 2), 25))[
        -1
    ]
    found = sorted(math.degrees(source.azimuth) for source in last.sources)
    assert found == pytest.approx([-15, 25], abs=4)


def test_ids_survive_pauses_then_expire_and_three_are_kept():
    time = times(21)
    turns = [(0.5, 0), (2.0, 45), (3.5, 0), (5.0, -45), (6.5, -85)]
    estimates = listen(sum(heard_from(voice(time, t, t + 1, 5), at) for t, at in turns))

    def tracked(seconds):
        return [(s.id, s.active) for s in estimates[round(seconds * 25)].sources]

    assert tracked(4.3) == [(1, True), (2, False)]
    assert tracked(7.3) == [(1, False), (3, False), (4, True)]
    assert tracked(20) == []


def test_servos_that_were_learnt_in_slow_turns_are_no_talker_in_a_long_fast_one():
    time, rng = times(9), np.random.default_rng(0)
    yaw = np.interp(time, [1, 5, 6, 8], [-100, -130, -130, 110])
    speed = np.abs(np.gradient(yaw, time))
    servo = heard_from(coloured_noise(rng, len(time), RATE, 3000) * np.sqrt(speed / 100), 60)
    assert not any(e.sources for e in listen(servo, yaw))


@pytest.mark.parametrize(("servo_deg", "servo_power"), [(60, 1 / 400), (-30, 1 / 3000)])
def test_a_talker_stays_active_over_the_servos(servo_deg, servo_power):
    time, rng = times(5), np.random.default_rng(0)
    yaw = np.interp(time, [1, 2, 3.5, 4.5], [0, 60, 60, 35])
    power = servo_power * np.abs(np.gradient(yaw, time))
    servo = heard_from(coloured_noise(rng, len(time), RATE, 3000) * np.sqrt(power), servo_deg)
    talker = heard_from(0.2 * np.pad(words(2.5), (round(2.5 * RATE), 0)), 25 - yaw)
    assert all(e.active for e in listen(servo + talker, yaw) if 3.5 < e.time < 4.8)


def test_servo_noise_is_no_talker_and_a_fan_none_after_a_turn():
    time, rng = times(12), np.random.default_rng(0)
    yaw = np.interp(time, [3, 3.5, 5, 5.8, 8, 11], [0, 50, 50, -40, -40, 20])
    speed = np.abs(np.gradient(yaw, time))
    servo = heard_from(coloured_noise(rng, len(time), RATE, 3000) * np.sqrt(speed / 100), 60)
    fan = heard_from(0.2 * coloured_noise(rng, len(time), RATE), -30 - yaw)
    assert not any(e.active or e.sources for e in listen(servo + fan, yaw))
