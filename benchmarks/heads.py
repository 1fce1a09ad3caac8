"""The shipped `kemar` model on heads that it has never heard, held still, in quiet."""

import math

import numpy as np
from scipy.signal import resample_poly

from benchmarks.command_line import split_parser
from benchmarks.corpus import HEADS, ROOMS, SPEECH_RATE, Split, head_file, utterance
from benchmarks.scenes import heard_through, room_responses
from benchmarks.turning import scenes as turning_scenes
from binaural_localization import Localizer, Model, load_model
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import convolve
from binaural_localization.audio.pcm import to_int16
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation import scores
from binaural_localization.io.sofa import read_sofa


def part(head: HeadResponses, front: bool) -> HeadResponses:
    """The front or the rear, at multiples of 5° where the head has finer steps."""
    on_grid = (np.round(np.degrees(head.azimuths)) % 5 == 0) | (len(head.azimuths) < 100)
    return head.subset(on_grid & ((np.cos(head.azimuths) > -1e-6) == front))


def row(name: str, model: Model, head: HeadResponses, split: Split, trials: int) -> list[str]:
    rng = np.random.default_rng(2)
    found = [
        Localizer(model, SPEECH_RATE).process(heard_through(rng, impulse, split))[-1].azimuth
        for impulse in np.tile(head.impulses, (trials, 1, 1))
    ]
    score = scores.score_errors(found, np.tile(head.azimuths, trials))
    low, high = scores.share_interval(score.within_10, score.count)
    return [
        name,
        f"{score.mean_deg:.1f}",
        f"{score.median_deg:.1f}",
        f"{100 * score.within_10:.1f} ({100 * low:.0f}-{100 * high:.0f})",
        f"{100 * score.front_back:.1f}",
    ]


def worst_errors(model: Model, head: HeadResponses, level_db: float, split: Split) -> list[str]:
    """From 16-bit audio at the head's rate: the largest error up to 70°, and beyond."""
    rng, rate, found = np.random.default_rng(3), head.sample_rate, []
    for impulse in head.impulses:
        speech = resample_poly(utterance(rng, split, 2), rate, SPEECH_RATE)
        audio = convolve(np.pad(speech, (rate // 2, 0)), impulse)
        audio = audio / audio.std() + rng.normal(0, 10 ** (-30 / 20), audio.shape)
        estimates = Localizer(model, rate).process(to_int16(audio * 10 ** (level_db / 20)))
        found.append(np.median([estimate.azimuth for estimate in estimates if estimate.active]))
    errors = scores.errors_deg(found, head.azimuths)
    ahead = np.abs(head.azimuths) < math.radians(70.1)
    return [f"{errors[ahead].max():.1f}", f"{errors[~ahead].max():.1f}"]


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--trials", type=int, default=4, help="per azimuth")
    options = parser.parse_args()
    kemar, rooms = load_model("kemar"), map(room_responses, ("Anechoic", *ROOMS[options.split]))
    cases = [(room.origin, kemar, room) for room in rooms]
    heads = [turning_scenes.head(name) for name in HEADS[options.split]]
    for label, front in (("front", True), ("behind", False)):
        parts = [part(head, front) for head in heads]
        taps = max(each.impulses.shape[1] for each in parts)
        impulses = [
            np.pad(x.impulses, ((0, 0), (0, taps - x.impulses.shape[1]), (0, 0))) for x in parts
        ]
        azimuths = np.concatenate([each.azimuths for each in parts])
        together = HeadResponses(azimuths, np.concatenate(impulses), SPEECH_RATE)
        cases.append((f"The half's heads, {label}", kemar, together))
    print("After 1 s of speech, 30 dB above the microphones' noise")
    headers = ["", "mean°", "median°", "% within 10°", "% front/back"]
    print_table(headers, [row(*case, options.split, options.trials) for case in cases], left=1)

    print("\nTU Berlin, front, 2 s of speech: the worst azimuth's error in degrees")
    berlin = part(read_sofa(head_file("TU Berlin")), True)
    rows = [
        [str(rate), str(level), *worst_errors(kemar, berlin.resampled(rate), level, options.split)]
        for rate in (16_000, 44_100, 48_000)
        for level in (-60, -35, -10)
    ]
    print_table(["Hz", "dBFS", "to ±70°", "to ±90°"], rows)


if __name__ == "__main__":
    main()
