"""The options of the commands that read a file or a bag."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from binaural_localization.audio.channels import MAX_CHANNELS
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.cli.options import Number, ears_option, speech_model_option
from binaural_localization.localization.activity import DEFAULT_THRESHOLD
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.text_file import user_path
from binaural_localization.voices.silero import AUTO, open_speech_model

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _gathered(argument: str, into: type[Any], *options: Decorator) -> Decorator:
    """Adds `options`, and passes those that name a field of `into` as one `argument`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(**values: Any) -> Any:
            given = {field.name: values.pop(field.name, None) for field in fields(into)}
            chosen = {name: value for name, value in given.items() if value is not None}
            return function(**values, **{argument: into(**chosen)})

        decorated: Callable[..., Any] = call
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


_AUDIO = (
    ears_option,
    click.option(
        "--topic",
        "audio_topic",
        metavar="NAME",
        help="The audio topic, if there are several; or LEFT,RIGHT[,...] for a mono topic each.",
    ),
    click.option(
        "--sample-rate",
        type=click.IntRange(min=1),
        metavar="HZ",
        help="Its rate, if the stream does not say.",
    ),
    click.option(
        "--channels",
        type=click.IntRange(1, MAX_CHANNELS),
        metavar="N",
        help="Its number of channels, likewise.",
    ),
    click.option("--sample-format", metavar="NAME", help="Its format, likewise.  [default: S16LE]"),
)
audio_options = _gathered("reading", ReadOptions, *_AUDIO)
"""Passes `reading: ReadOptions`, for a command that needs only the audio."""

read_options = _gathered(
    "reading",
    ReadOptions,
    *_AUDIO,
    click.option("--joint-topic", metavar="NAME", help="The joint states, if not joint_states."),
)
"""Passes `reading: ReadOptions`."""

stream_options = _gathered(
    "stream",
    StreamSettings,
    click.option(
        "--neck-joint",
        metavar="NAME",
        help="The joint that turns the head; '' for none.  [default: found by its name]",
    ),
    click.option(
        "--neck-reversed",
        "neck_sign",
        is_flag=True,
        callback=lambda ctx, param, is_reversed: -1 if is_reversed else 1,
        help="A positive joint position turns the head to the right.",
    ),
    click.option(
        "--neck-centre",
        "neck_centre_deg",
        type=Number(-360, 360),
        metavar="DEGREES",
        help="The joint position at which the head faces forward.  [default: 0]",
    ),
    click.option(
        "--microphones-on",
        type=click.Choice(["head", "body"]),
        help="body if the neck does not turn them.  [default: head]",
    ),
    click.option(
        "--mounting-yaw",
        "mounting_yaw_deg",
        type=Number(-180, 180),
        metavar="DEGREES",
        help="How far left of the head's front the microphones face.",
    ),
    click.option(
        "--audio-latency",
        "audio_latency_s",
        type=Number(-1, 2),
        metavar="SECONDS",
        help="How late the audio's stamps are.",
    ),
)
"""Passes `stream: StreamSettings`."""


def speech_model_path(stream: StreamSettings) -> Path | None:
    """The file that --speech-model names, which is an input like any other."""
    choice = stream.speech_choice
    return user_path(choice) if choice and choice != AUTO else None


def speech_notes(stream: StreamSettings) -> list[str]:
    """That no speech model is installed, if so. A bad file is refused."""
    missing = open_speech_model(stream.speech_choice)[1]
    return [missing] if missing else []


def hearing_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Goes with `stream_options`, which gathers them, for a command that localizes."""
    for option in reversed(_HEARING):
        function = option(function)
    return function


_HEARING = (
    speech_model_option,
    click.option("--front-only", is_flag=True, help="Nobody can be behind the robot."),
    click.option(
        "--tilt-joint", metavar="NAME", help="The joint that tilts the head.  [default: none]"
    ),
    click.option(
        "--tilt-sign",
        type=click.Choice(["1", "-1"]),
        callback=lambda ctx, param, sign: sign and int(sign),
        help="Needed with it: 1 if a positive position lifts the face, -1 if it lowers it.",
    ),
    click.option(
        "--tilt-centre",
        "tilt_centre_deg",
        type=Number(-360, 360),
        metavar="DEGREES",
        help="The joint position at which the head is level.  [default: 0]",
    ),
    click.option(
        "--activity-threshold",
        type=Number(1, 30),
        metavar="SIGMAS",
        help="Higher ignores more noise, and misses more speech.  "
        f"[default: {DEFAULT_THRESHOLD:g}]",
    ),
)
