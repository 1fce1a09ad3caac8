"""The child process that talks to PortAudio. It imports nothing of ours, to start quickly.

PortAudio lists devices only once, and blocks for ever on closing one that has frozen. A process
can be killed, and the next one sees the devices afresh.

Over the connection it sends its inputs, receives the arguments of a stream, and then sends chunks.
A string in place of any of these is an error, and the last thing that it sends.
"""

import os
import queue
import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

QUEUED_SECONDS = 1.0


def serve(parent: Connection) -> None:
    try:
        import sounddevice
    except ImportError:
        parent.send("sounddevice is not installed. Run: pip install sounddevice (docs/install.md).")
        return
    except OSError:
        parent.send("PortAudio is not installed. Run: sudo apt install libportaudio2")
        return
    except Exception as error:  # PortAudioError, whose class the failed import took with it.
        parent.send(
            f"PortAudio cannot start ({error}). Some builds need a sound server even for a "
            "hardware device: run `systemctl --user start pipewire-pulse` or `pulseaudio --start`. "
            "In a service, also set XDG_RUNTIME_DIR to that user's /run/user/UID."
        )
        return
    default = sounddevice.default.device[0]
    parent.send(
        [
            (at, one["name"], channels, round(one["default_samplerate"]), at == default)
            for at, one in enumerate(sounddevice.query_devices())
            if (channels := one["max_input_channels"])
        ]
    )
    arguments = parent.recv()

    chunks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    most_queued = QUEUED_SECONDS * arguments["samplerate"] / arguments["blocksize"]
    dropped = False

    def enqueue(data: Any, frames: int, _times: Any, status: Any) -> None:
        nonlocal dropped
        # PortAudio's own times stay at zero on some hosts, and wander both ways on others.
        began = time.monotonic() - frames / arguments["samplerate"]
        if chunks.qsize() < most_queued:
            chunks.put((bytes(data), began, dropped or status.input_overflow))
            dropped = False
        else:
            dropped = True

    try:
        stream = sounddevice.RawInputStream(
            **arguments,
            dtype="int32",
            callback=enqueue,
            finished_callback=lambda: chunks.put("the stream ended"),
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        parent.send(str(error.args[0]))
        return
    while True:
        parent.send(chunks.get())


def exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    finally:
        os._exit(0)  # sounddevice's exit handler would close the stream, which may block.
