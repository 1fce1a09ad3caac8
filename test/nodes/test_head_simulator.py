"""The simulator by itself, and the loop closed through the real nodes."""

import math
import shutil
import subprocess
import sys

import pytest
import yaml
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float32, Float32MultiArray, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.nodes.plumbing.qos import LATCHED
from binaural_localization.shipped import shipped_path
from binaural_localization.voices.silero import AUTO, open_speech_model

NECK = {"neck_joint": "neck_yaw", "neck_min_deg": -90, "neck_max_deg": 90}
TOPICS = {"trajectory": "neck_controller/joint_trajectory", "forward": "neck_controller/commands"}


def scene(folder, azimuth_deg, more=""):
    (folder / "scene.yaml").write_text(f"""
        room: {{}}
        servo: {{}}
        diffuse_noise_db: -45
        {more}
        talkers: [{{sound: reader, azimuth_deg: {azimuth_deg}, start_s: 0.5, duration_s: 300}}]
    """)
    return str(folder / "scene.yaml")


def bearing_deg(point):
    return math.degrees(math.atan2(point.y, point.x))


def rests_at(states, degrees, within):
    recent = [math.degrees(state.position[0]) for state in states[-15:]]
    return len(recent) == 15 and max(abs(yaw - degrees) for yaw in recent) < within


def test_the_neck_follows_commands_and_the_truth_is_in_the_heads_frame(ros, tmp_path):
    states, truths = ros.listen("joint_states", JointState), ros.listen("truth", PoseArray)
    markers = ros.listen("sound/markers", MarkerArray)
    ros.add("head_simulator", scene=scene(tmp_path, 50))
    point = JointTrajectoryPoint(
        positions=[0.5, math.radians(20)], time_from_start=Duration(nanosec=300_000_000)
    )
    command = JointTrajectory(joint_names=["tilt", "neck_yaw"], points=[point])
    ros.publisher(TOPICS["trajectory"], JointTrajectory).publish(command)
    ros.wait_for(lambda: rests_at(states, 20, 0.01) and markers and truths[-1].poses)
    assert bearing_deg(truths[-1].poses[0].position) == pytest.approx(30)
    assert bearing_deg(markers[-1].markers[0].points[0]) == pytest.approx(30)

    ros.publisher(TOPICS["forward"], Float64MultiArray).publish(Float64MultiArray(data=[3.0]))
    ros.wait_for(lambda: rests_at(states, 90, 0.01))


def test_an_array_on_a_tilting_neck_sends_its_stream_and_says_when_it_speaks(ros, tmp_path):
    states, truths = ros.listen("joint_states", JointState), ros.listen("truth", PoseArray)
    others = ros.listen("other_sounds", PoseArray)
    more = """head: array:respeaker_usb
        neck: {tilt_limits_deg: [-20, 40]}
        sounds: [{sound: music, azimuth_deg: -90, duration_s: 300}]
        loudspeaker: {says: [{sound: cards, duration_s: 300}]}"""
    ros.add("head_simulator", scene=scene(tmp_path, 0, more), message_type=FLOAT32_ARRAY)
    point = JointTrajectoryPoint(positions=[0.3], time_from_start=Duration(nanosec=300_000_000))
    command = JointTrajectory(joint_names=["neck_tilt"], points=[point])
    ros.publisher(TOPICS["trajectory"], JointTrajectory).publish(command)
    ros.wait_for(lambda: truths and truths[-1].poses and truths[-1].poses[0].position.z < -0.413)
    assert dict(zip(states[-1].name, states[-1].position, strict=True)) == pytest.approx(
        {"neck_yaw": 0, "neck_tilt": 0.3}, abs=0.002
    )
    ros.publisher(TOPICS["forward"], Float64MultiArray).publish(Float64MultiArray(data=[0.0, -3.0]))
    ros.wait_for(lambda: states[-1].position[1] == pytest.approx(math.radians(-20)))

    speaking, audio = ros.listen("sound/speaking", Bool), ros.listen("audio", Float32MultiArray)
    ros.wait_for(lambda: speaking and audio and others)
    assert speaking[-1].data
    assert len(audio[-1].data) == 6 * 640
    assert bearing_deg(others[-1].poses[0].position) == pytest.approx(-90)


def test_the_head_ends_up_facing_the_talker(ros, tmp_path):
    states = ros.listen("joint_states", JointState)
    ros.start("localizer", model="kemar")
    ros.start("head_turner", **NECK, command_topic=TOPICS["trajectory"])
    ros.start("head_simulator", scene=scene(tmp_path, 55))
    ros.wait_for(lambda: rests_at(states, 55, 5))
    assert [process.stop() for process in ros.processes] == [0, 0, 0]


def test_a_talker_behind_is_looked_at_as_far_as_the_neck_goes(ros, tmp_path):
    states, points = (
        ros.listen("joint_states", JointState),
        ros.listen("sound/look_at", PointStamped),
    )
    ros.add("localizer", model="kemar")
    ros.add("head_turner", **NECK, command_type="forward", command_topic=TOPICS["forward"])
    ros.add("head_simulator", scene=scene(tmp_path, -150))
    ros.wait_for(lambda: rests_at(states, -90, 1))
    ros.wait_for(lambda: points and bearing_deg(points[-1].point) == pytest.approx(-60, abs=5))


def test_a_robot_with_microphones_below_its_head_faces_the_talker(ros, tmp_path):
    states = ros.listen("joint_states", JointState)
    tiago = yaml.safe_load(shipped_path("config", "robots", "tiago.yaml").read_text())
    part = {"microphones_on": tiago["/**"]["ros__parameters"]["microphones_on"]}
    ros.add("localizer", model="kemar", **part)
    ros.add("head_turner", **NECK, **part, command_topic=TOPICS["trajectory"])
    ros.add("head_simulator", scene=scene(tmp_path, 50, "microphones_on: body"))
    ros.wait_for(lambda: rests_at(states, 50, 4))
    ros.spin(2)
    assert ros.diagnosis("head_turner", "Facing a talker") and rests_at(states, 50, 4)


def test_late_audio_does_not_make_a_lagging_head_hunt(ros, tmp_path):
    states = ros.listen("joint_states", JointState)
    commands = ros.listen(TOPICS["trajectory"], JointTrajectory)
    ros.add("localizer", model="kemar")
    ros.add("head_turner", **NECK, command_topic=TOPICS["trajectory"])
    late = "audio_delay_s: 0.12\n        neck: {lag_s: 0.08}"
    ros.add("head_simulator", scene=scene(tmp_path, 60, late))
    ros.wait_for(lambda: rests_at(states, 60, 4))
    ros.spin(1.5)
    assert math.degrees(max(state.position[0] for state in states)) < 65
    assert len(commands) <= 3


def test_swapped_ears_stop_the_head_and_it_says_so(ros, tmp_path):
    ros.add("localizer", model="kemar", ears=[1, 0])
    ros.add("head_turner", **NECK, command_topic=TOPICS["trajectory"])
    odds = ros.listen("sound/miswiring", Float32, LATCHED)
    ros.add("head_simulator", scene=scene(tmp_path, 45))
    assert "swapped" in ros.diagnosis("head_turner", "made the error grow").message
    assert odds[-1].data > 0.5


def test_a_reversed_neck_is_reported_by_the_localizer_when_another_client_turns_it(ros, tmp_path):
    sweeps = ", ".join(f"{1 + step}: {35 * (-1) ** (step // 2)}" for step in range(60))
    ros.add("localizer", model="kemar", neck_joint="neck_yaw", neck_sign=-1)
    ros.add("head_simulator", scene=scene(tmp_path, 10, f"neck: {{yaw_deg: {{{sweeps}}}}}"))
    status = ros.diagnosis("localizer", "neck_sign (--neck-reversed) may be wrong")
    assert status.level == DiagnosticStatus.WARN


def test_the_demo_prints_plain_lines_and_a_summary(ros, tmp_path):
    arguments = ["demo", "--duration", "4", "--plot", str(tmp_path / "demo.png")]
    demo = ros.run([sys.executable, "-m", "binaural_localization", *arguments])
    assert demo.wait() == 0
    assert "talker  50° left" in demo.log
    assert "Summary: the head turned to 1 of 1 talkers." in demo.log
    assert "\x1b" not in demo.log
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("speech_model", [True, False])
def test_the_demo_tilts_an_array_and_says_what_a_phone_does(ros, tmp_path, speech_model):
    (tmp_path / "scene.yaml").write_text("""
        duration_s: 5.5
        head: array:respeaker_usb
        neck: {tilt_limits_deg: [-30, 50]}
        sounds: [{sound: phone, azimuth_deg: -30, start_s: 0.8, duration_s: 1.7}]
        talkers: [{sound: reader, azimuth_deg: 30, elevation_deg: 35, start_s: 2.5}]
    """)
    if not speech_model:
        (tmp_path / "onnxruntime.py").write_text("raise ImportError")
    elif missing := open_speech_model(AUTO)[1]:
        pytest.skip(missing)
    arguments = ["demo", "--scene", tmp_path / "scene.yaml", "--plot", tmp_path / "demo.png"]
    command = [sys.executable, "-m", "binaural_localization", *map(str, arguments)]
    demo = ros.run(command, {"PYTHONPATH": str(tmp_path)})
    assert demo.wait() == 0
    assert f"turned to 1 of 1 talkers. It ignored {speech_model:d} of 1 other" in demo.log
    assert ("not speech" in demo.log) == speech_model
    assert ("pip install" in demo.log) != speech_model


def test_the_demo_launch_file_turns_the_head(ros, ros2_launch):
    states = ros.listen("/demo/joint_states", JointState)
    launch = ros2_launch("demo.launch.xml", rviz="false")
    ros.wait_for(lambda: rests_at(states, 50, 5))
    assert launch.stop() == 0


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="needs liburdfdom-tools")
def test_the_urdf_has_the_simulated_head():
    urdf = shipped_path("config", "demo", "head.urdf")
    assert "child(1):  head_link" in subprocess.check_output(["check_urdf", urdf], text=True)
