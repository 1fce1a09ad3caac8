import math
import re
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import soundfile
import yaml

from binaural_localization import BinauralError, load_model
from binaural_localization.io.labels import read_labels
from binaural_localization.simulation.robot import JOINT, TRAJECTORY_TOPIC
from testbed.takes import RATE, errors, voice

pytest.importorskip("rclpy")
from std_msgs.msg import Bool, Float32MultiArray
from trajectory_msgs.msg import JointTrajectory

ARRAY = "std_msgs/msg/Float32MultiArray"
SWEEP = {
    **{"neck_joint": JOINT, "neck_min_deg": -52, "neck_max_deg": 52},
    **{"command_topic": TRAJECTORY_TOPIC, "step_deg": 30, "take_s": 1.5, "settle_s": 0.3},
}


@pytest.fixture
def simulator(ros, tmp_path):
    """`testbed.takes.head`, with a talker on its left and then one ahead."""
    soundfile.write(tmp_path / "voice.wav", voice("speech", 9) / 30, RATE)
    scene = {
        "head": {"radius_m": 0.06, "ears_deg": [65, -70], "gains_db": [0, -4.4]},
        "room": {"rt60_s": 0.3},
        "servo": {"level_db": -40},
        "audio_delay_s": 0.1,
        "talkers": [
            {"sound": "voice.wav", "azimuth_deg": 80, "start_s": 0.5, "duration_s": 3.5},
            {"sound": "voice.wav", "azimuth_deg": 0, "start_s": 4, "duration_s": 600},
        ],
    }
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump(scene))
    return ros.add("head_simulator", scene=str(tmp_path / "scene.yaml"), message_type=ARRAY)


def positions(commands):
    return np.degrees([point.positions[0] for one in commands for point in one.points])


def test_the_robot_calibrates_itself(ros, simulator, tmp_path):
    commands = ros.listen(TRAJECTORY_TOPIC, JointTrajectory)
    calibrator = ros.start("calibrator", output=str(tmp_path / "head.npz"), **SWEEP)
    ros.wait_for(lambda: calibrator.popen.poll() is not None, timeout=300)

    assert calibrator.wait() == 0
    assert "Arc covered: -50° to +50°, in 5 directions." in calibrator.log
    delay = re.search(r"Give the localizer audio_latency_s: (\S+)", calibrator.log)
    assert float(delay[1]) == pytest.approx(0.1, abs=0.02)
    assert np.abs(positions(commands)).max() < 52
    assert abs(simulator.robot.yaw) < 0.01
    assert len(read_labels(tmp_path / "head_recordings")) == 5
    assert errors(load_model(tmp_path / "head.npz"), [-40, -10, 15, 35]).max() < 3


def test_when_the_audio_stops_the_head_returns_and_nothing_is_lost(ros, simulator, tmp_path):
    (tmp_path / "head.npz").write_text("the good model")
    relay = ros.publisher("relayed", Float32MultiArray, subscribers=0)
    calibrator = ros.start(
        "calibrator", "-r", "audio:=relayed", output=str(tmp_path / "head.npz"), **SWEEP
    )
    ros.wait_for(relay.get_subscription_count)
    audio = ros.node.create_subscription(Float32MultiArray, "audio", relay.publish, 100)
    ros.wait_for((tmp_path / "head_recordings" / "labels.csv").exists, timeout=120)
    ros.node.destroy_subscription(audio)
    ros.wait_for(lambda: calibrator.popen.poll() is not None)

    assert calibrator.wait() == 1
    assert "No audio is arriving" in calibrator.log
    assert abs(simulator.robot.yaw) < 0.01
    assert (tmp_path / "head.npz").read_text() == "the good model"
    first = read_labels(tmp_path / "head_recordings")[-1]
    assert math.degrees(first.azimuth) == pytest.approx(50, abs=0.5)


def test_a_neck_that_it_cannot_find_is_never_commanded(ros, simulator, tmp_path):
    commands = ros.listen(TRAJECTORY_TOPIC, JointTrajectory)
    ros.add("calibrator", output=str(tmp_path / "head.npz"), **SWEEP | {"neck_joint": "pan"})
    ros.diagnosis("calibrator", f"Set neck_joint: neck_tilt, {JOINT}")
    assert not commands


@pytest.mark.parametrize("topic", ["sound/mute", "sound/speaking"])
def test_it_does_not_listen_while_the_robot_speaks(ros, simulator, tmp_path, topic):
    ros.add("calibrator", output=str(tmp_path / "head.npz"), **SWEEP)
    ros.publisher(topic, Bool).publish(Bool(data=True))
    ros.diagnosis("calibrator", "while the robot speaks")


def test_it_does_not_start_without_a_description_of_the_neck(ros, tmp_path):
    calibrator = ros.start("calibrator", output=str(tmp_path / "head.npz"))
    assert calibrator.wait() == 1
    assert "'neck_joint' must be set" in calibrator.log
    assert "Traceback" not in calibrator.log


def test_an_output_may_begin_with_a_tilde_that_is_nobodys_home(ros, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ros.add("calibrator", output="~old.npz", **SWEEP)
    ros.diagnosis("calibrator", "Waiting for joint_states")


def test_it_does_not_turn_a_neck_that_does_not_turn_the_microphones(ros, tmp_path):
    with pytest.raises(BinauralError, match="Record round the robot"):
        ros.add("calibrator", output=str(tmp_path / "head.npz"), microphones_on="body", **SWEEP)


def test_the_launch_ends_with_the_calibrator(ros, ros2_launch, simulator, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": SWEEP | {"ears": [1, 0]}}}))
    launch = ros2_launch(
        "calibrate.launch.xml",
        **{"output": tmp_path / "head.npz", "params_file": file, "rear": "true"},
        **{"capture": "false", "namespace": ros.namespace},
    )
    ros.wait_for(lambda: launch.popen.poll() is not None, timeout=120)
    assert "the ears are swapped" in launch.log
    assert simulator.robot.yaw == 0


@pytest.mark.parametrize(
    ("given", "on_device", "in_stream"),
    [
        ({"channels": [4, 1, 2]}, (4, 1, 2), (0, 1, 2)),
        ({"ears": [4, 1, 2]}, (4, 1, 2), (4, 1, 2)),
        ({"channels": [3, 1]}, (), ()),
    ],
)
def test_an_array_is_named_as_for_capture_or_for_another_driver(
    ros, tmp_path, given, on_device, in_stream
):
    node = ros.add("calibrator", output=str(tmp_path / "head.npz"), **SWEEP, **given)
    assert node.parameters.current.array_channels == on_device
    assert node.parameters.current.stream.ears == in_stream


@pytest.mark.parametrize(
    ("model", "captured", "told", "sent"),
    [
        ("array:respeaker_usb", [], {"ears": [0, 1, 2, 3]}, [1, 2, 3, 4]),
        ("shuffled.yaml", [3, 1, 2], {"channels": [3, 1, 2]}, [1, 2, 3]),
        ("", [3, 1, 2], {"channels": [3, 1, 2]}, None),
    ],
)
def test_it_refuses_audio_that_holds_other_channels_than_it_would_remember(
    ros, tmp_path, sound_server, model, captured, told, sent
):
    if model.endswith(".yaml"):
        places = [[0.04, 0, 0], [0, 0.04, 0], [-0.04, 0, 0]]
        (tmp_path / model).write_text(yaml.safe_dump({"microphones": places, "channels": captured}))
        model = f"array:{tmp_path / model}"
    ros.add("audio_capture", device="fakemic", model=model, channels=captured or None)
    ros.add("calibrator", output=str(tmp_path / "head.npz"), **SWEEP, **told)
    refusal = pytest.raises(BinauralError, match=re.escape(f"the device's channels {sent}"))
    with refusal if sent else nullcontext():
        ros.spin(10 if sent else 1.5)


@pytest.mark.parametrize(("ears", "said"), [("0,1,2", "[1, 2, 3] for"), ("3,1,2", "1 of 12")])
def test_so_does_the_guided_command(ros, tmp_path, sound_server, ears, said):
    ros.add("audio_capture", device="fakemic", channels=[1, 2, 3])
    words = ["calibrate", "--topic", f"{ros.namespace}/audio", "--ears", ears, "-o", tmp_path / "m"]
    guide = ros.run([sys.executable, "-m", "binaural_localization", *words])
    ros.wait_for(lambda: "1 of 12" in guide.log or guide.popen.poll() is not None)
    assert said in guide.log
