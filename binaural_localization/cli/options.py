"""Options that several commands share."""

import math
import re
import sys
from pathlib import Path
from typing import Any

import click

from binaural_localization.audio.channels import MICROPHONE_LIMITS
from binaural_localization.catalog import load_model
from binaural_localization.cli.console import note
from binaural_localization.model.model import Model

EXISTING_PATH = click.Path(exists=True, path_type=Path)


class _OutputFile(click.Path):
    """A file to write, refused before the work is done if its folder is missing."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"The folder {str(path.parent)!r} does not exist.", param, ctx)
        return path


OUTPUT_FILE = _OutputFile(dir_okay=False, writable=True)


class Number(click.FloatRange):
    """A number in a range. click's own lets `nan` through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


MODEL_HELP = (
    "The microphones: kemar, a model file (.npz), pair:METRES, sphere:METRES, array:NAME or "
    "array:FILE.yaml. No default."
)


model_option = click.option("--model", "-m", "model_name", metavar="MODEL", help=MODEL_HELP)


def named_model(name: str | None) -> Model:
    """The model for --model. Like a progress bar, a wait for it is shown only on a terminal."""
    return load_model(name, on_build=note if sys.stderr.isatty() else None)


device_option = click.option(
    "--device",
    "-d",
    metavar="NAME",
    help="Part of the input's name, or its index (see `binaural devices`).  "
    "[default: the system's]",
)


speech_model_option = click.option(
    "--speech-model",
    default="auto",
    metavar="PATH|none",
    help="Silero VAD's ONNX file, which tells speech from other sounds; none for no such "
    "decision.  [default: the installed one]",
)


def _parse_ears(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[int, ...] | None:
    if text is None:
        return None
    words = re.split(r"\s*[, ]\s*", text.strip())
    channels = tuple(int(word) for word in words if re.fullmatch(r"\d{1,4}", word))
    fewest, most = MICROPHONE_LIMITS
    if not fewest <= len(set(channels)) == len(words) <= most:
        raise click.BadParameter(
            "Give two different channels, left ear first, such as 0,1; "
            f"or one for each of an array's microphones, up to {most}."
        )
    return channels


ears_option = click.option(
    "--ears",
    metavar="L,R[,...]",
    callback=_parse_ears,
    help="The channels of the left and right ear, or of each of an array's microphones, counted "
    "from 0.  [default: the model's, or 0,1]",
)


def check_picture_name(plot: Path | None) -> None:
    """Refuse a name for --plot that says no picture format, before any work is done."""
    suffixes = (".png", ".svg", ".pdf", ".jpg")
    if plot and plot.suffix.lower() not in suffixes:
        raise click.UsageError(f"The name for --plot must end in {', '.join(suffixes)}.")
