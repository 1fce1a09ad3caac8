"""When the head stops because it seems to be miswired. Angles here are degrees."""

import pytest

from binaural_localization.behaviour.state import State
from testbed.robot import Robot, peak


def visit(robot, bearing):
    robot.yaws.clear()
    return robot.run(2, robot.ambiguous(bearing)).run(12).turner.state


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
    assert robot.run(4, 45 + 65).turner.state is State.IN_DOUBT


def test_a_talker_put_right_at_the_side_is_no_slide():
    robot = Robot().run(0.24, 45).run(1)
    assert robot.run(2, 135).turner.state is State.AT_LIMIT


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
