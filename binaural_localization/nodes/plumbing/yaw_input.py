"""The neck's and the base's yaw, from `joint_states` and `odom`."""

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from binaural_localization.localization.yaw import HeadYaw
from binaural_localization.nodes.plumbing.clock import now
from binaural_localization.nodes.plumbing.polling import polled_subscription, take_waiting

# Best effort hears publishers of both kinds, and a lost sample is interpolated over.
_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


class YawInput:
    """Feeds `head` when polled. These topics come at up to 1 kHz: too often to wake up for."""

    def __init__(self, node: Node, head: HeadYaw) -> None:
        self._node = node
        self._inputs = (
            (polled_subscription(node, JointState, "joint_states", _QOS), head.add_joint_state),
            (polled_subscription(node, Odometry, "odom", _QOS), head.add_odometry),
        )

    def poll(self) -> None:
        for subscription, add in self._inputs:
            if waiting := take_waiting(subscription):
                arrival = now(self._node)
                for message, age in waiting:
                    add(message, arrival - age)
