"""The localizer node, fed through its topics."""

import math
import re
import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, LaserScan, PointCloud2
from std_msgs.msg import Bool, Float32, Float32MultiArray, Int16MultiArray, String
from visualization_msgs.msg import Marker, MarkerArray

from binaural_localization import Localizer, load_model
from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import INT16_ARRAY
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.localization.yaw import quaternion_yaw
from binaural_localization.nodes.plumbing.parameters import overrides
from binaural_localization.nodes.plumbing.qos import LATCHED
from testbed.feed import RATE, START, Feed
from testbed.graph import figures
from testbed.sounds import MODEL, talker


def test_every_topic_carries_the_librarys_estimates(ros):
    azimuths = ros.listen("sound/azimuth", Float32)
    posteriors = ros.listen("sound/posterior", Float32MultiArray)
    scans = ros.listen("sound/posterior_stamped", LaserScan)
    sources = ros.listen("sound/sources", PoseArray)
    markers = ros.listen("sound/markers", MarkerArray)
    feed = Feed(ros, frame_id="skull")
    sound = talker(30, 2, RATE)
    feed.play(sound)

    expected = [one for one in Localizer(load_model(MODEL), RATE).process(sound) if one.active]
    assert len(expected) > 25
    assert [one.data for one in azimuths] == pytest.approx([e.azimuth for e in expected], abs=1e-3)
    assert feed.degrees() == pytest.approx([math.degrees(e.azimuth) for e in expected], abs=0.1)
    assert [stamp_of(scan, 0) - START for scan in scans] == pytest.approx(
        [estimate.time for estimate in expected], abs=1e-5
    )
    assert feed.degrees()[-1] == pytest.approx(30, abs=2)
    assert 0 < feed.directions[-1].pose.covariance[35] < math.pi**2

    posterior, scan = posteriors[-1].data, scans[-1]
    assert list(scan.intensities) == list(posterior) and sum(posterior) == pytest.approx(1, 1e-4)
    assert 360 * np.argmax(posterior) / len(posterior) == pytest.approx(30, abs=3)
    assert scan.angle_min + np.argmax(posterior) * scan.angle_increment == pytest.approx(0.52, 0.1)
    assert np.isnan(scan.ranges).all() and len(scan.ranges) == len(posterior)

    (source,) = sources[-1].poses
    assert math.atan2(source.position.y, source.position.x) == pytest.approx(0.52, abs=0.05)
    shown = {one.ns: one for one in markers[-1].markers}
    peak = max(shown["posterior"].points, key=lambda point: math.hypot(point.x, point.y))
    assert math.atan2(peak.y, peak.x) == pytest.approx(0.52, abs=0.05)
    assert quaternion_yaw(shown["estimate"].pose.orientation) == pytest.approx(0.52, abs=0.05)
    assert shown["ids"].text.split()[0] == str(expected[-1].sources[0].id)
    assert markers[0].markers[1].action == Marker.DELETE
    stamped = [scan, sources[-1], feed.directions[-1], shown["estimate"]]
    assert {one.header.frame_id for one in stamped} == {"skull"}


def test_talkers_are_a_point_cloud_that_reads_by_its_own_fields(ros):
    clouds = ros.listen("sound/talkers", PointCloud2)
    feed = Feed(ros, frame_id="skull", front_only=True, speech_model="none")
    feed.play(np.concatenate([talker(30, 2, RATE), talker(-50, 2, RATE, seed=1)]))

    cloud, kinds = clouds[-1], {2: "u1", 5: "<i4", 7: "<f4"}
    layout = {one.name: (kinds[one.datatype], one.offset) for one in cloud.fields}
    rows = np.frombuffer(cloud.data, np.uint8).reshape(cloud.width, cloud.point_step)
    x, y, ids, sure, active, speech = (
        np.ndarray(cloud.width, kind, rows, offset, cloud.point_step)
        for kind, offset in map(layout.get, ("x", "y", "id", "confidence", "active", "speech"))
    )
    assert (cloud.header.frame_id, cloud.height, cloud.row_step) == ("skull", 1, rows.size)
    assert np.degrees(np.arctan2(y, x)) == pytest.approx([30, -50], abs=2)
    assert np.hypot(x, y) == pytest.approx(1)
    assert (ids.tolist(), active.tolist()) == ([1, 2], [0, 1])
    assert sure[1] > 0.8 and np.isnan(speech).all()

    status = ros.diagnosis("localizer", meanwhile=lambda: feed.play(talker(-50, 0.04, RATE)))
    assert re.fullmatch(r"1 at \+[23]\d deg, 2 at -[45]\d deg", figures(status)["talkers"])


def test_the_log_says_why_a_first_start_takes_long(ros, capfd, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    ros.add("localizer", model="pair:0.02")
    assert "Training the model for pair:0.02" in capfd.readouterr().err


def test_when_the_audio_stops_so_does_active_and_each_reason_is_logged_once(ros, capfd):
    ros.add("localizer", model=MODEL)
    active, sources = (
        ros.listen("sound/active", Bool, LATCHED),
        ros.listen("sound/sources", PoseArray),
    )
    assert ros.diagnosis("localizer", "Nobody publishes").level == DiagnosticStatus.WARN
    ros.diagnosis("localizer", "Nobody publishes")

    # Unstamped, of another type, and best effort.
    qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
    audio = ros.publisher("audio", Int16MultiArray, qos)
    for chunk in np.split(talker(0, 1, RATE), 25):
        audio.publish(encode_audio(INT16_ARRAY, chunk, RATE, 0))
        ros.settle()
    status = ros.diagnosis("localizer", "No audio is arriving")
    ros.settle()

    # Audio without stamps that a busy machine holds up counts as broken off, and so ends too.
    changes = [one.data for one in active]
    assert changes == [False] + [True, False] * max(1, len(changes) // 2)
    assert sources[-2].poses and not sources[-1].poses
    assert "still head" in figures(status)["head"]
    assert capfd.readouterr().err.count("Nobody publishes") == 1


def test_inverted_polarity_is_a_warning(ros):
    feed = Feed(ros)
    sound = talker(-50, 7, RATE)
    sound[:, 1] *= -1
    feed.play(sound[: 2 * RATE])
    rest = feed.messages(sound[2 * RATE :])
    status = ros.diagnosis("localizer", "polarity", meanwhile=lambda: feed.send([next(rest)]))
    assert status.level == DiagnosticStatus.WARN


def hiss(sound):
    return sound.std() * np.random.default_rng(1).standard_normal(len(sound))


@pytest.mark.parametrize(
    ("right_ear", "cause"),
    [
        (lambda left: 0 * left, "right ear is dead"),
        (lambda left: 0.02 * hiss(left), "dead"),
        (hiss, "dead"),
        (lambda left: left, "mono copied"),
    ],
    ids=["zeros", "hiss", "loud noise", "mono"],
)
def test_an_ear_that_fails_stops_the_azimuths_until_it_is_back(ros, right_ear, cause):
    feed = Feed(ros)
    sound = talker(-50, 7, RATE)
    sound[2 * RATE : 5 * RATE, 1] = right_ear(sound[2 * RATE : 5 * RATE, 0])
    feed.play(sound[: 4 * RATE])
    rest = feed.messages(sound[4 * RATE :])
    status = ros.diagnosis("localizer", cause, meanwhile=lambda: feed.send([next(rest)]))
    feed.send(rest)

    assert status.level == DiagnosticStatus.ERROR
    assert feed.degrees(1, 2) and not feed.degrees(3, 5)
    assert feed.degrees(6) and feed.degrees(6) == pytest.approx([-50] * len(feed.degrees(6)), abs=5)


def with_samples(change):
    def damage(messages):
        for message in messages:
            message.data = type(message.data)("f", change(np.array(message.data)))
        return messages

    return damage


@pytest.mark.parametrize(
    ("damage", "counted"),
    [
        (lambda messages: [], "gaps"),
        (lambda messages: [one for one in messages for _ in range(2)], "duplicates"),
        (lambda messages: [messages[index ^ 1] for index in range(10)], "late"),
        (with_samples(lambda data: data[:-1]), "messages refused"),
        (with_samples(lambda data: data[:0]), "gaps"),
        (with_samples(lambda data: data * np.nan), None),
        (with_samples(lambda data: np.where(data > 0, np.inf, data)), None),
        (with_samples(lambda data: data + 0.5), None),
        (with_samples(lambda data: np.clip(100 * data, -1, 1)), None),
    ],
    ids=["gap", "duplicates", "reordered", "odd", "empty", "NaN", "infinity", "DC", "clipped"],
)
def test_it_is_right_again_within_a_second_of_damaged_audio(ros, damage, counted):
    feed = Feed(ros)
    before = list(feed.messages(talker(60, 1.6, RATE)))
    feed.send(before[:30] + damage(before[30:]))
    feed.play(talker(-20, 2.4, RATE, seed=1)[round(0.4 * RATE) :])

    after = feed.degrees(2.6)
    assert len(after) >= 20 and after == pytest.approx([-20] * len(after), abs=5)
    stamps = [stamp_of(one, 0) for one in feed.directions]
    assert stamps == sorted(set(stamps))
    if counted:
        assert int(figures(ros.diagnosis("localizer"))[counted]) > 0


def test_a_change_of_rate_is_followed_and_an_unusable_rate_explained(ros):
    feed = Feed(ros)
    feed.play(talker(60, 1, RATE))
    feed.play(talker(-20, 1.6, 44_100), 44_100)
    assert feed.degrees(2) and feed.degrees(2) == pytest.approx([-20] * len(feed.degrees(2)), abs=5)
    ros.diagnosis("localizer", "4000 Hz", meanwhile=lambda: feed.play(np.zeros((160, 2)), 4000))


def test_only_audio_that_has_waited_too_long_is_dropped(ros):
    feed = Feed(ros, max_backlog_s=0.5)
    messages = list(feed.messages(talker(10, 6, RATE)))
    # The node runs only while the test spins, so all that is published in between waits.
    for message in messages[:50]:
        feed.audio.publish(message)
    ros.settle()
    assert feed.degrees(0, 1) and feed.degrees(1.5, 2)

    for message in messages[50:100]:
        feed.audio.publish(message)
    time.sleep(0.6)
    feed.audio.publish(messages[100])
    ros.settle()
    feed.send(messages[101:])
    assert not feed.degrees(2.01, 4) and feed.degrees(4, 5)
    assert figures(ros.diagnosis("localizer"))["messages dropped as too old"] == "50"


def test_nothing_is_heard_while_muted_nor_in_the_echo_after(ros):
    feed = Feed(ros, mute_tail_s=0.4)
    mute = ros.publisher("sound/mute", Bool)
    sound = talker(10, 4, RATE)
    feed.play(sound[:RATE])
    mute.publish(Bool(data=True))
    ros.settle()
    feed.play(sound[RATE : 2 * RATE])
    mute.publish(Bool(data=False))
    ros.settle()
    feed.play(sound[2 * RATE :])
    assert feed.degrees(0, 1) and not feed.degrees(1.01, 2.4) and feed.degrees(2.4, 3)


@pytest.mark.parametrize(
    ("name", "strict", "usual"), [("min_confidence", 1, 0.1), ("activity_threshold", 30, 3)]
)
def test_thresholds_change_live_and_bad_values_are_refused(ros, name, strict, usual):
    feed = Feed(ros)
    sound = talker(10, 2, RATE)
    sound += 0.02 * np.random.default_rng(1).standard_normal(sound.shape)
    refused = feed.node.set_parameters(overrides(model="kemar", **{name: 31.0}))
    assert not any(result.successful for result in refused)

    assert feed.node.set_parameters(overrides(**{name: strict}))[0].successful
    feed.play(sound)
    assert not feed.directions
    feed.node.set_parameters(overrides(**{name: usual}))
    feed.play(sound)
    assert feed.directions


@pytest.mark.parametrize(("sign", "by_odometry"), [(1, False), (-1, False), (1, True)])
def test_turning_tells_a_talker_behind_from_one_in_front(ros, sign, by_odometry):
    feed = Feed(ros, neck_joint="swivel", neck_sign=sign)
    joints, odometry = ros.publisher("joint_states", JointState), ros.publisher("odom", Odometry)
    for step, yaw_deg in enumerate(np.clip(np.arange(100) * 2.0 - 50, 0, 50)):
        header, yaw = build_header(feed.time + 0.04, ""), math.radians(yaw_deg)
        if by_odometry:
            message = Odometry(header=header)
            turn = message.pose.pose.orientation
            turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
            odometry.publish(message)
        else:
            joints.publish(JointState(header=header, name=["swivel"], position=[sign * yaw]))
        feed.play(talker(170 - yaw_deg, 4, RATE)[step * 640 : (step + 1) * 640])

    assert feed.degrees(0, 1)[-1] == pytest.approx(10, abs=5)
    assert feed.degrees()[-1] == pytest.approx(120, abs=5)
    assert "Following" in figures(ros.diagnosis("localizer"))["head"]


def test_mounting_yaw_latency_and_ears_are_applied(ros):
    feed = Feed(ros, mounting_yaw_deg=90, audio_latency_s=0.25, ears=[2, 0])
    left, right = talker(-30, 1.6, RATE).T
    feed.play(np.column_stack([right, 0 * left, left]))
    assert feed.degrees()[-1] == pytest.approx(60, abs=2)
    assert stamp_of(feed.directions[-1], 0) == pytest.approx(START + 1.6 - 0.25)


def test_a_second_publisher_is_pointed_out(ros):
    feed = Feed(ros)
    ros.publisher("audio", Float32MultiArray)
    ros.diagnosis("localizer", "several publishers", lambda: feed.play(talker(0, 0.04, RATE)))


def test_a_type_that_is_not_audio_and_two_types_at_once_are_named(ros):
    ros.start("localizer", model="kemar")
    ros.publisher("audio", String, subscribers=0)
    ros.diagnosis("localizer", "std_msgs/msg/String, which is not audio")
    ros.start("audio_capture", message_type="Int16MultiArray", device="no such device")
    ros.diagnosis("localizer", "as std_msgs/msg/Int16MultiArray and as std_msgs/msg/String")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "pair:0.058"),
        (["-p", "model:=kemar", "-p", "neck_sign:=2"], "'neck_sign' must be one of 1, -1, not 2"),
        (["-p", "model:=kemar", "-p", "speech_model:=vad.onnx"], "'vad.onnx' is not a file"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_mistake_ends_it_with_a_message(ros, arguments, message):
    localizer = ros.start("localizer", *arguments)
    assert localizer.wait() == 1
    assert message in localizer.log and "Traceback" not in localizer.log


def test_a_second_ctrl_c_does_not_spoil_the_exit(ros):
    localizer = ros.start("localizer", model="kemar")
    ros.diagnosis("localizer")
    while localizer.popen.poll() is None:
        localizer.popen.send_signal(signal.SIGINT)
        time.sleep(0.005)
    assert localizer.wait() == 0 and "Traceback" not in localizer.log
