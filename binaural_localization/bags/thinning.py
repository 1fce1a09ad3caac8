"""Joint states at 1 kHz would cost more to deserialize than the audio does to localize."""

from collections.abc import Callable
from typing import Any

PERIOD_NS = 8_000_000
"""A fifth of a block, whose yaw is interpolated between the messages that are kept."""
MOST_STRANGERS = 16
"""Messages of no known publisher that are looked into. Any more are simply kept."""
_STAMP_END = 12
"""The byte at which a header's frame begins, in ROS 2 and in ROS 1."""


class Thinning:
    """Keeps one message a period from each node that publishes joint states or odometry.

    The nodes that share a topic are told apart by their messages' size, and their bytes up to the
    last name.
    """

    def __init__(self, deserialize: Callable[[bytes], Any]) -> None:
        self._deserialize = deserialize
        self._periods: dict[tuple[int, bytes], int] = {}
        """By those two, the period of the last message that was kept."""
        self._strangers = 0

    def keeps(self, recorded: int, data: bytes) -> bool:
        """Whether the next message, recorded at so many nanoseconds, is to be read."""
        period = recorded // PERIOD_NS
        for (size, names), last in self._periods.items():
            if size == len(data) and data.startswith(names, _STAMP_END):
                self._periods[size, names] = period
                return period != last
        self._strangers += 1
        if self._strangers <= MOST_STRANGERS and (names := self._names(data)):
            self._periods[len(data), names] = period
        return True

    def _names(self, data: bytes) -> bytes:
        """Empty for a message that is damaged or compressed, or names nothing."""
        message, end = self._deserialize(data), _STAMP_END
        names = message and (message.name if hasattr(message, "name") else [message.child_frame_id])
        if not names:
            return b""
        for name in map(str.encode, [message.header.frame_id, *names]):
            if (start := data.find(name, end)) < 0:
                return b""
            end = start + len(name)
        return data[_STAMP_END:end]
