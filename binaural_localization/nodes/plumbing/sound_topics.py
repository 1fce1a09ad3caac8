"""Estimates as the messages under `sound/`."""

import array
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Bool, Float32, Float32MultiArray, MultiArrayDimension
from visualization_msgs.msg import MarkerArray

from binaural_localization import angles
from binaural_localization.angles import head_vector, pointing
from binaural_localization.audio.messages import FLOAT32_ARRAY
from binaural_localization.audio.pcm import to_int16
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.localization.estimate import Estimate
from binaural_localization.localization.stamped import StampedEstimate
from binaural_localization.nodes.plumbing import talker_cloud
from binaural_localization.nodes.plumbing.audio_topics import AudioOutput
from binaural_localization.nodes.plumbing.markers import (
    TALKER_DISTANCE,
    estimate_markers,
    source_pose,
)
from binaural_localization.nodes.plumbing.polling import Unwatched
from binaural_localization.nodes.plumbing.qos import LATCHED
from binaural_localization.tracking.source import Source

QUEUE_DEPTH = 500
"""Enough for all the estimates of a backlog, which go out in one burst."""
MARKER_PERIOD = 0.1
MISWIRING_STEP = 0.25
_YAW_VARIANCE = 35
_NO_SAMPLES = np.empty((0, 1), np.int16)


class SoundTopics:
    """Fills each message only while someone subscribes to it.

    The messages are made once and refilled: making one costs more than sending it.
    """

    def __init__(self, node: Node, frame_id: str, directions: int) -> None:
        def publisher(name: str, message_type: Any, qos: Any = QUEUE_DEPTH) -> Any:
            return node.create_publisher(
                message_type, f"sound/{name}", qos, callback_group=Unwatched()
            )

        self._azimuth_topic = publisher("azimuth", Float32)
        self._direction_topic = publisher("direction", PoseWithCovarianceStamped)
        self._posterior_topic = publisher("posterior", Float32MultiArray)
        self._scan_topic = publisher("posterior_stamped", LaserScan)
        self._sources_topic = publisher("sources", PoseArray)
        self._talkers_topic = publisher("talkers", PointCloud2)
        self._markers_topic = publisher("markers", MarkerArray, 10)
        self._active_topic = publisher("active", Bool, LATCHED)
        self._miswiring_topic = publisher("miswiring", Float32, LATCHED)

        self._step = math.tau / directions
        self._azimuths = angles.grid(directions)
        self._direction = PoseWithCovarianceStamped()
        self._header = self._direction.header
        self._header.frame_id = frame_id
        self._posterior = Float32MultiArray()
        self._posterior.layout.dim = [
            MultiArrayDimension(label="azimuth", size=directions, stride=directions)
        ]
        self._scan = LaserScan(
            header=self._header,
            angle_max=math.tau - self._step,
            angle_increment=self._step,
            scan_time=BLOCK_SECONDS,
            range_max=TALKER_DISTANCE,
            ranges=array.array("f", [math.nan] * directions),
        )
        self._sources = PoseArray(header=self._header)
        self._talkers = talker_cloud.empty_cloud(self._header)
        self._markers_stamp = -math.inf
        self._active = False
        self._active_topic.publish(Bool(data=False))
        self._miswiring = 0.0
        self._miswiring_topic.publish(Float32(data=0.0))

    def publish(self, estimate: Estimate, stamp: float) -> None:
        """Send an estimate whose audio ended at `stamp` seconds."""
        time = self._header.stamp
        time.sec, time.nanosec = divmod(round(stamp * 1e6) * 1000, 10**9)
        self._set_active(estimate.active)
        if abs(estimate.miswiring - self._miswiring) >= MISWIRING_STEP:
            self._miswiring = estimate.miswiring
            self._miswiring_topic.publish(Float32(data=self._miswiring))
        if estimate.active:
            self._publish_bearing(estimate)
        self._publish_sources(estimate.sources, estimate.head_tilt)
        if abs(stamp - self._markers_stamp) >= MARKER_PERIOD and _wanted(self._markers_topic):
            self._markers_stamp = stamp
            self._markers_topic.publish(estimate_markers(estimate, self._header))

    def fall_silent(self) -> None:
        """Withdraw the last estimate, because no more are coming."""
        self._set_active(False)
        self._publish_sources(())

    def _publish_sources(self, sources: Sequence[Source], tilt: float = 0.0) -> None:
        """An empty list goes out once, when the last talker expires."""
        if (sources or self._sources.poses) and _wanted(self._sources_topic):
            self._sources.poses = [source_pose(one, tilt) for one in sources]
            self._sources_topic.publish(self._sources)
        if (sources or self._talkers.width) and _wanted(self._talkers_topic):
            talker_cloud.fill(self._talkers, sources, tilt)
            self._talkers_topic.publish(self._talkers)

    def _set_active(self, active: bool) -> None:
        if active != self._active:
            self._active = bool(active)
            self._active_topic.publish(Bool(data=self._active))

    def _publish_bearing(self, estimate: Estimate) -> None:
        azimuth = float(estimate.azimuth)
        if _wanted(self._azimuth_topic):
            self._azimuth_topic.publish(Float32(data=azimuth))
        if _wanted(self._scan_topic):
            self._scan.intensities = _floats(estimate.posterior)
            self._scan_topic.publish(self._scan)
        if _wanted(self._direction_topic):
            pose = self._direction.pose
            turn = pose.pose.orientation
            vector = head_vector(azimuth, estimate.elevation, estimate.head_tilt)
            turn.x, turn.y, turn.z, turn.w = pointing(vector)
            spread = estimate.posterior @ angles.wrap(self._azimuths - azimuth) ** 2
            pose.covariance[_YAW_VARIANCE] = spread + self._step**2 / 12
            self._direction_topic.publish(self._direction)
        if _wanted(self._posterior_topic):
            self._posterior.data = _floats(estimate.posterior)
            self._posterior_topic.publish(self._posterior)


class VoiceTopic:
    """`sound/voice`, in the 16 bits that recognizers take unless its type holds only floats."""

    def __init__(self, node: Node, message_type: str, frame_id: str) -> None:
        self._output = AudioOutput(node, message_type, QUEUE_DEPTH, frame_id, topic="sound/voice")

    @property
    def is_wanted(self) -> bool:
        return _wanted(self._output.publisher)

    def publish(self, stamped: StampedEstimate) -> None:
        output, voice = self._output, stamped.estimate.voice
        if voice is None:  # A listener may wait for the format before it subscribes.
            output.describe(_NO_SAMPLES, stamped.sample_rate)
        else:
            samples = voice if output.type_name == FLOAT32_ARRAY else to_int16(voice)
            output.publish(samples[:, None], stamped.sample_rate, stamped.voice_stamp)


def _floats(values: NDArray[np.float32]) -> "array.array[float]":
    return array.array("f", values.astype(np.float32, copy=False).tobytes())


def _wanted(publisher: Any) -> bool:
    return bool(publisher.get_subscription_count())
