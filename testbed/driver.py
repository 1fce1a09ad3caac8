"""Another package's audio driver, as far as its messages go. They are filled in by hand here.

`python -m testbed.driver KIND AZIMUTH_DEG --ros-args ...` publishes a talker on `audio`, over and
over. It needs the environment of the package that KINDS names; `array` is of std_msgs.
"""

import itertools
import sys
from array import array

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import INT16_ARRAY
from binaural_localization.nodes.plumbing.session import Session
from testbed.sounds import talker

RATE = 48_000
KINDS = {
    "stamped": "ros-drivers",
    "unstamped with late info": "ros-drivers",
    "mp3": "ros-drivers",
    "portaudio": "mgonzs13",
    "naoqi": "naoqi",
    "odas": "introlab",
}


class Driver(Node):
    def __init__(self, kind, azimuth_deg, **options):
        super().__init__("driver", **options)
        self._kind = kind
        self._frames = 8192 if kind == "naoqi" else 1920
        self._sound = np.round(talker(azimuth_deg, 4, RATE) * 32767).astype("<i2")
        self._began = self.get_clock().now().nanoseconds
        self._numbers = itertools.count()
        qos = qos_profile_sensor_data if kind == "portaudio" else 10
        self._audio = self.create_publisher(type(self._message(0)), "audio", qos)
        self.create_timer(self._frames / RATE, self._publish)
        if KINDS.get(kind) == "ros-drivers":
            self._describe()

    def _describe(self):
        from audio_common_msgs.msg import AudioInfo

        coding = "mp3" if self._kind == "mp3" else "wave"
        info = AudioInfo(channels=2, sample_rate=RATE, sample_format="S16LE", coding_format=coding)
        if "late" in self._kind:
            publisher = self.create_publisher(AudioInfo, "audio_info", 1)
            self.create_timer(1.5, lambda: publisher.publish(info))
        else:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_publisher(AudioInfo, "audio_info", latched).publish(info)

    def _publish(self):
        self._audio.publish(self._message(next(self._numbers) * self._frames))

    def _message(self, first):
        ears = self._sound.take(range(first, first + self._frames), axis=0, mode="wrap")
        if self._kind == "array":
            return encode_audio(INT16_ARRAY, ears, RATE, 0.0)

        if self._kind == "naoqi":
            from naoqi_bridge_msgs.msg import AudioBuffer

            # Rear left, rear right, front left, front right. The rear pair hears the mirror image.
            four = np.column_stack([ears[:, ::-1], ears])
            message = AudioBuffer(frequency=RATE, channel_map=[3, 5, 0, 2])
            message.data = array("h", four.tobytes())
            message.header.stamp = self.get_clock().now().to_msg()
            return message

        if self._kind == "odas":
            from audio_utils_msgs.msg import AudioFrame

            message = AudioFrame(format="signed_16", channel_count=2, sampling_frequency=RATE)
            message.frame_sample_count, message.data = self._frames, array("B", ears.tobytes())
            return message

        from audio_common_msgs import msg

        if self._kind == "portaudio":
            message = msg.AudioStamped()
            message.audio.info = msg.AudioInfo(format=8, channels=2, rate=RATE, chunk=self._frames)
            message.audio.audio_data.int16_data = array("h", ears.tobytes())
        elif self._kind == "stamped":
            message = msg.AudioDataStamped(audio=msg.AudioData(data=array("B", ears.tobytes())))
        else:
            return msg.AudioData(data=array("B", ears.tobytes()))
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(self._began + first * 10**9 // RATE, 10**9)
        return message


if __name__ == "__main__":
    with Session(sys.argv) as session:
        session.add(Driver(sys.argv[1], float(sys.argv[2])))
        session.spin()
