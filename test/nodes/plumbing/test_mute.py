"""`sound/mute`, on each node that obeys it."""

import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy import subscription
from std_msgs.msg import Bool

from binaural_localization.nodes.plumbing import mute
from binaural_localization.simulation.robot import JOINT, TRAJECTORY_TOPIC
from testbed.sounds import MODEL

NECK = {
    **{"neck_joint": JOINT, "command_topic": TRAJECTORY_TOPIC},
    **{"neck_min_deg": -60, "neck_max_deg": 60},
}
SPEAKER = """
import rclpy
from std_msgs.msg import Bool
rclpy.init()
node = rclpy.create_node("speaker")
publisher = node.create_publisher(Bool, "sound/mute", 10)
node.create_timer(0.1, lambda: publisher.publish(Bool(data=True)))
rclpy.spin(node)
"""
NAMES_SENDERS = "publisher_gid" in getattr(
    getattr(subscription, "MessageInfo", None), "__annotations__", ()
)


def say(ros, publisher, muted):
    publisher.publish(Bool(data=muted))
    ros.settle()


@pytest.fixture
def changes(ros):
    found = []
    mute.Mute(ros.node, found.append)
    return found


def test_each_node_warns_of_a_long_mute_and_hears_again_when_its_publisher_exits(
    ros, monkeypatch, tmp_path
):
    monkeypatch.setattr(mute, "LONG_SECONDS", 0.5)
    ros.add("localizer", model=MODEL)
    turner = ros.add("head_turner", **NECK).turner
    ros.add("calibrator", **NECK, output=str(tmp_path / "head.npz"))
    ros.add("head_simulator")
    command = [sys.executable, "-c", SPEAKER, "--ros-args", "-r", f"__ns:={ros.namespace}"]
    speaker = ros.run(command)
    for node in ("localizer", "head_turner", "calibrator"):
        assert ros.diagnosis(node, f"by {ros.namespace}/speaker").level == DiagnosticStatus.WARN
    assert turner.muted

    speaker.stop()
    ros.wait_for(lambda: not turner.muted)
    ros.spin(1)
    for node in ("localizer", "head_turner", "calibrator"):
        assert "muted" not in ros.diagnosis(node).message


def test_a_short_mute_is_no_warning(ros):
    ros.add("localizer", model=MODEL)
    ros.add("head_simulator")
    say(ros, ros.publisher("sound/mute", Bool), True)
    assert ros.diagnosis("localizer", "muted").level == DiagnosticStatus.OK


def test_an_idle_publisher_does_not_keep_up_the_mute_of_one_that_is_gone(ros, changes):
    _idle, speaker = (ros.publisher("sound/mute", Bool) for _ in range(2))
    say(ros, speaker, True)
    ros.spin(0.5)
    assert changes == [True]
    ros.node.destroy_publisher(speaker)
    ros.wait_for(lambda: changes == [True, False])


def test_a_publisher_that_came_later_can_leave_and_anyone_can_end_a_mute(ros, changes):
    say(ros, ros.publisher("sound/mute", Bool), True)
    visitor = ros.publisher("sound/mute", Bool)
    say(ros, visitor, True)
    ros.node.destroy_publisher(visitor)
    ros.spin(0.5)
    assert changes == [True]
    say(ros, ros.publisher("sound/mute", Bool), False)
    assert changes == [True, False]


@pytest.mark.skipif(not NAMES_SENDERS, reason="this rclpy does not say who sent a message")
def test_a_mute_lasts_until_the_last_of_its_senders_is_gone(ros, changes):
    idle, first, last = (ros.publisher("sound/mute", Bool) for _ in range(3))
    say(ros, first, True)
    say(ros, last, True)
    for publisher in (idle, first):
        ros.node.destroy_publisher(publisher)
    ros.spin(0.5)
    assert changes == [True]
    ros.node.destroy_publisher(last)
    ros.wait_for(lambda: changes == [True, False])
