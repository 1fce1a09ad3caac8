"""When and where the head turns. Angles here are degrees."""

import math

import numpy as np
import pytest

from binaural_localization.behaviour.neck import Hindrance
from binaural_localization.behaviour.state import State
from testbed.robot import Robot, peak


@pytest.mark.parametrize("bearing", [-80, -12, 35, 90])
def test_turns_promptly_to_a_new_talker_and_then_sends_nothing(bearing):
    robot = Robot().run(5, bearing)
    assert robot.commands == [pytest.approx(0.16)]
    assert robot.yaw == pytest.approx(bearing, abs=0.5)
    assert robot.turner.state is State.FACING


def test_holds_still_inside_the_dead_band():
    rng = np.random.default_rng(0)
    assert not Robot().run(10, lambda: peak(rng.normal(1, 2))).commands
    assert not Robot(dead_band_deg=20).run(3, 15).commands


def test_does_not_chase_clicks():
    robot = Robot()
    for _ in range(10):
        robot.run(0.12, 60).run(0.8)
    assert not robot.commands


@pytest.mark.parametrize("gap", [0.12, 0.2, 0.36])
def test_does_not_chase_clicks_in_a_row_from_one_place(gap):
    robot = Robot()
    for _ in range(10):
        robot.run(0.08, 60).run(gap)
    assert not robot.commands


def test_a_first_word_may_have_gaps():
    robot = Robot().run(0.08, 60).run(0.08).run(0.04, 60).run(0.2).run(0.04, 60)
    assert len(robot.commands) == 1


def test_a_click_beside_a_silent_talker_moves_nothing():
    robot = Robot().run(3, 40).run(1).run(0.12, 55).run(1)
    assert len(robot.commands) == 1


@pytest.mark.parametrize("spell", [0.04, 0.4, 0.8])
def test_does_not_flit_between_two_who_talk_at_once(spell):
    robot = Robot()
    while robot.now < 120:
        robot.run(spell, 40).run(spell, -30)
    assert len(robot.commands) <= 2


def test_follows_a_conversation():
    robot = Robot()
    for bearing in (40, -30, 40, -30):
        assert robot.run(3, bearing).yaw == pytest.approx(bearing, abs=1)
        robot.run(0.3)


@pytest.mark.parametrize("bearing", [0, 8, -3])
def test_probes_once_when_front_and_back_are_split_and_comes_back(bearing):
    robot = Robot()
    robot.run(6, robot.ambiguous(bearing))
    assert 12 < np.abs(robot.yaws).max() <= 21
    assert robot.yaw == pytest.approx(bearing, abs=2)
    assert robot.commands[-1] < 1.5


def test_a_probe_finds_the_talker_behind():
    robot = Robot()
    robot.run(3, robot.ambiguous(175))
    assert robot.yaw == pytest.approx(90)
    assert math.degrees(robot.look_at.source.azimuth) == pytest.approx(85, abs=1)
    assert robot.turner.state is State.AT_LIMIT


def test_probes_again_for_a_stranger_at_the_image_of_the_last_talker():
    robot = Robot()
    robot.run(4, robot.ambiguous(30)).run(1).yaws.clear()
    assert abs(robot.run(3, robot.ambiguous(-160, back_share=0.25)).yaw) == pytest.approx(90)


def test_does_not_probe_again_for_the_reply_to_a_long_speech():
    robot = Robot()
    robot.run(4, robot.ambiguous(30)).turner.muted = True
    robot.run(11).turner.muted = False
    robot.run(1).yaws.clear()
    sent = len(robot.commands)
    assert len(robot.run(3, robot.ambiguous(30, back_share=0.25)).commands) == sent


def test_a_probe_that_tells_nothing_ends_on_the_likelier_side():
    robot = Robot()
    robot.run(0.24, robot.ambiguous(0)).run(4)
    assert np.abs(robot.yaws).max() == pytest.approx(20)
    assert robot.yaw == pytest.approx(0, abs=1)


def test_a_probe_at_the_limit_goes_inwards():
    robot = Robot()
    robot.yaw = 88
    robot.run(6)
    robot.run(3, robot.ambiguous(90))
    assert min(robot.yaws) < 76
    assert robot.yaw == pytest.approx(90, abs=2)


def test_front_and_back_are_those_of_the_microphones():
    def posterior():
        return 0.8 * peak(0) + 0.2 * peak(-120)

    assert Robot(mounting_yaw=30).run(0.24, posterior).turner.state is State.PROBING
    assert not Robot().run(0.24, posterior).commands


def test_a_talker_straight_behind_does_not_swing_it_from_end_to_end():
    robot = Robot().run(2, 178)
    for bearing in (-175, 175, -172):
        robot.run(2, bearing)
    assert len(robot.commands) == 1
    assert robot.yaw == pytest.approx(90)


@pytest.mark.parametrize(("kind", "most"), [("forward", 5), ("trajectory", 8)])
def test_keeps_up_with_a_walker(kind, most):
    robot = Robot(kind=kind)

    def bearing():
        return -60 + 30 * (robot.now - 100)

    robot.run(2, lambda: peak(bearing() - robot.yaw))
    errors = [
        robot.run(0.04, lambda: peak(bearing() - robot.yaw)).yaw - bearing() for _ in range(60)
    ]
    assert np.abs(errors).max() < most


def test_a_turning_base_is_not_taken_for_a_new_talker():
    robot = Robot()
    robot.base = 170.0
    robot.run(2, 300)
    assert robot.yaw == pytest.approx(90)
    for _ in range(65):
        robot.base += 2
        robot.run(0.04, 300)
    assert robot.run(1, 300).yaw == pytest.approx(0, abs=5)


def test_returns_to_centre_after_silence_but_not_while_the_robot_speaks():
    robot = Robot().run(2, 50)
    robot.turner.muted = True
    assert robot.run(20, -40).yaw == pytest.approx(50, abs=1)
    robot.turner.muted = False
    assert robot.run(7).yaw == pytest.approx(50, abs=1)
    assert robot.run(30).yaw == 0
    assert len(robot.commands) == 2
    assert robot.turner.state is State.IDLE


def test_leaves_the_neck_where_another_client_put_it():
    robot = Robot().run(2, 50).run(1)
    robot.yaw = -30
    assert robot.run(30).yaw == -30
    assert robot.turner.state is State.IDLE


def test_servo_noise_during_another_clients_turn_is_no_talker():
    robot = Robot().run(1)
    for speed in (0.4, 1, -2, 4):
        for _ in range(20):
            robot.yaw += speed
            robot.run(0.04, lambda: peak(-70))
        robot.run(0.2, lambda: peak(-70)).run(1)
    assert not robot.commands


@pytest.mark.parametrize("age", [2.0, -2.0])
def test_never_moves_on_stale_posteriors(age):
    robot = Robot().run(3).run(2, 50, age=age)
    assert not robot.commands
    assert robot.turner.state is State.STALE


def test_never_moves_before_it_knows_where_the_neck_is():
    robot = Robot().run(1, joint_states=False).run(2, 50, joint_states=False)
    assert not robot.commands
    assert robot.turner.state is Hindrance.UNKNOWN


def test_brakes_when_joint_states_stop():
    robot = Robot(reach=170).run(0.3, 160).run(3, 160, joint_states=False)
    assert len(robot.commands) == 2
    assert robot.yaw < 100


def test_disabling_brakes_and_enabling_resumes():
    robot = Robot().run(0.4, 80)
    robot.turner.enable(False)
    assert robot.run(20, 80).yaw < 40
    assert len(robot.commands) == 2
    assert robot.look_at is None
    robot.turner.enable(True)
    assert robot.run(2, 80).yaw == pytest.approx(80, abs=1)


@pytest.mark.parametrize(
    "posterior",
    [np.zeros(72), np.full(72, np.nan), np.full(72, 1 / 72), -peak(40), peak(40) + np.inf],
)
def test_a_posterior_that_points_nowhere_moves_nothing(posterior):
    assert not Robot().run(1, lambda: posterior).commands


def test_a_clock_that_jumps_back_starts_afresh():
    robot = Robot().run(3, 40)
    robot.clock_offset = -50.0
    assert robot.run(2, -20).yaw == pytest.approx(-20, abs=1)


def test_anothers_doubtful_side_is_no_reason_to_probe_a_talker_who_is_surely_ahead():
    robot = Robot().run(2, 0)
    assert not robot.run(0.12, robot.ambiguous(50, back_share=0.5)).run(1, 0).commands
