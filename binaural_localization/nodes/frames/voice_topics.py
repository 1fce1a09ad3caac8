"""The topics of one ROS4HRI voice: `is_speaking`, `audio` and `audio_info`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from std_msgs.msg import Bool

from binaural_localization.audio.encoding import encode_audio, encode_info
from binaural_localization.audio.messages import AUDIO_DATA, AUDIO_STAMPED, INFO_TYPE
from binaural_localization.audio.pcm import to_int16
from binaural_localization.audio.ros_messages import build_live, message_class
from binaural_localization.nodes.plumbing.polling import Unwatched
from binaural_localization.nodes.plumbing.qos import LATCHED

QUEUE_DEPTH = 100
"""Blocks of audio: more than the localizer works off in one burst."""


class VoiceTopics:
    """Audio is mono, 16 bits, in the `AudioData` of whichever `audio_common_msgs` is installed."""

    def __init__(self, node: Node, namespace: str, sample_rate: int) -> None:
        self._node, self._namespace, self._sample_rate = node, namespace, sample_rate
        self._publishers: list[Any] = []
        self._is_speaking = self._publisher(Bool, "is_speaking", QUEUE_DEPTH)
        self._spoke: bool | None = None
        self._audio = None
        # Of the two packages of that name, this one has a field for each format and no AudioInfo
        # beside the topic.
        self._typed_fields = bool(message_class(AUDIO_STAMPED))
        if audio_type := message_class(AUDIO_DATA):
            self._audio = self._publisher(audio_type, "audio", QUEUE_DEPTH)
            if not self._typed_fields:
                info = encode_info(np.empty((0, 1), np.int16), sample_rate)
                self._publisher(message_class(INFO_TYPE), "audio_info", LATCHED).publish(info)

    def tell_speaking(self, speaking: bool, *, repeat: bool) -> None:
        """Publish it if it has changed, or if asked to repeat it."""
        if repeat or speaking != self._spoke:
            self._spoke = speaking
            self._is_speaking.publish(Bool(data=speaking))

    def offer(self, blocks: Sequence[NDArray[np.float32]]) -> bool:
        """Publish these as one message. False if nobody listens, so that they can be kept."""
        if not (blocks and self._audio and self._audio.get_subscription_count()):
            return False
        samples = to_int16(np.concatenate(list(blocks)))
        if self._typed_fields:
            self._audio.publish(build_live(AUDIO_DATA, int16_data=samples))
        else:
            self._audio.publish(encode_audio(AUDIO_DATA, samples[:, None], self._sample_rate, 0.0))
        return True

    def close(self) -> None:
        while self._publishers:
            self._node.destroy_publisher(self._publishers.pop())

    def _publisher(self, message_type: Any, name: str, qos: Any) -> Any:
        topic = f"{self._namespace}/{name}"
        publisher = self._node.create_publisher(
            message_type, topic, qos, callback_group=Unwatched()
        )
        self._publishers.append(publisher)
        return publisher
