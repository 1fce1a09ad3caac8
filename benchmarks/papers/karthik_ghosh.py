"""Karthik and Ghosh's Figure 2 and Tables 1 to 3 on CIPIC subject 003, beside the paper's figures.

Mixtures are fitted and bands ranked on the tuning speakers; the tests use the other speakers.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import click
import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from benchmarks.corpus import SPEECH_RATE, Split, head_file, speech
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.cli.console import note, print_table
from binaural_localization.cues.gammatone import GammatoneCues
from binaural_localization.cues.interface import Cues
from binaural_localization.io.cipic import SAMPLE_RATE, read_cipic
from binaural_localization.model.mixtures import Scorer
from binaural_localization.training.fitting import joined
from binaural_localization.training.recipes import fit_frames, frame_cues, in_trials, without_pauses
from binaural_localization.training.selection import Trials, band_merits, errors_by_count, vote

COLUMNS = {"itld": [0, 1], "itd": [0], "ild": [1]}
SNRS = (np.inf, 40, 20, 10, 5)
RANKING_SECONDS = 15
FRAME_COUNTS = (1, 10, 50, 100)
PAIRINGS = ((1, 1), (5, 5), (10, 6), (10, 10))
"""Counts of the best ITD bands and of the best ILD bands, to be used together."""

TABLE_1_COUNTS = (1, 2, 5, 6, 10, 15, 20, 25, 32)
TABLE_1 = {"itld": [0] * 9, "itd": [0] * 9, "ild": [0.21, 0.04, 0.03, 0, 0, 0, 0, 0, 0]}
TABLE_2 = {
    ("itld", 1): "0.7 0.1 0 0, 5.3 2.7 0.1 0, 16.6 11.7 1.7 0, 20.3 17.4 5 0.9, 26 21.1 9.4 4.7",
    ("itld", 32): "0 0 0 0, 0.8 0.2 0 0, 6.5 3.7 0 0, 10.2 6.3 1.3 0, 12.7 10.6 3.9 1.7",
    ("itd", 1): "0.7 0.2 0 0, 5.4 3.3 0.1 0, 18.1 14.5 2.7 0, 21.3 21.2 7.2 1.3, 28 27.2 13.8 7",
    ("itd", 32): "0 0 0 0, 2.4 1.1 0 0, 13.4 9.1 2.1 0, 22 16.7 8.7 3.2, 27.5 23.7 17.9 12.5",
    ("ild", 6): "0.2 0 0 0, 1.6 0.5 0 0, 6.5 4.8 3 1.9, 9.9 8.8 8.4 8.6, 11.8 11 11 11.3",
    ("ild", 32): "0 0 0 0, 1.7 0.9 0 0, 7.1 5.5 1.6 0.6, 12.1 10.3 6 4.5, 14.3 13.7 10.2 8.4",
}
TABLE_3 = {
    1: "0 0 0 0.91 4.69, 0 0 0.02 1.34 7.03, 0.27 0.6 5.45 13.54 15.78",
    2: "0 0 0 0.29 1.28, 0 0 0 0.08 1.3, 0.03 0.17 3.97 9.43 11.14",
    6: "0 0 0 0.16 1.8, 0 0 0 0.86 3.52, 0 0 1.89 8.58 11.32",
    10: "0 0 0 0.13 0.77, 0 0 0 0.06 0.53, 0 0 0.72 6.57 10.07",
    15: "0 0 0 0.23 1.86, 0 0 0 0.01 2.44, 0 0 0.6 5.65 9.37",
    20: "0 0 0 0 2.51, 0 0 0 0 3.23, 0 0 0.47 4.66 8.47",
    25: "0 0 0 0 0.78, 0 0 0 1.05 8.84, 0 0 0.56 4.4 7.95",
    28: "0 0 0 0 0.68, 0 0 0 2.12 10.22, 0 0 0.67 4.04 7.13",
    32: "0 0 0 0 1.7, 0 0 0 3.17 12.47, 0 0 0.6 4.53 8.44",
}

Orders = dict[tuple[str, str], NDArray[np.intp]]
"""Bands from best to worst, by cue set and by what breaks ties."""
Merits = dict[str, tuple[NDArray[np.float64], NDArray[np.float64]]]
"""Each band's error and discrimination, by cue set."""
Errors = dict[tuple[object, ...], list[NDArray[np.float64]]]


def seconds_of_speech(rng: np.random.Generator, split: Split, count: int) -> Audio:
    """Seconds of unit power from random speakers, at the responses' rate, with few pauses."""
    parts = []
    while len(parts) < count:
        talk = without_pauses(speech(split)[rng.integers(len(speech(split)))], SPEECH_RATE)
        if len(talk) > SPEECH_RATE:
            part = talk[rng.integers(len(talk) - SPEECH_RATE) :][:SPEECH_RATE]
            parts.append(part / part.std())
    return np.asarray(resample_poly(np.concatenate(parts), SAMPLE_RATE, SPEECH_RATE))


def hear(rng: np.random.Generator, source: Audio, impulse: Audio, snr_db: float = np.inf) -> Cues:
    """ITD and ILD in trials of 100 frames, with white noise at `snr_db` in each ear."""
    audio = convolve(source, impulse).reshape(-1, SAMPLE_RATE, 2)
    level = audio.std(axis=1, keepdims=True) * 10 ** (-snr_db / 20)
    audio = audio + level * rng.standard_normal(audio.shape, np.float32)
    return in_trials(frame_cues(GammatoneCues(), audio.reshape(-1, 2), SAMPLE_RATE), 25)


def only(name: str, heard: Cues) -> Cues:
    return Cues(heard.values[..., COLUMNS[name]], heard.weights)


def fit(rng: np.random.Generator, head: HeadResponses) -> dict[str, Trials]:
    """Each cue set's mixtures from 10 s of clean speech, with other clean speech to rank on."""
    source = seconds_of_speech(rng, "tuning", 10)
    fitting = [hear(rng, source, impulse) for impulse in head.impulses]
    ranking = [
        hear(rng, seconds_of_speech(rng, "tuning", RANKING_SECONDS), h) for h in head.impulses
    ]
    trials = {}
    for name in COLUMNS:
        cues = GammatoneCues(name)
        mixtures = joined([fit_frames(cues, only(name, heard), 0) for heard in fitting], axis=1)
        trials[name] = Trials(cues, mixtures, head.azimuths, [only(name, h) for h in ranking])
    return trials


def classify(
    trials: dict[str, Trials], orders: Orders, heard: Cues
) -> Iterator[tuple[tuple[object, ...], NDArray[np.intp]]]:
    """The direction voted for in each trial, for every entry of the tables."""
    sums = {}
    for name, fitted in trials.items():
        scorer = Scorer(fitted.mixtures, fitted.cues.log_floor)
        scores = replace(fitted, heard=[only(name, heard)]).scores(scorer, 0)
        for ties in ("lowest", "discrimination"):
            sums[name, ties] = np.cumsum(scores[orders[name, ties]], axis=0)
            for count in TABLE_3:
                yield (name, ties, count, 100), vote(sums[name, ties][count - 1])
    for name, count in TABLE_2:
        chosen = sums[name, "lowest"][count - 1]
        for frames in FRAME_COUNTS[:-1]:
            yield (
                (name, "lowest", count, frames),
                vote(chosen.reshape(-1, frames, chosen.shape[-1])),
            )
    for times, levels in PAIRINGS:
        both = sums["itd", "lowest"][times - 1] + sums["ild", "lowest"][levels - 1]
        yield (times, levels), vote(both)


def rank(merits: Merits) -> Orders:
    orders: Orders = {}
    for name, (errors, bits) in merits.items():
        orders[name, "lowest"] = np.argsort(errors.round(9), kind="stable")
        orders[name, "discrimination"] = np.lexsort((-bits, errors.round(9)))
    return orders


def print_ranking(trials: dict[str, Trials], merits: Merits, orders: Orders) -> None:
    """Print Figure 2 and Table 1."""
    for name in trials:
        sizes = np.count_nonzero(trials[name].mixtures.weights, axis=2)
        print(f"{name}: {sizes.mean():.1f} components on average, {sizes.min()} to {sizes.max()}")
    print("(paper: about 5, 1 to 11)\n\nFigure 2: each band's error in degrees, and bits per frame")
    centres = GammatoneCues().centres
    print_table(
        ["band", "Hz", *(f"{name}{unit}" for name in merits for unit in ("", " bits"))],
        (
            [
                f"{band + 1}",
                f"{centre:.0f}",
                *(f"{m[band]:.2f}" for p in merits.values() for m in p),
            ]
            for band, centre in enumerate(centres)
        ),
    )
    print("(paper: ITD has no error in bands 7 to 17; the best ILD bands are 32 26 27 31 25 30)")
    for (name, ties), order in orders.items():
        print(f"{name}, ties by {ties}:", *(order[:10] + 1))
    print("\nTable 1: clean, by number of ranked bands. Ours (paper)")
    rows = []
    for name, fitted in trials.items():
        ours = errors_by_count(fitted, orders[name, "lowest"])[np.array(TABLE_1_COUNTS) - 1]
        rows.append([name, *(f"{a:.2f} ({b:g})" for a, b in zip(ours, TABLE_1[name], strict=True))])
    print_table(["", *map(str, TABLE_1_COUNTS)], rows, left=1)


def print_tests(errors: Errors) -> None:
    """Print Tables 2 and 3, and the two open questions."""

    def ours(*key: object) -> float:
        return float(np.mean(errors[key]))

    def theirs(row: str, group: int, place: int) -> str:
        return row.split(",")[group].split()[place]

    names = ["clean" if np.isinf(snr) else f"{snr} dB" for snr in SNRS]
    print("\nTable 2: by SNR and number of frames. Ours (paper)")
    rows = [
        [name, f"{count}", f"{frames}"]
        + [
            f"{ours(snr, name, 'lowest', count, frames):.1f} ({theirs(row, group, place)})"
            for group, snr in enumerate(SNRS)
        ]
        for (name, count), row in TABLE_2.items()
        for place, frames in enumerate(FRAME_COUNTS)
    ]
    print_table(["", "bands", "frames", *names], rows, left=1)
    print("\nTable 3: 100 frames, by SNR and number of ranked bands. Ours (paper)")
    rows = [
        [name, f"{count}"]
        + [
            f"{ours(snr, name, 'lowest', count, 100):.2f} ({theirs(row, group, place)})"
            for place, snr in enumerate(SNRS)
        ]
        for group, name in enumerate(COLUMNS)
        for count, row in TABLE_3.items()
    ]
    print_table(["", "bands", *names], rows, left=1)
    print("\nTies broken by discrimination, 100 frames")
    rows = [
        [name, f"{count}", *(f"{ours(s, name, 'discrimination', count, 100):.2f}" for s in SNRS)]
        for name in COLUMNS
        for count in (1, 2, 6, 10)
    ]
    print_table(["", "bands", *names], rows, left=1)
    print("\nThe best ITD bands with the best ILD bands, 100 frames")
    rows = [[f"{a}", f"{b}", *(f"{ours(snr, a, b):.2f}" for snr in SNRS)] for a, b in PAIRINGS]
    print_table(["ITD", "ILD", *names], rows)


@click.command(help=__doc__)
@click.option("--repeats", default=3, help="Trainings on different speech, whose tests are pooled.")
@click.option("--segments", default=8, help="Seconds of test per direction and repeat.")
@click.option("--split", type=click.Choice(["report", "tuning"]), default="report")
def main(repeats: int, segments: int, split: Split) -> None:
    head = read_cipic(head_file("CIPIC 003"), rear=False)
    errors: Errors = defaultdict(list)
    for repeat in range(repeats):
        note(f"Repeat {repeat + 1} of {repeats}")
        rng = np.random.default_rng(repeat)
        trials = fit(rng, head)
        merits = {name: band_merits(fitted) for name, fitted in trials.items()}
        orders = rank(merits)
        if not repeat:
            print_ranking(trials, merits, orders)
        for index, impulse in enumerate(head.impulses):
            source = seconds_of_speech(rng, split, segments)
            for snr in SNRS:
                for key, voted in classify(trials, orders, hear(rng, source, impulse, snr)):
                    errors[(snr, *key)].append(trials["itd"].errors(index)[voted])
    print_tests(errors)
    for count in (10, 32):
        each = np.reshape(errors[5, "itd", "lowest", count, 100], (repeats, -1)).mean(axis=1)
        print(f"itd at 5 dB with {count} bands, by repeat:", *(f"{value:.2f}" for value in each))


if __name__ == "__main__":
    main()
