"""The localizer node with more than two microphones, and with a head that tilts."""

import math

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState, PointCloud2
from visualization_msgs.msg import MarkerArray

from binaural_localization.audio.ros_messages import build_header
from binaural_localization.io.array_file import read_array
from binaural_localization.nodes.plumbing import talker_cloud
from testbed.feed import RATE, Feed
from testbed.graph import figures
from testbed.sounds import array_talker, talker

RESPEAKER = "array:respeaker_usb"
POSITIONS = read_array("respeaker_usb").positions
PITCH = {"tilt_joint": "HeadPitch", "tilt_sign": -1}


def six_channels(positions, azimuth_deg, elevation_deg, seconds=2):
    """As the device gives them, between a processed channel and the playback."""
    raw = array_talker(positions, azimuth_deg, elevation_deg, seconds, RATE)
    return np.column_stack([raw.mean(axis=1), raw, np.zeros(len(raw), np.float32)])


def degrees_from(vector, azimuth_deg, elevation_deg):
    truth = Rotation.from_euler("ZY", [azimuth_deg, -elevation_deg], degrees=True).apply([1, 0, 0])
    return math.degrees(math.acos(min(truth @ vector / np.linalg.norm(vector), 1)))


def axis_of(pose):
    return Rotation.from_quat([getattr(pose.orientation, one) for one in "xyzw"]).apply([1, 0, 0])


@pytest.mark.parametrize(("pitch_deg", "mounting_deg"), [(0, 0), (-20, 0), (-20, 90)])
def test_every_topic_points_at_a_talker_behind_and_above(ros, pitch_deg, mounting_deg):
    clouds, markers = (
        ros.listen("sound/talkers", PointCloud2),
        ros.listen("sound/markers", MarkerArray),
    )
    feed = Feed(ros, model=RESPEAKER, mounting_yaw_deg=mounting_deg, **PITCH)
    joints = ros.publisher("joint_states", JointState)
    head = Rotation.from_euler("Y", pitch_deg, degrees=True)
    placed = (head * Rotation.from_euler("Z", mounting_deg, degrees=True)).apply(POSITIONS)
    for message in feed.messages(six_channels(placed, 130, 25)):
        state = {"name": ["HeadPitch"], "position": [math.radians(pitch_deg)]}
        joints.publish(JointState(header=build_header(feed.time + 0.04, ""), **state))
        feed.send([message])

    (source,) = talker_cloud.sources_in(clouds[-1])
    assert source.all_round
    assert math.degrees(source.azimuth) == pytest.approx(130, abs=4)
    assert math.degrees(source.elevation) == pytest.approx(25, abs=8)
    shown = {one.ns: one.pose for one in markers[-1].markers}
    vectors = [
        np.frombuffer(clouds[-1].data, "<f4", 3).astype(float),
        axis_of(feed.directions[-1].pose.pose),
        axis_of(shown["estimate"]),
        [getattr(shown["talkers"].position, one) for one in "xyz"],
    ]
    assert max(degrees_from(one, 130, 25) for one in head.apply(vectors)) < 8


def test_a_microphone_that_dies_is_a_warning_and_the_rest_go_on(ros, capfd):
    feed = Feed(ros, model=RESPEAKER)
    sound = six_channels(POSITIONS, -120, 10, 4)
    sound[RATE:, 3] = 0
    feed.play(sound)
    assert feed.degrees(since=3) == pytest.approx([-120] * len(feed.degrees(since=3)), abs=6)
    assert len(feed.degrees(since=3)) > 10
    status = ros.diagnosis("localizer", "Microphone 2 ", meanwhile=lambda: feed.play(sound[-1280:]))
    assert status.level == DiagnosticStatus.WARN
    assert capfd.readouterr().err.count("is left out") == 1


def test_two_channels_for_an_array_are_an_error_that_names_the_fix(ros):
    feed = Feed(ros, model=RESPEAKER)
    sound = talker(0, 0.08, RATE)
    status = ros.diagnosis("localizer", "the same model", meanwhile=lambda: feed.play(sound))
    assert status.level == DiagnosticStatus.ERROR


def test_a_line_says_that_it_is_as_blind_as_two_ears(ros, capfd):
    ros.add("localizer", model="array:ps3_eye")
    assert "are in a line" in figures(ros.diagnosis("localizer"))["microphones"]
    assert capfd.readouterr().err.count("are in a line") == 1


@pytest.mark.parametrize(
    ("parameters", "level", "words"),
    [
        ({}, DiagnosticStatus.OK, "If head_pitch tilts it, set tilt_joint and tilt_sign"),
        (PITCH, DiagnosticStatus.WARN, "HeadPitch has no states. Is it head_pitch?"),
    ],
)
def test_a_tilt_that_is_not_allowed_for_is_said(ros, parameters, level, words):
    feed = Feed(ros, **parameters)
    joints = ros.publisher("joint_states", JointState)
    joints.publish(JointState(name=["head_pitch"], position=[0.3]))
    sound = talker(0, 0.08, RATE)
    feed.play(sound)
    status = ros.diagnosis("localizer", meanwhile=lambda: feed.play(sound))
    assert status.level == level and words in figures(status)["tilt"]
