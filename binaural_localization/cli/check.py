"""`binaural check`: a test of the microphones, guided or from recordings."""

import math
from dataclasses import replace
from pathlib import Path

import click

from binaural_localization import angles
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.bags.files import is_bag
from binaural_localization.calibration.channels.choice import EveryChannel, channels_of, reading_of
from binaural_localization.calibration.check.evidence import Finding, Setup
from binaural_localization.calibration.check.session import check, check_recorded
from binaural_localization.calibration.take_folder import TakeFolder, read_take
from binaural_localization.calibration.takes import Take
from binaural_localization.cli.console import note
from binaural_localization.cli.guide import guided, pause_option
from binaural_localization.cli.options import EXISTING_PATH, Number, device_option, named_model
from binaural_localization.cli.recording_options import audio_options
from binaural_localization.localization.mounting import microphones_of

TAKE_SECONDS = 3.0
HEARD_SECONDS = 60.0
"""Of a file or a bag."""
MOST_TAKES = 12


@click.command()
@click.argument("source", type=EXISTING_PATH, required=False)
@device_option
@audio_options
@click.option(
    "--model",
    "-m",
    metavar="MODEL",
    help="Also test whether this model fits, and an array's channel order and mounting.",
)
@click.option(
    "--mounting-yaw",
    type=Number(-180, 180),
    default=0,
    metavar="DEGREES",
    help="How far left of the robot's front you take an array to face.",
)
@click.option(
    "--azimuth",
    type=Number(-360, 360),
    metavar="DEGREES",
    help="Where the talker in a file or a bag stands, left positive, if in one place.",
)
@pause_option
def command(
    source: Path | None,
    device: str | None,
    reading: ReadOptions,
    model: str | None,
    mounting_yaw: float,
    azimuth: float | None,
    pause: float,
) -> None:
    """Test the microphones and say what is wrong.

    It listens to --device or to a ROS --topic, and asks you to speak from four places. Or it reads
    SOURCE: a file or a bag with some seconds of speech, or a folder of takes as for `calibrate`.

    It finds silence, clipping, and dead, copied, inverted, late and swapped channels. Of an array,
    which --model or --ears names, it also finds processed and playback channels and a wrong
    mounting. Without either, it hears all the channels of a SOURCE.
    The exit status is 1 if anything is wrong.
    """
    is_folder = source is not None and source.is_dir() and not is_bag(source)
    if source is not None and device is not None:
        raise click.UsageError("Give SOURCE or --device, not both.")
    if azimuth is not None and (source is None or is_folder):
        raise click.UsageError("--azimuth is for one file or bag. Leave it out.")
    setup = Setup(None if model is None else named_model(model), math.radians(mounting_yaw))
    if setup.model:
        microphones = microphones_of(setup.model)
        microphones.check(reading.ears)
        reading = replace(reading, microphones=microphones)
    elif source is not None:
        reading = replace(reading, microphones=EveryChannel())
    reading = reading_of(reading)
    if source is None:
        findings = guided(lambda guide: check(guide, setup), device, reading, pause, TAKE_SECONDS)
    else:
        findings = (
            _of_folder(source, reading, setup)
            if is_folder
            else _of_one(source, reading, setup, azimuth)
        )
    for finding in findings:
        mark = click.style("ok   ", "green") if finding.good else click.style("FAULT", "red")
        click.echo(f"{mark} {finding.subject.capitalize()}: {finding.text}")
    if not all(finding.good for finding in findings):
        raise SystemExit(1)


def _of_folder(path: Path, reading: ReadOptions, setup: Setup) -> list[Finding]:
    folder = TakeFolder(path, reading)
    if (step := math.ceil(len(folder.labels) / MOST_TAKES)) > 1:
        folder.labels = folder.labels[::step]
        folder.notes.append(f"Only one take in {step} was heard.")
    findings = check_recorded(folder.takes(), setup, channels_of(reading), folder.background())
    for line in folder.notes:
        note(line)
    return findings


def _of_one(path: Path, reading: ReadOptions, setup: Setup, degrees: float | None) -> list[Finding]:
    audio, sample_rate, notes = read_take(path, reading, HEARD_SECONDS)
    for line in notes:
        note(line)
    azimuth = math.nan if degrees is None else angles.wrap(math.radians(degrees))
    return check_recorded(
        [Take(path.name, azimuth, audio, sample_rate)], setup, channels_of(reading)
    )
