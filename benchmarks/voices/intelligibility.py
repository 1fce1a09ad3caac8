"""The voice's STOI (Taal and others, 2011), beside the best microphone's and ODAS's streams'.

The reference is the dry speech. Our direction and noise are found from the audio alone. The best
microphone, and the best of ODAS's four streams, are chosen for each scene in hindsight.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pystoi import stoi
from scipy.signal import correlate

from benchmarks import odas
from benchmarks.corpus import SPEECH_RATE, Split, utterance
from benchmarks.voices.stages import LEAD, LISTENERS, Stage, recorded, stage_parser, stages
from binaural_localization import Estimate, Localizer, angles
from binaural_localization.acoustics.rooms import Audio
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores

CONDITIONS = ("quiet", "fan", "diffuse", "second talker", "television")
QUIET, FAN, DIFFUSE, TALKER, TELEVISION = CONDITIONS
RIVALS = {TALKER: (LEAD + SPEECH_RATE, 0), TELEVISION: (SPEECH_RATE // 2, -6)}
"""The frame at which another voice begins, and its dB. A noise is as loud as the talker."""
SECONDS = 5
MICROPHONE, VOICE, OWN = "best microphone", "voice", "their own of voices"
LONGEST_LAG = SPEECH_RATE // 10


class Scene(NamedTuple):
    stage: Stage
    audio: Audio
    dry: Audio
    azimuth: float


def scenes(
    listener: str, condition: str, split: Split, count: int, seconds: int = SECONDS
) -> Iterator[Scene]:
    for stage, rng in stages(listener, split, count):
        talker, other = stage.places(rng)
        words = np.pad(utterance(rng, split, seconds), (0, LONGEST_LAG))
        audio = stage.heard(words, talker)
        audio /= audio[LEAD:].std()
        if condition in RIVALS:
            start, level_db = RIVALS[condition]
            rival = utterance(rng, split, (len(audio) - start) / SPEECH_RATE)
            heard = stage.heard(rival, other, start)
            audio += heard * 10 ** (level_db / 20) / heard[start:].std()
        elif condition != QUIET:
            audio += stage.noise(rng, len(audio), other if condition == FAN else None)
        dry = stage.dry(words, talker)
        yield Scene(stage, recorded(rng, audio), dry, stage.room.azimuths[talker])


def candidates(scene: Scene) -> dict[str, list[Audio]]:
    """For each way to hear the talker, the streams to choose from, in step with the audio."""
    localizer = Localizer(scene.stage.model, SPEECH_RATE, voice=True, voices=True)
    estimates = localizer.process(scene.audio)
    found = {
        MICROPHONE: list(scene.audio.T),
        VOICE: [np.concatenate([e.voice for e in estimates])[localizer.voice_delay :]],
        OWN: [own_voice(estimates, scene.azimuth)[localizer.voice_delay :]],
    }
    if (array := scene.stage.model.array) and odas.is_installed():
        result = odas.run(scene.audio, SPEECH_RATE, array.positions)
        for name in ("separated", "postfiltered"):
            streams = [each for each in getattr(result, name).T if each.any()]
            found[f"ODAS, {name}"] = [in_step(each, scene.dry) for each in streams]
    return found


def own_voice(estimates: list[Estimate], azimuth: float) -> Audio:
    """Of the first source that talks within 20° of `azimuth`, or of its mirror image."""
    block = len(estimates[0].voice)
    audio = np.zeros(len(estimates) * block)
    for source in (source for e in estimates for source in e.sources if source.talking):
        sides = [
            source.azimuth,
            source.azimuth if source.all_round else angles.mirror(source.azimuth),
        ]
        if angles.distance(sides, azimuth).min() < math.radians(20):
            break
    else:
        return audio
    for index, estimate in enumerate(estimates):
        if source.id in estimate.voices:
            own = np.append(estimate.lead_ins.get(source.id, []), estimate.voices[source.id])
            audio[(index + 1) * block - len(own) : (index + 1) * block] = own
    return audio


def in_step(stream: Audio, dry: Audio) -> Audio:
    """Without its delay."""
    lags = correlate(stream, dry)[len(dry) - 1 :][:LONGEST_LAG]
    return stream[np.abs(lags).argmax() :]


def best(streams: list[Audio], dry: Audio) -> tuple[float, Audio]:
    """The highest STOI, and that stream while the talker speaks."""
    length = len(dry) - LEAD - LONGEST_LAG
    cuts = [np.pad(each, (0, length))[LEAD : LEAD + length] for each in streams]
    scored = [(stoi(dry[LEAD : LEAD + length], cut, SPEECH_RATE), cut) for cut in cuts]
    return max(scored, key=lambda each: each[0], default=(0.0, np.zeros(length)))


def main() -> None:
    parser = stage_parser(__doc__, scenes=36)
    options = parser.parse_args()
    if not odas.is_installed():
        print(f"ODAS is left out: {odas.PROGRAM} is not on the PATH.")
    print(f"Mean STOI in {options.scenes} scenes, and the voice's gain over the best microphone")
    for listener in options.listener or LISTENERS:
        rows = []
        for condition in CONDITIONS:
            columns: dict[str, list[float]] = {}
            for scene in scenes(listener, condition, options.split, options.scenes):
                for name, streams in candidates(scene).items():
                    columns.setdefault(name, []).append(best(streams, scene.dry)[0])
            gains = np.subtract(columns[VOICE], columns[MICROPHONE])
            gain = "{:+.3f} ({:+.3f} to {:+.3f})".format(gains.mean(), *scores.mean_interval(gains))
            means = [f"{np.mean(each):.3f}" for each in columns.values()]
            rows.append([condition, *means, gain])
        print_table([listener, *columns, "gain"], rows, left=1)


if __name__ == "__main__":
    main()
