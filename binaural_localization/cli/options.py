"""Options that several commands share."""

import math
import re
from pathlib import Path
from typing import Any

import click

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


MODEL_HELP = "The head: kemar, a model file (.npz), pair:METRES or sphere:METRES. No default."


model_option = click.option("--model", "-m", "model_name", metavar="MODEL", help=MODEL_HELP)


def _parse_ears(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,4})\s*[, ]\s*(\d{1,4})\s*", text)
    if not match or int(match[1]) == int(match[2]):
        raise click.BadParameter("Give two different channels, left ear first, such as 0,1.")
    return int(match[1]), int(match[2])


ears_option = click.option(
    "--ears",
    metavar="L,R",
    callback=_parse_ears,
    help="The channels of the left and right ear, counted from 0.  [default: 0,1]",
)


def check_picture_name(plot: Path | None) -> None:
    """Refuse a name for --plot that says no picture format, before any work is done."""
    suffixes = (".png", ".svg", ".pdf", ".jpg")
    if plot and plot.suffix.lower() not in suffixes:
        raise click.UsageError(f"The name for --plot must end in {', '.join(suffixes)}.")
