"""Tracks as the `sensor_msgs/PointCloud2` of `sound/talkers`, and back."""

import array
import math
import struct
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import PointCloud2, PointField

from binaural_localization.tracking.source import Source

_FLOATS = ("x", "y", "z", "confidence", "speech", "behind", "speed", "spoken")
_POINT = struct.Struct(f"<{len(_FLOATS)}fiB3x")
_FIELDS = [
    PointField(name=name, offset=4 * place, datatype=kind, count=1)
    for place, (name, kind) in enumerate(
        [
            *((name, PointField.FLOAT32) for name in _FLOATS),
            ("id", PointField.INT32),
            ("active", PointField.UINT8),
        ]
    )
]


def empty_cloud(header: Any) -> Any:
    return PointCloud2(header=header, height=1, fields=_FIELDS, point_step=_POINT.size)


def fill(cloud: Any, sources: Sequence[Source]) -> None:
    """A point per track, 1 m along its direction. Whether it is speech is not known: NaN."""
    rows = (
        (
            math.cos(s.azimuth),
            math.sin(s.azimuth),
            0,
            s.confidence,
            math.nan,
            s.behind,
            s.speed,
            s.spoken,
            s.id,
            s.active,
        )
        for s in sources
    )
    cloud.data = array.array("B", b"".join(_POINT.pack(*row) for row in rows))
    cloud.width, cloud.row_step = len(sources), len(cloud.data)


def sources_in(cloud: Any) -> list[Source] | None:
    """None for a cloud that is laid out otherwise."""
    if (
        list(cloud.fields) != _FIELDS
        or cloud.point_step != _POINT.size
        or len(cloud.data) % _POINT.size
    ):
        return None
    return [
        Source(key, math.atan2(y, x), confidence, bool(active), behind, speed, spoken)
        for x, y, _, confidence, _, behind, speed, spoken, key, active in _POINT.iter_unpack(
            cloud.data
        )
        if math.isfinite(x + y + behind + speed + spoken)
    ]
