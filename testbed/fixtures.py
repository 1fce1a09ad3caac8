"""The testbed as pytest fixtures. pyproject.toml loads this module as a plugin."""

import importlib.util
import os
import shutil

import pytest

# Without this, a field of the wrong type is serialized as garbage. Messages read it on import.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture
def ros(tmp_path):
    """A `Graph` of real nodes."""
    pytest.importorskip("rclpy")
    from testbed.graph import isolated_graph

    with isolated_graph(tmp_path) as graph:
        yield graph
    for process in graph.processes:
        print(process.log)


@pytest.fixture
def sound_server(monkeypatch, request):
    """A running `SoundServer`, which this process and its children see. Its param is a map."""
    if not (shutil.which("pulseaudio") and importlib.util.find_spec("sounddevice")):
        pytest.skip("needs sounddevice and PulseAudio (scripts/test installs them)")
    from testbed.sound_server import SoundServer

    with SoundServer(*filter(None, [getattr(request, "param", "")])) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def foreign_messages():
    """A function from a package's name to the environment in which a process has its messages."""
    from testbed import foreign_messages

    if not foreign_messages.can_generate():
        pytest.skip("needs cmake, g++ and ROS's message generators (scripts/test installs them)")
    return foreign_messages.generate


@pytest.fixture
def tf_message(foreign_messages):
    """The class `tf2_msgs/TFMessage`. Nodes that are made in this process from now on have it."""
    from testbed.foreign_messages import load

    return load("tf2").TFMessage


@pytest.fixture
def ros2_launch(ros, tmp_path):
    """A function that starts one of our launch files, or a Path, with the real `ros2 launch`."""
    if not shutil.which("ros2"):
        pytest.skip("needs the ros2 command, which has no wheel: source a ROS installation")
    from testbed.prefix import checkout_prefix

    environment = checkout_prefix(tmp_path / "my prefix")

    def launch(file, *, variables=None, **arguments):
        pairs = [f"{name}:={value}" for name, value in arguments.items()]
        named = ["binaural_localization", file] if isinstance(file, str) else [str(file)]
        command = ["ros2", "launch", "--noninteractive", *named, *pairs]
        return ros.run(command, environment | (variables or {}))

    return launch
