"""Writes audio, neck angles and ground truth as a ROS 2 bag, with no ROS installed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from binaural_localization.angles import head_vector, pointing
from binaural_localization.audio import messages as types
from binaural_localization.audio.encoding import encode_audio, encode_info
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.bags.message_types import typestore_for
from binaural_localization.errors import BinauralError

_FOREVER = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _FOREVER,
    _FOREVER,
    interfaces.QosLiveliness.AUTOMATIC,
    _FOREVER,
    False,
)


class BagWriter:
    """A new bag folder with `/audio`, `/joint_states` and `/truth`. Use it in a `with` block.

    Stamps are in seconds and above zero, since ROS takes a zero stamp for none. The default audio
    type plays on any ROS 2; its stamp travels in the array's layout.
    """

    def __init__(
        self,
        path: str | Path,
        audio_type: str = types.FLOAT32_ARRAY,
        *,
        frame_id: str = "head",
        storage: str = "mcap",
    ) -> None:
        if Path(path).exists():
            raise BinauralError(f"{path} exists already. Remove it, or choose another name.")
        self.writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._audio_type = audio_type
        self._frame_id = frame_id
        self._store = typestore_for(audio_type)
        self._connections: dict[str, Any] = {}
        self._format: object = None

    def __enter__(self) -> BagWriter:
        self.writer.open()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.writer.__exit__(*exception)

    def audio(self, samples: NDArray[Any], sample_rate: int, stamp: float) -> None:
        """(frames, channels) samples from `stamp` on, recorded when the last was captured."""
        audio_format = (samples.dtype, samples.shape[1], sample_rate)
        if self._audio_type in types.NEEDS_INFO and audio_format != self._format:
            self._format = audio_format
            self.write("/audio_info", encode_info(samples, sample_rate, build=self.build), stamp)
        message = encode_audio(
            self._audio_type,
            samples,
            sample_rate,
            stamp,
            self._frame_id,
            stamp_arrays=True,
            build=self.build,
        )
        self.write("/audio", message, stamp + len(samples) / sample_rate)

    def joint_state(self, stamp: float, positions: Mapping[str, float]) -> None:
        """Joint positions in radians, by name."""
        message = self.build(
            "sensor_msgs/msg/JointState",
            header=build_header(stamp, "", self.build),
            name=list(positions),
            position=np.array(list(positions.values()), float),
            velocity=np.empty(0),
            effort=np.empty(0),
        )
        self.write("/joint_states", message, stamp)

    def speaking(self, stamp: float, speaking: bool) -> None:
        """The robot begins or ceases to speak."""
        self.write("/sound/speaking", self.build("std_msgs/msg/Bool", data=speaking), stamp)

    def truth(
        self,
        stamp: float,
        azimuths: Iterable[float],
        elevations: Iterable[float] | None = None,
        topic: str = "/truth",
    ) -> None:
        """The talkers who are speaking at `stamp`, in radians in the head's frame."""
        message = self.build(
            "geometry_msgs/msg/PoseArray",
            header=build_header(stamp, self._frame_id, self.build),
            poses=list(map(self.pose, azimuths, repeat(0.0) if elevations is None else elevations)),
        )
        self.write(topic, message, stamp)

    def pose(self, azimuth: float, elevation: float = 0.0) -> Any:
        """A pose one metre away in that direction, pointing outwards."""
        direction = head_vector(azimuth, elevation)
        position = dict(zip("xyz", direction, strict=True))
        orientation = dict(zip("xyzw", pointing(direction), strict=True))
        return self.build(
            "geometry_msgs/msg/Pose",
            position=self.build("geometry_msgs/msg/Point", **position),
            orientation=self.build("geometry_msgs/msg/Quaternion", **orientation),
        )

    def build(self, type_name: str, **fields: Any) -> Any:
        """A message for `write`."""
        return self._store.types[type_name](**fields)

    def write(self, topic: str, message: Any, recorded: float) -> None:
        """Any message, as if it had reached the recorder at `recorded` seconds."""
        type_name = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self.writer.add_connection(
                topic,
                type_name,
                typestore=self._store,
                offered_qos_profiles=[_LATCHED] if type_name == types.INFO_TYPE else [],
            )
        data = self._store.serialize_cdr(message, type_name)
        self.writer.write(self._connections[topic], round(recorded * 1e9), data)
