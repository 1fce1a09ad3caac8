"""`binaural replay` in a process of its own, into a real localizer."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from geometry_msgs.msg import PoseWithCovarianceStamped
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import SetBool

from binaural_localization import load_model
from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import AUDIO_BUFFER, FLOAT32_ARRAY
from binaural_localization.audio.ros_messages import build_time
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.bags.writer import BagWriter
from binaural_localization.evaluation.offline import localize_recording
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.io.array_file import read_array
from binaural_localization.io.recording import open_recording
from binaural_localization.localization.yaw import quaternion_yaw
from binaural_localization.nodes.plumbing.clock import now
from testbed.recordings import EPOCH, RATE, talker
from testbed.sounds import array_talker

REPLAY = [sys.executable, "-m", "binaural_localization", "replay", "--wait", "60"]


def listen(ros):
    return ros.listen("/replay/sound/direction", PoseWithCovarianceStamped)


def replay(ros, path, *options):
    """Starts the localizer and then the player."""
    ros.namespace = "/replay"
    ros.add("localizer", model="kemar")
    heard = listen(ros)
    return heard, ros.run([*REPLAY, str(path), *map(str, options)])


def offline(path):
    with open_recording(path) as recording:
        results = list(localize_recording(recording, load_model("kemar")))
    return [one for one in results if one.estimate.active]


def assert_same(heard, expected, degrees):
    stamps = [stamp_of(one, 0) - EPOCH for one in heard]
    assert stamps == pytest.approx([one.stamp - EPOCH for one in expected], abs=1e-4)
    azimuths = [quaternion_yaw(one.pose.pose.orientation) for one in heard]
    assert errors_deg(azimuths, [one.estimate.azimuth for one in expected]).max() < degrees


@pytest.mark.parametrize("speed", [1, 5])
@pytest.mark.parametrize(
    ("audio_type", "swing", "degrees"), [(AUDIO_BUFFER, 0, 0.05), (FLOAT32_ARRAY, 35, 1.5)]
)
def test_the_node_answers_as_localize_does(ros, tmp_path, speed, audio_type, swing, degrees):
    bag = talker(20, 3, swing).write_bag(tmp_path / "bag", audio_type)
    expected = offline(bag)
    assert len(expected) > 40
    heard, player = replay(ros, bag, "--speed", speed)
    ros.wait_for(lambda: len(heard) >= len(expected) and player.popen.poll() is not None)
    assert player.wait() == 0
    assert_same(heard, expected, degrees)


@pytest.mark.parametrize("package", ["ros-drivers", "mgonzs13"])
def test_where_audio_common_is_installed_it_is_published(ros, tmp_path, foreign_messages, package):
    bag = talker().write_bag(tmp_path / "bag")
    expected, environment = offline(bag), foreign_messages(package)
    ros.namespace = "/replay"
    ros.start("localizer", model="kemar", environment=environment)
    heard = listen(ros)
    ros.wait_for(lambda: ros.node.count_publishers("/replay/sound/direction"))
    ros.diagnosis("localizer")
    ros.run([*REPLAY, str(bag), "--speed", "2"], environment)
    (publisher,) = ros.wait_for(lambda: ros.node.get_publishers_info_by_topic("/replay/audio"))
    assert publisher.topic_type.startswith("audio_common_msgs")
    ros.wait_for(lambda: len(heard) >= len(expected))
    assert_same(heard, expected, 0.05)


def test_an_arrays_model_picks_the_channels_to_publish(ros, tmp_path):
    model = "array:respeaker_usb"
    microphones = array_talker(read_array("respeaker_usb").positions, 150, 0, 2, RATE)
    soundfile.write(tmp_path / "a.wav", np.pad(microphones, [(0, 0), (1, 1)]), RATE)
    ros.namespace = "/replay"
    ros.add("localizer", model=model)
    heard = listen(ros)
    ros.run([*REPLAY, str(tmp_path / "a.wav"), "--speed", "5", "--model", model])
    ros.wait_for(lambda: len(heard) > 10)
    assert np.degrees(quaternion_yaw(heard[10].pose.pose.orientation)) == pytest.approx(150, abs=3)


def test_a_pause_loses_nothing_and_a_loop_starts_afresh(ros, tmp_path):
    soundfile.write(tmp_path / "a.wav", talker().samples, RATE, "FLOAT")
    expected = [one.estimate.azimuth for one in offline(tmp_path / "a.wav")]
    heard, player = replay(ros, tmp_path / "a.wav", "--loop", "--speed", 2)
    ros.wait_for(lambda: heard)
    ros.call("/replay/player/pause", SetBool, SetBool.Request(data=True))
    ros.spin(1)
    count = len(heard)
    ros.spin(0.5)
    assert len(heard) == count
    ros.call("/replay/player/pause", SetBool, SetBool.Request(data=False))
    ros.wait_for(lambda: len(heard) >= 2 * len(expected))
    assert player.stop() == 0
    azimuths = [quaternion_yaw(one.pose.pose.orientation) for one in heard]
    assert errors_deg(azimuths[: 2 * len(expected)], 2 * expected).max() < 0.05


def test_unstamped_audio_follows_a_players_clock_and_its_jump_back(ros):
    localizer = ros.add("localizer", model="kemar", use_sim_time=True)
    heard = ros.listen("sound/direction", PoseWithCovarianceStamped)
    clock = ros.publisher("/clock", Clock, qos=10)
    audio = ros.publisher("audio", Float32MultiArray)

    def play(azimuth_deg):
        heard.clear()
        for number, samples in enumerate(talker(azimuth_deg).samples.reshape(50, -1, 2), 1):
            arrival = EPOCH + 0.04 * number
            clock.publish(Clock(clock=build_time(arrival)))
            ros.wait_for(lambda arrival=arrival: abs(now(localizer) - arrival) < 1e-4)
            audio.publish(encode_audio(FLOAT32_ARRAY, samples, RATE, 0))
            ros.settle()
        ros.wait_for(lambda: heard and stamp_of(heard[-1], 0) > EPOCH + 1.99)
        return np.degrees([quaternion_yaw(one.pose.pose.orientation) for one in heard[5:]])

    assert play(30) == pytest.approx(30, abs=4)
    assert play(-60) == pytest.approx(-60, abs=4)


def test_recorded_commands_stay_in_the_bag(ros, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        talker().record(bag)
        layout = bag.build("std_msgs/msg/MultiArrayLayout", dim=[], data_offset=0)
        command = bag.build("std_msgs/msg/Float64MultiArray", layout=layout, data=np.ones(1))
        bag.write("/neck/commands", command, EPOCH)
    heard, _ = replay(ros, tmp_path / "bag", "--loop")
    ros.wait_for(lambda: heard)
    topics = {
        name for name, _ in ros.node.get_publisher_names_and_types_by_node("player", "/replay")
    }
    names = ("audio", "joint_states", "odom", "sound/mute", "sound/speaking")
    inputs = {f"/replay/{name}" for name in names}
    assert topics - {"/rosout", "/parameter_events", "/replay/audio_info"} == inputs


def test_bad_input_is_one_message(ros, tmp_path):
    soundfile.write(tmp_path / "mono.wav", np.zeros(RATE), RATE)
    _, player = replay(ros, tmp_path / "mono.wav")
    assert player.wait() == 1
    assert player.log.startswith("Error: ")
    assert "is mono" in player.log


def test_the_launch_file_cannot_be_talked_into_turning_a_head(ros, ros2_launch, tmp_path):
    bag = talker().write_bag(tmp_path / "my bag")
    ros2_launch(
        "replay.launch.xml",
        **{"bag": bag, "model": "kemar", "rviz": "false", "audio_topic": "robot/audio"},
        **{"turn_head": "true", "robot": "tiago", "namespace": "/", "capture": "true"},
    )
    request = GetParameters.Request(names=["use_sim_time"])
    assert ros.call("/replay/localizer/get_parameters", GetParameters, request).values[0].bool_value
    ros.wait_for(lambda: all(map(ros.node.count_subscribers, ["/replay/clock", "/replay/odom"])))
    assert not {"head_turner", "audio_capture"} & set(ros.node.get_node_names())


def test_the_launch_file_plays_a_bag(ros, ros2_launch, tmp_path):
    if subprocess.run([shutil.which("ros2"), "bag", "--help"], capture_output=True).returncode:
        pytest.skip("needs ros2 bag")
    bag = talker(30).write_bag(tmp_path / "bag", storage="sqlite3")
    heard = listen(ros)
    ros2_launch("replay.launch.xml", bag=bag, model="kemar", rviz="false", loop="true")
    ros.wait_for(lambda: len(heard) >= 25)
    azimuths = [quaternion_yaw(one.pose.pose.orientation) for one in heard]
    assert np.degrees(np.median(azimuths)) == pytest.approx(30, abs=3)
