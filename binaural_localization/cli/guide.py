"""A live microphone or ROS topic, with instructions and a level meter on the terminal."""

import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing

import click
import numpy as np

from binaural_localization.audio.device import CapturedChunk, CaptureSettings, Microphone
from binaural_localization.audio.pcm import to_float
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.calibration.channels.choice import channels_of
from binaural_localization.calibration.guide import Guide
from binaural_localization.calibration.listening import Procedure, Result, YawChunk, run
from binaural_localization.cli.console import note
from binaural_localization.cli.options import Number

METER_CELLS = 20
METER_RANGE_DB = 80
METER_SECONDS = 0.1
FULL_SCALE = 0.99
_CLEAR_LINE = "\r\x1b[K"

pause_option = click.option(
    "--pause",
    type=Number(0, 120),
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="The time to get from one place to the next.",
)


def guided(
    procedure: Callable[[Guide], Procedure[Result]],
    device: str | None,
    reading: ReadOptions,
    pause: float,
    seconds: float,
    on_device_channels: Callable[[list[int]], None] = lambda sent: None,
) -> Result:
    """Run `procedure` on the topic if `reading` names one, and otherwise on the device.

    `on_device_channels` is told which those are, if the topic is audio_capture's.
    """
    if device is not None and reading.audio_topic:
        raise click.UsageError("Give --device or --topic, not both.")
    with closing(_chunks(device, reading, on_device_channels)) as chunks:
        # Nobody is sent anywhere before the input has proved to work.
        width = next(chunks).samples.shape[1]
        note("Stand 1 to 2 m from the head, with your mouth or the loudspeaker at its height.")
        guide = Guide(_say, pause, seconds, channels_of(reading) or range(width))
        try:
            return run(procedure(guide), _metered(chunks, guide.channels))
        finally:
            _draw("")


def _chunks(
    device: str | None, reading: ReadOptions, on_device_channels: Callable[[list[int]], None]
) -> Generator[AudioChunk | CapturedChunk, None, None]:
    if topics := reading.audio_topics:
        from binaural_localization.nodes.plumbing.audio_input import AudioInputSettings
        from binaural_localization.nodes.plumbing.topic_audio import topic_chunks

        stream = AudioInputSettings(
            ears=reading.ears or (),
            sample_rate=reading.sample_rate or None,
            channel_count=reading.channels if reading.channels and len(topics) == 1 else None,
            sample_format=reading.sample_format,
            channel_topics=topics if len(topics) > 1 else (),
            max_backlog_s=10.0,
        )
        return topic_chunks(topics[0], stream, reading.microphones, on_device_channels)
    settings = CaptureSettings(device or "", reading.ears or (), reading.sample_rate or None)
    return Microphone(settings, reading.microphones).chunks()


def _metered(
    chunks: Iterator[AudioChunk | CapturedChunk], channels: Sequence[int]
) -> Iterator[YawChunk]:
    peaks, seconds = np.zeros(len(channels)), 0.0
    for chunk in chunks:
        yaw_chunk = YawChunk(to_float(chunk.samples), chunk.sample_rate)
        peaks = np.fmax(peaks, np.abs(yaw_chunk.audio).max(axis=0, initial=0))
        if (seconds := seconds + yaw_chunk.seconds) >= METER_SECONDS:
            _draw(meter(peaks.tolist(), channels))
            peaks, seconds = 0 * peaks, 0.0
        yield yaw_chunk


def meter(peaks: Sequence[float], channels: Sequence[int]) -> str:
    """A line of a terminal's 80 columns: a bar for each ear, or a level for each channel."""
    if len(peaks) == 2:
        return f"left {_bar(peaks[0])}   right {_bar(peaks[1])}"
    levels = (
        f"{channel}:" + ("CLIP" if peak > FULL_SCALE else f"{_decibels(peak):4.0f}")
        for channel, peak in zip(channels, peaks, strict=True)
    )
    return "  ".join(levels) + " dB"


def _bar(peak: float) -> str:
    level = _decibels(peak)
    cells = max(0, round(METER_CELLS * (1 + level / METER_RANGE_DB)))
    reading = "CLIPS  " if peak > FULL_SCALE else f"{level:4.0f} dB"
    return f"[{'#' * cells:<{METER_CELLS}}] {reading}"


def _decibels(peak: float) -> float:
    return 20 * math.log10(min(max(peak, 1e-5), 1))


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        click.echo(_CLEAR_LINE + line, err=True, nl=False)


def _say(text: str) -> None:
    _draw("")
    note(text)
