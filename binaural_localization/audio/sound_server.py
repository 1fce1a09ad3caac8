"""Where a sound server puts its source's channels in a stream.

It routes them by loudspeaker position, not by number, and mixes those that have no place in the
stream into the others.
"""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from binaural_localization.errors import BinauralError

UNMIXED_CHANNELS = 16
"""ALSA's stream of this width has a place for all of 7.1, and for eight unnamed channels."""


def stream_channels(choose: Callable[[int, str], Sequence[int]], process: int) -> list[int] | None:
    """Where the chosen channels of the source are, in the stream that `process` is recording.

    `choose` is given the source's channel count and its name. None: no server is in between, or
    there is no pactl to ask.
    """
    try:
        stream = next(
            one
            for one in _listed("source-outputs")
            if one["properties"].get("application.process.id") == str(process)
        )
        source = next(one for one in _listed("sources") if one["index"] == stream["source"])
        offered, opened = source["channel_map"].split(","), stream["channel_map"].split(",")
    except (OSError, subprocess.SubprocessError, ValueError, KeyError, StopIteration):
        return None
    channels = choose(len(offered), f"The sound server's source '{source['name']}'")
    if "front-left" not in opened:  # A stream without positions is filled in order.
        return list(channels)
    wanted = [offered[channel] for channel in channels]
    mixed = any(name not in opened and not name.startswith("aux") for name in offered)
    if mixed or any(name not in opened or offered.count(name) > 1 for name in wanted):
        raise BinauralError(
            f"The sound server would mix the channels of '{source['name']}'. "
            "Name the hardware device, which has hw: in `binaural devices`."
        )
    return [opened.index(name) for name in wanted]


def _listed(kind: str) -> Any:
    command = ["pactl", "--format=json", "list", kind]
    environment = os.environ | {"LC_ALL": "C"}
    return json.loads(
        subprocess.run(command, env=environment, capture_output=True, timeout=2, check=True).stdout
    )
