"""The default cue set, trained on every 30° of a head and tested on speech at all 72 azimuths.

Each trial gives a fresh streaming localizer 1 s of speech in white noise at 30 dB. The heads
are of the tuning half, whichever half the speakers are of.
"""

import click
import numpy as np

from benchmarks.corpus import LEVEL_HEADS, SPEECH_RATE, Split, head_file, utterance
from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.cli.console import print_table
from binaural_localization.evaluation.held_out import final_azimuth
from binaural_localization.evaluation.scores import errors_deg, is_front_back_error
from binaural_localization.io.response_sources import read_responses
from binaural_localization.model.model import AZIMUTHS, Model
from binaural_localization.training.preparation import every
from binaural_localization.training.trainer import TrainingOptions, train

METHODS = {
    "responses": TrainingOptions(),
    "responses, no sphere": TrainingOptions(guided=False),
    "parameters": TrainingOptions(interpolate="parameters"),
    "posterior": TrainingOptions(interpolate="posterior"),
    "responses, cepstrum cues": TrainingOptions("cepstrum"),
}


def scores(model: Model, head: HeadResponses, split: Split, trials: int) -> list[str]:
    """Correct to the 5° step, mean error, front/back swaps, and the mean error of the rest."""
    rng, head = np.random.default_rng(0), head.resampled(SPEECH_RATE)
    truth = np.repeat(angles.grid(AZIMUTHS), trials)
    estimates = [
        final_azimuth(model, utterance(rng, split, 1), head.nearest(a), rng) for a in truth
    ]
    errors, swapped = errors_deg(estimates, truth), is_front_back_error(estimates, truth)
    return [
        f"{np.mean(errors < 2.5):.1%}",
        f"{errors.mean():.2f}",
        f"{swapped.sum()} of {len(truth)}",
        f"{errors[~swapped].mean():.2f}",
    ]


@click.command(help=__doc__)
@click.option("--trials", default=10, help="Per azimuth.")
@click.option("--split", type=click.Choice(["report", "tuning"]), default="report")
def main(trials: int, split: Split) -> None:
    rows = []
    for number, name in enumerate(LEVEL_HEADS["tuning"]):
        head = read_responses(head_file(name))
        for method in METHODS if number == 0 else ["responses"]:
            model = train(every(head, 30), METHODS[method])
            rows.append([name, method, *scores(model, head, split, trials)])
    headers = ["head", "interpolated", "correct", "error (°)", "front/back", "without those (°)"]
    print_table(headers, rows, left=2)
    print("Nishino and Takeda, on their own head: 62.5% and 2.8°")


if __name__ == "__main__":
    main()
