"""The launch files, and above all hearing.launch.xml, under the real `ros2 launch`."""

import importlib.util
import math

import numpy as np
import pytest
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import Float32, Float32MultiArray, Int32

from binaural_localization.io.array_file import read_array
from binaural_localization.nodes.plumbing.qos import LATCHED
from testbed.sounds import MODEL, array_talker, talker

SIX_CHANNELS = "front-left,front-right,rear-left,rear-right,front-center,lfe"


def parameters(ros, node, *names):
    request = GetParameters.Request(names=list(names))
    values = ros.call(f"{node}/get_parameters", GetParameters, request).values
    return [value.string_value or value.double_value or value.bool_value for value in values]


def test_a_microphone_is_heard_and_nothing_can_move(ros, ros2_launch, sound_server):
    azimuths = ros.listen("sound/azimuth", Float32)
    launch = ros2_launch(
        "hearing.launch.xml", model=MODEL, device="fakemic", namespace=ros.namespace
    )
    ros.diagnosis("localizer", "digital silence")
    sound_server.play(talker(-35, 20, sound_server.rate))
    ros.wait_for(lambda: len(azimuths) >= 25)

    assert math.degrees(np.median([one.data for one in azimuths])) == pytest.approx(-35, abs=3)
    assert "head_turner" not in ros.node.get_node_names()
    assert launch.stop() == 0
    assert launch.log.count("process has finished cleanly") == 2


@pytest.mark.parametrize("sound_server", [SIX_CHANNELS], indirect=True)
def test_a_model_and_a_device_are_an_arrays_whole_set_up(ros, ros2_launch, sound_server):
    azimuths, voice = (
        ros.listen("/sound/azimuth", Float32),
        ros.listen("/sound/voice", Float32MultiArray),
    )
    sound_server.name_inputs("ReSpeaker")
    ros2_launch("hearing.launch.xml", model="array:respeaker_usb", device="ReSpeaker")
    array = read_array("respeaker_usb")
    sound = array_talker(array.positions, 140, 0, 5, sound_server.rate)
    sound_server.play(sound, array.channels, repeats=12)
    ros.wait_for(lambda: len(azimuths) >= 25 and voice)
    assert math.degrees(np.median([one.data for one in azimuths])) == pytest.approx(140, abs=5)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, ["none", True, "sound", -5, 5]),
        (
            {"speech_model": "auto", "use_sim_time": "false", "follow": "speech"}
            | {"tilt_limits_deg": "-30,40"},
            ["auto", False, "speech", -30, 40],
        ),
    ],
)
@pytest.mark.parametrize("nodes", ["/**", "/**/*"])
def test_options_override_the_file_only_if_given(
    ros, ros2_launch, tmp_path, nodes, arguments, expected
):
    (file := tmp_path / "mine.yaml").write_text(
        f"{nodes}: {{ros__parameters: {{speech_model: none, use_sim_time: true, follow: sound, "
        "tilt_min_deg: -5.0, tilt_max_deg: 5.0}}"
    )
    robot = {"model": "kemar", "robot": "tiago", "turn_head": "true", "capture": "false"}
    ros2_launch(
        "hearing.launch.xml", params_file=file, namespace=ros.namespace, **robot, **arguments
    )
    found = parameters(ros, "localizer", "speech_model", "use_sim_time")
    found += parameters(ros, "head_turner", "follow", "tilt_min_deg", "tilt_max_deg")
    assert found == expected


def test_hri_lists_voices(ros, ros2_launch, foreign_messages):
    options = {"model": "kemar", "capture": "false", "hri": "true"}
    ros2_launch("hearing.launch.xml", variables=foreign_messages("hri"), **options)
    ros.wait_for(lambda: ros.node.count_publishers("/humans/voices/tracked"))


@pytest.mark.skipif(bool(importlib.util.find_spec("hri_msgs")), reason="hri_msgs is installed")
def test_hri_without_its_messages_ends_the_launch_with_the_fix(ros2_launch):
    launch = ros2_launch("hearing.launch.xml", model="kemar", capture="false", hri="true")
    launch.wait()
    assert "hri_msgs is not installed" in launch.log


@pytest.mark.parametrize("scene", ["demo", "array"])
def test_the_demo_attends_to_a_talker(ros, ros2_launch, scene):
    attended = ros.listen("/demo/sound/attended", Int32, LATCHED)
    launch = ros2_launch("demo.launch.xml", scene=scene, rviz="false")
    ros.wait_for(lambda: any(one.data >= 0 for one in attended), explain=lambda: launch.log)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [MODEL, "from the file"]),
        ({"model": "kemar", "device": 77}, ["kemar", "77"]),
        ({"device": "Jo'''s USB"}, [MODEL, "Jo'''s USB"]),
    ],
)
def test_only_arguments_that_are_given_override_the_file(
    ros, ros2_launch, sound_server, tmp_path, arguments, expected
):
    file = tmp_path / "mine.yaml"
    file.write_text(f"/**:\n  ros__parameters:\n    model: {MODEL}\n    device: from the file\n")
    ros2_launch("hearing.launch.xml", params_file=file, namespace=ros.namespace, **arguments)
    found = parameters(ros, "localizer", "model") + parameters(ros, "audio_capture", "device")
    assert found == expected


def test_a_profile_reaches_both_nodes_and_the_file_overrides_it(ros, ros2_launch, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("/**/localizer:\n  ros__parameters:\n    frame_id: mine\n")
    ros2_launch(
        "hearing.launch.xml",
        **{"model": "kemar", "robot": "tiago", "turn_head": "true", "params_file": file},
        **{"capture": "false", "audio_topic": "/driver/audio", "namespace": ros.namespace},
    )
    assert parameters(ros, "localizer", "neck_joint", "frame_id") == ["head_1_joint", "mine"]
    assert parameters(ros, "head_turner", "neck_joint") == ["head_1_joint"]
    ros.diagnosis("localizer", "Nobody publishes on /driver/audio")
    assert "audio_capture" not in ros.node.get_node_names()


def test_a_namespace_that_the_including_file_pushed_is_not_doubled(ros, ros2_launch, tmp_path):
    (parent := tmp_path / "robot.launch.xml").write_text("""<launch>
      <arg name="namespace"/>
      <push-ros-namespace namespace="$(var namespace)"/>
      <include file="$(find-pkg-share binaural_localization)/launch/hearing.launch.xml"/>
    </launch>""")
    ros2_launch(parent, model="kemar", capture="false", namespace=ros.namespace.strip("/"))
    assert parameters(ros, "localizer", "model") == ["kemar"]


def test_the_rest_of_an_including_file_gets_none_of_our_defaults(ros, ros2_launch, tmp_path):
    (parent := tmp_path / "robot.launch.xml").write_text("""<launch>
      <set_parameter name="use_sim_time" value="true"/>
      <include file="$(find-pkg-share binaural_localization)/launch/hearing.launch.xml"/>
      <arg name="params_file" default="mine"/>
      <arg name="use_sim_time" default="too"/>
      <log message="still $(var params_file) $(var use_sim_time)"/>
    </launch>""")
    launch = ros2_launch(parent, model="kemar", capture="false", namespace=ros.namespace)
    assert parameters(ros, "localizer", "use_sim_time") == [True]
    assert "still mine too" in launch.log


@pytest.mark.parametrize("mistake", ["robot", "params_file"])
def test_a_missing_file_stops_the_launch(ros, ros2_launch, mistake):
    launch = ros2_launch("hearing.launch.xml", model="kemar", **{mistake: "misspelt"})
    assert launch.wait() == 1
    assert "misspelt" in launch.log
