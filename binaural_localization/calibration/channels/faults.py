"""What can be wrong with one of an array's channels, and how it is put to the user."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

_WIRING = "Check its wiring and gain, or leave it out."
_RAW = "Choose only the device's raw channels, or turn the processing off."


class Kind(Enum):
    """The value is its subject, and what is said of a channel that has it."""

    ZEROS = (
        "dead channel",
        f"is digital silence: a dead microphone, or a playback channel that is idle. {_WIRING}",
    )
    DEAF = (
        "dead channel",
        f"does not hear what the others do, but only noise or crosstalk. {_WIRING}",
    )
    PLAYBACK = (
        "playback channel",
        "carries sound that did not come through the air: the device's own playback. Leave it out.",
    )
    COPY = "copied channel", "is a copy of channel {twin}. Leave it out, and turn off any downmix."
    LATE = (
        "processed channel",
        f"is {{late_ms:.0f}} ms late, as after a beamformer or from a second device. {_RAW}",
    )
    MIXED = "processed channel", f"is a mix of other microphones, such as a beamformer's. {_RAW}"
    SUPPRESSED = "processed channel", f"has its noise suppressed or gated. {_RAW}"
    GAIN = "processed channel", f"has automatic gain control. {_RAW}"

    @property
    def subject(self) -> str:
        return str(self.value[0])


@dataclass(frozen=True)
class Fault:
    kind: Kind
    twin: int = 0
    """The microphone that a copy is of."""
    late: float = 0.0
    """Seconds."""

    def describe(self, microphone: int, channels: Sequence[int]) -> str:
        """The cause and the fix. `channels` are what the user calls the microphones."""
        text = self.kind.value[1].format(twin=channels[self.twin], late_ms=1000 * self.late)
        return f"Channel {channels[microphone]} {text}"


def lasting(by_take: Sequence[Mapping[int, Fault]]) -> dict[int, Fault]:
    """The usual fault of each microphone that has one in at least half of the takes."""
    found = {}
    for microphone in sorted({one for faults in by_take for one in faults}):
        own = [faults[microphone] for faults in by_take if microphone in faults]
        if 2 * len(own) >= len(by_take):
            kind = Counter(fault.kind for fault in own).most_common(1)[0][0]
            found[microphone] = next(fault for fault in own if fault.kind is kind)
    return found


def advice_on(faults: Mapping[int, Fault], channels: Sequence[int]) -> str:
    """Each of them, and the channels that are left. Empty if there are none."""
    said = [fault.describe(microphone, channels) for microphone, fault in sorted(faults.items())]
    return " ".join([*said, what_is_left(faults, channels)]).strip() if faults else ""


def what_is_left(faults: Mapping[int, Fault], channels: Sequence[int]) -> str:
    """The setting that takes only the good channels, if there are enough."""
    good = [channel for microphone, channel in enumerate(channels) if microphone not in faults]
    return f"The raw microphones among these are {setting(good)}." if len(good) > 1 else ""


def setting(channels: Sequence[int]) -> str:
    """How they are chosen on the command line, and in a file."""
    return f"--ears {','.join(map(str, channels))} (channels: {list(channels)})"


def named(channels: Sequence[int]) -> str:
    """Such as `channels 1, 2 and 4`."""
    *most, last = map(str, channels)
    return f"channels {', '.join(most)} and {last}" if most else f"channel {last}"
