"""Tracks as the `sensor_msgs/PointCloud2` of `sound/talkers`, and back."""

import array
import math
import struct
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import PointCloud2, PointField

from binaural_localization.localization.mounting import head_vector
from binaural_localization.tracking.source import Source

_FLOATS = ("x", "y", "z", "confidence", "speech", "behind", "speed", "spoken")
_POINT = struct.Struct(f"<{len(_FLOATS)}fiB3x2f")
_FIELDS = [
    PointField(name=name, offset=4 * place, datatype=kind, count=1)
    for place, (name, kind) in enumerate(
        [
            *((name, PointField.FLOAT32) for name in _FLOATS),
            ("id", PointField.INT32),
            ("active", PointField.UINT8),
            ("azimuth", PointField.FLOAT32),
            ("elevation", PointField.FLOAT32),
        ]
    )
]


def empty_cloud(header: Any) -> Any:
    return PointCloud2(header=header, height=1, fields=_FIELDS, point_step=_POINT.size)


def fill(cloud: Any, sources: Sequence[Source], tilt: float = 0.0) -> None:
    """A point per track, 1 m along its direction from a head that looks up by `tilt`.

    The fields azimuth and elevation are as if it were level. What is not known is NaN.
    """
    rows = (
        (
            *head_vector(s.azimuth, s.elevation, tilt),
            s.confidence,
            math.nan if s.speech is None else s.speech,
            s.behind,
            s.speed,
            s.spoken,
            s.id,
            s.active,
            s.azimuth,
            math.nan if s.elevation is None else s.elevation,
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
        Source(key, azimuth, confidence, bool(active), *motion, _known(elevation), _known(speech))
        for _, _, _, confidence, speech, *motion, key, active, azimuth, elevation in (
            _POINT.iter_unpack(cloud.data)
        )
        if math.isfinite(azimuth + sum(motion))
    ]


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None
