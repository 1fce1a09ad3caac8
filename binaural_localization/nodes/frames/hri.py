"""Talkers as the voices of ROS4HRI (REP 155)."""

import math
import posixpath
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node

from binaural_localization.angles import head_vector
from binaural_localization.audio.messages import AUDIO_DATA
from binaural_localization.audio.ros_messages import build_header, message_class
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.errors import BinauralError
from binaural_localization.localization.estimate import Estimate
from binaural_localization.nodes.frames.tf import TF_TYPE, Frames
from binaural_localization.nodes.frames.voice_names import TRACKED, VoiceNames
from binaural_localization.nodes.frames.voice_topics import VoiceTopics
from binaural_localization.nodes.plumbing.polling import Unwatched
from binaural_localization.tracking.source import Source

IDS_TYPE = "hri_msgs/msg/IdsList"
REPEAT_SECONDS = 0.2
"""libhri subscribes late, and takes nothing that is latched."""
KEPT_SECONDS = 3.0
"""Of a voice's sound, for its first subscriber, who learns of it only after the first word."""


@dataclass
class _Track:
    unsent: deque[NDArray[np.float32]] = field(
        default_factory=lambda: deque(maxlen=round(KEPT_SECONDS / BLOCK_SECONDS))
    )
    name: str = ""
    topics: VoiceTopics | None = None
    """From when it is first taken for speech, and for as long as it is tracked."""


class HriVoices:
    """Give it every estimate, from a localizer that was asked for `voices`."""

    def __init__(self, node: Node, frame_id: str) -> None:
        self._ids_type = message_class(IDS_TYPE)
        if self._ids_type is None:
            raise BinauralError(
                "hri is true, but hri_msgs is not installed. Install it (apt install "
                "ros-$ROS_DISTRO-hri-msgs, or from github.com/ros4hri/hri_msgs) and source the "
                "workspace, or set hri to false."
            )
        for type_name, part in ((AUDIO_DATA, "audio"), (TF_TYPE, "frame")):
            if message_class(type_name) is None:
                package = type_name.partition("/")[0]
                node.get_logger().warning(f"ROS4HRI voices have no {part}: install {package}.")
        self._node, self._frame_id = node, frame_id
        self._tracked = node.create_publisher(
            self._ids_type, TRACKED, 10, callback_group=Unwatched()
        )
        self._frames = Frames(node)
        self._names = VoiceNames()
        self._tracks: dict[int, _Track] = {}
        self._listed: list[str] = []
        self._stamp, self._repeated = 0.0, -math.inf

    def publish(self, estimate: Estimate, stamp: float, sample_rate: int) -> None:
        """Send an estimate whose audio ended at `stamp` seconds."""
        self._stamp = stamp
        if repeat := abs(stamp - self._repeated) >= REPEAT_SECONDS:
            self._repeated = stamp
        self._keep_only({source.id for source in estimate.sources})
        positions = {}
        for source in estimate.sources:
            track = self._follow(source, estimate, sample_rate)
            if track.topics:
                track.topics.tell_speaking(source.talking, repeat=repeat)
                if track.topics.offer(track.unsent):
                    track.unsent.clear()
                position = head_vector(source.azimuth, source.elevation, estimate.head_tilt)
                positions[f"voice_{track.name}"] = position
        if positions:
            # Before the list, or a listener would find a name's frame where its last owner was.
            self._frames.publish(self._header(), positions)
        self._list(repeat=repeat)

    def fall_silent(self) -> None:
        """Withdraw all the voices, because no more estimates are coming."""
        self._keep_only(set())
        self._list(repeat=True)

    def _follow(self, source: Source, estimate: Estimate, sample_rate: int) -> _Track:
        if (track := self._tracks.get(source.id)) is None:
            track = self._tracks[source.id] = _Track()
        for sounds in (estimate.lead_ins, estimate.voices):
            if sounds and source.id in sounds:
                track.unsent.append(sounds[source.id])
        if track.topics is None and source.talking:
            track.name = self._names.take(source.id)
            namespace = posixpath.join(posixpath.dirname(self._tracked.topic_name), track.name)
            track.topics = VoiceTopics(self._node, namespace, sample_rate)
        return track

    def _keep_only(self, ids: set[int]) -> None:
        for track in map(self._tracks.pop, self._tracks.keys() - ids):
            if track.topics:
                track.topics.close()
                self._names.give_back(track.name)

    def _list(self, *, repeat: bool) -> None:
        names = [track.name for track in self._tracks.values() if track.topics]
        if repeat or names != self._listed:
            self._listed = names
            self._tracked.publish(self._ids_type(header=self._header(), ids=names))

    def _header(self) -> Any:
        return build_header(self._stamp, self._frame_id)
