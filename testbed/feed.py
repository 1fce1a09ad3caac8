"""A localizer node in this process, fed through its topics faster than real time."""

import math

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from std_msgs.msg import Bool, Float32MultiArray

from binaural_localization.audio.encoding import encode_audio
from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.localization.yaw import quaternion_yaw
from binaural_localization.nodes.plumbing.qos import LATCHED
from testbed.sounds import MODEL

RATE = 16_000
START = 1000.0


class Feed:
    """Sends stamped audio to a localizer in this process, and keeps what it answers."""

    def __init__(self, ros, **parameters):
        self.ros, self.time = ros, START
        self.node = ros.add("localizer", **{"model": MODEL} | parameters)
        self.directions = ros.listen("sound/direction", PoseWithCovarianceStamped)
        self.active = ros.listen("sound/active", Bool, LATCHED)
        self.audio = ros.publisher("audio", Float32MultiArray)

    def messages(self, samples, rate=RATE):
        for chunk in np.split(samples, len(samples) // (rate // 25)):
            yield encode_audio(FLOAT32_ARRAY, chunk, rate, self.time, stamp_arrays=True)
            self.time += 0.04

    def send(self, messages):
        for message in messages:
            self.audio.publish(message)
            self.ros.settle()

    def play(self, samples, rate=RATE):
        self.send(self.messages(samples, rate))

    def degrees(self, since=0.0, until=math.inf):
        """The azimuths of the audio between these times, in seconds from its start."""
        return [
            math.degrees(quaternion_yaw(one.pose.pose.orientation))
            for one in self.directions
            if since < stamp_of(one, 0) - START <= until
        ]
