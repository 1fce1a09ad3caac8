"""Nishino and Takeda's experiment on the two CIPIC KEMAR circles, beside the paper's figures.

The ILD cepstrum is trained on a babble of the tuning speakers, at every 10° to 60°, and tested on
2 s of a babble of the other speakers at all 72 azimuths.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from scipy.signal import resample_poly

from benchmarks.corpus import SPEECH_RATE, Split, head_file, utterance
from binaural_localization import angles
from binaural_localization.acoustics import interpolation
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve
from binaural_localization.cli.console import print_table
from binaural_localization.cues.cepstrum import CepstrumCues
from binaural_localization.cues.interface import Cues
from binaural_localization.evaluation.model_plots import draw_posterior_map
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.io.cipic import SAMPLE_RATE, read_cipic
from binaural_localization.model.mixtures import Floats, Scorer
from binaural_localization.model.model import AZIMUTHS, Model
from binaural_localization.training.preparation import every
from binaural_localization.training.recipes import frame_cues, in_trials
from binaural_localization.training.trainer import TrainingOptions, train

GRID = angles.grid(AZIMUTHS)
INTERVALS = (10, 15, 30, 45, 60)
METHODS = {
    "1 responses": TrainingOptions("cepstrum", guided=False),
    "2 parameters": TrainingOptions("cepstrum", interpolate="parameters"),
    "3 posterior": TrainingOptions("cepstrum", interpolate="posterior"),
    "1 with sphere": TrainingOptions("cepstrum"),
}
PAPER = {
    30: ["63.9% 2.4°", "62.5% 2.8°", "38.9% 5.2°", ""],
    60: ["22.2% 7.7°", "22.2% 6.8°", "12.5% 16.3°", ""],
}
"""The other intervals are given only as graphs."""


def babble(rng: np.random.Generator, split: Split, seconds: float) -> Audio:
    """24 voices at once."""
    return np.sum([utterance(rng, split, seconds) for _ in range(24)], axis=0)


def hear(sources: list[Audio], impulse: Audio) -> Cues:
    """The full-bandwidth cepstra of each 2 s source, as (sources, frames, 1, ...)."""
    source = resample_poly(np.concatenate(sources), SAMPLE_RATE, SPEECH_RATE)
    heard = in_trials(frame_cues(CepstrumCues(), convolve(source, impulse), SAMPLE_RATE), 50)
    return Cues(heard.values[:, :, -1:], heard.weights[:, :, -1:])


def log_posteriors(model: Model, heard: list[Cues]) -> Floats:
    """(true azimuths, trials, estimated azimuths), up to a constant."""
    scorer = Scorer(model.mixtures.take([-1], axis=0), model.cues.log_floor)
    log = np.array([scorer.evidence(cues.values, cues.weights) for cues in heard])
    return log if model.expansion is None else log @ model.expansion


def summary(log: Floats) -> str:
    """The correct rate and equation 6."""
    errors = errors_deg(GRID[log.argmax(axis=2)], GRID[:, None])
    return f"{np.mean(errors == 0):.1%} {errors.mean():.1f}°"


def distortions(head: HeadResponses, interval: int) -> list[str]:
    """Equations 4 and 5 of method 1 for the left and right ear, over the untrained directions."""
    sparse = every(head, interval)
    untrained = head.subset(~np.isin(head.azimuths, sparse.azimuths))
    guess = interpolation.interpolate_responses(sparse, untrained.azimuths)
    return [
        "{:.1f} / {:.1f}".format(*measure(untrained.impulses, guess.impulses).mean(axis=0))
        for measure in (interpolation.signal_to_deviation_ratio, interpolation.spectral_distortion)
    ]


def draw(maps: dict[tuple[int, str], Floats], path: Path) -> None:
    """The paper's Figures 6 to 11, each column of a map scaled from 0 to 1."""
    figure = Figure((13, 6.6), dpi=80, constrained_layout=True)
    panels = figure.subplots(len(PAPER), len(METHODS)).ravel()
    for axes, ((interval, method), log) in zip(panels, maps.items(), strict=True):
        scaled = (log - log.min(axis=1, keepdims=True)) / np.ptp(log, axis=1, keepdims=True)
        draw_posterior_map(axes, scaled, gamma=3)
        axes.set_title(f"Every {interval}°, method {method}")
    figure.savefig(path)


@click.command(help=__doc__)
@click.option("--trials", default=3, help="Per azimuth. The paper has one.")
@click.option("--split", type=click.Choice(["report", "tuning"]), default="report")
@click.option(
    "--figure",
    type=click.Path(path_type=Path),
    default="posterior_maps.png",
    help="Where the large pinna's posterior maps are drawn.",
    show_default=True,
)
def main(trials: int, split: Split, figure: Path) -> None:
    rng = np.random.default_rng(0)
    speech = [babble(rng, "tuning", 4)]
    sources = [babble(rng, split, 2) for _ in range(trials)]
    maps: dict[tuple[int, str], Floats] = {}
    for pinna in ("large", "small"):
        head = read_cipic(head_file(f"CIPIC {pinna} pinna"))
        heard = [hear(sources, head.nearest(azimuth)) for azimuth in GRID]
        complete = train(head, TrainingOptions("cepstrum", speech=speech))
        print(f"\n{pinna} pinna; trained on all 72: {summary(log_posteriors(complete, heard))}")
        rows = []
        for interval in INTERVALS:
            rows.append([f"{interval}°"])
            for method, options in METHODS.items():
                model = train(every(head, interval), replace(options, speech=speech))
                log = log_posteriors(model, heard)
                rows[-1].append(summary(log))
                if interval in PAPER:
                    maps.setdefault((interval, method), log[:, 0])
            rows[-1] += distortions(head, interval)
            if interval in PAPER:
                rows.append(["  paper", *PAPER[interval], "", ""])
        print_table(["interval", *METHODS, "SDR L / R (dB)", "SD L / R (dB)"], rows, left=1)
    draw(maps, figure)
    print(f"\nThe posterior maps are in {figure}")


if __name__ == "__main__":
    main()
