"""Finding the input that a user means, and only ever that one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from binaural_localization.errors import BinauralError


@dataclass(frozen=True)
class InputDevice:
    index: int
    name: str
    channels: int
    sample_rate: int
    is_default: bool = False

    @property
    def is_hardware(self) -> bool:
        """False where a sound server may be in between."""
        return "(hw:" in self.name

    @property
    def identity(self) -> str:
        """The name without ALSA's card number, which can change when it is plugged in again."""
        return re.sub(r"\(hw:\d+,", "(hw:,", self.name)


class DeviceChoice:
    """An input by part of its name, by index or, for "", the system's default.

    Once found, a device is remembered, so that another can never take its place.
    """

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted.strip()
        self._found: InputDevice | None = None
        self._has_twin = False

    def pick(self, inputs: Sequence[InputDevice]) -> InputDevice:
        matches = self._matches(inputs)
        if len(matches) > 1:
            raise BinauralError(
                f"Several inputs match '{self._wanted}': {_listed(matches)}. Give more of the name."
            )
        if not matches:
            name = self._found.name if self._found else self._wanted
            missing = f"No input matches '{name}'" if name else "There is no default input"
            raise BinauralError(
                f"{missing}: it is unplugged, busy in another program, or misspelt. "
                f"Inputs now: {_listed(inputs)}. `binaural devices` lists them."
            )
        self._found = matches[0]
        self._has_twin |= sum(one.identity == self._found.identity for one in inputs) > 1
        return self._found

    def _matches(self, inputs: Sequence[InputDevice]) -> list[InputDevice]:
        if self._found:
            same_name = [one for one in inputs if one.name == self._found.name]
            if same_name or self._has_twin:  # Only the card number tells twins apart.
                return same_name
            return [one for one in inputs if one.identity == self._found.identity]
        if not self._wanted:
            return [one for one in inputs if one.is_default]
        if self._wanted.isdecimal():
            return [one for one in inputs if one.index == int(self._wanted)]
        wanted = self._wanted.casefold()
        exact = [one for one in inputs if one.name.casefold() == wanted]
        return exact or [one for one in inputs if wanted in one.name.casefold()]


def _listed(inputs: Sequence[InputDevice]) -> str:
    return ", ".join(f"'{one.name}'" for one in inputs) or "none"
