"""A node's clocks."""

import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]
from rclpy.node import Node
from rclpy.timer import Timer


def now(node: Node) -> float:
    """The ROS time in seconds."""
    return node.get_clock().now().nanoseconds * 1e-9


def ros_time_at(node: Node, monotonic: float) -> float:
    """The ROS time in seconds of a recent `time.monotonic()`."""
    # Being interrupted between the two clocks would shift a stamp, so take the quickest of three.
    readings = [(time.monotonic(), now(node), time.monotonic()) for _ in range(3)]
    before, ros_time, _ = min(readings, key=lambda reading: reading[2] - reading[0])
    return ros_time - (before - monotonic)


def steady_timer(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """A timer that ticks even while simulated time stands still."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
