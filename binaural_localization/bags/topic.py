"""A bag's topics and messages, as they are stored."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Topic:
    name: str
    type_name: str
    definition: str = field(default="", compare=False)
    """The embedded `.msg` text, if there is one."""


Record = tuple[Topic, int, bytes]
"""A message's topic, its time of recording in nanoseconds, and its serialized form."""
