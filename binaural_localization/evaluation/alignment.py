"""The truth at each estimate of a track, from intervals or from a topic of poses."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.audio.recording import Event, Kind
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.errors import BinauralError
from binaural_localization.evaluation.track import Track
from binaural_localization.io.truth import Interval
from binaural_localization.localization.yaw import quaternion_yaw

MAX_TALKERS = 8
_POSE_REACH = 0.5
_NOT_THE_HEAD = re.compile(r"(.*/)?(map|odom|world|earth|base_link|base_footprint)")
_Vector = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Truth:
    azimuths: NDArray[np.float64]
    """(estimates, talkers) radians in the head's frame; NaN where fewer are speaking."""
    silent: NDArray[np.bool_]
    """Where nobody speaks. Where neither this nor an azimuth is set, the truth is unknown."""
    elevations: NDArray[np.float64]
    """Like `azimuths`, above the horizon; NaN also where they are not given."""
    other_sound: NDArray[np.bool_]
    """Where the truth has a sound that is not speech."""


def align_intervals(intervals: Sequence[Interval], track: Track) -> Truth:
    """Each estimate takes the intervals that hold the middle of its 40 ms."""
    middles = track.time - BLOCK_SECONDS / 2
    directions = np.full((2, len(middles), MAX_TALKERS), np.nan)
    talkers, other_sound = np.zeros(len(middles), int), np.zeros(len(middles), bool)
    for interval in intervals:
        rows = np.arange(*np.searchsorted(middles, [interval.start, interval.end]))
        if not interval.speech:
            other_sound[rows] = True
            continue
        if talkers[rows].max(initial=0) == MAX_TALKERS:
            raise _too_many(f"at {interval.start:g} s")
        directions[0, rows, talkers[rows]] = interval.azimuth
        if interval.elevation is not None:
            directions[1, rows, talkers[rows]] = interval.elevation
        talkers[rows] += 1
    azimuths, elevations = directions[..., : talkers.max(initial=1)]
    azimuths = angles.wrap(azimuths - track.head_yaw[:, None])
    return Truth(azimuths, talkers == 0, elevations.copy(), other_sound)


class PoseTruth:
    """Collects a pose topic. `frame` is `head`, `fixed`, or empty where the user did not say."""

    def __init__(self, frame: str = "") -> None:
        self._frame = frame
        self._stamps = array("d")
        self._counts = array("q")
        self._vectors = array("d")
        self._other_stamps, self._other_counts = array("d"), array("q")

    def add(self, event: Event) -> None:
        message = event.message
        if event.kind is Kind.OTHER_SOUNDS:
            self._other_stamps.append(stamp_of(message, event.arrival))
            self._other_counts.append(len(message.poses))
            return
        if (
            not self._frame
            and not self._stamps
            and _NOT_THE_HEAD.fullmatch(message.header.frame_id)
        ):
            raise BinauralError(
                f"The truth is in the frame {message.header.frame_id!r}, which is not the head's. "
                "If the head stands at that frame's origin and faces along its x axis with the "
                "neck at zero, add --truth-frame fixed. If not, record poses in the head's frame."
            )
        vectors = _vectors(message)
        if len(vectors) > MAX_TALKERS:
            raise _too_many("in one message")
        if all(math.isfinite(x + y) for x, y, _ in vectors):
            self._stamps.append(stamp_of(message, event.arrival))
            self._counts.append(len(vectors))
            self._vectors.extend(chain.from_iterable(vectors))

    def align(self, track: Track) -> Truth:
        """Each estimate takes the nearest message within 0.5 s. A lone message holds throughout."""
        if not self._stamps:
            return align_intervals([], track)
        stamps, counts = np.array(self._stamps), np.array(self._counts)
        bearings, elevations = self._directions(track)
        if self._frame != "fixed":
            # The head turns faster than a talker walks, so look up in the fixed frame.
            bearings += np.interp(stamps, track.stamp, np.unwrap(track.head_yaw))[:, None]
        nearest, known = _nearest(stamps, track)
        if not known.any():
            raise BinauralError(
                "The truth's stamps lie nowhere near the audio's. Record both on the same clock."
            )
        unknown = np.where(known, 0.0, np.nan)[:, None]
        azimuths = angles.wrap(bearings[nearest] - track.head_yaw[:, None]) + unknown
        silent = known & (counts[nearest] == 0)
        return Truth(azimuths, silent, elevations[nearest] + unknown, self._other_sound(track))

    def _other_sound(self, track: Track) -> NDArray[np.bool_]:
        if not self._other_stamps:
            return np.zeros(len(track.time), bool)
        nearest, known = _nearest(np.array(self._other_stamps), track)
        return np.asarray(known & (np.array(self._other_counts)[nearest] > 0))

    def _directions(self, track: Track) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(messages, talkers) azimuths and elevations, as a level head has them.

        A topic that never leaves the plane is taken to give no heights.
        """
        counts = np.array(self._counts)
        vectors = np.full((len(counts), counts.max(initial=1), 3), np.nan)
        given = np.arange(vectors.shape[1]) < counts[:, None]
        vectors[given] = np.reshape(self._vectors, (-1, 3))
        x, y, z = vectors.transpose(2, 0, 1)
        if not np.nan_to_num(z).any():
            return np.arctan2(y, x), np.full_like(z, np.nan)
        if self._frame != "fixed":
            tilt = np.interp(self._stamps, track.stamp, track.head_tilt)[:, None]
            unknown, vectors[..., 2] = 0 * z, np.nan_to_num(z)
            x, y, z = angles.tilted(vectors, -tilt).transpose(2, 0, 1)
            z = z + unknown
        return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def _nearest(
    stamps: NDArray[np.float64], track: Track
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """For each estimate: the index of the nearest message, and whether that is near enough."""
    order = np.argsort(stamps, kind="stable")
    midpoints = (stamps[order][1:] + stamps[order][:-1]) / 2
    nearest = order[np.searchsorted(midpoints, track.stamp)]
    return nearest, (abs(stamps[nearest] - track.stamp) <= _POSE_REACH) | (len(stamps) == 1)


def _vectors(message: Any) -> list[_Vector]:
    """Towards each talker."""
    if hasattr(message, "point"):
        return [(message.point.x, message.point.y, message.point.z)]
    if hasattr(message, "poses"):
        return [_towards(pose) for pose in message.poses]
    return [_towards(getattr(message.pose, "pose", message.pose))]


def _towards(pose: Any) -> _Vector:
    if pose.position.x or pose.position.y:
        return pose.position.x, pose.position.y, pose.position.z
    yaw = quaternion_yaw(pose.orientation)
    return math.cos(yaw), math.sin(yaw), math.nan


def _too_many(where: str) -> BinauralError:
    return BinauralError(
        f"The truth has over {MAX_TALKERS} talkers {where}. List only those who are speaking."
    )
