"""The floor for a node's cost: plain rclpy, taking our inputs and sending prepared answers.

The argument is a pickled list, with the (topic, message) pairs to send for each chunk in turn.
"""

import pickle
import sys
from contextlib import suppress
from pathlib import Path

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray


def main():
    script = pickle.loads(Path(sys.argv[1]).read_bytes())
    rclpy.init()
    node = rclpy.create_node("empty")
    types = {topic: type(message) for answers in script for topic, message in answers}
    publishers = {topic: node.create_publisher(kind, topic, 500) for topic, kind in types.items()}
    remaining = iter(script)

    def answer(_):
        for topic, message in next(remaining):
            publishers[topic].publish(message)

    node.create_subscription(Float32MultiArray, "audio", answer, 500)
    node.create_subscription(JointState, "joint_states", lambda _: None, 500)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
