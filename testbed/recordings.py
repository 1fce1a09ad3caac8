"""Recordings with known truth, from the demo's head and talker."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.file import read_audio
from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.bags.writer import BagWriter
from binaural_localization.shipped import shipped_path
from binaural_localization.simulation.renderer import SceneRenderer
from binaural_localization.simulation.scene import Course, Scene, Sound
from binaural_localization.simulation.scene_assets import read_head

RATE = 16_000
CHUNK = 640
EPOCH = 1_700_000_000.0
"""The stamp of a bag's first sample."""
LEAD_IN = 0.6
"""Seconds of quiet before the talker starts."""


@dataclass(frozen=True, eq=False)
class Talker:
    """One talker at `azimuth_deg` in the room, heard by a head that swings by `swing_deg`."""

    samples: NDArray[np.float32]
    azimuth_deg: float
    swing_deg: float

    def yaw(self, time):
        return math.radians(self.swing_deg) * np.sin(math.pi * time)

    def write_bag(self, path: Path, audio_type=FLOAT32_ARRAY, *, storage="mcap") -> Path:
        with BagWriter(path, audio_type, storage=storage) as bag:
            self.record(bag)
        return path

    def record(self, bag: BagWriter, epoch=EPOCH, rate=RATE) -> None:
        """Audio and truth at 25 Hz and joint states at 50 Hz."""
        chunk = round(0.04 * rate)
        for first in range(0, len(self.samples), chunk):
            start, end = first / rate, (first + chunk) / rate
            for time in (start + 0.01, start + 0.03):
                bag.joint_state(epoch + time, {"head_tilt": 0.3, "head_yaw": self.yaw(time)})
            bag.audio(self.samples[first : first + chunk], rate, epoch + start)
            azimuth = math.radians(self.azimuth_deg) - self.yaw(end)
            bag.truth(epoch + end, [azimuth] if start >= LEAD_IN else [])


@cache
def talker(azimuth_deg=30.0, seconds=2.0, swing_deg=0.0, head_name="kemar") -> Talker:
    speech = read_audio(shipped_path("config", "demo", "reader.ogg"))[0][:, 0]
    speech = speech[np.argmax(np.abs(speech) > 0.2 * speech.max()) :]
    sound = Sound(speech, Course.fixed(math.radians(azimuth_deg)), LEAD_IN, seconds, level_db=-26)
    head = read_head(head_name, Path()).resampled(RATE)
    renderer = SceneRenderer(Scene(head, seconds, (sound,), microphone_noise_db=-65))
    swing = Talker(np.empty((0, 2), np.float32), azimuth_deg, swing_deg)
    blocks = [renderer.render(swing.yaw(renderer.next_times())) for _ in range(round(seconds * 25))]
    samples = np.concatenate(blocks)
    samples.flags.writeable = False
    return Talker(samples, azimuth_deg, swing_deg)
