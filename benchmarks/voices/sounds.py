"""Household sounds and music. No recording or piece is in both halves."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from benchmarks.corpus import SPEECH_RATE, Split, data_dir
from binaural_localization.acoustics.rooms import Audio

MUSIC = Path("/usr/share/asterisk/moh")
FOLDS: dict[Split, int] = {"tuning": 1, "report": 2}
PIECES: dict[Split, tuple[str, ...]] = {
    "tuning": ("macroform-cold_day", "macroform-robot_dity"),
    "report": ("macroform-the_simplicity", "manolo_camp-morning_coffee", "reno_project-system"),
}
SECONDS, EXCERPTS = 5, 24


@cache
def others(split: Split) -> list[tuple[str, Audio]]:
    """The kind of each sound, and `SECONDS` of it: 80 clips of ESC-10, and excerpts of music."""
    files = sorted(data_dir().glob(f"esc10/*_{FOLDS[split]}-*.ogg"))
    found = [(file.name.rpartition("_")[0], _read(file)) for file in files]
    length = SECONDS * SPEECH_RATE
    for name in PIECES[split]:
        if not (file := MUSIC / f"{name}.wav").is_file():
            raise SystemExit("The music is missing: apt install asterisk-moh-opsound-wav")
        piece = _read(file)
        starts = np.linspace(0, len(piece) - length, EXCERPTS // len(PIECES[split]) + 2)[1:-1]
        found += [("music", piece[start : start + length]) for start in starts.astype(int)]
    return [(kind, np.resize(sound, length)) for kind, sound in found]


def sounding_power(audio: Audio) -> float:
    """The mean power of the 40 ms blocks within 20 dB of the loudest, so a bark is as loud as a
    word however long the gaps."""
    powers = block_powers(audio)
    return float(powers[powers > 0.01 * powers.max()].mean())


def block_powers(audio: Audio) -> Audio:
    block = SPEECH_RATE // 25
    count = len(audio) // block
    return np.asarray(np.mean(audio[: count * block].reshape(count, -1) ** 2, axis=1))


def _read(file: Path) -> Audio:
    audio, rate = soundfile.read(file, always_2d=True)
    return np.asarray(resample_poly(audio.mean(axis=1), SPEECH_RATE, rate))
