"""Turns a mobile base on the spot, to face whoever speaks. It sees no obstacles.

Nothing moves until: ros2 param set /turn_base enabled true
"""

import math
import signal
import time
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

from binaural_localization.nodes.plumbing.talker_cloud import sources_in

MAX_SPEED, MAX_ACCELERATION, GAIN = 0.5, 1.0, 1.5  # rad/s, rad/s², 1/s
CLOSE_ENOUGH = math.radians(8)
PERIOD, STALE_AFTER = 0.05, 0.5  # Seconds.


class TurnBase(Node):
    def __init__(self, **options):
        super().__init__("turn_base", **options)
        self.declare_parameter("enabled", False)
        self.stamped = self.declare_parameter("stamped", False).value
        self.command = self.create_publisher(TwistStamped if self.stamped else Twist, "cmd_vel", 1)
        self.create_subscription(PointCloud2, "sound/talkers", self.hear, 1)
        self.create_timer(PERIOD, self.steer)
        self.azimuth, self.heard, self.speed, self.turned = 0.0, -math.inf, 0.0, 0.0

    def hear(self, cloud):
        # Without a speech model `speech` is None, and the base must not chase every noise.
        if talking := [x for x in sources_in(cloud) if x.talking and x.speech is not None]:
            self.azimuth, self.heard = min((x.azimuth for x in talking), key=abs), time.monotonic()

    def steer(self):
        if self.turned > math.tau:
            self.get_logger().error("Disabled after a full circle. Is the voice the robot's own?")
            self.set_parameters([Parameter("enabled", value=False)])
        enabled, wanted = self.get_parameter("enabled").value, 0.0
        if not enabled or abs(self.azimuth) < CLOSE_ENOUGH:
            self.turned = 0.0
        elif time.monotonic() - self.heard < STALE_AFTER:
            wanted = min(max(GAIN * self.azimuth, -MAX_SPEED), MAX_SPEED)
        step = MAX_ACCELERATION * PERIOD
        self.drive(min(max(wanted, self.speed - step), self.speed + step))
        self.turned += abs(self.speed) * PERIOD

    def drive(self, speed):
        if speed or self.speed:  # At rest, cmd_vel is left to others.
            message, self.speed = TwistStamped(), speed
            message.header.stamp, message.twist.angular.z = self.get_clock().now().to_msg(), speed
            self.command.publish(message if self.stamped else message.twist)


if __name__ == "__main__":
    # rclpy's own handlers would shut ROS down before the base could be told to stop.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    node = TurnBase()
    try:
        with suppress(KeyboardInterrupt):
            rclpy.spin(node)
    finally:
        node.drive(0.0)
        time.sleep(0.2)  # For that to be delivered.
