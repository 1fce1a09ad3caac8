"""Real recordings as arrays beside ODAS, and as pairs beside a streaming GCC-PHAT.

They are few: report on them, and never fit to them. A pair's front and back are folded together.
"""

import argparse
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
from scipy.signal import lfilter, resample_poly

from benchmarks import odas, peers
from benchmarks.corpus import data_dir
from benchmarks.world.models import bare_model, model_for
from binaural_localization import Localizer, angles
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores
from binaural_localization.model.array import SPEED_OF_SOUND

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


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    audio: Audio
    rate: int
    microphones: np.ndarray
    azimuth: float

    def pairs(self) -> Iterator[Take]:
        for right, left in itertools.combinations(range(len(self.microphones)), 2):
            axis = self.microphones[left] - self.microphones[right]
            if abs(axis) <= WIDEST_METRES:
                lateral = math.asin(math.cos(self.azimuth - np.angle(axis)))
                label = f"{self.name}, microphones {left + 1} and {right + 1}"
                audio = self.audio[:, [left, right]]
                yield Take(label, audio, self.rate, round(abs(axis), 4), lateral)


def walker() -> Iterator[Recording]:
    for first in sorted((data_dir() / "real" / "walker").glob("*_mic1.wav")):
        name = first.name.removesuffix("_mic1.wav")
        channels = [soundfile.read(first.with_name(f"{name}_mic{n}.wav")) for n in range(1, 5)]
        audio = np.stack([samples for samples, _ in channels], axis=1)
        azimuth = math.radians(int(re.findall(r"lab_(\d+)", name)[0]))
        yield Recording(name, audio, channels[0][1], WALKER, azimuth)


def respeaker(kind: str = "speech") -> Iterator[Recording]:
    for file in sorted((data_dir() / "real" / "respeaker").glob(f"*_{kind}.wav")):
        yield Recording(file.stem, *soundfile.read(file), RESPEAKER, RESPEAKER_TALKER)


def array_errors(recording: Recording) -> np.ndarray:
    """(2, active blocks) in degrees: ours, and ODAS's most active track's or else best peak's."""
    ahead, left = recording.microphones.real, recording.microphones.imag
    positions = np.column_stack((ahead, left, 0 * ahead))
    estimates = Localizer(bare_model(positions), recording.rate).process(recording.audio)
    times, ours = np.reshape([(e.time, e.azimuth) for e in estimates if e.active], (-1, 2)).T
    theirs = np.full(len(times), np.nan)
    if odas.is_installed():
        audio = resample_poly(recording.audio, odas.RATE, recording.rate)
        result = odas.run(audio, odas.RATE, positions)
        for index, time in enumerate(times):
            hop = min(int(time * odas.RATE / odas.HOP), len(result.tracks) - 1)
            track = result.tracks[hop, np.argmax(result.tracks[hop, :, 3])]
            x, y = (track if track[4] else result.potentials[hop, 0])[:2]
            theirs[index] = math.atan2(y, x)
    return scores.errors_deg([ours, theirs], recording.azimuth)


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
    return scores.errors_deg([angles.lateral(azimuths), gcc_phat(take, times)], take.lateral)


def row(name: str, by_take: list[np.ndarray]) -> list[str]:
    pooled, silent = np.concatenate(by_take, axis=1), sum(each.size == 0 for each in by_take)
    cells = [f"{e.mean():.1f}, {np.mean(e > 20):.0%}" if e.size else "" for e in pooled]
    return [name, str(len(by_take)), str(silent), str(pooled.shape[1]), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--takes", action="store_true", help="a row for every take too")
    options = parser.parse_args()
    sets = {"Walker": list(walker()), "ReSpeaker": list(respeaker())}
    print("Mean error of active blocks in degrees, and the share over 20°")
    for kind, peer, measure in (("arrays", "ODAS", array_errors), ("pairs", "GCC-PHAT", errors)):
        rows = []
        for name, recordings in sets.items():
            found = {take.name: measure(take) for take in _as(kind, recordings)}
            rows.append(row(name, list(found.values())))
            if options.takes:
                rows += [row(f"  {label}", [each]) for label, each in found.items()]
        print_table([f"As {kind}", "takes", "never active", "blocks", "ours", peer], rows, left=1)
        alarms = sum(measure(take).shape[1] for take in _as(kind, list(respeaker("noise"))))
        print(f"Active blocks in the ReSpeaker rooms' noise alone: {alarms}\n")


def _as(kind: str, recordings: list[Recording]) -> list:
    return recordings if kind == "arrays" else [take for r in recordings for take in r.pairs()]


if __name__ == "__main__":
    main()
