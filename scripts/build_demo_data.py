"""Rebuild the head and the talkers in config/demo from two Debian packages.

sudo apt install libmysofa1 pocketsphinx-testdata
PYTHONPATH=. python scripts/build_demo_data.py
"""

from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from binaural_localization.io.sofa import read_sofa

HEAD = Path("/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa")
SPEECH = Path("/usr/share/pocketsphinx/test/data")
TALKERS = {
    "reader": ("librivox/*0870.wav", "librivox/*0890.wav"),
    "cards": ("cards/*.wav",),
    "commands": ("goforward.raw", "numbers.raw", "something.raw"),
}
OUTPUT = Path(__file__).resolve().parents[1] / "config" / "demo"
RATE = 16_000
TAPS = 256
RINGS_DEG = (-40, -20, 20, 40, 60)
OFF_PLANE_TAPS = 128
"""With every other azimuth of those rings, this keeps the file small."""


def words(path: Path) -> NDArray[np.float64]:
    """A recording at unit power, from its first word to a short pause after its last."""
    raw = {"samplerate": RATE, "channels": 1, "subtype": "PCM_16"} if path.suffix == ".raw" else {}
    samples = soundfile.read(path, **raw)[0]
    samples -= samples.mean()
    power = np.convolve(samples**2, np.ones(RATE // 50) / (RATE // 50), "same")
    first, last = np.flatnonzero(power > 0.1 * power.mean())[[0, -1]]
    spoken = samples[max(0, first - RATE // 50) : last + RATE // 10]
    edge = np.minimum(np.arange(len(spoken)), np.arange(len(spoken))[::-1])
    return np.pad(spoken / spoken.std() * np.minimum(1, edge / (RATE // 100)), (0, RATE // 10))


def main() -> None:
    head = read_sofa(HEAD)
    other = head.off_plane
    assert other, f"{HEAD} has only the horizontal plane."
    rings = [np.flatnonzero(np.degrees(other.elevations).round() == ring) for ring in RINGS_DEG]
    kept = np.concatenate([ring[::2] for ring in rings])
    np.savez_compressed(
        OUTPUT / "kemar_head.npz",
        azimuths=head.azimuths,
        impulses=head.impulses[:, :TAPS].astype(np.float16),
        sample_rate=head.sample_rate,
        off_azimuths=other.azimuths[kept],
        off_elevations=other.elevations[kept],
        off_impulses=other.impulses[kept, :OFF_PLANE_TAPS].astype(np.float16),
    )
    for name, patterns in TALKERS.items():
        paths = [path for pattern in patterns for path in sorted(SPEECH.glob(pattern))]
        speech = np.concatenate([words(path) for path in paths])
        soundfile.write(OUTPUT / f"{name}.ogg", 0.7 * speech / np.abs(speech).max(), RATE)


if __name__ == "__main__":
    main()
