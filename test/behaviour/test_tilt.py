"""With an array the head tilts if asked, never probes, and notices reversed joints. In degrees."""

import numpy as np
import pytest

from binaural_localization.behaviour.neck import Hindrance
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.wrong_way import WrongWayCheck
from testbed.robot import Heard, Robot

TILTS = (-20, 40)


@pytest.mark.parametrize("kind", ["trajectory", "forward"])
@pytest.mark.parametrize(("elevation", "tilt"), [(30, 30), (-15, -15), (70, 40), (9, 0)])
def test_tilts_to_the_talker_and_back_to_level(kind, elevation, tilt):
    robot = Robot(kind=kind, tilts=TILTS).listen(3, Heard(1, 50, elevation))
    assert (robot.yaw, robot.tilt) == pytest.approx((50, tilt), abs=0.5)
    assert robot.turner.tilt_problem is None
    assert (robot.listen(11).yaw, robot.tilt) == (0, 0)


def test_turns_and_tilts_in_one_movement_without_a_probe():
    robot = Robot(reach=170, tilts=TILTS).listen(4, Heard(1, 160, 30))
    assert len(robot.commands) == 1
    assert (robot.yaw, robot.tilt) == pytest.approx((160, 30), abs=0.5)


def test_a_rough_elevation_does_not_make_it_nod():
    rng, robot = np.random.default_rng(0), Robot(tilts=TILTS).listen(2, Heard(1, 0, 25))
    for _ in range(40):
        robot.listen(0.4, Heard(1, 0, 25 + rng.uniform(-11, 11)))
    assert len(robot.commands) == 1


def test_comes_all_the_way_down_with_an_elevation_that_falls_slowly():
    robot = Robot(tilts=TILTS).listen(2, Heard(1, 0, 38))
    for elevation in range(38, 7, -1):
        robot.listen(0.12, Heard(1, 0, elevation))
    assert robot.listen(2, Heard(1, 0, 4)).tilt < 10


def test_a_talker_who_slides_to_a_new_id_is_not_followed_upwards():
    robot = Robot(tilts=(-20, 80)).listen(0.4, Heard(1, 0, 25)).run(0.6)
    robot.tilt_slide = 2
    assert robot.listen(4, Heard(2, 40, 25)).turner.tilt_problem is State.TILT_IN_DOUBT
    assert max(robot.tilts) == pytest.approx(25)


def test_an_elevation_that_drifts_while_the_talker_is_faced_is_no_fault():
    robot = Robot(tilts=TILTS).listen(1.2, Heard(1, 0, 38))
    robot.listen(1, Heard(1, 0, 25)).listen(0.4, Heard(1, 0, 18)).listen(3, Heard(1, 0, 38))
    assert robot.tilt == pytest.approx(38)
    assert robot.turner.tilt_problem is None


def test_audio_that_shows_each_turn_very_late_does_not_stop_it():
    robot = Robot()
    for key, bearing in enumerate((30, -10, 25)):
        ahead = robot.listen(1).yaw
        for _ in range(75):
            heard_at = robot.yaws[-30] if abs(robot.yaw - ahead) > 1 else robot.yaw
            robot.listen(0.04, Heard(key, bearing + robot.yaw - heard_at, 0))
    assert robot.turner.enabled


def test_without_limits_or_without_an_elevation_the_tilt_is_left_alone():
    for robot, elevation in ((Robot(), 30), (Robot(tilts=TILTS), None)):
        robot.tilt = -15
        robot.run(4).listen(2, Heard(1, 50, elevation))
        assert robot.yaw == pytest.approx(50)
        assert robot.listen(11).yaw == 0
        assert robot.tilts[-375:] == pytest.approx([-15] * 375)


def test_disabling_and_missing_joint_states_brake_the_tilt():
    robot = Robot(tilts=(-20, 80)).listen(0.3, Heard(1, 0, 80))
    robot.turner.enable(False)
    assert 0 < robot.listen(3, Heard(1, 0, 80)).tilt < 40
    robot = Robot(kind="forward", tilts=(-20, 170)).listen(0.3, Heard(1, 0, 170))
    assert robot.run(3, joint_states=False).tilt < 100


def test_gives_way_to_a_hand_that_tilts_the_head():
    robot = Robot(tilts=TILTS).listen(2, Heard(1, 0, 30))
    robot.tilt = 15
    assert robot.listen(2, Heard(1, 0, 30)).turner.state is Hindrance.GIVING_WAY
    assert robot.listen(3, Heard(1, 0, 30)).tilt == pytest.approx(30)


@pytest.mark.parametrize("slide", [2, -1], ids=["reversed", "unknown to the localizer"])
def test_a_tilt_that_moves_the_talker_is_undone_and_at_the_second_talker_stopped(slide):
    robot = Robot(tilts=TILTS)
    robot.tilt_slide = slide
    assert robot.listen(5, Heard(1, 30, 20)).turner.tilt_problem is State.TILT_IN_DOUBT
    assert (robot.yaw, robot.tilt, len(robot.commands)) == pytest.approx((30, 0, 2))
    assert robot.listen(5, Heard(2, -30, 25)).turner.tilt_problem is State.WRONG_TILT
    robot.tilt_slide = 0
    assert (robot.listen(3, Heard(3, 10, 25)).yaw, robot.tilt) == pytest.approx((10, 0))
    robot.turner.enable(True)
    assert robot.listen(3, Heard(3, 10, 25)).tilt == pytest.approx(25)


def test_one_who_stands_up_as_the_head_tilts_is_no_fault():
    robot = Robot(tilts=TILTS).listen(0.4, Heard(1, 0, 15)).listen(5, Heard(1, 0, 38))
    assert robot.tilt == pytest.approx(38)
    assert robot.turner.tilt_problem is None


def test_talkers_below_a_flat_array_do_not_stop_a_tilt_that_has_proved_right():
    robot = Robot(tilts=TILTS)
    for key, slide in enumerate((0, 0, 2, 2, 2, 0)):
        robot.tilt_slide = slide
        assert robot.listen(4, Heard(key, 0, 25)).tilt == pytest.approx(0 if slide else 25)
        robot.listen(12)


@pytest.mark.parametrize("kind", ["trajectory", "forward"])
@pytest.mark.parametrize("bearing", [20, -35, 60, 150])
def test_a_reversed_neck_stops_at_the_first_talker_and_for_good_by_the_second(kind, bearing):
    robot, stops = Robot(kind=kind), (State.REVERSED, State.WRONG_WAY)
    robot.yaw_slide = 2
    assert robot.listen(4, Heard(1, bearing, 0)).turner.state in stops
    robot.listen(25).listen(4, Heard(2, -40, 0))
    assert robot.turner.state in stops and not robot.turner.enabled


@pytest.mark.parametrize(
    ("azimuths", "yaws", "doubt"), [((170, -12), (90, -88), False), ((-10, -55), (0, -45), True)]
)
def test_only_a_talker_who_moves_in_the_room_casts_doubt_on_a_turn(azimuths, yaws, doubt):
    """After half a circle, one who stays is also where a reversed neck would put them."""
    check = WrongWayCheck()
    for time, azimuth, yaw in zip((0, 2), np.radians(azimuths), np.radians(yaws), strict=True):
        check.runs_away(time, azimuth, yaw)
    assert check.doubts(2) == doubt


def test_any_number_of_talkers_behind_an_array_are_no_fault():
    robot = Robot(reach=170)
    for key, bearing in enumerate((150, -160, 165, 140, -130)):
        assert robot.listen(3, Heard(key, bearing, 0)).yaw == pytest.approx(bearing, abs=1)
        robot.listen(14)
