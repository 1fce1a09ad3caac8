"""An audio topic, and the `AudioInfo` that some of its message types need beside it."""

import posixpath
from functools import partial
from typing import Any

from numpy.typing import NDArray
from rclpy.node import Node

from binaural_localization.audio.encoding import encode_audio, encode_info, installed_audio_type
from binaural_localization.audio.messages import INFO_TYPE, NEEDS_INFO
from binaural_localization.audio.ros_messages import message_class
from binaural_localization.nodes.plumbing.polling import Unwatched
from binaural_localization.nodes.plumbing.qos import LATCHED

SENT_CHANNELS = "device channels"
"""In audio_capture's diagnostics: the device's channel for each of the stream's."""


class AudioOutput:
    """Publishes both. An empty `message_type` is the best that is installed."""

    def __init__(
        self,
        node: Node,
        message_type: str,
        depth: int,
        frame_id: str,
        stamp_arrays: bool = True,
        topic: str = "audio",
    ) -> None:
        self.type_name = installed_audio_type(message_type)
        publisher = partial(node.create_publisher, callback_group=Unwatched())
        self.publisher = publisher(message_class(self.type_name), topic, depth)
        if self.type_name in NEEDS_INFO:
            self._info = publisher(message_class(INFO_TYPE), info_topic(node, topic), LATCHED)
        self._frame_id, self._stamp_arrays = frame_id, stamp_arrays
        self._format: object = None

    def describe(self, samples: NDArray[Any], rate: int) -> None:
        """Publish the format, if it is new. `publish` does so too."""
        if self.type_name in NEEDS_INFO and (samples.dtype, rate) != self._format:
            self._format = samples.dtype, rate
            self._info.publish(encode_info(samples, rate))

    def publish(self, samples: NDArray[Any], rate: int, stamp: float) -> None:
        self.describe(samples, rate)
        message = encode_audio(
            self.type_name, samples, rate, stamp, self._frame_id, stamp_arrays=self._stamp_arrays
        )
        self.publisher.publish(message)


def info_topic(node: Node, topic: str = "audio") -> str:
    """`TOPIC_info`: beside the topic, wherever that is remapped to, unless remapped itself."""
    info = f"{topic}_info"
    name = node.resolve_topic_name(info)
    if name != node.resolve_topic_name(info, only_expand=True):
        return name
    return posixpath.join(
        posixpath.dirname(node.resolve_topic_name(topic)), posixpath.basename(info)
    )
