"""Under the real `ros2 launch`, each launch file leaves nothing running."""

import os
import shutil
import signal

import pytest

from testbed.prefix import NAME
from testbed.recordings import talker

INCLUDING = f"""<launch>
  <executable cmd="sleep 600"/>
  <include file="$(find-pkg-share {NAME})/launch/$(var ours)">
    <arg name="bag" value="$(var bag none)"/>
    <arg name="model" value="$(var model)"/>
    <arg name="output" value="$(var output)"/>
  </include>
  <node pkg="not_installed" exec="anything" if="$(var fail false)"/>
</launch>
"""
without_rviz = pytest.mark.skipif(bool(shutil.which("rviz2")), reason="rviz2 is installed")
each_file = pytest.mark.parametrize("name", ["hearing", "demo", "replay", "calibrate"])


@pytest.fixture
def launch(ros, ros2_launch, tmp_path):
    def start(name, included=False, **changes):
        robot = {"robot": "ros2_control", "capture": "false", "namespace": ros.namespace}
        arguments = {"model": "kemar", "rviz": "false", "turn_head": "true", **robot, **changes}
        if name == "replay":
            arguments |= {"bag": talker().write_bag(tmp_path / "bag"), "loop": "true"}
        arguments["output"] = tmp_path / "head.npz"
        file = f"{name}.launch.xml"
        if not included:
            return ros2_launch(file, **arguments)
        (tmp_path / "robot.launch.xml").write_text(INCLUDING)
        return ros2_launch(tmp_path / "robot.launch.xml", ours=file, **arguments)

    return start


def main_node(ros, launch):
    names = {"localizer", "calibrator"}
    ros.wait_for(lambda: names & set(ros.node.get_node_names()), explain=lambda: launch.log)
    return launch.family(*names)[0]


def assert_nothing_is_left(ros, launch):
    ros.wait_for(lambda: not launch.family(), timeout=30, explain=lambda: launch.log)


@each_file
@pytest.mark.parametrize("included", [False, True])
def test_it_ends_when_its_main_node_is_killed(ros, launch, name, included):
    process = launch(name, included)
    os.kill(main_node(ros, process), signal.SIGKILL)
    assert_nothing_is_left(ros, process)


@each_file
def test_its_nodes_end_when_it_is_killed(ros, launch, name):
    process = launch(name)
    main_node(ros, process)
    process.stop(signal.SIGKILL)
    assert_nothing_is_left(ros, process)


@without_rviz
def test_nothing_runs_without_the_rviz_that_was_asked_for(ros, launch):
    process = launch("hearing", rviz="true")
    assert process.wait() == 1 and "rviz2 is not installed" in process.log
    assert_nothing_is_left(ros, process)


@without_rviz
@pytest.mark.parametrize("name", ["demo", "replay"])
def test_a_file_that_draws_by_default_runs_without_rviz(ros, launch, name):
    process = launch(name, rviz="true")
    main_node(ros, process)
    assert "rviz2 is not installed" in process.log
    process.stop()
    assert_nothing_is_left(ros, process)


@each_file
def test_our_nodes_end_when_the_file_that_includes_them_fails(ros, launch, name):
    process = launch(name, included=True, fail="true")
    assert process.wait() == 1 and "not_installed" in process.log
    for users_own in process.family("sleep"):
        os.kill(users_own, signal.SIGKILL)
    assert_nothing_is_left(ros, process)


def test_it_ends_when_the_head_turner_refuses_a_parameter(ros, launch, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("/**:\n  ros__parameters:\n    max_speed: 30.5\n")
    process = launch("hearing", params_file=file)
    assert_nothing_is_left(ros, process)
    assert "Did you mean 'max_speed_deg_s'?" in process.log
