"""Time and memory of each command on a small and a larger input, with two microphones and four.

The sound is ten seconds of a talker who hardly pauses, repeated, at 48 kHz. The bags hold joint
states at 50 Hz and truth at 25 Hz. That and a neck that never rests are the slowest case. An hour
(`--times 180`) takes 700 MB of temporary space for two microphones.

`listen` and `demo` run in real time. `info` has no input that grows.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from scipy.signal import resample_poly

from binaural_localization import angles, load_model
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import SAMPLE_RATE, TAPS, plane_waves
from binaural_localization.audio.messages import AUDIO_DATA_STAMPED
from binaural_localization.audio.pcm import to_float, to_int16
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.console import print_table
from binaural_localization.nodes.plumbing.isolation import isolate
from binaural_localization.simulation.scene_assets import read_head
from testbed.recordings import EPOCH, RATE, Talker, talker
from testbed.sound_server import SoundServer
from testbed.takes import take, write_sofa

LOOP, SMALL_SECONDS, HIGH_RATE = 10, 20, 48_000
HEADS = {2: "kemar", 4: "array:respeaker_usb"}
# A child's peak memory starts at its parent's, so a small interpreter stands between.
LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
said = child.stderr.read().decode()
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(said if status else 0)
"""


@dataclass(frozen=True)
class Inputs:
    """Each method makes one, `times` the small size."""

    folder: Path
    head: str
    times: int
    cleanup: ExitStack

    @property
    def seconds(self) -> int:
        return SMALL_SECONDS * self.times

    def loop(self, swing_deg: int = 0) -> Talker:
        scene = talker(30, LOOP, swing_deg, self.head)
        return replace(scene, samples=to_int16(resample_poly(scene.samples, HIGH_RATE, RATE)))

    def wav(self) -> Path:
        path, samples = self.folder / "recording.wav", self.loop().samples
        with soundfile.SoundFile(path, "w", HIGH_RATE, samples.shape[1]) as file:
            for _ in range(self.seconds // LOOP):
                file.write(samples)
        return path

    def bag(self, swing_deg: int) -> Path:
        path, loop = self.folder / "recording", self.loop(swing_deg)
        with BagWriter(path, AUDIO_DATA_STAMPED) as bag:
            for start in range(0, self.seconds, LOOP):
                loop.record(bag, EPOCH + start, HIGH_RATE)
        return path

    def device(self) -> list[str]:
        """The options that choose a real input, which plays the talker."""
        server, samples = self.cleanup.enter_context(SoundServer()), to_float(self.loop().samples)
        os.environ.update(server.environment)
        channels = range(samples.shape[1])
        server.play(samples, channels, self.seconds // LOOP + 2)
        return ["-d", "fakemic", "--ears", ",".join(map(str, channels))]

    def scene(self) -> Path:
        (path := self.folder / "scene.yaml").write_text(
            f"duration_s: {self.seconds}\nhead: {self.head}\nroom: {{rt60_s: 0.3}}\ntalkers:\n"
            + "".join(
                f"- {{sound: reader, azimuth_deg: {50 - 8 * (start % 20)}, start_s: {start + 1}, "
                "duration_s: 6}\n"
                for start in range(0, self.seconds, LOOP)
            )
        )
        return path

    def responses(self) -> Path:
        """Of bare microphones round a circle, from 36 directions times `times`."""
        azimuths, count = angles.grid(36 * self.times), load_model(self.head).microphones
        leads = 0.05 * np.sin(azimuths[:, None] + angles.grid(count))
        impulses = np.roll(np.fft.irfft(plane_waves(leads), axis=1), TAPS // 4, axis=1)
        responses = HeadResponses(azimuths, impulses, SAMPLE_RATE)
        return write_sofa(self.folder / "head.sofa", responses)

    def takes(self) -> Path:
        """Ten directions, which share the seconds."""
        head, folder = read_head(self.head, Path()).resampled(RATE), self.folder / "takes"
        folder.mkdir()
        for degrees in range(-180, 180, 36):
            audio = take(degrees, seconds=self.seconds / 10, on=head).audio
            soundfile.write(folder / f"{degrees}.wav", audio, RATE)
        return folder


CASES: dict[str, Callable[[Inputs], list[object]]] = {
    "localize": lambda x: ["localize", x.wav(), "-m", x.head],
    "voices": lambda x: [*CASES["localize"](x), "--voice", "voice.wav", "--talkers", "turns"],
    "evaluate": lambda x: ["evaluate", x.bag(0), "-m", x.head, "--report", "report.html"],
    "turning": lambda x: ["evaluate", x.bag(30), "-m", x.head, "--report", "report.html"],
    "any_sound": lambda x: [*CASES["turning"](x), "--speech-model", "none"],
    "replay": lambda x: ["replay", x.bag(30), "-m", x.head, "--speed", 1000, "--wait", 0],
    "simulate": lambda x: ["simulate", x.scene(), "-o", "scene.wav"],
    "train": lambda x: ["train", x.responses(), "-o", "model.npz"],
    "calibrate": lambda x: ["calibrate", x.takes(), "-o", "model.npz"],
    "info": lambda x: ["info", x.head, "--plot", "model.png"],
    "check": lambda x: ["check", x.wav(), "-m", x.head, "--azimuth", 30],
    "demo": lambda x: ["demo", "--scene", x.scene(), "--duration", x.seconds],
    "listen": lambda x: ["listen", *x.device(), "-m", x.head, "--duration", x.seconds],
}


def measure(case: str, microphones: int, times: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds of all its processes, and the largest one's peak megabytes."""
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        arguments = CASES[case](Inputs(Path(folder), HEADS[microphones], times, cleanup))
        command = [sys.executable, "-m", "binaural_localization", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        started = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-c", LAUNCHER, *command], cwd=folder, env=environment
        )
        cpu, megabytes = map(float, output.split())
        return time.perf_counter() - started, cpu, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10, help="The larger input, in small ones.")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--microphones", type=int, nargs="+", choices=HEADS, default=list(HEADS))
    arguments = parser.parse_args()
    isolate()
    for microphones in arguments.microphones:
        load_model(HEADS[microphones])  # An array's is built only once, so that is not timed.
    rows, times = [], arguments.times
    for case, microphones in product(arguments.cases, arguments.microphones):
        _, small_cpu, small_megabytes = measure(case, microphones, 1)
        wall, cpu, megabytes = measure(case, microphones, times)
        speed = "-" if case in ("train", "info") else f"{SMALL_SECONDS * times / wall:.0f}"
        seconds = (f"{one:.1f}" for one in (small_cpu, cpu, wall))
        rows.append(
            [case, str(microphones), *seconds, speed, f"{small_megabytes:.0f}", f"{megabytes:.0f}"]
        )
        print(*rows[-1], file=sys.stderr)
    print(f"Small: {SMALL_SECONDS} s of audio, or 36 directions. Large: {times} times that.")
    headings = ["Small CPU s", "Large CPU s", "Large wall s", "x real time"]
    print_table(["Case", "Microphones", *headings, "Small MB", "Large MB"], rows, left=1)


if __name__ == "__main__":
    main()
