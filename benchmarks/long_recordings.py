"""Time and memory of `binaural localize` and `binaural evaluate` on short and long recordings.

The sound is ten seconds of one talker, repeated. The bags hold joint states at 50 Hz and truth at
25 Hz. A neck that never rests is the slowest case. An hour takes 700 MB of temporary space.
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from scipy.signal import resample_poly

from binaural_localization.audio.messages import AUDIO_DATA_STAMPED
from binaural_localization.audio.pcm import to_int16
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.console import print_table
from testbed.recordings import EPOCH, RATE, talker

LOOP = 10
CASES = {
    "wav": ("wav", 48_000, 0),
    "still": ("mcap", 48_000, 0),
    "turning": ("mcap", 48_000, 30),
    "turning_16k": ("sqlite3", 16_000, 30),
}
"""Storage, sample rate, and the neck's swing in degrees."""
# A child's peak memory starts at its parent's, so a small interpreter stands between.
LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def write(folder: Path, seconds: int, kind: str, rate: int, swing_deg: int) -> Path:
    scene = talker(30, LOOP, swing_deg)
    scene = replace(scene, samples=to_int16(resample_poly(scene.samples, rate, RATE)))
    path = folder / ("recording.wav" if kind == "wav" else "recording")
    if kind == "wav":
        with soundfile.SoundFile(path, "w", rate, 2) as file:
            for _ in range(seconds // LOOP):
                file.write(scene.samples)
    else:
        with BagWriter(path, AUDIO_DATA_STAMPED, storage=kind) as bag:
            for start in range(0, seconds, LOOP):
                scene.record(bag, EPOCH + start, rate)
    return path


def measure(command: str, path: Path, *options: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    binaural = [sys.executable, "-m", "binaural_localization", command, str(path), "-m", "kemar"]
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", LAUNCHER, *binaural, *options])
    cpu, megabytes = map(float, output.split())
    return time.perf_counter() - started, cpu, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[10, 3600])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    rows = []
    for seconds in arguments.seconds:
        for case in arguments.cases:
            kind, rate, swing_deg = CASES[case]
            with TemporaryDirectory() as folder:
                path = write(Path(folder), seconds, kind, rate, swing_deg)
                command = "localize" if kind == "wav" else "evaluate"
                options = [] if kind == "wav" else ["--report", f"{folder}/report.html"]
                wall, cpu, megabytes = measure(command, path, *options)
            figures = (f"{wall:.2f}", f"{cpu:.2f}", f"{seconds / cpu:.0f}", f"{megabytes:.0f}")
            rows.append([command, case, str(seconds), *figures])
    print_table(
        ["Command", "Case", "Audio s", "Wall s", "CPU s", "x real time", "MB"], rows, left=2
    )


if __name__ == "__main__":
    main()
