"""`binaural listen`: a live microphone, without ROS."""

import json
import math
from collections.abc import Generator
from contextlib import closing, suppress

import click

from binaural_localization.audio.device import CaptureSettings, Microphone
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE
from binaural_localization.catalog import load_model
from binaural_localization.cli.console import note
from binaural_localization.cli.localize import estimate_fields
from binaural_localization.cli.options import Number, ears_option, model_option
from binaural_localization.localization.estimate import INVERTED_ADVICE, Estimate, Status
from binaural_localization.localization.localizer import Localizer
from binaural_localization.model.model import Model

LINE_PERIOD = 0.2
_GAUGE_STEPS = 36


@click.command()
@model_option
@click.option(
    "--device",
    "-d",
    default="",
    metavar="NAME",
    help="Part of the input's name, or its index.  [default: the system's]",
)
@ears_option
@click.option(
    "--rate",
    type=click.IntRange(LOWEST_RATE, HIGHEST_RATE),
    metavar="HZ",
    help="The sample rate.  [default: the device's]",
)
@click.option(
    "--duration",
    type=Number(min=0, min_open=True),
    metavar="S",
    help="Stop after this many seconds.  [default: at Ctrl-C]",
)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON per estimate.")
def command(
    model_name: str | None,
    device: str,
    ears: tuple[int, int] | None,
    rate: int | None,
    duration: float | None,
    as_json: bool,
) -> None:
    """Localize from a live microphone, without ROS.

    Prints five lines a second while a source is heard. Azimuths are in degrees: 0 is straight
    ahead, and left is positive.
    """
    model = load_model(model_name)
    microphone = Microphone(CaptureSettings(device, ears or (0, 1), rate))
    reported: set[Status] = set()
    next_line, was_inverted = 0.0, False
    with suppress(KeyboardInterrupt), closing(_estimates(microphone, model)) as estimates:
        for estimate in estimates:
            if estimate.status.is_fault and estimate.status not in reported:
                reported.add(estimate.status)
                note(estimate.status.advice)
            if estimate.inverted and not was_inverted:
                note(INVERTED_ADVICE)
            was_inverted = estimate.inverted
            if as_json:
                click.echo(json.dumps(estimate_fields(estimate)))
            elif estimate.active and estimate.time >= next_line:
                next_line = estimate.time + LINE_PERIOD - 1e-3
                click.echo(_line(estimate))
            if duration and estimate.time >= duration:
                break


def _estimates(microphone: Microphone, model: Model) -> Generator[Estimate, None, None]:
    localizer = None
    with closing(microphone.chunks()) as chunks:
        for chunk in chunks:
            if localizer is None:
                localizer = Localizer(model, chunk.sample_rate)
                note(f"Listening to '{microphone.name}' at {chunk.sample_rate} Hz. Ctrl-C stops.")
            if chunk.overflowed:
                note(f"The input overflowed, and lost {chunk.lost:.2f} s of audio.")
                localizer.skip(round(chunk.lost * chunk.sample_rate))
            yield from localizer.process(chunk.samples)


def _line(estimate: Estimate) -> str:
    """The estimate in figures and on a gauge: straight ahead in the middle, behind at the ends."""
    gauge = ["·"] * (_GAUGE_STEPS + 1)
    gauge[_GAUGE_STEPS // 2] = "|"
    gauge[round(_GAUGE_STEPS * (0.5 - estimate.azimuth / math.tau))] = "●"
    return (
        f"{estimate.time:7.2f} s  {round(math.degrees(estimate.azimuth)):+4d}°  "
        f"confidence {estimate.confidence:.2f}  left {''.join(gauge)} right"
    )
