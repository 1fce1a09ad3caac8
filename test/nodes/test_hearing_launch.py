"""hearing.launch.xml under the real `ros2 launch`."""

import math

import numpy as np
import pytest
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import Float32

from testbed.sounds import MODEL, talker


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
