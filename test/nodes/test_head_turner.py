"""The real node, on hand-built posteriors, tracks and joint states, as each controller sees it."""

import math
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PointStamped
from rclpy.parameter import Parameter
from scipy.interpolate import CubicHermiteSpline
from sensor_msgs.msg import JointState, LaserScan, PointCloud2
from std_msgs.msg import Bool, Float64MultiArray, Header, Int32
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.head_turner import HeadTurnerParameters
from binaural_localization.nodes.plumbing import talker_cloud
from binaural_localization.nodes.plumbing.qos import LATCHED
from binaural_localization.settings import build
from binaural_localization.shipped import shipped_path
from binaural_localization.tracking.source import Source

PROFILES = shipped_path("config", "robots")
TIAGO_TOPIC = "head_controller/joint_trajectory"
PERSON = Source(7, math.radians(40), 0.9, elevation=math.radians(50), speech=0.9, all_round=True)
DOG = Source(3, math.radians(-50), 0.9, elevation=0.0, speech=0.1, all_round=True)
NAOQI_LISTENER = """
import rclpy
from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
rclpy.init()
node = rclpy.create_node("driver")
def show(m):
    angles = [round(x, 2) for x in m.joint_angles]
    print(m.joint_names, *angles, round(m.speed, 2), m.relative, flush=True)
node.create_subscription(JointAnglesWithSpeed, "/joint_angles", show, 100)
rclpy.spin(node)
"""


def profile(robot):
    return yaml.safe_load((PROFILES / f"{robot}.yaml").read_text())["/**"]["ros__parameters"]


class World:
    """Publishes `joints` as they are set, and a talker at `azimuth_deg`, 25 times a second."""

    def __init__(self, ros, azimuth_deg, **joints):
        self.azimuth_deg, self.joints, self.age = azimuth_deg, joints, 0
        self._clock = ros.node.get_clock()
        self._states = ros.publisher("joint_states", JointState)
        self._scans = ros.publisher("sound/posterior_stamped", LaserScan)
        ros.node.create_timer(0.04, self._publish)

    def _publish(self):
        state = JointState(name=list(self.joints), position=list(self.joints.values()))
        state.header.stamp = self._clock.now().to_msg()
        self._states.publish(state)
        if self.azimuth_deg is None:
            return
        scan = LaserScan(angle_increment=math.tau / 72, intensities=[0.0] * 72)
        scan.intensities[self.azimuth_deg // 5] = 1.0
        scan.header.frame_id, scan.header.stamp = "head", self._clock.now().to_msg()
        scan.header.stamp.sec -= self.age
        self._scans.publish(scan)


def sounding(ros, *sources):
    """Publishes the tracks of a list that can be changed, 25 times a second."""
    clouds, sources, spoken = ros.publisher("sound/talkers", PointCloud2), list(sources), count()

    def publish():
        stamp, seconds = ros.node.get_clock().now().to_msg(), 0.04 * next(spoken)
        cloud = talker_cloud.empty_cloud(Header(stamp=stamp, frame_id="head"))
        talker_cloud.fill(cloud, [replace(one, spoken=seconds) for one in sources])
        clouds.publish(cloud)

    ros.node.create_timer(0.04, publish)
    return sources


@pytest.mark.parametrize("robot", ["ros2_control", "tiago", "reachy2", "nao", "pepper"])
def test_each_profile_is_a_whole_neck_that_does_not_tilt(robot):
    neck = build(HeadTurnerParameters, profile(robot)).neck
    assert neck.limits.highest > 1 and list(neck.axes) == [neck.neck_joint]


@pytest.mark.parametrize("missing", ["neck_joint", "neck_min_deg", "neck_max_deg", "command_topic"])
def test_the_neck_has_no_defaults(ros, missing):
    given = {name: value for name, value in profile("tiago").items() if name != missing}
    with pytest.raises(BinauralError, match=f"'{missing}' must be set"):
        ros.add("head_turner", **given)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_trajectory_holds_the_other_joint_and_keeps_the_limits(ros, sign):
    commands = ros.listen(TIAGO_TOPIC, JointTrajectory)
    points = ros.listen("sound/look_at", PointStamped)
    ros.add("head_turner", **profile("tiago"), neck_sign=sign)
    World(ros, 120, head_2_joint=-0.3, arm=1.0, head_1_joint=0.0)
    ros.wait_for(lambda: commands and points)

    command = commands[0]
    assert command.joint_names == ["head_1_joint", "head_2_joint"]
    assert (command.header.stamp.sec, command.header.stamp.nanosec) == (0, 0)
    assert {(one.positions[1], one.velocities[1]) for one in command.points} == {(-0.3, 0.0)}
    assert command.points[-1].positions[0] == pytest.approx(sign * math.radians(70))
    assert command.points[-1].velocities[0] == 0
    rows = [
        (x.time_from_start.sec + 1e-9 * x.time_from_start.nanosec, x.positions[0], x.velocities[0])
        for x in command.points
    ]
    played = CubicHermiteSpline(*np.transpose([(0, 0, 0), *rows]))
    times = np.linspace(0, rows[-1][0], 200)
    assert np.degrees(np.abs(played(times, 1)).max()) == pytest.approx(100, rel=0.01)
    assert np.degrees(np.abs(played(times, 2)).max()) == pytest.approx(600, rel=0.01)
    assert points[0].header.frame_id == "head"
    assert math.degrees(math.atan2(points[0].point.y, points[0].point.x)) == pytest.approx(120)


def test_a_forward_controller_gets_all_its_joints_in_small_steps(ros):
    commands = ros.listen("neck_forward_position_controller/commands", Float64MultiArray)
    ros.add("head_turner", **profile("reachy2"))
    world = World(ros, -30, neck_yaw=0.0, neck_pitch=0.2, neck_roll=0.1)

    def follow(command):
        world.azimuth_deg, world.joints["neck_yaw"] = None, command.data[2]

    ros.node.create_subscription(Float64MultiArray, profile("reachy2")["command_topic"], follow, 10)
    goal = pytest.approx(math.radians(-30))
    end = ros.wait_for(lambda: [i for i, one in enumerate(commands) if one.data[2] == goal])[0]
    roll, pitch, yaw = np.transpose([one.data for one in commands[: end + 1]])
    assert (set(roll), set(pitch)) == ({0.1}, {0.2})
    assert np.degrees(np.abs(np.diff(yaw, prepend=0)).max()) <= 3.01


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, "['HeadYaw'] 0.7 0.29 0"),
        ({"tilt_min_deg": -30, "tilt_max_deg": 10}, "['HeadYaw', 'HeadPitch'] 0.7 -0.52 0.29 0"),
    ],
)
def test_naoqi_gets_absolute_angles_and_a_fraction_of_its_speed(
    ros, foreign_messages, limits, expected
):
    environment = foreign_messages("naoqi")
    driver = ros.run([sys.executable, "-c", NAOQI_LISTENER], environment)
    ros.start("head_turner", environment=environment, **profile("pepper"), **limits)
    World(ros, None, HeadYaw=0.0, HeadPitch=0.1)
    sounding(ros, PERSON)
    ros.wait_for(lambda: expected in driver.log, explain=lambda: driver.log)


@pytest.mark.parametrize(
    ("tilt", "end"),
    [
        ({}, 0),
        ({"tilt_min_deg": -30, "tilt_max_deg": 40}, 40),
        ({"tilt_min_deg": -60, "tilt_max_deg": 30, "tilt_sign": -1, "tilt_centre_deg": 5}, -45),
    ],
)
def test_the_head_tilts_only_if_given_limits(ros, tilt, end):
    commands = ros.listen(TIAGO_TOPIC, JointTrajectory)
    ros.add("head_turner", **profile("tiago") | tilt)
    World(ros, None, head_1_joint=0.0, head_2_joint=0.0)
    sounding(ros, PERSON)
    ros.wait_for(lambda: commands)
    assert np.degrees(commands[0].points[-1].positions) == pytest.approx([40, end], abs=1e-3)


def test_it_says_whom_it_attends_to_and_where_they_are(ros, tf_message):
    ros.listen(TIAGO_TOPIC, JointTrajectory)
    node = ros.add("head_turner", **profile("tiago") | {"max_speed_deg_s": 5})
    attended, frames = ros.listen("sound/attended", Int32, LATCHED), ros.listen("/tf", tf_message)
    World(ros, None, head_1_joint=0.0, head_2_joint=0.0)
    sources = sounding(ros, DOG)
    ros.diagnosis("head_turner", "Nobody is speaking")
    sources.append(PERSON)
    (frame,) = ros.wait_for(lambda: frames)[0].transforms
    assert (frame.header.frame_id, frame.child_frame_id) == ("head", "attended_talker")
    place = frame.transform.translation
    assert [place.x, place.y, place.z] == pytest.approx([0.739, 0.620, 1.149], abs=1e-3)

    names = ros.publisher("head_turner/attend_to", Int32)
    names.publish(Int32(data=DOG.id))
    ros.wait_for(lambda: attended[-1].data == DOG.id)
    node.set_parameters([Parameter("ignore_robot_deg", value=[30, 50, -60, -40])])
    names.publish(Int32(data=-1))
    ros.wait_for(lambda: attended[-1].data == -1)
    assert node.set_parameters([Parameter("ignore_robot_deg", value=[])])[0].successful
    ros.wait_for(lambda: attended[-1].data == PERSON.id)
    assert [one.data for one in attended] == [-1, PERSON.id, DOG.id, -1, PERSON.id]


def test_it_says_why_it_does_not_move(ros):
    ros.add("head_turner", **profile("tiago"))
    ros.diagnosis("head_turner", "Waiting for joint_states")
    world = World(ros, 40, pan=0.0)
    ros.diagnosis("head_turner", "no joint head_1_joint")
    world.joints = {"head_1_joint": 0.0}
    ros.diagnosis("head_turner", "Cannot hold head_2_joint")
    world.joints["head_2_joint"], world.age = 0.0, 5
    ros.diagnosis("head_turner", "No controller listens")
    commands = ros.listen(TIAGO_TOPIC, JointTrajectory)
    ros.diagnosis("head_turner", "stale")
    assert not commands
    world.age = 0
    ros.wait_for(lambda: commands)


def test_it_knows_when_the_robot_speaks(ros):
    node = ros.add("head_turner", **profile("tiago"))
    speaking = ros.publisher("sound/speaking", Bool)
    speaking.publish(Bool(data=True))
    ros.wait_for(lambda: node.turner.speaking)
    speaking.publish(Bool(data=False))
    ros.wait_for(lambda: not node.turner.speaking)


def test_the_service_and_the_mute_topic_hold_it_still(ros):
    commands = ros.listen(TIAGO_TOPIC, JointTrajectory)
    node = ros.add("head_turner", **profile("tiago"), start_enabled=False)
    World(ros, 40, head_1_joint=0.0, head_2_joint=0.0)
    ros.diagnosis("head_turner", "Disabled")
    mute = ros.publisher("sound/mute", Bool)
    mute.publish(Bool(data=True))
    ros.wait_for(lambda: node.turner.muted)
    assert ros.call("head_turner/enable", SetBool, SetBool.Request(data=True)).success
    ros.spin(0.6)
    assert not commands
    mute.publish(Bool(data=False))
    ros.wait_for(lambda: commands)


def test_posteriors_are_taken_only_while_nobody_publishes_tracks(ros):
    commands = ros.listen(TIAGO_TOPIC, JointTrajectory)
    ros.add("head_turner", **profile("tiago"))
    world = World(ros, None, head_1_joint=0.0, head_2_joint=0.0)
    tracks = ros.publisher("sound/talkers", PointCloud2)
    ros.wait_for(lambda: not ros.node.count_subscribers("sound/posterior_stamped"))

    ros.node.destroy_publisher(tracks)
    world.azimuth_deg = 40
    ros.wait_for(lambda: commands)
    assert commands[0].points[-1].positions[0] == pytest.approx(math.radians(40), abs=0.02)
