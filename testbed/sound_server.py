"""A real PortAudio input without a sound card: the monitor of a private PulseAudio's null sink."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np


class SoundServer:
    """Offers the input `fakemic`, with these channels, to processes that have `environment`."""

    rate = 48_000

    def __init__(self, channel_map="front-left,front-right,rear-left,rear-right"):
        self._map, self._channels = channel_map, channel_map.count(",") + 1
        # A socket's path must be short.
        self._folder = Path(tempfile.mkdtemp(prefix="pulse"))
        self._server = self._player = None
        self.environment = {
            "PULSE_SERVER": f"unix:{self._folder}/socket",
            "ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{self._folder}/alsa.conf",
        }
        self.name_inputs("fakemic")

    def name_inputs(self, *names):
        """The names under which ALSA offers the input."""
        (self._folder / "alsa.conf").write_text(
            "".join(
                f'pcm.{name} {{ type pulse; device "mic.monitor"; hint {{ show on }} }}\n'
                for name in names
            )
        )

    def start(self):
        sink = f"sink_name=mic rate={self.rate} channels={self._channels} channel_map={self._map}"
        self._server = self._run(
            "pulseaudio",
            *("-n", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no", "--realtime=no"),
            f"--load=module-null-sink {sink} format=s16le norewinds=1",
            f"--load=module-native-protocol-unix socket={self._folder}/socket auth-anonymous=1",
        )
        deadline = time.monotonic() + 60
        while self._run("pactl", "info").wait():
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.05)

    def play(self, samples, channels=(0, 1), repeats=1):
        """Play float samples, a column on each of these channels, in place of any others."""
        _end(self._player)
        frames = np.zeros((len(samples), self._channels), "<i2")
        frames[:, channels] = np.round(samples * 32767)
        with (self._folder / "sound.raw").open("wb") as file:
            for _ in range(repeats):
                frames.tofile(file)
        self._player = self._pacat(self.rate, 500, str(self._folder / "sound.raw"))

    def stream(self, rate, latency):
        """A function that plays float samples of all the channels, about `latency` seconds on."""
        _end(self._player)
        player = self._player = self._pacat(rate, round(1000 * latency), stdin=subprocess.PIPE)

        def play(samples):
            player.stdin.write(np.round(samples * 32767).astype("<i2").tobytes())
            player.stdin.flush()

        return play

    def _pacat(self, rate, latency_ms, *file, **options):
        return self._run(
            "pacat",
            *("--raw", "--device=mic", "--format=s16le", f"--latency-msec={latency_ms}"),
            *(f"--rate={rate}", f"--channels={self._channels}", f"--channel-map={self._map}"),
            *file,
            **options,
        )

    @contextmanager
    def occupied(self):
        """Others take all 64 places for clients. PortAudio then omits it, like a busy card."""
        with ExitStack() as clients:
            for _ in range(64):
                client = clients.enter_context(socket.socket(socket.AF_UNIX))
                client.connect(str(self._folder / "socket"))
            yield

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def stop(self):
        _end(self._player)
        _end(self._server)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, *command, **options):
        private = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(self._folder))
        return subprocess.Popen(
            command,
            env={"PATH": os.environ["PATH"], **self.environment, **private},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **options,
        )


def _end(process):
    if process:
        process.kill()
        process.communicate()
