"""`binaural devices`."""

import click

from binaural_localization.audio.device import list_inputs
from binaural_localization.audio.device_choice import InputDevice
from binaural_localization.cli.console import note, print_table
from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import array_on


@click.command()
def command() -> None:
    """List the audio inputs. Choose one elsewhere by part of its name, or by its index."""
    inputs = list_inputs()
    if not inputs:
        raise BinauralError(
            "There is no audio input. Plug one in, close any program that is using it, and check "
            "that you are in the group 'audio'. `arecord -l` shows what the system sees."
        )
    rows = [
        (
            one.name + (" (default)" if one.is_default else ""),
            str(one.index),
            str(one.channels),
            str(one.sample_rate),
        )
        for one in inputs
    ]
    print_table(("Name", "Index", "Channels", "Rate (Hz)"), rows, left=1)
    if all(one.channels < 2 for one in inputs):
        note("None of these has the two channels that a direction needs.")
    for line in filter(None, map(suggestion, inputs)):
        note(line)


def suggestion(device: InputDevice) -> str:
    """The model for a device that is a known array; empty for any other."""
    if (array := array_on(device.name)) is None:
        return ""
    model = f"array:{array.name}"
    if device.channels < array.stream_channels:
        return (
            f"Input {device.index} gives {device.channels} channel(s), without its raw "
            f"microphones. Install its {array.stream_channels}-channel firmware to use {model}."
        )
    return f"Input {device.index} is a known array: use -m {model}, or model:={model}."
