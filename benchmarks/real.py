"""Real recordings through `pair:` models, beside a streaming GCC-PHAT on the same blocks.

They are few: report on them, and never fit to them. Front and back are folded together.
"""

import argparse
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
from scipy.signal import lfilter

from benchmarks import peers
from benchmarks.corpus import data_dir
from benchmarks.world.models import model_for
from binaural_localization import Localizer
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.acoustics.sphere import SPEED_OF_SOUND
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores

WIDEST_METRES = 0.5
"""Of a `pair:` model, which leaves out the walker's two diagonals."""
MEMORY_SECONDS, STEP_SECONDS = 0.5, 0.01
GRID = np.radians(np.arange(-90.0, 91))
# Microphones as complex numbers: metres ahead, and to the left.
WALKER = 0.3 * np.exp(1j * np.radians([-90, 0, 180, 90]))
RESPEAKER = 0.0575 / math.sqrt(2) * np.exp(1j * np.radians([135, -135, -45, 45]))
RESPEAKER_TALKER = math.radians(20)


@dataclass(frozen=True, eq=False)
class Take:
    """One recording as one pair of its microphones heard it."""

    name: str
    audio: Audio
    rate: int
    spacing: float
    lateral: float
    """The talker's angle from the pair's broadside, towards its first microphone."""


def pairs(
    name: str, audio: Audio, rate: int, microphones: np.ndarray, azimuth: float
) -> Iterator[Take]:
    for right, left in itertools.combinations(range(len(microphones)), 2):
        axis = microphones[left] - microphones[right]
        if abs(axis) <= WIDEST_METRES:
            lateral = math.asin(math.cos(azimuth - np.angle(axis)))
            label = f"{name}, microphones {left + 1} and {right + 1}"
            yield Take(label, audio[:, [left, right]], rate, round(abs(axis), 4), lateral)


def walker() -> Iterator[Take]:
    for first in sorted((data_dir() / "real" / "walker").glob("*_mic1.wav")):
        name = first.name.removesuffix("_mic1.wav")
        channels = [soundfile.read(first.with_name(f"{name}_mic{n}.wav")) for n in range(1, 5)]
        audio = np.stack([samples for samples, _ in channels], axis=1)
        azimuth = math.radians(int(re.findall(r"lab_(\d+)", name)[0]))
        yield from pairs(name, audio, channels[0][1], WALKER, azimuth)


def respeaker(kind: str = "speech") -> Iterator[Take]:
    for file in sorted((data_dir() / "real" / "respeaker").glob(f"*_{kind}.wav")):
        yield from pairs(file.stem, *soundfile.read(file), RESPEAKER, RESPEAKER_TALKER)


def gcc_phat(take: Take, times: np.ndarray) -> np.ndarray:
    """The lateral angle at each time, from a leaky sum of the frames that have ended by then."""
    bins = peers.bins_between(take.rate, peers.LOWEST_HZ, peers.HIGHEST_HZ)
    cross = peers.unit_cross(peers.stft(take.audio, take.rate, STEP_SECONDS))[:, bins]
    summed = lfilter([1], [1, -math.exp(-STEP_SECONDS / MEMORY_SECONDS)], cross, axis=0)
    frame_seconds = peers.frame_length(take.rate) / take.rate
    latest = ((times - frame_seconds) // STEP_SECONDS).astype(int)
    leads = take.spacing * np.sin(GRID) / SPEED_OF_SOUND
    steering = np.exp(-2j * np.pi * np.outer(bins / frame_seconds, leads))
    return GRID[np.argmax((summed[latest] @ steering).real, axis=1)]


def errors(take: Take) -> np.ndarray:
    """(2, active blocks) in degrees: ours, and GCC-PHAT's."""
    estimates = Localizer(model_for(f"pair:{take.spacing}"), take.rate).process(take.audio)
    times, azimuths = np.reshape([(e.time, e.azimuth) for e in estimates if e.active], (-1, 2)).T
    return scores.errors_deg([np.arcsin(np.sin(azimuths)), gcc_phat(take, times)], take.lateral)


def row(name: str, by_take: list[np.ndarray]) -> list[str]:
    pooled, silent = np.concatenate(by_take, axis=1), sum(each.size == 0 for each in by_take)
    cells = [f"{e.mean():.1f}, {np.mean(e > 20):.0%}" if e.size else "" for e in pooled]
    return [name, str(len(by_take)), str(silent), str(pooled.shape[1]), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", action="store_true", help="a row for every take too")
    options = parser.parse_args()
    rows = []
    for name, takes in (("Walker", walker()), ("ReSpeaker", respeaker())):
        found = {take.name: errors(take) for take in takes}
        rows.append(row(name, list(found.values())))
        if options.takes:
            rows += [row(f"  {label}", [each]) for label, each in found.items()]
    print("Mean error of active blocks in degrees, and the share over 20°")
    print_table(["", "takes", "never active", "blocks", "ours", "GCC-PHAT"], rows, left=1)
    alarms = sum(errors(take).shape[1] for take in respeaker("noise"))
    print(f"\nActive blocks in the ReSpeaker rooms' noise alone: {alarms}")


if __name__ == "__main__":
    main()
