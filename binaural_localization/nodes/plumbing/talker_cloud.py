"""Tracks as the `sensor_msgs/PointCloud2` of `sound/talkers`, and back."""

import array
import math
import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sensor_msgs.msg import PointCloud2, PointField

from binaural_localization.angles import head_vector
from binaural_localization.tracking.source import Source

_LAYOUT = {
    **dict.fromkeys(("x", "y", "z", "confidence", "speech", "behind", "speed", "spoken"), "f"),
    **{"id": "i", "active": "?", "all_round": "?2x", "azimuth": "f", "elevation": "f"},
}
"""Each field's `struct` format, with the padding that keeps the next one aligned."""
_TYPES = {"f": PointField.FLOAT32, "i": PointField.INT32, "?": PointField.UINT8}
_POINT = struct.Struct("<" + "".join(_LAYOUT.values()))
_OFFSETS = accumulate(map(struct.calcsize, _LAYOUT.values()), initial=0)
_FIELDS = [
    PointField(name=name, offset=offset, datatype=_TYPES[code[0]], count=1)
    for (name, code), offset in zip(_LAYOUT.items(), _OFFSETS, strict=False)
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
            s.all_round,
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
    sources = (_source(row) for row in _POINT.iter_unpack(cloud.data))
    return [s for s in sources if math.isfinite(s.azimuth + s.behind + s.speed + s.spoken)]


def _source(row: tuple[Any, ...]) -> Source:
    """After x, y and z, each field is named as `Source` names it."""
    fields = dict(list(zip(_LAYOUT, row, strict=True))[3:])
    for name in ("elevation", "speech"):
        fields[name] = fields[name] if math.isfinite(fields[name]) else None
    return Source(**fields)
