"""Nothing outlives its launch. These tests need no `ros2 launch`: any parent will do."""

import os
import signal
import sys
from pathlib import Path

import pytest

from testbed.prefix import REPOSITORY

TETHER = [sys.executable, "-I", "-S", str(REPOSITORY / "launch/tether.py")]
# Starts each command under the tether, as launch does, and stays when it is interrupted.
PARENT = f"""
import os, signal, subprocess, sys, time
if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
    signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
children = [
    subprocess.Popen([*{TETHER}, str(os.getpid()), *command.split()]) for command in sys.argv[1:]
]
print(*(child.pid for child in children), flush=True)
while [child for child in children if child.poll() is None]:
    time.sleep(0.05)
"""
NECK = "-p neck_joint:=j -p command_topic:=commands -p neck_min_deg:=-60 -p neck_max_deg:=60"


def start(ros, *commands, prefix=("env", "--default-signal=INT")):
    """The parent, and its children's ids once they have become their commands."""
    parent = ros.run([*prefix, sys.executable, "-c", PARENT, *commands])
    line = ros.wait_for(lambda: "\n" in parent.log and parent.log.splitlines()[0])
    children = [int(word) for word in line.split()]
    ros.wait_for(
        lambda: not any(b"tether.py" in Path(f"/proc/{x}/cmdline").read_bytes() for x in children)
    )
    return parent, children


def turner(ros):
    arguments = f"--ros-args -r __ns:={ros.namespace} {NECK}"
    return f"{sys.executable} -m binaural_localization.nodes head_turner {arguments}"


def test_nothing_is_left_of_a_launch_that_is_killed(ros):
    parent, _ = start(ros, f"essential {turner(ros)}", "optional sleep 60")
    ros.diagnosis("head_turner")
    assert parent.family("head_turner") and parent.family("sleep")
    parent.stop(signal.SIGKILL)
    # Sooner than the second, harder signal.
    ros.wait_for(lambda: not parent.family(), timeout=4.5)


def test_nothing_starts_for_a_launch_that_has_already_failed(ros, tmp_path):
    gone = ros.run(["true"])
    gone.wait()
    ros.run([*TETHER, str(gone.popen.pid), "essential", "touch", str(tmp_path / "started")]).wait()
    assert not (tmp_path / "started").exists()


def test_only_the_end_of_an_essential_process_stops_the_launch(ros):
    parent, (essential, optional, _) = start(
        ros, "essential sleep 60", "optional sleep 60", "optional sleep 60"
    )
    os.kill(optional, signal.SIGKILL)
    ros.spin(1.5)
    assert "interrupted" not in parent.log
    os.kill(essential, signal.SIGKILL)
    ros.wait_for(lambda: "interrupted" in parent.log)
    parent.stop(signal.SIGKILL)


def test_a_launch_in_the_background_of_a_script_is_stopped_too(ros):
    ignoring = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    parent, (essential, _) = start(ros, "essential sleep 60", "optional sleep 60", prefix=ignoring)
    os.kill(essential, signal.SIGKILL)
    ros.wait_for(lambda: not parent.family(), timeout=20)


def test_a_node_that_was_started_by_hand_outlives_its_shell(ros):
    shell = ros.run(["sh", "-c", f"nohup {turner(ros)} &"])
    shell.wait()
    node = ros.wait_for(lambda: shell.family("head_turner"))[0]
    try:
        ros.diagnosis("head_turner")
        ros.diagnosis("head_turner")
    finally:
        os.kill(node, signal.SIGTERM)
        ros.wait_for(lambda: not shell.family())


@pytest.mark.parametrize(("command", "status"), [("false", 1), ("true", 0), ("no-such-program", 1)])
def test_the_status_is_the_commands_own(ros, command, status):
    process = ros.run([*TETHER, str(os.getpid()), "optional", command])
    assert process.wait() == status
    assert "Traceback" not in process.log
