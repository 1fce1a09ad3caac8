"""The behaviour against hand-built posteriors and an ideal neck. Angles here are degrees."""

import math

import numpy as np
import pytest

from binaural_localization.behaviour.drive import Drive
from binaural_localization.behaviour.settings import NeckSettings, TurningSettings
from binaural_localization.behaviour.turner import HeadTurner, State
from binaural_localization.errors import BinauralError
from binaural_localization.localization.yaw import HeadYaw

DEGREES = np.arange(0, 360, 5)


def peak(azimuth):
    weights = np.exp(-0.5 * (((DEGREES - azimuth + 180) % 360 - 180) / 3) ** 2)
    return weights / weights.sum()


class Robot:
    def __init__(self, reach=90, mounting_yaw=0.0, **turning):
        self.head = HeadYaw()
        drive = Drive(NeckSettings("pan", -reach, reach, "commands").limits)
        self.turner = HeadTurner(
            drive, self.head, TurningSettings(**turning), mounting_yaw=math.radians(mounting_yaw)
        )
        self.now, self.yaw, self.base = 100.0, 0.0, None
        self.motion = self.look_at = None
        self.commands, self.yaws = [], []

    def run(self, seconds, posterior=None, *, age=0.0, joint_states=True, stuck=False):
        """`posterior` is a talker's bearing, or a function that gives the posterior."""
        for _ in range(round(seconds / 0.04)):
            self.now += 0.04
            if self.motion and not stuck and self.now < self.motion.end + 0.04:
                self.yaw = math.degrees(self.motion.at(self.now).position)
            self.yaws.append(self.yaw)
            if joint_states:
                self.head.neck.add(self.now, math.radians(self.yaw))
            if self.base is not None:
                self.head.base.add(self.now, math.radians(self.base))
            if posterior is not None:
                facing = self.yaw + (self.base or 0)
                heard = posterior() if callable(posterior) else peak(posterior - facing)
                self.look_at = self.turner.hear(
                    self.now, self.now - age, heard, np.radians(DEGREES)
                )
            if motion := self.turner.step(self.now):
                self.motion = motion
                self.commands.append(self.now - 100)
        return self

    def ambiguous(self, bearing, back_share=0.05):
        """What a tracker gives with two bare microphones: a tie, until the head has turned."""
        start = self.yaw

        def posterior():
            azimuth = bearing - self.yaw
            if max(abs(yaw - start) for yaw in self.yaws) > 10:
                return peak(azimuth)
            front = math.degrees(math.asin(math.sin(math.radians(azimuth))))
            return (1 - back_share) * peak(front) + back_share * peak(180 - front)

        return posterior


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
    assert math.degrees(robot.look_at) == pytest.approx(85, abs=1)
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
    robot.run(0.24, robot.ambiguous(0)).run(3)
    assert np.abs(robot.yaws).max() == pytest.approx(20)
    assert robot.yaw == pytest.approx(0, abs=1)


def test_a_probe_at_the_limit_goes_inwards():
    robot = Robot()
    robot.yaw = 88
    robot.run(3, robot.ambiguous(90))
    assert min(robot.yaws) < 76
    assert robot.yaw == pytest.approx(90, abs=1)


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


def test_keeps_up_with_a_walker():
    robot = Robot()

    def bearing():
        return -60 + 30 * (robot.now - 100)

    robot.run(2, lambda: peak(bearing() - robot.yaw))
    errors = [
        robot.run(0.04, lambda: peak(bearing() - robot.yaw)).yaw - bearing() for _ in range(60)
    ]
    assert np.abs(errors).max() < 5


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
    robot = Robot().run(2, 50, joint_states=False)
    assert not robot.commands
    assert robot.turner.state is State.NO_NECK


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
    robot.now, robot.motion = 50.0, None
    assert robot.run(2, -20).yaw == pytest.approx(-20, abs=1)


def test_a_neck_that_does_not_follow_is_reported():
    robot = Robot().run(0.4, 50, stuck=True).run(2, stuck=True)
    assert robot.turner.state is State.NOT_FOLLOWING
    assert robot.run(2, 50).turner.state is State.FACING


@pytest.mark.parametrize("bearing", [10, 25, -40, 60])
def test_stops_when_turning_makes_the_error_grow(bearing):
    robot = Robot()
    robot.run(10, lambda: peak(robot.yaw - bearing))
    assert robot.turner.state is State.WRONG_WAY
    assert abs(robot.yaw) < 70
    sent = len(robot.commands)
    assert len(robot.run(20, 0).commands) == sent
    robot.turner.enable(True)
    assert robot.run(3, 0).yaw == pytest.approx(0, abs=1)


def test_a_talker_who_proves_behind_but_sounds_in_front_stops_it_until_quiet():
    robot = Robot()
    robot.turner.miswiring = 2
    robot.run(10, robot.ambiguous(150))
    assert robot.turner.state is State.IN_DOUBT
    assert robot.yaw < 40
    assert robot.look_at is None
    assert robot.run(6).run(2, -30).yaw == pytest.approx(-30, abs=1)


def test_the_doubt_ends_when_the_spectrum_comes_round():
    robot = Robot()
    robot.turner.miswiring = 2
    assert robot.run(1, robot.ambiguous(130)).turner.state is State.IN_DOUBT
    robot.turner.miswiring = 0
    assert robot.run(2, 130).yaw == pytest.approx(90)


def test_a_spectrum_that_stays_against_it_stops_it_until_enabled():
    robot = Robot()
    robot.turner.miswiring = 5
    assert robot.run(3, robot.ambiguous(150)).run(20).turner.state is State.WRONG_WAY
    robot.turner.enable(True)
    assert robot.run(3, 150).turner.state is State.AT_LIMIT


def test_a_spectrum_that_is_against_it_for_a_moment_does_not():
    robot = Robot()
    robot.run(3, robot.ambiguous(150)).turner.miswiring = 9
    robot.run(0.6, 150).turner.miswiring = -1
    assert robot.run(1, 150).turner.state is State.AT_LIMIT


@pytest.mark.parametrize(("bearing", "odds", "talkers"), [(40, 8, 3), (150, 12, 0), (40, 12, 0)])
def test_the_spectrum_needs_more_for_a_talker_ahead_and_can_be_ignored(bearing, odds, talkers):
    robot = Robot(wrong_way_talkers=talkers)
    robot.turner.miswiring = odds
    robot.run(5, robot.ambiguous(bearing))
    assert robot.turner.enabled and robot.yaw == pytest.approx(min(bearing, 90), abs=1)


def test_facing_talkers_who_sound_behind_does_not_clear_the_wiring():
    robot = Robot()
    robot.turner.miswiring = 8
    assert [visit(robot, x) for x in (30, -40, 150)] == [State.IDLE, State.IDLE, State.WRONG_WAY]
    robot.turner.enable(True)
    robot.turner.miswiring = 0
    assert visit(robot, 160) is State.IDLE
    robot.turner.miswiring = 12
    assert visit(robot, 30) is State.WRONG_WAY


def test_a_first_enabling_overrules_nothing():
    robot = Robot()
    robot.turner.enable(False)
    robot.turner.miswiring = 9
    robot.turner.enable(True)
    assert visit(robot, 150) is State.WRONG_WAY


def test_a_slide_that_was_heard_only_at_its_ends_stops_it_until_quiet():
    robot = Robot().run(0.24, 20).run(1)
    robot.yaw = 45
    assert robot.run(1, 45 + 65).turner.state is State.IN_DOUBT


def test_a_talker_put_right_at_the_side_is_no_slide():
    robot = Robot().run(0.24, 45).run(1)
    assert robot.run(2, 135).turner.state is State.AT_LIMIT


def visit(robot, bearing):
    robot.yaws.clear()
    return robot.run(2, robot.ambiguous(bearing)).run(12).turner.state


def test_stops_when_everybody_proves_to_be_behind():
    robot = Robot()
    assert [visit(robot, x) for x in (150, -160, 170)] == [State.IDLE, State.IDLE, State.WRONG_WAY]


def test_talkers_who_also_sound_behind_are_no_fault():
    robot = Robot()
    robot.turner.miswiring = -6
    assert {visit(robot, x) for x in (150, -160, 170, 140) * 2} == {State.IDLE}
    robot.turner.miswiring = 0  # As after a restart of the localizer.
    assert visit(robot, 150) is State.IDLE


def test_talkers_behind_are_no_fault_once_others_have_proved_ahead():
    robot = Robot()
    assert {visit(robot, x) for x in (30, 150, -20, -160, 170, 150)} == {State.IDLE}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"neck_min_deg": -1.57, "neck_max_deg": 1.57}, "not radians"),
        ({"neck_min_deg": 90, "neck_max_deg": -90}, "the lower first"),
        ({"neck_min_deg": 20}, "neck_centre_deg"),
        ({"command_joints": ("tilt",)}, "command_joints"),
    ],
)
def test_an_impossible_neck_is_refused(changes, cause):
    good = {"neck_joint": "pan", "neck_min_deg": -90, "neck_max_deg": 90, "command_topic": "c"}
    with pytest.raises(BinauralError, match=cause):
        NeckSettings(**good | changes)
