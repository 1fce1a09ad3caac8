import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import coherence

from binaural_localization import angles
from binaural_localization.acoustics.array import array_responses
from binaural_localization.acoustics.sphere import pair_responses
from binaural_localization.simulation.pose import Pose
from binaural_localization.simulation.robot import SimulatedRobot
from binaural_localization.simulation.scene import (
    Course,
    Failure,
    NeckJoint,
    Room,
    Scene,
    Servo,
    Sound,
    Wall,
)

RATE, SPACING = 16_000, 0.2
HEAD = pair_responses(SPACING).resampled(RATE)
NOISE = np.random.default_rng(0).standard_normal(2 * RATE)
QUIET = Scene(HEAD, 2.0, microphone_noise_db=-120)


def render(scene=QUIET, **changes):
    return np.concatenate([x.audio for x in SimulatedRobot(replace(scene, **changes)).blocks()])


def talker(course, start=0.0, duration=2.0, signal=NOISE, **place):
    return (Sound(signal, course, start, duration, level_db=-26, **place),)


def cut(audio, start, end):
    return audio[round(start * RATE) : round(end * RATE)]


def level_db(audio):
    return 10 * np.log10(np.mean(audio.astype(float) ** 2))


def azimuth_deg(audio):
    """From the delay between two bare microphones: the nearer one hears first."""
    left, right = np.fft.rfft(audio, axis=0).T
    correlation = np.fft.irfft(right * left.conj(), 32 * len(audio))
    lag = np.fft.fftfreq(len(correlation), 1 / len(audio))[np.argmax(correlation)]
    return math.degrees(math.asin(lag / RATE * 343 / SPACING))


def test_a_still_scene_is_a_plain_convolution():
    audio = render(talkers=talker(Course.fixed(math.radians(40))))
    for ear in (0, 1):
        expected = np.convolve(NOISE, HEAD.nearest(math.radians(40))[:, ear])
        shift = int(np.argmax(np.correlate(expected[:4200], audio[:4000, ear])))
        assert np.corrcoef(expected[shift:][: len(audio)], audio[:, ear])[0, 1] > 0.9999
    assert azimuth_deg(audio) == pytest.approx(40, abs=0.5)


def test_the_azimuth_is_the_talkers_bearing_less_the_heads_yaw():
    walk, turn = Course((0, 2), (0, math.radians(20))), Course((0, 2), (0, math.radians(80)))
    audio = render(talkers=talker(walk), neck=NeckJoint(course=turn))
    for time in (0.3, 1.0, 1.7):
        assert azimuth_deg(cut(audio, time - 0.02, time + 0.02)) == pytest.approx(
            -30 * time, abs=1.5
        )


def test_turning_leaves_no_clicks():
    tone = np.sin(math.tau * 500 * np.arange(RATE) / RATE)
    turn = NeckJoint(course=Course((0, 1.5), (-math.pi / 2, math.pi / 2)))
    audio = cut(render(talkers=talker(Course.fixed(0), signal=tone), neck=turn), 0.2, 1.2)
    power = np.abs(np.fft.rfft(audio[:, 0] * np.hanning(RATE))) ** 2
    assert power[1000:].sum() < 1e-6 * power.sum()


@pytest.mark.parametrize("room", [None, Room(0.4, 0)])
def test_levels_are_those_at_the_ears(room):
    assert level_db(render(talkers=talker(Course.fixed(1)), room=room)) == pytest.approx(-26, abs=1)
    assert level_db(render(diffuse_noise_db=-41, room=room)) == pytest.approx(-41, abs=0.2)


def test_reverberation_decays_in_the_time_given():
    audio = render(talkers=talker(Course.fixed(0), duration=1), room=Room(0.6, 0))
    fall = level_db(cut(audio, 1.05, 1.1)) - level_db(cut(audio, 1.35, 1.4))
    assert fall == pytest.approx(30, abs=2)


def test_servo_noise_is_fixed_to_the_head_and_sounds_only_in_a_turn():
    neck = NeckJoint(course=Course((0.5, 1.25), (0, math.pi / 2)))
    audio = render(servo=Servo(level_db=-35, azimuth_deg=-25), neck=neck)
    assert max(level_db(cut(audio, 0, 0.49)), level_db(cut(audio, 1.3, 2))) < -115
    assert level_db(cut(audio, 0.55, 1.2)) == pytest.approx(-35, abs=1)
    for start in (0.55, 1.0):
        assert azimuth_deg(cut(audio, start, start + 0.2)) == pytest.approx(-25, abs=1)


def test_microphone_noise_is_independent_and_seeded():
    audio = render(microphone_noise_db=-50)
    assert abs(np.corrcoef(audio.T)[0, 1]) < 0.03
    assert np.array_equal(audio, render(microphone_noise_db=-50))
    assert not np.array_equal(audio, render(microphone_noise_db=-50, seed=1))


def test_the_neck_keeps_its_own_limits():
    neck = NeckJoint(-0.5, 0.5, speed=1.0, course=Course((0, 0.01), (0, 3)))
    robot = SimulatedRobot(replace(QUIET, neck=neck))
    yaws = [block.yaw for block in robot.blocks()]
    assert yaws[4] == pytest.approx(0.2)
    assert max(yaws) == 0.5


@pytest.mark.parametrize(("azimuth", "elevation"), [(70, 52), (-38, -22), (140, 3)])
def test_a_raised_talker_is_heard_at_their_angle_from_the_ears_axis(azimuth, elevation):
    turn, rise = math.radians(azimuth), math.radians(elevation)
    audio = render(talkers=talker(Course.fixed(turn), elevation=rise))
    lateral = math.degrees(math.asin(math.sin(turn) * math.cos(rise)))
    assert azimuth_deg(audio) == pytest.approx(lateral, abs=0.5)


@pytest.mark.parametrize(
    ("wall", "yaw", "lateral_deg"),
    [
        (Wall(distance_m=0.75, azimuth_deg=-90), 0, -36.87),
        (Wall(distance_m=0.75, azimuth_deg=-90), -20, -16.87),
        (Wall(distance_m=0.75, elevation_deg=-90), -90, 53.13),
    ],
)
def test_a_walls_echo_comes_from_the_talkers_image(wall, yaw, lateral_deg):
    """The talker is 2 m ahead, so the image is 2.5 m away."""
    scene = replace(
        QUIET,
        talkers=talker(Course.fixed(0), distance=2),
        neck=NeckJoint(course=Course.fixed(math.radians(yaw))),
    )
    direct = render(scene)
    echo = render(scene, walls=(replace(wall, absorption=0.36),)) - direct
    assert azimuth_deg(echo) == pytest.approx(lateral_deg, abs=0.7)
    assert level_db(echo) - level_db(direct) == pytest.approx(
        20 * math.log10(0.8 * 2 / 2.5), abs=0.2
    )
    lags = [np.argmax(np.correlate(echo[:4100, ear], direct[:4000, ear])) for ear in (0, 1)]
    assert np.mean(lags) == pytest.approx(0.5 / 343 * RATE, abs=1)


def test_a_far_walls_echo_outlasts_the_sound():
    audio = render(
        talkers=talker(Course.fixed(0), duration=0.5),
        walls=(Wall(distance_m=17.15, azimuth_deg=180),),
    )
    assert level_db(cut(audio, 0.58, 0.6)) == pytest.approx(
        -26 + 20 * math.log10(1.5 / 35.8), abs=1.5
    )
    assert level_db(cut(audio, 0.62, 2)) < -115


def test_a_sound_beyond_a_wall_stands_at_it():
    talkers = talker(Course.fixed(1))
    doubled = render(
        talkers=talkers, walls=(Wall(distance_m=0.4, azimuth_deg=math.degrees(1), absorption=0),)
    )
    np.testing.assert_allclose(doubled, 2 * render(talkers=talkers), atol=1e-4)


TETRAHEDRON = 0.06 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1.0]])
ARRAY = replace(QUIET, head=array_responses(TETRAHEDRON).resampled(RATE))


def leads_m(audio):
    """How much nearer to the source each microphone is than their mean."""
    spectra = np.fft.rfft(audio * np.hanning(len(audio))[:, None], axis=0)
    correlation = np.fft.irfft(spectra[:, :1] * spectra.conj(), 64 * len(audio), axis=0)
    lags = np.fft.fftfreq(len(correlation), 1 / len(audio))[np.argmax(correlation, axis=0)]
    return (lags - lags.mean()) / RATE * 343


def direction_deg(audio):
    """Azimuth and elevation, from the delays across the tetrahedron."""
    x, y, z = np.linalg.lstsq(TETRAHEDRON, leads_m(audio), None)[0]
    return np.degrees([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])


def held(degrees):
    return NeckJoint(course=Course.fixed(math.radians(degrees)))


@pytest.mark.parametrize(
    ("talker_deg", "yaw", "tilt", "on_head", "heard_deg"),
    [
        ((-143, 37), 0, 0, True, (-143, 37)),
        ((50, 33), 50, 20, True, (0, 13)),
        ((-130, 10), 50, 20, True, (180, 30)),
        ((90, 30), 0, 30, True, (73.9, 25.66)),
        ((50, 33), 50, 20, False, (50, 33)),
    ],
)
def test_an_array_hears_a_talker_from_the_turned_and_tilted_head(
    talker_deg, yaw, tilt, on_head, heard_deg
):
    azimuth, elevation = np.radians(talker_deg)
    talkers = talker(Course.fixed(azimuth), elevation=elevation)
    scene = replace(ARRAY, talkers=talkers, neck=held(yaw), tilt=held(tilt), on_head=on_head)
    truth = scene.truth(1.0, Pose(*np.radians([yaw, tilt])))["truth"][0]
    for found in (direction_deg(cut(render(scene), 0.5, 1)), np.degrees(truth)):
        assert (found - heard_deg + 180) % 360 - 180 == pytest.approx([0, 0], abs=0.5)


def test_an_arrays_diffuse_noise_comes_from_above_and_below_too():
    """A field at ear level would be the same at two microphones one above the other."""
    mast = array_responses(np.array([[0, 0, 0.05], [0, 0, -0.05], [0.1, 0, 0]])).resampled(RATE)
    audio = render(head=mast, diffuse_noise_db=-30)
    frequencies, measured = coherence(audio[:, 0], audio[:, 1], RATE)
    ideal = np.sinc(2 * frequencies * 0.1 / 343) ** 2
    assert np.abs(measured - ideal)[2:64].max() < 0.15


def test_the_servo_sounds_while_the_head_tilts():
    tilt = NeckJoint(course=Course((0.5, 1.0), (0, math.radians(60))))
    audio = render(servo=Servo(level_db=-35), tilt=tilt)
    assert level_db(cut(audio, 0.55, 0.95)) == pytest.approx(-35, abs=1)
    assert level_db(cut(audio, 1.1, 2)) < -115


@pytest.mark.parametrize(("part", "azimuth"), [("head", 0), ("body", -70)])
def test_the_robots_voice_is_a_spherical_wave_from_the_part_that_carries_it(part, azimuth):
    voice = talker(Course.fixed(0), 0.5, 1, elevation=math.radians(-30), distance=0.2)
    scene = replace(ARRAY, own_voice=voice, loudspeaker_on=part, neck=held(70))
    blocks = list(SimulatedRobot(scene).blocks())
    audio = cut(np.concatenate([block.audio for block in blocks]), 0.6, 1.4)
    place = 0.2 * angles.unit_vectors(*np.radians([azimuth, -30]))
    paths = np.linalg.norm(place - TETRAHEDRON, axis=1)
    assert leads_m(audio) == pytest.approx(paths.mean() - paths, abs=0.001)
    below_aliasing = np.linalg.norm(np.fft.rfft(audio, axis=0)[: len(audio) // 3], axis=0)
    assert below_aliasing * paths == pytest.approx(below_aliasing[0] * paths[0], rel=0.01)
    assert level_db(audio) == pytest.approx(-26, abs=0.3)
    speaking = [block for block in blocks if block.speaking]
    assert (speaking[0].start, speaking[-1].end) == pytest.approx((0.48, 1.52))


def test_the_robots_voice_is_too_near_to_be_as_reverberant_as_a_talker():
    sound = talker(Course.fixed(0), duration=1, distance=0.15)
    own, other = (render(room=Room(0.6, 20), **{who: sound}) for who in ("own_voice", "talkers"))
    assert level_db(cut(own, 1.1, 1.3)) - level_db(cut(other, 1.1, 1.3)) == pytest.approx(
        -20, abs=1
    )


def test_a_dead_microphone_gives_zeros_or_hiss_and_the_others_go_on():
    scene = replace(ARRAY, talkers=talker(Course.fixed(1)))
    audio = render(scene, failures=(Failure(1, 0.5, 1.0), Failure(3, 1.5, hiss_db=-60)))
    assert not cut(audio, 0.5, 1)[:, 1].any()
    assert level_db(cut(audio, 1.5, 2)[:, 3]) == pytest.approx(-60, abs=0.3)
    changed = np.abs(audio - render(scene)) > 1e-4
    assert changed.mean(axis=0) == pytest.approx([0, 0.25, 0, 0.25], abs=0.002)
