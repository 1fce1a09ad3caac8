"""A ROS4HRI client, from REP 155 and from how libhri subscribes. It uses none of our code.

It needs the packages hri, tf2 and ros-drivers of `foreign_messages`.
"""

from dataclasses import dataclass, field

from audio_common_msgs.msg import AudioData, AudioInfo
from hri_msgs.msg import IdsList
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

NAMESPACE = "/humans/voices"
DEPTH = 100


@dataclass
class Voice:
    id: str
    is_speaking: list[bool] = field(default_factory=list)
    audio: bytearray = field(default_factory=bytearray)
    info: object = None
    subscriptions: list = field(default_factory=list)


class VoiceListener(Node):
    """As libhri, it subscribes to a voice once that is listed, and drops it when it is not."""

    def __init__(self, **options):
        super().__init__("voice_listener", **options)
        self.voices, self.lost = {}, []
        self.frames = {}
        """The latest transform of every frame that there has ever been, as TF keeps them."""
        self.create_subscription(IdsList, f"{NAMESPACE}/tracked", self._on_tracked, DEPTH)
        self.create_subscription(TFMessage, "/tf", self._on_tf, DEPTH)

    def topics(self):
        """All that are in the graph under /humans."""
        return {name for name, _ in self.get_topic_names_and_types() if name.startswith("/humans")}

    def _on_tf(self, message):
        self.frames |= {one.child_frame_id: one for one in message.transforms}

    def _on_tracked(self, message):
        for gone in self.voices.keys() - set(message.ids):
            self.lost.append(voice := self.voices.pop(gone))
            while voice.subscriptions:
                self.destroy_subscription(voice.subscriptions.pop())
        for new in set(message.ids) - self.voices.keys():
            self.voices[new] = self._subscribed(Voice(new))

    def _subscribed(self, voice):
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        # A group never forgets a subscription, so the node's own would grow.
        group = MutuallyExclusiveCallbackGroup()
        voice.subscriptions = [
            self.create_subscription(
                kind, f"{NAMESPACE}/{voice.id}/{name}", callback, qos, callback_group=group
            )
            for kind, name, callback, qos in [
                (Bool, "is_speaking", lambda m: voice.is_speaking.append(m.data), DEPTH),
                (AudioData, "audio", lambda m: voice.audio.extend(m.data), DEPTH),
                (AudioInfo, "audio_info", lambda m: setattr(voice, "info", m), latched),
            ]
        ]
        return voice
