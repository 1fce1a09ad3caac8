"""A day of audio through one stamped stream, faster than real time: memory and error by hour."""

import argparse
import resource
from pathlib import Path

import numpy as np

from benchmarks.corpus import SPEECH_RATE
from benchmarks.scenes import Noise, room_scenes, surrey
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.evaluation import scores
from binaural_localization.localization.stamped import StampedLocalizer
from binaural_localization.training.trainer import train

SCENE_SECONDS = 3
EPOCH = 1.8e9


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    options = parser.parse_args()
    rng = np.random.default_rng(9)
    scenes = list(room_scenes(rng, "Room_A", Noise("diffuse", 10), "report", 1, SCENE_SECONDS))
    stream = StampedLocalizer(train(surrey("Anechoic")))

    played = 0
    for hour in range(1, options.hours + 1):
        errors = []
        for index in rng.integers(len(scenes), size=3600 // SCENE_SECONDS):
            truth, audio = scenes[index]
            heard = stream.process(AudioChunk(audio, SPEECH_RATE, EPOCH + played))
            played += SCENE_SECONDS
            errors.append(scores.errors_deg(heard[49].estimate.azimuth, truth))
        drift = heard[-1].stamp - EPOCH - played
        print(
            f"hour {hour:2}: {resident_megabytes():.1f} MB, mean error {np.mean(errors):.2f}°, "
            f"stamps off by {1e3 * drift:.3f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
