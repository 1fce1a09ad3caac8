"""What the speech decision and the voice cost: CPU beside ODAS's, start-up, memory and delay."""

import argparse
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import correlate

from benchmarks.corpus import SPEECH_RATE, utterance
from benchmarks.speed import SECONDS, with_odas
from benchmarks.voices.stages import Stage, recorded, stages
from binaural_localization import Localizer
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cli.console import print_table

SETTINGS: dict[str, dict[str, Any]] = {
    "bare": {"speech_model": None},
    "speech": {},
    "and voice": {"voice": True},
    "and voices": {"voice": True, "voices": True},
}
START = """
import resource, time
from binaural_localization import Localizer, load_model
model, start = load_model("kemar"), time.process_time()
Localizer(model, 16000, speech_model={!r}).process([[0.0, 0.0]] * 640)
pages = int(open("/proc/self/statm").read().split()[1])
print(time.process_time() - start, pages * resource.getpagesize() / 2**20)
"""


def conversation(listener: str, talkers: int) -> tuple[Stage, Audio]:
    """So many people who all talk without a break, each 10 dB above diffuse noise."""
    stage, rng = next(stages(listener, "report", 1))
    audio = stage.noise(rng, SECONDS * SPEECH_RATE) * 10 ** (-10 / 20)
    for place in stage.places(rng)[:talkers]:
        heard = stage.heard(utterance(rng, "report", SECONDS - 1), place, SPEECH_RATE)
        audio += heard / heard[SPEECH_RATE:].std()
    return stage, recorded(rng, audio)


def stream(stage: Stage, rate: int, keywords: dict[str, Any], audio: Audio) -> None:
    localizer = Localizer(stage.model, rate, **keywords)
    for chunk in np.split(audio, len(audio) // localizer.voice_delay):
        localizer.process(chunk)


def cpu(listener: str, talkers: int, rate: int, rounds: int) -> dict[str, float]:
    """Each one's least milliseconds a second. They take turns, so all see the same load."""
    stage, audio = conversation(listener, talkers)
    jobs = {name: partial(stream, stage, rate, each) for name, each in SETTINGS.items()}
    return with_odas(jobs, stage.model, audio, rate, rounds)


def delay(listener: str) -> float:
    """Seconds, from the voice's correlation with the first microphone."""
    stage, audio = conversation(listener, 1)
    estimates = Localizer(stage.model, SPEECH_RATE, voice=True).process(audio)
    voice = np.concatenate([estimate.voice for estimate in estimates])
    return float(correlate(voice, audio[:, 0]).argmax() + 1 - len(audio)) / SPEECH_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rate", type=int, default=SPEECH_RATE)
    options = parser.parse_args()
    if note := Localizer(conversation("two ears, kemar", 0)[0].model, SPEECH_RATE).speech_note:
        raise SystemExit(note)
    listeners, rows = ("two ears, kemar", "four microphones"), []
    for listener in listeners:
        for talkers in range(3):
            columns = cpu(listener, talkers, options.rate, options.rounds)
            rows.append([listener, str(talkers), *(f"{each:.1f}" for each in columns.values())])
    print(f"Milliseconds of CPU per second of a stream at {options.rate} Hz, in chunks of 40 ms")
    print_table(["", "talkers", *columns], rows, left=1)
    for listener in listeners:
        print(f"{listener}: the voice is {1e3 * delay(listener):.1f} ms behind the audio")
    for model in (None, "auto"):
        output = subprocess.check_output([sys.executable, "-c", START.format(model)], text=True)
        seconds, megabytes = map(float, output.split())
        print(f"speech_model={model!r}: starts in {seconds:.2f} s of CPU, with {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
