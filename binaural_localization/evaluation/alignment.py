"""The truth at each estimate of a track, from intervals or from a topic of poses."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.audio.recording import Event
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.errors import BinauralError
from binaural_localization.evaluation.track import Track
from binaural_localization.evaluation.turns import STEP
from binaural_localization.io.truth import Interval
from binaural_localization.localization.yaw import quaternion_yaw

MAX_TALKERS = 8
_POSE_REACH = 0.5
_NOT_THE_HEAD = re.compile(r"(.*/)?(map|odom|world|earth|base_link|base_footprint)")


@dataclass(frozen=True, eq=False)
class Truth:
    azimuths: NDArray[np.float64]
    """(estimates, talkers) radians in the head's frame; NaN where fewer are speaking."""
    silent: NDArray[np.bool_]
    """Where nobody speaks. Where neither this nor an azimuth is set, the truth is unknown."""


def align_intervals(intervals: Sequence[Interval], track: Track) -> Truth:
    """Each estimate takes the intervals that hold the middle of its 40 ms."""
    middles = track.time - STEP / 2
    azimuths = np.full((len(middles), MAX_TALKERS), np.nan)
    talkers = np.zeros(len(middles), int)
    for interval in intervals:
        rows = np.arange(*np.searchsorted(middles, [interval.start, interval.end]))
        if talkers[rows].max(initial=0) == MAX_TALKERS:
            raise _too_many(f"at {interval.start:g} s")
        azimuths[rows, talkers[rows]] = interval.azimuth
        talkers[rows] += 1
    used = azimuths[:, : talkers.max(initial=1)]
    return Truth(angles.wrap(used - track.head_yaw[:, None]), talkers == 0)


class PoseTruth:
    """Collects a pose topic. `frame` is `head`, `fixed`, or empty where the user did not say."""

    def __init__(self, frame: str = "") -> None:
        self._frame = frame
        self._stamps = array("d")
        self._counts = array("q")
        self._bearings = array("d")

    def add(self, event: Event) -> None:
        message = event.message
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
        bearings = _bearings(message)
        if len(bearings) > MAX_TALKERS:
            raise _too_many("in one message")
        if all(map(math.isfinite, bearings)):
            self._stamps.append(stamp_of(message, event.arrival))
            self._counts.append(len(bearings))
            self._bearings.extend(bearings)

    def align(self, track: Track) -> Truth:
        """Each estimate takes the nearest message within 0.5 s. A lone message holds throughout."""
        if not self._stamps:
            return align_intervals([], track)
        stamps, counts = np.array(self._stamps), np.array(self._counts)
        bearings = np.full((len(stamps), counts.max(initial=1)), np.nan)
        bearings[np.arange(bearings.shape[1]) < counts[:, None]] = self._bearings
        if self._frame != "fixed":
            # The head turns faster than a talker walks, so look up in the fixed frame.
            bearings += np.interp(stamps, track.stamp, np.unwrap(track.head_yaw))[:, None]
        order = np.argsort(stamps, kind="stable")
        midpoints = (stamps[order][1:] + stamps[order][:-1]) / 2
        nearest = order[np.searchsorted(midpoints, track.stamp)]
        known = (abs(stamps[nearest] - track.stamp) <= _POSE_REACH) | (len(stamps) == 1)
        if not known.any():
            raise BinauralError(
                "The truth's stamps lie nowhere near the audio's. Record both on the same clock."
            )
        azimuths = angles.wrap(bearings[nearest] - track.head_yaw[:, None])
        return Truth(np.where(known[:, None], azimuths, np.nan), known & (counts[nearest] == 0))


def _bearings(message: Any) -> list[float]:
    if hasattr(message, "point"):
        return [math.atan2(message.point.y, message.point.x)]
    if hasattr(message, "poses"):
        poses = message.poses
    else:
        poses = [getattr(message.pose, "pose", message.pose)]
    return [
        math.atan2(pose.position.y, pose.position.x)
        if pose.position.x or pose.position.y
        else quaternion_yaw(pose.orientation)
        for pose in poses
    ]


def _too_many(where: str) -> BinauralError:
    return BinauralError(
        f"The truth has over {MAX_TALKERS} talkers {where}. List only those who are speaking."
    )
