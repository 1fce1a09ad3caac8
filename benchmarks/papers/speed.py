"""CPU time of the `itld` classifier against a plain reading of the paper, and of training."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.corpus import head_file
from benchmarks.papers import plain_itld
from benchmarks.papers.karthik_ghosh import hear, seconds_of_speech
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.audio.timebase import block_length
from binaural_localization.cli.console import print_table
from binaural_localization.cues.gammatone import GammatoneCues
from binaural_localization.io.cipic import SAMPLE_RATE, read_cipic
from binaural_localization.io.sofa import read_sofa
from binaural_localization.model.mixtures import Mixtures, Scorer
from binaural_localization.training.fitting import joined
from binaural_localization.training.recipes import fit_frames
from binaural_localization.training.selection import vote
from binaural_localization.training.trainer import train

SECONDS = 4
DIRECTION = 17
CUES = GammatoneCues()


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> tuple[float, object]:
    """The least CPU time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def classify(audio: Audio, mixtures: Mixtures, bands: list[int], blocks_per_call: int) -> int:
    """Our reading: the same filters, cues, likelihoods and vote as the baseline's."""
    stream = CUES.open(SAMPLE_RATE, np.array(bands))
    scorer = Scorer(mixtures.take(bands, axis=0), CUES.log_floor)
    samples = np.ascontiguousarray(audio.T, np.float32).reshape(2, -1, block_length(SAMPLE_RATE))
    totals = []
    for start in range(0, samples.shape[1], blocks_per_call):
        values = stream.frames(samples[:, start : start + blocks_per_call]).values
        totals.append(scorer.log_likelihoods(values.reshape(-1, *values.shape[2:])).sum(axis=0))
    return int(vote(np.concatenate(totals)))


def main() -> None:
    rng = np.random.default_rng(0)
    head = read_cipic(head_file("CIPIC 003"), rear=False)
    source = seconds_of_speech(rng, "tuning", 10)
    mixtures = joined([fit_frames(CUES, hear(rng, source, h), 0) for h in head.impulses], axis=1)
    audio = convolve(seconds_of_speech(rng, "report", SECONDS), head.impulses[DIRECTION])
    estimators, everything = plain_itld.as_estimators(mixtures), list(range(CUES.band_count))
    runs = {
        "plain, 32 bands": partial(
            plain_itld.classify, audio, SAMPLE_RATE, CUES.centres, estimators
        ),
        "ours, 32 bands": partial(classify, audio, mixtures, everything, 25),
        "ours, 296 Hz": partial(classify, audio, mixtures, [6], 25),
        "ours, 32 bands, 40 ms chunks": partial(classify, audio, mixtures, everything, 1),
        "ours, 296 Hz, 40 ms chunks": partial(classify, audio, mixtures, [6], 1),
    }
    timed = {name: cpu_seconds(run, 5) for name, run in runs.items()}
    plain = timed["plain, 32 bands"][0]
    rows = [
        [name, f"{1e3 * cost / SECONDS:.1f}", f"{plain / cost:.1f}", str(answer == DIRECTION)]
        for name, (cost, answer) in timed.items()
    ]
    print_table(["itld at 44.1 kHz", "ms per s", "times faster", "right"], rows, left=1)
    heads = {
        "TU Berlin KEMAR": partial(read_sofa, head_file("TU Berlin")),
        "pair:0.058": partial(pair_responses, 0.058),
        "sphere:0.09": partial(sphere_responses, 0.09),
    }
    print()
    rows = [[name, f"{cpu_seconds(partial(train, get()))[0]:.1f}"] for name, get in heads.items()]
    print_table(["training the default model", "s on one core"], rows, left=1)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
