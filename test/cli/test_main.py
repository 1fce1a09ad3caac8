import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from binaural_localization.cli.main import COMMANDS, main
from binaural_localization.cli.options import named_model


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_refuses_a_wrong_option(name):
    assert name in run("--help")[1]
    assert run(name, "--help")[0] == 0
    assert run(name, "--no-such-option")[0] == 2


def test_the_version_is_known_without_installing():
    assert re.fullmatch(r"binaural \d+\.\d+\.\d+\n", run("--version")[1])


def test_without_a_model_the_choices_are_explained():
    status, output = run("localize", __file__)
    assert status == 1
    assert all(choice in output for choice in ("kemar", "pair:", "sphere:"))


def test_a_terminal_is_told_why_a_first_call_takes_long(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", 0) as shown, os.fdopen(terminal, "w") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        named_model("pair:0.02")
        print(file=stderr, flush=True)
        assert b"Training the model for pair:0.02" in shown.read(1000)


def test_a_name_cannot_steer_the_terminal(tmp_path):
    (path := tmp_path / "\x1b]0;title\x07.wav").touch()
    assert "\\x1b]0;title\\x07.wav is not audio" in run("localize", path, "-m", "kemar")[1]


@pytest.mark.parametrize("words", [["demo"], ["replay", __file__]])
def test_without_ros_a_command_that_needs_it_says_how_to_get_it(words):
    program = "import sys; sys.modules['rclpy'] = None; import runpy; "
    program += "runpy.run_module('binaural_localization', run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert result.returncode == 1 and "Source your ROS installation" in result.stderr


def test_a_missing_library_yields_its_install_line(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    monkeypatch.delitem(sys.modules, "binaural_localization.bags.reader", raising=False)
    (tmp_path / "a.mcap").touch()
    assert "pip install rosbags" in run("localize", tmp_path / "a.mcap", "-m", "kemar")[1]
