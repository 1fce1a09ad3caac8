"""Directions as TF frames, without `tf2_ros`, which needs far more than its message."""

from collections.abc import Mapping
from typing import Any

from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.node import Node

from binaural_localization.angles import pointing
from binaural_localization.audio.ros_messages import message_class
from binaural_localization.nodes.plumbing.polling import Unwatched

Position = tuple[float, float, float]

TF_TYPE = "tf2_msgs/msg/TFMessage"
QUEUE_DEPTH = 100
"""As `tf2_ros.TransformBroadcaster` has it."""


class Frames:
    """Publishes on `/tf`. Where `tf2_msgs` is not installed nobody could listen, so it does not.

    A listener never forgets a frame's name: use the same few again and again.
    """

    def __init__(self, node: Node) -> None:
        self._type = message_class(TF_TYPE)
        self._publisher = self._type and node.create_publisher(
            self._type, "/tf", QUEUE_DEPTH, callback_group=Unwatched()
        )

    def publish(self, header: Any, positions: Mapping[str, Position]) -> None:
        """A frame of each name at that x, y and z in the header's frame, its x axis outwards."""
        # TF refuses a frame that has no parent, with a warning in every listener.
        if positions and header.frame_id and self._is_wanted():
            transforms = [
                TransformStamped(header=header, child_frame_id=name, transform=_outwards(position))
                for name, position in positions.items()
            ]
            self._publisher.publish(self._type(transforms=transforms))

    def _is_wanted(self) -> bool:
        return bool(self._publisher and self._publisher.get_subscription_count())


def _outwards(position: Position) -> Any:
    x, y, z = map(float, position)
    rotation = dict(zip("xyzw", pointing((x, y, z)), strict=True))
    return Transform(translation=Vector3(x=x, y=y, z=z), rotation=Quaternion(**rotation))
