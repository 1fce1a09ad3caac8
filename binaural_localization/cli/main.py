"""The `binaural` command: finds the subcommand, and turns mistakes into one message."""

import os
import sys
from importlib import import_module
from tempfile import gettempdir
from typing import Any

import click

from binaural_localization.cli.console import printable, warnings_as_notes
from binaural_localization.errors import BinauralError
from binaural_localization.outputs import NO_ROOM
from binaural_localization.shipped import shipped_path
from binaural_localization.signals import exiting_on_termination
from binaural_localization.threads import limit_blas_threads

# The summaries stand here so that `--help` imports no subcommand.
COMMANDS = {
    "demo": "Watch a simulated head turn to talkers.",
    "localize": "Find who spoke when and where in an audio file or a bag.",
    "listen": "Localize from a live microphone, without ROS.",
    "devices": "List the audio inputs.",
    "check": "Test the microphones and say what is wrong.",
    "train": "Make a model from a head's impulse responses.",
    "calibrate": "Make a model from recordings of your own robot.",
    "info": "Describe a model.",
    "simulate": "Render a scene to a WAV or a bag, with ground truth.",
    "replay": "Publish the audio of a file or a bag on ROS topics.",
    "evaluate": "Score models against ground truth, and write a report.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        limit_blas_threads()
        command: click.Command = import_module(f"binaural_localization.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with exiting_on_termination(), warnings_as_notes():
                result = super().invoke(ctx)
                sys.stdout.flush()
                return result
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except (BinauralError, OSError, ModuleNotFoundError) as error:
            raise click.ClickException(printable(_explain(error))) from error


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "").partition(".")[0]
        if package == "rclpy" or package.endswith(("_msgs", "_interfaces")):
            return (
                f"This command needs ROS 2, and {package} is missing. Source your ROS installation "
                'or, on a machine without one, run pip install ".[ros]" in the project\'s folder.'
            )
        name = "PyYAML" if package == "yaml" else package
        return f"This needs the Python package {name}. Install it with: pip install {name}"
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return f"Cannot write {_unnamed_output()}: {error.strerror}. Make room there."
    return str(error)


def _unnamed_output() -> str:
    """Output files name themselves in their errors, which leaves two places."""
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return "the standard output"
    return f"the standard output, or a temporary file in {gettempdir()}"


def _print_version(ctx: click.Context, param: click.Parameter, wanted: bool) -> None:
    if wanted:
        from xml.etree import ElementTree

        click.echo(f"binaural {ElementTree.parse(shipped_path('package.xml')).findtext('version')}")
        ctx.exit()


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and exit.",
)
def main() -> None:
    """Sound localization for robots with two ears, or with up to eight microphones.

    Angles are in degrees: 0 is straight ahead, and left is positive.
    """
