"""Whether recordings whose channels nobody has named are an array's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.recording import ReadOptions
from binaural_localization.calibration.channels.choice import EveryChannel
from binaural_localization.calibration.channels.detection import channel_faults
from binaural_localization.calibration.channels.faults import advice_on, lasting
from binaural_localization.calibration.take_folder import read_take
from binaural_localization.errors import BinauralError

SURVEYED = 3
SECONDS = 20.0
"""From the start of each."""


def surveyed(paths: Sequence[Path], given: ReadOptions) -> tuple[ReadOptions, str]:
    """How to read them, and what to tell the user: whole, if every channel is a raw microphone."""
    found, widths, every = [], set(), replace(given, microphones=EveryChannel())
    for path in paths[:: max(len(paths) // SURVEYED, 1)][:SURVEYED]:
        try:
            audio, sample_rate, _ = read_take(path, every, SECONDS)
        except BinauralError:
            # Too many channels for an array. Any other fault comes up again in the reading.
            return given, ""
        widths.add(width := audio.shape[1])
        if width == 2 or len(widths) > 1:
            return given, ""
        found.append(channel_faults(audio, sample_rate))
    if faults := lasting(found):
        return given, f"Not all {width} channels are microphones. {advice_on(faults, range(width))}"
    return replace(given, microphones=Microphones(width)), (
        f"All {width} channels are working microphones, so this makes an array's model. "
        "For two ears, give --ears 0,1."
    )
