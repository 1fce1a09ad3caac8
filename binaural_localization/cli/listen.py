"""`binaural listen`: a live microphone, without ROS."""

import json
import math
from collections.abc import Generator
from contextlib import closing, suppress

import click

from binaural_localization.audio.device import CaptureSettings, Microphone
from binaural_localization.audio.timebase import HIGHEST_RATE, LOWEST_RATE
from binaural_localization.cli.console import note
from binaural_localization.cli.estimate_text import estimate_fields
from binaural_localization.cli.options import (
    Number,
    device_option,
    ears_option,
    model_option,
    named_model,
    speech_model_option,
)
from binaural_localization.cli.recording_options import speech_notes
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.faults import blind_spots, faults_of
from binaural_localization.localization.localizer import Localizer
from binaural_localization.localization.mounting import microphones_of
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.model.model import Model
from binaural_localization.tracking.source import is_other_sound

LINE_PERIOD = 0.2
_GAUGE_STEPS = 36


@click.command()
@model_option
@device_option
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
@speech_model_option
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON per estimate.")
def command(
    model_name: str | None,
    device: str | None,
    ears: tuple[int, ...] | None,
    rate: int | None,
    duration: float | None,
    speech_model: str,
    as_json: bool,
) -> None:
    """Localize from a live microphone, without ROS.

    Prints five lines a second while a source is heard. Azimuths are in degrees: 0 is straight
    ahead, and left is positive.
    """
    model = named_model(model_name)
    capture = CaptureSettings(device or "", ears or (), rate)
    microphone = Microphone(capture, microphones_of(model))
    estimates = _estimates(microphone, model, StreamSettings(speech_model=speech_model))
    reported: set[str] = set()
    next_line = 0.0
    with suppress(KeyboardInterrupt), closing(estimates):
        for estimate in estimates:
            for advice in faults_of(estimate):
                if advice not in reported:
                    reported.add(advice)
                    note(advice)
            if as_json:
                click.echo(json.dumps(estimate_fields(estimate)))
            elif estimate.active and estimate.time >= next_line:
                next_line = estimate.time + LINE_PERIOD - 1e-3
                click.echo(_line(estimate))
            if duration and estimate.time >= duration:
                break


def _estimates(
    microphone: Microphone, model: Model, stream: StreamSettings
) -> Generator[Estimate, None, None]:
    localizer, notes = None, [*speech_notes(stream), *blind_spots(model)]
    with closing(microphone.chunks()) as chunks:
        for chunk in chunks:
            if localizer is None:
                localizer = Localizer(model, chunk.sample_rate, speech_model=stream.speech_choice)
                note(f"Listening to '{microphone.name}' at {chunk.sample_rate} Hz. Ctrl-C stops.")
                for text in notes:
                    note(text)
            if chunk.overflowed:
                note(f"The input overflowed, and lost {chunk.lost:.2f} s of audio.")
                localizer.skip(round(chunk.lost * chunk.sample_rate))
            yield from localizer.process(chunk.samples)


def _line(estimate: Estimate) -> str:
    """The estimate in figures and on a gauge: straight ahead in the middle, behind at the ends."""
    gauge = ["·"] * (_GAUGE_STEPS + 1)
    gauge[_GAUGE_STEPS // 2] = "|"
    gauge[round(_GAUGE_STEPS * (0.5 - estimate.azimuth / math.tau))] = "●"
    line = (
        f"{estimate.time:7.2f} s  {round(math.degrees(estimate.azimuth)):+4d}°  "
        f"confidence {estimate.confidence:.2f}  left {''.join(gauge)} right"
    )
    if estimate.elevation is not None:
        up = round(math.degrees(estimate.elevation))
        line += f"  {abs(up):2d}° {'down' if up < 0 else 'up':4}"
    if estimate.speech is not None:
        line += f"  speech {estimate.speech:.2f}" + "  not speech" * is_other_sound(estimate.speech)
    return line.rstrip()
