"""The real head_turner on a lagging neck that misreports, or that others use too. In degrees."""

import math
import time

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from testbed.controller import Controller
from testbed.robot import peak

TYPES = {"trajectory": JointTrajectory, "forward": Float64MultiArray}
both_kinds = pytest.mark.parametrize("kind", TYPES)


class Robot:
    """A pan and tilt head, and a localizer that hears `talker` perfectly."""

    def __init__(self, ros, kind="trajectory", pan=0, tilt=0, reach=90, lag=0.05, **parameters):
        self.ros, self.kind, self.talker, self.on_head = ros, kind, None, True
        self.joints = [Controller(math.radians(x), lag, top_speed=5) for x in (pan, tilt)]
        self.report = lambda positions: positions
        self.pans, self.commands = [], []
        self._began = time.monotonic()
        neck = {"neck_joint": "pan", "neck_min_deg": -reach, "neck_max_deg": reach}
        neck |= {"command_topic": "commands", "command_joints": ["pan", "tilt"]}
        ros.add("head_turner", **neck, command_type=kind, **parameters)
        ros.node.create_subscription(TYPES[kind], "commands", self._obey, 100)
        self._states = ros.publisher("joint_states", JointState)
        self.localizer = ros.publisher("sound/posterior_stamped", LaserScan)
        ros.node.create_timer(0.02, self._tick)

    @property
    def pan(self):
        return math.degrees(self.joints[0].position)

    @property
    def tilt(self):
        return math.degrees(self.joints[1].position)

    def reaches(self, pan):
        self.ros.wait_for(lambda: abs(self.pan - pan) < 1, 20, lambda: f"at {self.pan}")

    def state(self, positions):
        state = JointState(name=["pan", "tilt"], position=positions)
        state.header.stamp = self.ros.node.get_clock().now().to_msg()
        return state

    def another_client(self, pan, tilt):
        """Sends one command on the controller's topic."""
        positions = [math.radians(pan), math.radians(tilt)]
        point = JointTrajectoryPoint(
            positions=positions, velocities=[0.0, 0.0], time_from_start=Duration(sec=1)
        )
        self.ros.publisher("commands", TYPES[self.kind], subscribers=2).publish(
            Float64MultiArray(data=positions)
            if self.kind == "forward"
            else JointTrajectory(joint_names=["pan", "tilt"], points=[point])
        )

    def _advance(self):
        for joint in self.joints:
            joint.advance(time.monotonic() - self._began - joint.time)

    def _obey(self, message):
        self._advance()
        self.commands.append(message)
        for index, joint in enumerate(self.joints):
            if self.kind == "forward":
                joint.hold(message.data[index])
                continue
            joint.follow(
                (p.time_from_start.sec + 1e-9 * p.time_from_start.nanosec, x[index], v[index])
                for p in message.points
                for x, v in [(p.positions, p.velocities)]
            )

    def _tick(self):
        self._advance()
        self.pans.append(self.pan)
        state = self.state([joint.position for joint in self.joints])
        if positions := self.report(list(state.position)):
            self._states.publish(self.state(positions))
        if self.talker is not None and len(self.pans) % 2:
            heard = peak(self.talker - self.on_head * self.pan).tolist()
            scan = LaserScan(header=state.header, angle_increment=math.tau / 72, intensities=heard)
            self.localizer.publish(scan)


@both_kinds
def test_a_neck_moved_by_hand_while_unseen_starts_from_where_it_is(ros, kind):
    robot = Robot(ros, kind, pan=-95)
    ros.spin(0.5)
    robot.report = lambda _: None
    robot.joints[0].put(math.radians(90))
    ros.spin(1.5)
    robot.report, robot.talker = lambda positions: positions, 40
    robot.reaches(40)
    lowest, highest, *_ = np.degrees(robot.joints[0].extremes())
    assert lowest >= 39 and highest <= 90.01


def test_a_reading_that_wraps_moves_nothing(ros):
    robot = Robot(ros, pan=-5, reach=75)
    robot.report, robot.talker = lambda positions: [x % math.tau for x in positions], 20
    assert ros.diagnosis("head_turner", "far outside").level == DiagnosticStatus.ERROR
    assert not robot.commands


@pytest.mark.parametrize(("pan", "tilt"), [(14, 0), (0, -8)])
def test_a_second_publisher_of_joint_states_stops_it_until_that_ends(ros, pan, tilt):
    robot = Robot(ros, "forward", pan, tilt)
    stray = ros.publisher("joint_states", JointState)
    timer = ros.node.create_timer(0.1, lambda: stray.publish(robot.state([0.0, 0.0])))
    robot.talker = 60
    assert ros.diagnosis("head_turner", "second publisher").level == DiagnosticStatus.ERROR
    ros.spin(1)
    assert not robot.commands
    timer.cancel()
    robot.reaches(60)
    assert robot.tilt == pytest.approx(tilt)


@both_kinds
def test_frozen_joint_states_stop_it_until_they_change(ros, kind):
    robot = Robot(ros, kind, give_way_s=0.2)
    robot.report, robot.talker = lambda _: [0.0, 0.0], 62
    assert ros.diagnosis("head_turner", "frozen").level == DiagnosticStatus.ERROR
    ros.spin(0.5)
    sent, robot.talker = len(robot.commands), -20
    ros.spin(2)
    assert len(robot.commands) == sent
    assert np.diff(robot.pans).min() > -0.5
    robot.report = lambda positions: positions
    robot.reaches(-20)


def test_enabling_tries_a_neck_whose_motor_was_off_again(ros):
    robot = Robot(ros)
    robot.joints[0].top_speed, robot.talker = 0, 40
    ros.diagnosis("head_turner", "frozen")
    robot.joints[0].put(0.0)
    robot.joints[0].top_speed = math.inf
    ros.call("head_turner/enable", SetBool, SetBool.Request(data=True))
    robot.reaches(40)


def test_two_localizers_move_nothing_until_one_is_left(ros):
    robot = Robot(ros)
    second = ros.publisher("sound/posterior_stamped", LaserScan)
    robot.talker = 40
    assert ros.diagnosis("head_turner", "several publishers").level == DiagnosticStatus.ERROR
    ros.spin(0.5)
    assert not robot.commands
    ros.node.destroy_publisher(second)
    robot.reaches(40)


@pytest.mark.parametrize("lag", [0.03, 0.1])
def test_corrections_are_smooth_on_a_lagging_trajectory_controller(ros, lag):
    robot = Robot(ros, lag=lag, max_speed_deg_s=100)
    robot.talker = 60
    ros.wait_for(lambda: robot.pan > 15)
    robot.talker = 72
    robot.reaches(72)
    assert len(robot.commands) > 1
    assert np.diff(robot.pans).min() > -0.01
    _, _, speed, acceleration = np.degrees(robot.joints[0].extremes())
    assert speed < 101 and acceleration < 660


@both_kinds
def test_another_clients_tilt_is_completed_even_in_mid_turn(ros, kind):
    robot = Robot(ros, kind, give_way_s=0.5)
    robot.talker = 80
    ros.wait_for(lambda: robot.pan > 10)
    robot.another_client(robot.pan, -30)
    time.sleep(0.05)  # So that our next setpoint is due before that command has been read.
    robot.reaches(80)
    assert robot.tilt == pytest.approx(-30, abs=0.5)


def test_a_tilt_by_an_action_client_is_completed(ros):
    robot = Robot(ros)
    ros.spin(0.5)
    robot.joints[1].follow([(1.5, math.radians(-30), 0)])
    ros.spin(0.2)
    robot.talker = 40
    robot.reaches(40)
    assert robot.tilt == pytest.approx(-30, abs=1.5)


@pytest.mark.parametrize("way", [*TYPES, "action"])
def test_it_gives_way_for_a_while_when_another_client_pans(ros, way):
    robot = Robot(ros, way.replace("action", "trajectory"), give_way_s=2)
    robot.talker = 30
    robot.reaches(30)
    ros.spin(0.5)
    if way == "action":
        robot.joints[0].follow([(1, math.radians(-40), 0)])
    else:
        robot.another_client(-40, 0)
    robot.reaches(-40)
    arrived = time.monotonic()
    assert ros.diagnosis("head_turner", "Giving way").level == DiagnosticStatus.OK
    ros.wait_for(lambda: robot.pan > -38)
    assert time.monotonic() - arrived > 1.5
    robot.reaches(30)


@pytest.mark.parametrize(("truly", "told"), [("body", "head"), ("head", "body")])
def test_the_wrong_place_of_the_microphones_stops_it_and_is_named(ros, truly, told):
    robot = Robot(ros, microphones_on=told)
    robot.on_head, robot.talker = truly == "head", 45
    assert ros.diagnosis("head_turner", f"microphones_on: {truly}").level == DiagnosticStatus.ERROR
    ros.spin(1)
    # One turn, which it may brake as the talker seems to come towards it.
    assert 20 < robot.pan < 47
