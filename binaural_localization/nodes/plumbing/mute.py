"""`sound/mute` and `sound/speaking`, which hold only while whoever set them is there."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription
from std_msgs.msg import Bool

from binaural_localization.nodes.plumbing.clock import steady_timer
from binaural_localization.nodes.plumbing.diagnostics import WARN, Report, node_of

LONG_SECONDS = 30.0
"""Longer than a robot's turn in a conversation."""
_WATCH_PERIOD = 0.2


class Mute:
    """Calls `on_change` when a mute begins or ends.

    It ends with anyone's false, or once every publisher that sent true is gone. Where rclpy
    does not say who sent it, as before Kilted, it ends when any publisher that was there then
    is gone: hearing too early is better than never hearing again.
    """

    TOPIC, LASTING, ENDED = "sound/mute", "Hearing has been muted", "Hearing again"

    def __init__(self, node: Node, on_change: Callable[[bool], None]) -> None:
        self._node, self._on_change = node, on_change
        self._claims: set[frozenset[bytes]] = set()
        """For each true since the last false, the publishers that may have sent it."""
        self._since = 0.0
        # Humble passes a callback the message alone.
        with_info = hasattr(Subscription, "CallbackType")
        callback: Any = self._receive if with_info else lambda message: self._receive(message, {})
        self._topic = node.create_subscription(Bool, self.TOPIC, callback, 10).topic_name
        self._timer = steady_timer(node, _WATCH_PERIOD, self._drop_abandoned)
        self._timer.cancel()

    def problem(self) -> Report | None:
        """A warning, if the mute has lasted long."""
        if not self._claims or time.monotonic() - self._since < LONG_SECONDS:
            return None
        publishers = self._publishers()
        names = {publishers[gid] for claim in self._claims for gid in claim & publishers.keys()}
        return Report(
            WARN,
            f"{self.LASTING} for over {LONG_SECONDS:g} s, by {' or '.join(sorted(names))}. "
            f"Publish false on {self._topic} once the robot has spoken.",
        )

    def _receive(self, message: Any, info: Any) -> None:
        if not message.data:
            self._set(set())
            return
        sender = info.get("publisher_gid") or {}
        # Other middleware may number a message's sender otherwise than the graph does.
        if "fastrtps" in sender.get("implementation_identifier", ""):
            claim = frozenset([bytes(sender["data"])])
        else:
            claim = frozenset(self._publishers())
        self._set(self._claims | {claim})

    def _drop_abandoned(self) -> None:
        present = self._publishers().keys()
        self._set({claim for claim in self._claims if claim and claim <= present})
        if not self._claims:
            self._node.get_logger().warning(
                f"{self.ENDED}: a publisher of {self._topic} left without sending false."
            )

    def _set(self, claims: set[frozenset[bytes]]) -> None:
        was_muted, self._claims = bool(self._claims), claims
        if bool(claims) == was_muted:
            return
        if claims:
            self._since = time.monotonic()
            self._timer.reset()
        else:
            self._timer.cancel()
        self._on_change(bool(claims))

    def _publishers(self) -> dict[bytes, str]:
        """Their nodes' names, by the publishers' ids."""
        return {
            bytes(one.endpoint_gid): node_of(one)
            for one in self._node.get_publishers_info_by_topic(self._topic)
        }


class Speaking(Mute):
    """The same for the robot's own speech, during which it goes on hearing others."""

    TOPIC, LASTING = "sound/speaking", "The robot has been said to speak"
    ENDED = "The robot counts as silent again"
