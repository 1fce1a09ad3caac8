"""Which face is speaking? Hearing gives a bearing, and the camera adds the distance.

Reads `faces`, a PoseArray in the localizer's frame_id, and publishes `speaking_face`.
"""

from contextlib import suppress

import numpy as np
import rclpy
from geometry_msgs.msg import PointStamped, PoseArray
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from scipy.optimize import linear_sum_assignment
from sensor_msgs.msg import PointCloud2

from binaural_localization.nodes.plumbing.talker_cloud import sources_in

WITHIN = np.radians(15)
STALE_AFTER = 0.3  # Seconds between a picture and a sound.


def pairs(voices, faces):
    """Indices of the azimuths that belong together. Each voice has at most one face."""
    apart = np.abs(np.angle(np.exp(1j * np.subtract.outer(voices, faces))))
    # Capped, so that a voice from out of view cannot push another away from its face.
    matched = zip(*linear_sum_assignment(np.minimum(apart, WITHIN)), strict=True)
    return [pair for pair in matched if apart[pair] < WITHIN]


class PairWithFace(Node):
    def __init__(self, **options):
        super().__init__("pair_with_face", **options)
        self.faces = PoseArray()
        self.speaking_face = self.create_publisher(PointStamped, "speaking_face", 10)
        self.create_subscription(PoseArray, "faces", lambda seen: setattr(self, "faces", seen), 1)
        self.create_subscription(PointCloud2, "sound/talkers", self.hear, 1)

    def hear(self, cloud):
        header, places = self.faces.header, [pose.position for pose in self.faces.poses]
        age = Time.from_msg(cloud.header.stamp) - Time.from_msg(header.stamp)
        if places and header.frame_id != cloud.header.frame_id:
            advice = f"Transform the faces from {header.frame_id!r} to {cloud.header.frame_id!r}."
            self.get_logger().error(advice, throttle_duration_sec=5)
        elif places and abs(age.nanoseconds) < STALE_AFTER * 1e9:
            # Each point starts with x and y, which unlike `azimuth` tilt with the camera.
            x, y = np.reshape(np.frombuffer(cloud.data, "<f4"), (-1, cloud.point_step // 4)).T[:2]
            voices = np.arctan2(y, x)[[source.talking for source in sources_in(cloud)]]
            for _, face in pairs(voices, [np.arctan2(place.y, place.x) for place in places]):
                self.speaking_face.publish(PointStamped(header=header, point=places[face]))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(PairWithFace())
