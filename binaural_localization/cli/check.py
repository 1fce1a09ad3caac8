"""`binaural check`: a guided test of the microphones."""

import click

from binaural_localization.audio.recording import ReadOptions
from binaural_localization.calibration.microphone_check import check
from binaural_localization.catalog import load_model
from binaural_localization.cli.guide import device_option, guided, pause_option
from binaural_localization.cli.recording_options import audio_options

TAKE_SECONDS = 3.0


@click.command(context_settings={"allow_extra_args": True})
@device_option
@audio_options
@click.option("--model", "-m", metavar="MODEL", help="Also test whether this model fits the head.")
@pause_option
def command(device: str | None, reading: ReadOptions, model: str | None, pause: float) -> None:
    """Test the microphones and say what is wrong.

    It listens to --device or to a ROS --topic, and asks you to speak from four places. It finds
    silence, a dead ear, mono copied to both channels, clipping, inverted polarity, a late
    channel and swapped ears. The exit status is 1 if anything is wrong.
    """
    if click.get_current_context().args:
        raise click.UsageError(
            "This listens live: name the input with --device or --topic. For a file or a bag, "
            "`binaural localize` reports most of these faults."
        )
    head = None if model is None else load_model(model)
    findings = guided(lambda guide: check(guide, head), device, reading, pause, TAKE_SECONDS)
    for finding in findings:
        mark = click.style("ok   ", "green") if finding.good else click.style("FAULT", "red")
        click.echo(f"{mark} {finding.subject.capitalize()}: {finding.text}")
    if not all(finding.good for finding in findings):
        raise SystemExit(1)
