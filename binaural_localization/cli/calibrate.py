"""`binaural calibrate`: a model from recordings of the robot's own head."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from binaural_localization import angles
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.bags.files import INDEX, is_bag
from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.channels.choice import reading_of
from binaural_localization.calibration.channels.faults import named
from binaural_localization.calibration.guide import Guide
from binaural_localization.calibration.listening import Procedure, YawChunk
from binaural_localization.calibration.output import check_output, fit, write
from binaural_localization.calibration.recorded_sweep import read_sweep
from binaural_localization.calibration.survey import surveyed
from binaural_localization.calibration.take_folder import TakeFolder, TakeWriter
from binaural_localization.calibration.takes import Take, check_length, hear_takes
from binaural_localization.calibration.verdict import Verdict, degrees
from binaural_localization.calibration.yaw_chunks import recorded_chunks
from binaural_localization.cli.console import note, print_table, printable
from binaural_localization.cli.guide import guided, pause_option
from binaural_localization.cli.options import EXISTING_PATH, device_option
from binaural_localization.cli.recording_options import read_options, stream_options
from binaural_localization.cli.training_options import (
    clockwise_option,
    output_option,
    parse_azimuths,
    stages,
    swap_channels_option,
)
from binaural_localization.errors import BinauralError
from binaural_localization.io.inputs import input_files
from binaural_localization.io.recording import open_recording
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.training.mirroring import check_spread, check_swappable

AZIMUTHS_DEG = (90, 60, 30, 0, -30, -60, -90)
ARRAY_AZIMUTHS_DEG = (0, 30, 60, 90, 120, 150, 180, -150, -120, -90, -60, -30)
TAKE_SECONDS = 5.0
_SAMPLED_SECONDS = 10.0
_REVERSED_NECK = "The neck is reversed: add or remove --neck-reversed (neck_sign on the robot)."
_NECK_OR_EARS = (
    "Either a positive joint position turns the head right (add --neck-reversed), or the channels "
    "are swapped (add --swap-channels). `binaural check` tells which."
)
_UNCONFIRMED = (
    "The bag does not open with a sound from the left, so it cannot show a neck that is reversed "
    "together with swapped ears. `binaural check` can."
)


@click.command()
@click.argument("source", type=EXISTING_PATH, required=False)
@output_option
@device_option
@click.option(
    "--azimuths",
    metavar="DEG,DEG,...",
    callback=parse_azimuths,
    help="Where to record, left positive.  "
    "[default: every 30, from 90 to -90 or all round an array]",
)
@pause_option
@clockwise_option
@swap_channels_option
@read_options
@stream_options
def command(
    source: Path | None,
    output: Path,
    device: str | None,
    azimuths: list[float],
    pause: float,
    clockwise: bool,
    swap_channels: bool,
    reading: ReadOptions,
    stream: StreamSettings,
) -> None:
    """Make a model from recordings of your own robot.

    SOURCE is a folder with a few seconds of speech or noise from each direction, labelled by
    labels.csv (file,azimuth_deg) or by names such as left_30.wav. Or it is a bag in which the
    head steps through its range, with one source straight ahead.

    Without SOURCE, you are told where to stand and recorded from --device or from a ROS --topic.
    The recordings are kept beside the model.

    For an array, name each microphone's channel, as in --ears 1,2,3,4. Their positions need not be
    known, and the model remembers the channels. A SOURCE with 3 to 8 channels that are all
    working microphones is an array's in any case.
    """
    check_output(output, input_files(source))
    if source is not None and (device is not None or azimuths):
        raise click.UsageError("--device and --azimuths are for recording. Leave out SOURCE.")
    from_bag = source is not None and (source.name == INDEX or is_bag(source))
    if not from_bag and (stream.mounting_yaw or stream.centre or stream.neck_sign < 0):
        raise click.UsageError(
            "--mounting-yaw, --neck-centre and --neck-reversed are for a bag. The model of takes "
            "faces where their labels have 0°, and --clockwise mirrors those."
        )
    reading = reading_of(reading)
    channels = reading.microphones.channels or ()
    if swap_channels:
        check_swappable(len(channels or reading.ears or reading.audio_topics))
    is_chosen = swap_channels or bool(channels or reading.ears)
    ears = slice(None, None, -1 if swap_channels else 1)
    if source is None:
        if clockwise:
            raise click.UsageError("--clockwise is for a SOURCE. The guide counts to the left.")
        writer = _record(output, azimuths, device, reading, pause)
        source, channels = writer.folder(), writer.channels
        verdict = _assess_folder(writer.takes(), ears, 1, channels)
    elif from_bag:
        stream = replace(stream, neck_sign=-stream.neck_sign) if clockwise else stream
        reading = reading if is_chosen else _surveyed([source], reading)
        verdict = _assess_bag(source, reading, ears, stream)
    elif source.is_dir():
        folder = TakeFolder(source, reading)
        if not is_chosen:
            folder.options = _surveyed([label.path for label in folder.labels], folder.options)
        verdict = _assess_folder(folder, ears, -1 if clockwise else 1, channels)
    else:
        raise BinauralError(
            f"{source} is neither a folder nor a bag. Name the folder that holds a recording for "
            "each direction. For a SOFA file or impulse responses, use `binaural train`."
        )
    _show(verdict)
    with stages() as progress:
        model = fit(verdict, f"calibrated from {source.resolve().name}", progress, channels)
    click.echo(printable(write(model, output)))
    if channels:
        click.echo(f"The model listens to {named(channels)} of the device.")
    if swap_channels:
        click.echo("Exchange the ears when you use it too, with --ears or the parameter `ears`.")


def _surveyed(paths: Sequence[Path], reading: ReadOptions) -> ReadOptions:
    reading, said = surveyed(paths, reading)
    if said:
        note(said)
    return reading


def _record(
    output: Path, degrees: list[float], device: str | None, reading: ReadOptions, pause: float
) -> TakeWriter:
    asked = [angles.wrap(math.radians(value)) for value in degrees]
    if asked:
        check_spread(np.unique(asked))
    writer = TakeWriter(output)

    def circuit(guide: Guide) -> Procedure[None]:
        usual = AZIMUTHS_DEG if len(guide.channels) == 2 else ARRAY_AZIMUTHS_DEG
        writer.channels = tuple(guide.channels) if len(guide.channels) > 2 else ()
        return guide.circuit(asked or np.radians(usual).tolist(), writer)

    try:
        guided(circuit, device, reading, pause, TAKE_SECONDS, partial(_check_sent, reading))
    finally:
        if writer.path:
            note(writer.whereabouts())
    return writer


def _check_sent(reading: ReadOptions, sent: list[int]) -> None:
    """Refuse to record other channels of the device than the model would remember."""
    if named := reading.microphones.channels:
        heard = [sent[one] for one in reading.microphones.among(len(sent), reading.audio_topic)]
        if heard != list(named):
            raise BinauralError(
                f"audio_capture sends the device's channels {sent}, so the model would take "
                f"{heard} for {list(named)}. Name the device's channels with --ears, and give "
                "audio_capture just those, in rising order."
            )


def _assess_folder(folder: TakeFolder, ears: slice, sign: int, channels: Sequence[int]) -> Verdict:
    def takes() -> Iterator[Take]:
        for done, take in enumerate(folder.takes()):
            progress("Listening to the takes", done, len(folder.labels))
            yield replace(take, azimuth=angles.wrap(sign * take.azimuth), audio=take.audio[:, ears])

    with stages() as progress:
        verdict = assess(hear_takes(takes()), folder.floor(), progress=progress, channels=channels)
    return replace(verdict, notes=(*folder.notes, *verdict.notes))


def _assess_bag(path: Path, reading: ReadOptions, ears: slice, stream: StreamSettings) -> Verdict:
    def chunks() -> Iterator[YawChunk]:
        seconds = 0.0
        for chunk in recorded_chunks(bag, stream):
            # The bag's index counts its messages, so its start tells its length. Stamps may jump.
            if (seconds := seconds + chunk.seconds) > _SAMPLED_SECONDS:
                check_length(seconds / bag.progress, chunk.audio.shape[1])
            progress("Reading the bag", round(1000 * bag.progress), 1000)
            yield replace(chunk, audio=chunk.audio[:, ears])

    with open_recording(path, reading) as bag, stages() as progress:
        sweep = read_sweep(chunks(), stream.mounting_yaw)
        verdict = assess(
            sweep.takes,
            sweep.floor,
            _NECK_OR_EARS if sweep.left is None else _REVERSED_NECK,
            progress,
            left=sweep.left,
            mounting_yaw=stream.mounting_yaw,
            channels=reading.microphones.channels or (),
        )
    two_ears = verdict.responses is not None and verdict.responses.microphones == 2
    unconfirmed = [_UNCONFIRMED] if sweep.left is None and two_ears else []
    return replace(verdict, notes=(*bag.notes, *verdict.notes, *unconfirmed))


def _show(verdict: Verdict) -> None:
    rows = [
        (
            take.name,
            take.remark,
            degrees(take.azimuth),
            degrees(take.heard_at) if math.isfinite(take.heard_at) else "",
            f"{take.seconds:.1f} s",
        )
        for take in verdict.takes
    ]
    print_table(("Take", "Verdict", "Label", "Heard at", "Sound"), rows, left=2)
    for line in verdict.summary():
        click.echo(printable(line))
