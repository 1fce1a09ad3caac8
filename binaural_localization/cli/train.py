"""`binaural train`: a model from a head's impulse responses."""

from pathlib import Path

import click

from binaural_localization.calibration.output import check_output, with_channels, write
from binaural_localization.cli.console import printable
from binaural_localization.cli.options import EXISTING_PATH, Number, ears_option
from binaural_localization.cli.training_options import (
    clockwise_option,
    output_option,
    parse_azimuths,
    stages,
    swap_channels_option,
)
from binaural_localization.cues.registry import CUE_SETS
from binaural_localization.evaluation.held_out import with_held_out_error
from binaural_localization.io.inputs import input_files
from binaural_localization.io.response_sources import read_responses
from binaural_localization.io.speech import read_speech
from binaural_localization.model.description import describe
from binaural_localization.training import preparation
from binaural_localization.training.conditions import SAMPLE_RATE
from binaural_localization.training.mirroring import corrected
from binaural_localization.training.trainer import INTERPOLATIONS, TrainingOptions, train


@click.command()
@click.argument("source", type=EXISTING_PATH)
@output_option
@click.option(
    "--cues",
    type=click.Choice(list(CUE_SETS)),
    default="spectral",
    show_default=True,
    help="The default is made for noise and rooms; the others are the papers'.",
)
@click.option(
    "--bands",
    metavar="auto|all|N",
    default="auto",
    show_default=True,
    help="How many of the best subbands to keep.",
)
@click.option(
    "--interpolate",
    type=click.Choice(INTERPOLATIONS),
    default="responses",
    show_default=True,
    help="What is interpolated to reach azimuths that were not measured.",
)
@click.option(
    "--no-sphere",
    is_flag=True,
    help="Only align and blend neighbouring responses, with no sphere as a guide.",
)
@click.option(
    "--every",
    type=Number(1, 120),
    metavar="DEG",
    help="Use only the directions at multiples of this.",
)
@click.option(
    "--azimuths",
    metavar="DEG,DEG,...",
    callback=parse_azimuths,
    help="Use only these directions, left positive.",
)
@click.option(
    "--speech",
    type=EXISTING_PATH,
    multiple=True,
    help="Train on this recording, or folder of them, instead of a synthetic voice.",
)
@click.option(
    "--similar-heads",
    is_flag=True,
    help="Widen the model for other human-like heads, at some cost on this one.",
)
@ears_option
@clockwise_option
@swap_channels_option
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The same seed gives the same model.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), help="Processes to use.  [default: one per core]"
)
def command(
    source: Path,
    output: Path,
    cues: str,
    bands: str,
    interpolate: str,
    no_sphere: bool,
    every: float | None,
    azimuths: list[float],
    speech: tuple[Path, ...],
    similar_heads: bool,
    ears: tuple[int, ...] | None,
    clockwise: bool,
    swap_channels: bool,
    seed: int,
    jobs: int | None,
) -> None:
    """Make a model from the impulse responses of a head, or of an array of up to 8 microphones.

    SOURCE is a SOFA file, a CIPIC .mat file, or a folder with an impulse response for each
    direction, labelled by labels.csv (file,azimuth_deg) or by names such as left_30.wav.
    All its channels are used, unless --ears chooses some.
    For recordings of speech or noise, use `binaural calibrate`.
    """
    if every and azimuths:
        raise click.UsageError("Give --every or --azimuths, not both.")
    check_output(output, input_files(source, *speech))
    options = TrainingOptions(
        cues=cues,
        bands=int(bands) if bands.isdecimal() else bands.lower(),
        interpolate=interpolate,
        guided=not no_sphere,
        similar_heads=similar_heads,
        speech=read_speech(speech, SAMPLE_RATE),
        seed=seed,
        jobs=jobs or -1,
    )
    read = read_responses(source, ears)
    measured = corrected(read, clockwise=clockwise, swap_channels=swap_channels)
    used = preparation.every(measured, every) if every else measured
    used = preparation.only(used, azimuths) if azimuths else used
    with stages() as report:
        model = with_held_out_error(train(used, options, report), measured, seed, report)
    model = with_channels(model, ears)
    click.echo(printable(f"{write(model, output)}\n{describe(model)}"))
