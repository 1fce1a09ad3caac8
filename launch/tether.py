"""Ties a process to its launch: `tether.py LAUNCH_PID essential|optional COMMAND...`.

The command ends when the launch is gone, and the launch ends when an essential command does.
launch itself leaves its processes behind when it fails or is killed, and Humble's has no
`on_exit` in XML. This is a `launch-prefix`, so it also holds other packages' programs, and
nothing that is started by hand.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.1
ESCALATE_SECONDS = 5.0
"""Between SIGINT, SIGTERM and SIGKILL, as launch waits."""
GRACE_SECONDS = 1.0
"""For a launch that is already ending to do so undisturbed."""


def start(launch: int, role: str, command: list[str]) -> None:
    """Become the command, so that launch's signals and its report are about the real process."""
    if os.getppid() != launch:
        return
    # The watcher inherits this, and so can tell that Ctrl-C was pressed without dying of it.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    # Its command line does not name the command: whoever kills that by name must spare it.
    watcher = [sys.executable, "-I", "-S", __file__, str(launch), role, "--watch", str(os.getpid())]
    subprocess.Popen(watcher, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"Cannot run {command[0]}: {error.strerror}.")


def watch(launch: int, role: str, process: int) -> None:
    def has_ended() -> bool:
        return os.getppid() != process

    while not has_ended() and _parent(process) == launch:
        time.sleep(POLL_SECONDS)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        if not has_ended():
            with suppress(ProcessLookupError):
                os.kill(process, number)
            _comes_true(has_ended, ESCALATE_SECONDS)

    def is_ending() -> bool:
        return signal.SIGINT in signal.sigpending() or not _children(launch)

    if role == "essential" and not _comes_true(is_ending, GRACE_SECONDS):
        with suppress(ProcessLookupError, FileNotFoundError):
            _stop(launch)


def _stop(launch: int) -> None:
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # Inherited from a launch that a script put in the background. It passes no SIGTERM on.
        for process in (launch, *_children(launch)):
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGTERM)
    elif os.getpgid(launch) == launch and _has_terminal(launch):
        # There launch leaves it to the terminal to send Ctrl-C to the whole job.
        os.killpg(launch, signal.SIGINT)
    else:
        os.kill(launch, signal.SIGINT)


def _has_terminal(process: int) -> bool:
    return str(Path(f"/proc/{process}/fd/0").readlink()).startswith(("/dev/pts/", "/dev/tty"))


def _parent(process: int) -> int | None:
    try:
        return int(Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1])
    except OSError:
        return None


def _children(parent: int) -> list[int]:
    processes = (int(folder.name) for folder in Path("/proc").iterdir() if folder.name.isdigit())
    return [process for process in processes if _parent(process) == parent]


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return result


if __name__ == "__main__":
    _, launch_pid, given_role, *rest = sys.argv
    if rest[0] == "--watch":
        watch(int(launch_pid), given_role, int(rest[1]))
    else:
        start(int(launch_pid), given_role, rest)
