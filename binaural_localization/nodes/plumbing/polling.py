"""Taking messages without waking the executor, which costs more than our signal processing."""

from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

MOST_AT_ONCE = 2000


class Unwatched(MutuallyExclusiveCallbackGroup):
    """The executor leaves whatever is in this group, QoS events included, out of its wait set."""

    def can_execute(self, entity: Any) -> bool:
        return False


def polled_subscription(node: Node, message_type: Any, topic: str, qos: Any) -> Any:
    """A subscription whose messages wait for `take_waiting`."""
    return node.create_subscription(
        message_type, topic, lambda _: None, qos, callback_group=Unwatched()
    )


def take_stamped(subscription: Any) -> list[tuple[Any, int]]:
    """The waiting messages, oldest first, each with its time of sending in nanoseconds."""
    # As rclpy.wait_for_message takes them. A callback for each is too dear at 1 kHz
    # (benchmarks/ros/node.py), and on Humble is not told when its message was sent.
    taken: list[tuple[Any, int]] = []
    with subscription.handle:
        while len(taken) < MOST_AT_ONCE and (
            found := subscription.handle.take_message(subscription.msg_type, False)
        ):
            taken.append((found[0], found[1]["source_timestamp"]))
    return taken


def take_waiting(subscription: Any) -> list[tuple[Any, float]]:
    """Each waiting message, oldest first, with the seconds by which it preceded the newest."""
    taken = take_stamped(subscription)
    # Times of sending are compared only with each other: the publisher's clock is not ours.
    return [(message, max(taken[-1][1] - sent, 0) * 1e-9) for message, sent in taken]
