"""Whom the head attends to among the localizer's tracks. Angles here are degrees."""

from dataclasses import replace

import pytest

from binaural_localization.behaviour.state import State
from testbed.robot import Heard, Robot

PERSON, OTHER, TELEVISION = Heard(1, 40), Heard(2, -10), Heard(3, -60)
DOG = Heard(4, -40, speech=0.1)


def facing(robot):
    return round(robot.yaw), robot.turner.attended


def test_only_speech_turns_it_unless_told_or_without_a_speech_model():
    assert not Robot().listen(3, DOG).commands
    assert facing(Robot(follow="sound").listen(2, DOG)) == (-40, 4)
    assert facing(Robot().listen(2, DOG._replace(speech=None))) == (-40, 4)


def test_a_doubtful_voice_keeps_the_head_but_does_not_win_it():
    doubtful = PERSON._replace(speech=0.6)
    assert not Robot().listen(2, doubtful).commands
    assert facing(Robot().listen(1, PERSON).listen(10, doubtful)) == (40, 1)


def test_a_word_that_is_known_for_one_only_after_its_end_turns_it():
    robot = Robot().listen(0.2, PERSON._replace(speech=0.3)).listen(0.08)
    heard, source = robot.tracks[1]
    robot.tracks[1] = heard, replace(source, speech=0.8)
    assert facing(robot.listen(2)) == (40, 1)


def test_a_turn_to_such_a_word_is_not_taken_for_microphones_that_stay_behind():
    robot = Robot().listen(2, Heard(2, 0)).listen(0.6).listen(0.2, PERSON._replace(speech=0.3))
    heard, source = robot.tracks[1]
    robot.tracks[1] = heard, replace(source, speech=0.8)
    assert robot.listen(0.6).listen(1.5, PERSON).turner.state is State.FACING


def test_nor_is_a_turn_to_a_neighbour_who_takes_over_the_track():
    robot = Robot().listen(2, Heard(1, 0)).listen(0.2, Heard(1, 22, speech=0.4)).listen(0.6)
    assert robot.listen(1.5, Heard(1, 22)).turner.state is State.FACING


def test_a_dog_neither_takes_the_head_from_a_person_nor_keeps_it_there():
    robot = Robot().listen(2, PERSON, DOG).listen(4, DOG)
    assert facing(robot) == (40, 1)
    assert facing(robot.listen(7, PERSON._replace(speech=0.1))) == (0, None)


def test_anyone_is_preferred_to_a_television_also_between_their_sentences():
    robot = Robot().listen(30, TELEVISION)
    assert facing(robot.listen(1.4, PERSON, TELEVISION)) == (40, 1)
    sent = len(robot.commands)
    for _ in range(5):  # The person goes on for longer than it had, and often drowns it.
        robot.listen(5, PERSON).listen(2, TELEVISION).listen(2, PERSON, TELEVISION)
    assert len(robot.listen(4, TELEVISION).commands) == sent
    assert facing(robot.listen(3, TELEVISION)) == (-60, 3)


def test_a_television_is_known_by_its_place_under_a_new_id():
    robot = Robot().listen(30, TELEVISION).listen(3, PERSON)
    assert facing(robot.listen(4, Heard(7, -68))) == (40, 1)


def test_habituation_can_be_turned_off():
    robot = Robot(background_after_s=0).listen(30, TELEVISION)
    assert facing(robot.listen(3, PERSON, TELEVISION)) == (-60, 3)


def test_stays_with_the_only_person_through_a_long_story():
    robot = Robot()
    for _ in range(12):
        robot.listen(4, PERSON).listen(0.6, DOG)
    assert facing(robot) == (40, 1)
    assert len(robot.commands) == 1


@pytest.mark.parametrize("seconds", [(3, 3), (15, 4), (25, 12)])
def test_people_who_take_turns_stay_foreground(seconds):
    robot = Robot()
    for _ in range(1 + 60 // sum(seconds)):
        for one, turn in zip((PERSON, OTHER), seconds, strict=True):
            assert facing(robot.listen(2, one)) == (one.bearing, one.id)
            robot.listen(turn - 2, one).listen(0.3)


def test_a_word_from_a_listener_takes_the_head_from_a_storyteller_for_half_as_long():
    robot = Robot().listen(40, PERSON).listen(0.3, OTHER)
    assert robot.turner.attended == 2
    assert facing(robot.listen(3.5, PERSON)) == (40, 1)


def test_a_storyteller_who_then_takes_turns_is_foreground_again():
    robot = Robot().listen(40, PERSON)
    for _ in range(5):
        robot.listen(2.4, OTHER).listen(2.4, PERSON)
    assert facing(robot) == (40, 1)


def test_a_television_that_has_been_off_is_new():
    robot = Robot().listen(30, TELEVISION).listen(12).listen(2, PERSON)
    assert facing(robot.listen(2, TELEVISION)) == (-60, 3)


def test_a_walker_does_not_become_background():
    robot = Robot()
    for step in range(100):
        robot.listen(0.4, Heard(1, abs(step % 40 - 20) * 6 - 60))
    assert robot.listen(2, Heard(1, 30), Heard(2, -80)).turner.attended == 1


@pytest.mark.parametrize("flag", ["muted", "speaking"])
def test_the_robots_own_turn_is_no_silence_of_the_talkers(flag):
    robot = Robot().listen(30, TELEVISION).listen(2, PERSON, TELEVISION)
    setattr(robot.turner, flag, True)
    robot.listen(20, TELEVISION)
    setattr(robot.turner, flag, False)
    assert facing(robot.listen(3, TELEVISION)) == (40, 1)


def test_someone_who_speaks_while_the_robot_does_is_turned_to():
    robot = Robot()
    robot.turner.speaking = True
    assert facing(robot.listen(2, PERSON)) == (40, 1)


@pytest.mark.parametrize("speaking", [False, True])
def test_snatches_of_a_voice_add_up_only_while_the_robots_own_hides_the_rest(speaking):
    robot = Robot().listen(0.1)
    robot.turner.speaking = speaking
    robot.listen(0.1).listen(0.08, PERSON).listen(0.7).listen(0.08, PERSON)
    assert bool(robot.commands) == speaking


@pytest.mark.parametrize(
    ("sectors", "ignored", "heard"),
    [
        ((30, 60), (31, 59), (25, 65, -45)),
        ((170, -170, -80, -70), (180, -175, -75), (160, -160, -60)),
        ((60, 30), (-90, 20, 180), (45,)),
        ((-180, 180), (20, 180), ()),
        ((20, 20), (), (20,)),
    ],
)
def test_ignored_directions(sectors, ignored, heard):
    for bearing in ignored + heard:
        robot = Robot(ignore_robot_deg=sectors).listen(0.4, Heard(1, bearing))
        assert bool(robot.commands) == (bearing in heard)


@pytest.mark.parametrize(
    ("frame", "turned_to"),
    [("ignore_room_deg", [False, True]), ("ignore_robot_deg", [True, False])],
)
def test_a_rooms_direction_stays_put_as_the_base_turns(frame, turned_to):
    for bearing, expected in zip((40, 140), turned_to, strict=True):
        robot = Robot(**{frame: (30, 50)})
        for robot.base in range(60, 101):
            robot.listen(0.04)
        assert bool(robot.listen(1, Heard(1, bearing)).commands) == expected


def test_ignoring_the_attended_talker_lets_go_of_them():
    robot = Robot().listen(2, PERSON)
    robot.turner.settings = replace(robot.turner.settings, ignore_robot_deg=(30, 50))
    assert facing(robot.listen(1, PERSON)) == (40, None)
    assert facing(robot.listen(9, PERSON)) == (0, None)
    assert robot.turner.state is State.IDLE


def test_a_named_talker_is_faced_though_silent_until_released():
    robot = Robot().listen(1, DOG).listen(2, PERSON)
    assert not robot.turner.attend_to(9)
    assert robot.turner.attend_to(4)
    assert facing(robot.listen(4, PERSON)) == (-40, 4)
    assert robot.turner.attend_to(None)
    assert facing(robot.listen(2, PERSON)) == (40, 1)


def test_a_name_lapses_with_its_track():
    robot = Robot().listen(2, OTHER).listen(2, PERSON)
    robot.turner.attend_to(2)
    assert facing(robot.listen(7, PERSON)) == (-10, 2)
    assert facing(robot.listen(3, PERSON)) == (40, 1)


def test_a_talker_can_be_named_while_hearing_is_muted_but_not_while_disabled():
    robot = Robot().listen(2, OTHER).listen(2, PERSON)
    robot.turner.muted = True
    robot.run(2).turner.attend_to(2)
    assert facing(robot.run(2)) == (-10, 2)
    robot.turner.enable(False)
    assert not robot.turner.attend_to(1)
    assert facing(robot.run(2)) == (-10, None)
