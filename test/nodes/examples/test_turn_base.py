"""examples/turn_base.py."""

import math
import runpy
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float64MultiArray, Header

from binaural_localization import Source
from binaural_localization.nodes.plumbing import talker_cloud
from binaural_localization.simulation.robot import FORWARD_TOPIC
from testbed.prefix import REPOSITORY

FILE = REPOSITORY / "examples" / "turn_base.py"
EXAMPLE = runpy.run_path(FILE)
VOICE = Source(1, 1.0, 0.9, speech=0.9)


def cloud_of(*sources):
    talker_cloud.fill(cloud := talker_cloud.empty_cloud(Header()), sources)
    return cloud


@pytest.fixture
def base(ros):
    """The enabled node, its commands, and a function that runs periods without waiting."""
    node, commands = ros.add(EXAMPLE["TurnBase"], enabled=True), ros.listen("cmd_vel", Twist)

    def run(periods, *sources):
        for _ in range(periods):
            node.hear(cloud_of(*sources))
            node.steer()
        ros.settle()

    return node, commands, run


def test_it_comes_to_face_a_simulated_talker_within_its_limits(ros, tmp_path):
    pytest.importorskip("onnxruntime")
    scene = tmp_path / "scene.yaml"
    scene.write_text("talkers: [{sound: reader, azimuth_deg: -35, start_s: 0.3}]")
    commands = ros.listen("cmd_vel", Twist)
    ros.add(EXAMPLE["TurnBase"], enabled=True)
    ros.add("localizer", model="kemar")
    robot = ros.add("head_simulator", scene=str(scene)).robot
    # The simulator's neck stands in for the base.
    neck = ros.publisher(FORWARD_TOPIC, Float64MultiArray)

    def has_stopped_facing_them():
        yaw = sum(command.angular.z for command in commands) * EXAMPLE["PERIOD"]
        neck.publish(Float64MultiArray(data=[float(yaw)]))
        return abs(math.degrees(robot.yaw) + 35) < 10 and not commands[-1].angular.z

    ros.wait_for(has_stopped_facing_them)
    speeds = np.array([0.0] + [command.angular.z for command in commands])
    assert np.abs(speeds).max() <= 0.5 and np.abs(np.diff(speeds)).max() < 0.051
    assert all(command.linear == Twist().linear for command in commands)


def test_it_sends_nothing_unless_enabled_and_spoken_to(ros, base):
    _, commands, run = base
    run(3, replace(VOICE, speech=0.1), replace(VOICE, speech=None), replace(VOICE, active=False))
    unasked = ros.add(EXAMPLE["TurnBase"])
    unasked.hear(cloud_of(VOICE))
    unasked.steer()
    run(3)
    assert not commands
    run(1, VOICE)
    assert commands[-1].angular.z > 0


@pytest.mark.parametrize("cause", ["disabled", "the localizer has died"])
def test_it_brakes_to_a_stop(ros, base, cause):
    node, commands, run = base
    run(5, VOICE)
    if cause == "disabled":
        node.set_parameters([Parameter("enabled", value=False)])
        run(7, VOICE)
    ros.wait_for(lambda: commands[-1].angular.z == 0, timeout=10)


def test_it_gives_up_on_a_voice_that_turns_with_it(base):
    node, commands, run = base
    run(240, VOICE)
    assert commands[-1].angular.z == 0.5
    run(40, VOICE)
    assert commands[-1].angular.z == 0 and not node.get_parameter("enabled").value


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_program_stops_the_base_as_it_ends(ros, signal_number):
    options = ["-r", f"__ns:={ros.namespace}", "-p", "enabled:=true", "-p", "stamped:=true"]
    commands = ros.listen("cmd_vel", TwistStamped)
    program = ros.run([sys.executable, FILE, "--ros-args", *options])
    talkers = ros.publisher("sound/talkers", PointCloud2)
    ros.wait_for(lambda: talkers.publish(cloud_of(VOICE)) or len(commands) > 5)
    program.stop(signal_number)
    ros.wait_for(lambda: commands[-1].twist.angular.z == 0, timeout=10)
