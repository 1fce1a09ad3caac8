"""What rviz shows: the posterior as a ring, the estimate as an arrow, and each talker by its id."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from binaural_localization import angles
from binaural_localization.angles import head_vector, pointing
from binaural_localization.localization.estimate import Estimate
from binaural_localization.tracking.source import Source, is_other_sound

RING_RADIUS = 0.4
PEAK_HEIGHT = 0.4
TALKER_DISTANCE = 1.0
"""Metres. Only the bearing is known; this is where a talker is drawn."""
_LIFETIME = Duration(nanosec=600_000_000)
_GREY, _BLUE, _ORANGE, _WHITE = (0.5, 0.5, 0.5), (0.2, 0.7, 1.0), (1.0, 0.6, 0.1), (1.0, 1.0, 1.0)


def bearing_pose(
    azimuth: float, distance: float = 0.0, elevation: float | None = None, tilt: float = 0.0
) -> Any:
    """A pose `distance` metres along `head_vector`, pointing along it."""
    x, y, z = vector = head_vector(azimuth, elevation, tilt)
    pose = Pose(position=Point(x=distance * x, y=distance * y, z=distance * z))
    turn = pose.orientation
    turn.x, turn.y, turn.z, turn.w = pointing(vector)
    return pose


def source_pose(source: Source, tilt: float, distance: float = TALKER_DISTANCE) -> Any:
    return bearing_pose(source.azimuth, distance, source.elevation, tilt)


def marker(
    header: Any,
    namespace: str,
    kind: int,
    scale: tuple[float, float, float],
    colour: tuple[float, float, float],
    **fields: Any,
) -> Any:
    """A marker that fades unless it is renewed, so that nothing stale stays on screen."""
    return Marker(
        header=header,
        ns=namespace,
        type=kind,
        scale=Vector3(x=scale[0], y=scale[1], z=scale[2]),
        color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0),
        lifetime=_LIFETIME,
        frame_locked=True,  # Drawn by the latest transform, since TF may lag behind the stamp.
        **fields,
    )


def estimate_markers(estimate: Estimate, header: Any) -> Any:
    """A `MarkerArray`. While nothing is heard, the ring is a grey circle and there is no arrow.

    A talker is a blue ball, and any other sound a grey cube.
    """
    tilt = estimate.head_tilt
    colour = _BLUE if estimate.active else _GREY
    ring = marker(header, "posterior", Marker.LINE_STRIP, (0.012, 0.0, 0.0), colour)
    ring.points, ring.pose = _ring(estimate), bearing_pose(0.0, tilt=tilt)
    arrow = marker(header, "estimate", Marker.ARROW, (0.9, 0.03, 0.03), _ORANGE)
    arrow.pose = bearing_pose(estimate.azimuth, 0.0, estimate.elevation, tilt)
    arrow.color.a = 0.3 + 0.7 * float(estimate.confidence)
    arrow.action = Marker.ADD if estimate.active else Marker.DELETE
    markers = [ring, arrow]
    for source in estimate.sources:
        other = is_other_sound(source.speech)
        shape, colour = (Marker.CUBE, _GREY) if other else (Marker.SPHERE, _BLUE)
        ball = marker(header, "talkers", shape, (0.1, 0.1, 0.1), colour, id=source.id)
        ball.pose = source_pose(source, tilt)
        label = marker(header, "ids", Marker.TEXT_VIEW_FACING, (0.0, 0.0, 0.12), _WHITE)
        label.id, label.text = source.id, f"{source.id} (not speech)" if other else str(source.id)
        label.pose = source_pose(source, tilt, TALKER_DISTANCE + 0.15)
        markers += [ball, label]
    return MarkerArray(markers=markers)


def _ring(estimate: Estimate) -> list[Any]:
    posterior = estimate.posterior
    # The root keeps a weaker peak, such as the one behind the head, in sight.
    height = PEAK_HEIGHT * np.sqrt(posterior / posterior.max()) * estimate.active
    outline = (RING_RADIUS + height) * np.exp(1j * angles.grid(len(posterior)))
    return [Point(x=point.real, y=point.imag) for point in [*outline.tolist(), complex(outline[0])]]
