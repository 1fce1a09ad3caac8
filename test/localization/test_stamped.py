import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import resample_poly

from binaural_localization import BinauralError, Localizer, Status, load_model
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.localization.stamped import StampedLocalizer
from binaural_localization.localization.stream_settings import StreamSettings
from testbed.recordings import CHUNK, EPOCH, RATE, talker

MODEL = load_model("kemar")


def chunks_of(samples, frames=CHUNK, rate=RATE, epoch=EPOCH):
    return [
        AudioChunk(samples[first : first + frames], rate, epoch + first / rate)
        for first in range(0, len(samples), frames)
    ]


def run(chunks, localizer=None):
    localizer = localizer or StampedLocalizer(MODEL)
    return [one for chunk in chunks for one in localizer.process(chunk)] + localizer.flush()


def degrees(results):
    return np.degrees([one.estimate.azimuth for one in results if one.estimate.active])


def joint_state(time, yaw):
    stamp = SimpleNamespace(sec=int(EPOCH), nanosec=round(time * 1e9))
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp), name=["head_yaw"], position=[yaw])


@pytest.mark.parametrize("frames", [100, 640, 2730])
def test_it_is_the_plain_localizer_with_capture_stamps(frames):
    samples = talker().samples
    plain = Localizer(MODEL, RATE).process(samples)
    chunks = chunks_of(samples, frames)
    for results in (run(chunks), StampedLocalizer(MODEL).process(*chunks)):
        assert [one.stamp - EPOCH for one in results] == pytest.approx(
            [one.time for one in plain], abs=1e-5
        )
        expected = [math.degrees(one.azimuth) for one in plain if one.active]
        assert degrees(results) == pytest.approx(expected, abs=0.05)


def test_five_percent_loss_with_duplicates_and_reordering_costs_under_a_degree():
    chunks = chunks_of(talker(-50, 10).samples)
    rng = np.random.default_rng(1)
    damaged = [one for one in chunks for _ in range(rng.choice(3, p=[0.05, 0.9, 0.05]))]
    for at in range(30, len(damaged) - 1, 50):
        damaged[at], damaged[at + 1] = damaged[at + 1], damaged[at]
    clean, results = run(chunks), run(damaged)
    assert abs(np.abs(degrees(results) + 50).mean() - np.abs(degrees(clean) + 50).mean()) < 1
    assert len(degrees(results)) > 0.85 * len(degrees(clean))
    assert np.diff([one.stamp for one in results]).min() > 0.039
    assert results[-1].estimate.time == pytest.approx(results[-1].stamp - EPOCH, abs=1e-4)


@pytest.mark.parametrize(
    ("rate", "epoch"), [(48_000, EPOCH + 2), (RATE, EPOCH), (RATE, EPOCH + 60)]
)
def test_it_is_right_again_within_a_second_of_a_new_rate_a_loop_or_a_gap(rate, epoch):
    second = resample_poly(talker(-60).samples[RATE * 6 // 10 :], rate, RATE)
    results = run(chunks_of(talker(30).samples) + chunks_of(second, rate // 25, rate, epoch))
    assert degrees(results[50 + 24 :]).mean() == pytest.approx(-60, abs=5)
    assert results[50].stamp == pytest.approx(epoch + 0.04, abs=1e-4)
    assert np.diff([one.estimate.time for one in results]).min() > 0


def test_a_rate_that_is_too_high_is_refused_each_time_and_then_forgotten():
    localizer = StampedLocalizer(MODEL)
    for chunk in chunks_of(np.zeros((1280, 2)), rate=384_000):
        with pytest.raises(BinauralError, match="384000"):
            localizer.process(chunk)
    assert len(run(chunks_of(talker().samples), localizer)) == 50


@pytest.mark.parametrize(("sign", "latency", "frames"), [(1, 0.0, 640), (-1, 0.1, 2730)])
def test_yaw_is_taken_at_the_audios_own_time(sign, latency, frames):
    scene = talker(20, 3, 30)
    localizer = StampedLocalizer(MODEL, StreamSettings(neck_sign=sign, audio_latency_s=latency))
    for time in np.arange(0, 3.1, 0.02):
        localizer.head.add_joint_state(joint_state(time, sign * scene.yaw(time)), 0)
    results = run(chunks_of(scene.samples, frames, epoch=EPOCH + latency), localizer)[2:]
    yaws = np.array([one.estimate.head_yaw for one in results])
    assert yaws == pytest.approx([scene.yaw(one.stamp - EPOCH) for one in results], abs=0.003)
    in_the_room = [one.estimate.azimuth + one.estimate.head_yaw for one in results[-40:]]
    assert np.degrees(np.median(in_the_room)) == pytest.approx(20, abs=3)


def test_the_front_of_front_only_is_the_necks_centre():
    localizer = StampedLocalizer(MODEL, StreamSettings(front_only=True, neck_centre_deg=180))
    for time in np.arange(0, 2.1, 0.02):
        localizer.head.add_joint_state(joint_state(time, math.pi), 0)
    last = run(chunks_of(talker(30).samples), localizer)[-1].estimate
    assert math.degrees(last.azimuth) == pytest.approx(30, abs=3)
    assert last.confidence > 0.8 and last.head_yaw == pytest.approx(math.pi)


def test_audio_waits_for_overdue_joint_states_but_not_for_ever():
    localizer, chunks = StampedLocalizer(MODEL), chunks_of(talker().samples)
    localizer.head.add_joint_state(joint_state(0, 0.0), 0)
    assert [len(localizer.process(chunk)) for chunk in chunks[:4]] == [1, 0, 0, 0]
    localizer.head.add_joint_state(joint_state(0.2, 0.1), 0)
    yaws = [one.estimate.head_yaw for one in localizer.process(chunks[4])]
    assert yaws == pytest.approx([0.04, 0.06, 0.08, 0.1], abs=1e-4)
    assert sum(len(localizer.process(chunk)) for chunk in chunks[5:]) == 45
    assert "still head: head_yaw has no state within" in localizer.yaw_note


def test_joint_states_that_resume_elsewhere_are_not_a_turn():
    localizer, chunks = StampedLocalizer(MODEL), chunks_of(talker(30, 3).samples)
    results = []
    for number, chunk in enumerate(chunks):
        if not 10 < number < 50:
            localizer.head.add_joint_state(joint_state(0.04 * (number + 1), float(number > 10)), 0)
        results += localizer.process(chunk)
    assert degrees(results[25:]) == pytest.approx(30, abs=4)
    assert results[-1].estimate.head_yaw == pytest.approx(1.0)


def test_the_bases_turn_adds_to_the_necks():
    localizer = StampedLocalizer(MODEL)
    for time in np.arange(0, 2.1, 0.05):
        half = (3.0 + 0.2 * time) / 2  # Through ±180°.
        rotation = SimpleNamespace(x=0.0, y=0.0, z=math.sin(half), w=math.cos(half))
        message = joint_state(time, 0.5)
        message.pose = SimpleNamespace(pose=SimpleNamespace(orientation=rotation))
        localizer.head.add_joint_state(message, 0)
        localizer.head.add_odometry(message, 0)
    results = run(chunks_of(talker().samples), localizer)
    assert results[-1].estimate.head_yaw == pytest.approx(0.5 + 0.2 * 1.96, abs=1e-3)
    assert localizer.yaw_note == "Following the joint head_yaw and the odometry."


def test_a_mounting_yaw_turns_the_whole_estimate():
    localizer = StampedLocalizer(MODEL, replace(StreamSettings(), mounting_yaw_deg=-47.0))
    estimate = run(chunks_of(talker().samples), localizer)[-1].estimate
    peak = MODEL.azimuths[estimate.posterior.argmax()]
    found = np.degrees([estimate.azimuth, estimate.sources[0].azimuth, peak])
    assert found == pytest.approx(-17, abs=2.1)
    assert estimate.posterior.sum() == pytest.approx(1, abs=1e-4)


def test_muting_outlasts_the_message_by_the_echo():
    localizer, chunks = StampedLocalizer(MODEL), chunks_of(talker().samples)
    localizer.set_muted(True)
    results = localizer.process(*chunks[:20])
    localizer.set_muted(False)
    results += localizer.process(*chunks[20:])
    statuses = [one.estimate.status for one in results]
    assert statuses[:28] == [Status.MUTED] * 28
    assert statuses[-1] is Status.ACTIVE
