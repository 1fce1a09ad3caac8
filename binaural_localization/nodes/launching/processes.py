"""What a launch file can start, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

PACKAGE = "binaural_localization"
Value = str | bool | float | Sequence[str] | Sequence[int]


@dataclass(frozen=True)
class RosNode:
    executable: str
    namespace: str
    """Absolute: it holds whatever an including file has pushed."""
    files: Sequence[str] = ()
    """Parameter files. The later wins, and `parameters` wins over all."""
    parameters: Mapping[str, Value] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    package: str = PACKAGE
    name: str = ""
    """Empty: that of the executable."""

    @property
    def is_essential(self) -> bool:
        """Whether the whole launch ends with it."""
        return self.package == PACKAGE


@dataclass(frozen=True)
class Command:
    """A program that is not a node of a package. The launch goes on without it."""

    name: str
    words: Sequence[str]


@dataclass(frozen=True)
class Note:
    """A line for the launch's log."""

    text: str


Step = RosNode | Command | Note
