"""A day of audio through one stamped stream, faster than real time: memory and error by hour."""

import argparse
import resource
from pathlib import Path

import numpy as np

from benchmarks.corpus import SPEECH_RATE
from benchmarks.world.conversation import LEAD, turns
from benchmarks.world.models import model_for
from binaural_localization.audio.timebase import blocks_in
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.evaluation import scores
from binaural_localization.localization.stamped import StampedLocalizer
from binaural_localization.localization.stream_settings import StreamSettings

SCENES, SCENE_SECONDS, SPEECH_SECONDS = 40, 3, 1
EPOCH = 1.8e9


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--model", default="rooms:report", help="Such as array:respeaker_usb.")
    parser.add_argument("--speech-model", default="auto", help="auto, none or a path.")
    parser.add_argument("--voice", action="store_true", help="Compute every talker's voice too.")
    options = parser.parse_args()
    rng, model = np.random.default_rng(9), model_for(options.model)
    scenes = turns(model, SCENES, SCENE_SECONDS, SPEECH_SECONDS)
    settings = StreamSettings(speech_model=options.speech_model)
    stream = StampedLocalizer(model, settings, voice=options.voice, voices=options.voice)
    if stream.speech_note:
        parser.error(stream.speech_note)

    played, last_word = 0, blocks_in(LEAD + SPEECH_SECONDS) - 1
    for hour in range(1, options.hours + 1):
        errors = []
        for index in rng.integers(len(scenes), size=3600 // SCENE_SECONDS):
            truth, audio = scenes[index]
            heard = stream.process(AudioChunk(audio, SPEECH_RATE, EPOCH + played))
            played += SCENE_SECONDS
            errors.append(scores.errors_deg(heard[last_word].estimate.azimuth, truth))
        drift = heard[-1].stamp - EPOCH - played
        print(
            f"hour {hour:2}: {resident_megabytes():.1f} MB, mean error {np.mean(errors):.2f}°, "
            f"stamps off by {1e3 * drift:.3f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
