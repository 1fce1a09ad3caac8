"""How soon `active` begins and ends in the rooms, and how often noise sets it."""

import numpy as np

from benchmarks.command_line import split_parser
from benchmarks.corpus import ROOMS, SPEECH_RATE, Split, speech
from benchmarks.scenes import Noise, anechoic, noise, room_responses, room_scenes
from binaural_localization import Localizer, Model
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.audio.timebase import BLOCK_SECONDS, blocks_in
from binaural_localization.cli.console import print_table
from binaural_localization.training.trainer import train

KINDS = ("diffuse", "fan", "babble")
NOISE_SECONDS = 23


def active_times(model: Model, audio: Audio) -> np.ndarray:
    return np.array([e.time for e in Localizer(model, SPEECH_RATE).process(audio) if e.active])


def utterances(model: Model, kind: str, split: Split, trials: int) -> list[str]:
    """A second of speech at 10 dB, three seconds into the noise."""
    rng, prompt, ends = np.random.default_rng(4), [], []
    for room in ROOMS[split] * trials:
        for _, audio in room_scenes(rng, room, Noise(kind, 10), split, lead=3, seconds=5.2):
            times = active_times(model, audio)
            prompt.append(np.any((times > 3) & (times < 3.21)))
            ends.append(times.max(initial=4) - 4)
    return [f"{100 * np.mean(prompt):.1f}", f"{np.percentile(ends, 95):.2f}"]


def false_alarms(model: Model, kind: str, split: Split, trials: int, change: bool) -> str:
    """Per cent active from 3 s after the noise begins, or turns into another 20 dB louder."""
    rng, shares = np.random.default_rng(5), []
    for room in ROOMS[split] * 2 * trials:
        audio = noise(rng, room_responses(room), kind, NOISE_SECONDS * SPEECH_RATE)
        fan = 0.1 * noise(rng, room_responses(room), "fan", 4 * SPEECH_RATE)
        times = active_times(model, np.concatenate((fan, audio)) if change else audio) - 4 * change
        shares.append(np.sum(times > 3) / blocks_in(NOISE_SECONDS - 3))
    return f"{100 * np.mean(shares):.2f}"


def monologues(model: Model, split: Split) -> None:
    """Each recording, cut in mid-word and repeated for a minute, in the larger room at 20 dB."""
    rng, room, firsts, shares = np.random.default_rng(6), room_responses(ROOMS[split][1]), [], []
    background = 0.1 * noise(rng, room, "diffuse", 60 * SPEECH_RATE)
    for recording in speech(split):
        heard = convolve(np.resize(recording, 80 * SPEECH_RATE), rng.choice(room.impulses))
        start = 2 * SPEECH_RATE + np.argmax(np.abs(heard[2 * SPEECH_RATE :, 0]) > 2 * heard.std())
        times = active_times(model, heard[start:][: len(background)] / heard.std() + background)
        period = len(recording) / SPEECH_RATE
        firsts.append(times[0])
        shares.append(
            [np.sum(times < period), np.sum(times > 60 - period)] / np.array(period / BLOCK_SECONDS)
        )
    median, late = np.percentile(firsts, (50, 95))
    print(f"\nA stream that opens mid-word is active after {median:.2f} s (95 %: {late:.2f} s).")
    first, last = np.mean(shares, axis=0)
    print(f"A minute's monologue is {first:.0%} active at first and {last:.0%} at the end.")


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--trials", type=int, default=4)
    options = parser.parse_args()
    model = train(anechoic(options.split))
    rows = [
        [kind, *utterances(model, kind, options.split, options.trials)]
        + [
            false_alarms(model, kind, options.split, options.trials, change)
            for change in (False, True)
        ]
        for kind in KINDS
    ]
    headers = ["", "% active by 0.2 s", "ends after (s, 95 %)", "% in noise", "% after a change"]
    print_table(headers, rows, left=1)
    monologues(model, options.split)


if __name__ == "__main__":
    main()
