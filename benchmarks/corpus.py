"""Where the measured data lies, and which heads, rooms and speakers may be tuned on."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
from numpy.typing import NDArray

SPEECH_RATE = 16_000
Split = Literal["tuning", "report"]

HEADS: dict[Split, dict[str, str]] = {
    "tuning": {
        "CIPIC 003": "cipic/subject_003_hrir_final.mat",
        "ARI 2": "sofa_samples/dtf_nh2.sofa",
        "LISTEN 1002": "sofa_samples/LISTEN_1002_IRC_1002_C_HRIR.sofa",
        "LISTEN 1008": "sofa_samples/3DTI_HRTF_IRC1008_128s_48000Hz.sofa",
        "CIPIC 009": "cipic/subject_009_hrir_final.mat",
        "CIPIC 012": "cipic/subject_012_hrir_final.mat",
    },
    "report": {
        f"CIPIC {number}": f"cipic/subject_{number}_hrir_final.mat"
        for number in ("018", "027", "044", "058", "124", "152")
    },
}
"""Measured all round, above and below. A head that any tuning has seen is never a report head."""
LEVEL_HEADS: dict[Split, dict[str, str]] = {
    "tuning": {
        "TU Berlin": "heads/KEMAR_HRTFs_lfcorr.sofa",
        "CIPIC large pinna": "cipic/large_pinna_final.mat",
        "CIPIC small pinna": "cipic/small_pinna_final.mat",
    },
    "report": {},
}
"""Measured at ear level only, so they cannot be put in a simulated room."""
ROOMS: dict[Split, tuple[str, ...]] = {
    "tuning": ("simulated office", "simulated hall"),
    "report": ("Room_A", "Room_C"),
}
"""Of the room benchmark. Each half of `benchmarks.world` also draws rooms from its own seeds."""


def data_dir() -> Path:
    """The folder of measured heads, rooms, speech and noise."""
    if "BINAURAL_DATA" not in os.environ:
        raise SystemExit("Set BINAURAL_DATA to the folder of measured data (docs/benchmarks.md).")
    return Path(os.environ["BINAURAL_DATA"])


def head_file(name: str) -> Path:
    """Where a head of either half lies."""
    halves = (*HEADS.values(), *LEVEL_HEADS.values())
    return data_dir() / next(half[name] for half in halves if name in half)


@cache
def speech(split: Split, children: bool = False) -> tuple[NDArray[np.float32], ...]:
    """The recordings of every other speaker. No figure is reported on the tuning speakers."""
    files = sorted(data_dir().glob("children/*.WAV" if children else "speech/*.flac"))
    speakers = sorted({file.name.split("-")[0] for file in files})
    chosen = speakers[0::2] if split == "tuning" else speakers[1::2]
    return tuple(
        soundfile.read(file, dtype="float32")[0]
        for file in files
        if file.name.split("-")[0] in chosen
    )


def utterance(
    rng: np.random.Generator, split: Split, seconds: float, children: bool = False
) -> NDArray[np.float32]:
    """A random stretch of speech of unit power, which begins where a word does."""
    step, length = SPEECH_RATE // 100, round(seconds * SPEECH_RATE)
    recordings = speech(split, children)
    while True:
        recording = recordings[rng.integers(len(recordings))]
        power = np.mean(recording[: len(recording) // step * step].reshape(-1, step) ** 2, axis=1)
        loud = power > 0.1 * power.mean()
        starts = (np.flatnonzero(loud[1:] & ~loud[:-1]) + 1) * step
        starts = starts[starts + length <= len(recording)]
        if len(starts):
            cut = recording[rng.choice(starts) :][:length]
            # A click followed by a pause is not a word.
            if np.mean(cut[: 25 * step] ** 2) > 0.1 * power.mean():
                return np.asarray(cut / cut.std())
