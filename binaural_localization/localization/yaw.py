"""The head's yaw in a fixed frame and its tilt, lately, from joint states and odometry."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from binaural_localization import angles
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.localization.mounting import TiltConvention

AUTO = "auto"
"""As a neck joint: the one whose name says that it turns the head."""
STALE_AFTER = 0.5
"""Seconds from the nearest sample at which a yaw is no longer known."""

_KEPT_SECONDS = 20.0
_KEPT_SAMPLES = 40_000
_JUMP_BACK = 1.0
_NECK_NAME = re.compile(r"(head|neck)_?(yaw|pan(?!el))|(yaw|pan)_?(head|neck)|head_1_joint", re.I)
_TILT_NAME = re.compile(r"(head|neck)_?(pitch|tilt)|(pitch|tilt)_?(head|neck)|head_2_joint", re.I)


class YawHistory:
    """One angle over the last seconds. Stamps are in seconds and yaws in radians."""

    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._yaws: list[float] = []

    def __bool__(self) -> bool:
        return bool(self._stamps)

    def clear(self) -> None:
        self._stamps.clear()
        self._yaws.clear()

    def add(self, stamp: float, yaw: float) -> None:
        """Samples out of order are dropped, and a jump back in time starts afresh."""
        stamps, yaws = self._stamps, self._yaws
        if not math.isfinite(yaw):
            return
        if stamps and stamp <= stamps[-1]:
            if stamp > stamps[-1] - _JUMP_BACK:
                return
            self.clear()
        yaws.append(yaws[-1] + angles.wrap(yaw - yaws[-1]) if yaws else yaw)
        stamps.append(stamp)
        if stamp - stamps[0] > 2 * _KEPT_SECONDS or len(stamps) > 2 * _KEPT_SAMPLES:
            old = max(bisect_right(stamps, stamp - _KEPT_SECONDS) - 1, len(stamps) - _KEPT_SAMPLES)
            del stamps[:old], yaws[:old]

    def at(self, stamp: float) -> float | None:
        """The yaw, not wrapped: interpolated, or carried a little past the newest sample."""
        stamps, yaws = self._stamps, self._yaws
        if not stamps or not stamps[0] - STALE_AFTER <= stamp <= stamps[-1] + STALE_AFTER:
            return None
        after = bisect_right(stamps, stamp)
        if after == 0:
            return yaws[0]
        before = after - 1
        if after == len(stamps):
            # The speed over at least 15 ms, since stamps close together make it noisy.
            before, after = max(0, bisect_right(stamps, stamps[-1] - 0.015) - 1), after - 1
            stamp = min(stamp, stamps[-1] + self._reach())
            if stamps[after] - stamps[before] < 0.015:
                return yaws[-1]
        share = (stamp - stamps[before]) / (stamps[after] - stamps[before])
        return yaws[before] + share * (yaws[after] - yaws[before])

    def is_behind(self, stamp: float) -> bool:
        """True if the sample for `stamp` is overdue, yet recent enough to be on its way."""
        return bool(self._stamps) and self._reach() < stamp - self._stamps[-1] <= STALE_AFTER

    def _reach(self) -> float:
        """How far to extrapolate: a little over the usual interval between samples."""
        recent = self._stamps[-5:]
        interval = (recent[-1] - recent[0]) / max(1, len(recent) - 1)
        return min(max(0.05, 1.25 * interval), 0.15)


class HeadYaw:
    """The neck's yaw on the base and the base's yaw in the world, from their ROS messages."""

    def __init__(
        self, neck_joint: str = "", neck_sign: float = 1.0, tilt: TiltConvention | None = None
    ) -> None:
        self.neck_joint = neck_joint
        self.neck = YawHistory()
        self.base = YawHistory()
        self.tilt = YawHistory()
        """Radians by which the head looks up. Empty unless a tilt joint is named."""
        self._tilting = tilt or TiltConvention()
        self._likely_tilt = ""
        self.joints_seen: set[str] = set()
        """Other joints' names, collected until the neck's is found."""
        self._sign = neck_sign

    def add_joint_state(self, message: Any, arrival: float) -> None:
        """Take a `sensor_msgs/JointState`. One without the neck is ignored."""
        names = message.name
        if not (self.neck or self._likely_tilt):
            self._likely_tilt = next(filter(_TILT_NAME.search, names), "")
        if self.neck_joint == AUTO:
            self.neck_joint = find_neck_joint(names) or AUTO
        if (position := _position(message, self._tilting.tilt_joint)) is not None:
            self.tilt.add(stamp_of(message, arrival), self._tilting.tilt_at(position))
        if (position := _position(message, self.neck_joint)) is not None:
            self.neck.add(stamp_of(message, arrival), self._sign * position)
        elif not self.neck and len(self.joints_seen) < 200:
            self.joints_seen.update(names)

    def add_odometry(self, message: Any, arrival: float) -> None:
        """Take a `nav_msgs/Odometry`."""
        self.base.add(stamp_of(message, arrival), quaternion_yaw(message.pose.pose.orientation))

    def describe(self, stamp: float) -> str:
        """Where the yaw at `stamp` comes from or, if from nowhere, why."""
        if self.neck.at(stamp) is not None:
            base = " and the odometry" if self.base.at(stamp) is not None else ""
            return f"Following the joint {self.neck_joint}{base}."
        if self.neck:
            reason = (
                f"{self.neck_joint} has no state within {STALE_AFTER} s of the audio's stamps "
                "(stopped, or on another clock)"
            )
        elif self.joints_seen:
            wanted = "no neck joint is named"
            if self.neck_joint not in ("", AUTO):
                wanted = f"there is no joint {self.neck_joint}"
            reason = f"{wanted} among {', '.join(sorted(self.joints_seen))}"
        else:
            reason = "there are no joint states" if self.neck_joint else "no neck joint is named"
        if self.base.at(stamp) is not None:
            return f"Following the odometry, with a still neck: {reason}."
        return f"Working as a still head: {reason}."

    def describe_tilt(self, stamp: float) -> str:
        """The same for the tilt. Empty where nothing suggests that the head tilts."""
        joint, likely = self._tilting.tilt_joint, self._likely_tilt
        if self.tilt.at(stamp) is not None:
            return f"Allowing for the tilt of {joint}."
        if self.tilt:
            return (
                f"The head keeps its last tilt: {joint} has no state within {STALE_AFTER} s of "
                "the audio's stamps (stopped, or on another clock)."
            )
        if joint:
            fix = f"Is it {likely}?" if likely not in ("", joint) else "Check its name."
            return f"The head counts as level: the tilt joint {joint} has no states. {fix}"
        return likely and (
            f"The head counts as level. If {likely} tilts it, set tilt_joint and tilt_sign."
        )


class YawFollower:
    """The neck's and the base's yaw together along one stream, from the base's first heading.

    It sums changes, so that joint states or odometry that appear or stop do not look like a turn.
    """

    def __init__(self, head: HeadYaw, on_head: bool = True) -> None:
        """Unless the microphones are `on_head`, the neck does not count."""
        self.base_turn = 0.0
        self.unseen_turn = 0.0
        """What the neck turned while its position was unknown, which `advance` leaves out."""
        self._head, self._on_head = head, on_head
        self._yaw: float | None = None
        self._neck: float | None = None
        self._base: float | None = None

    @property
    def yaw(self) -> float:
        """In full, at the last stamp."""
        return (self._yaw or 0.0) + self.unseen_turn

    def advance(self, stamp: float) -> float | None:
        """The yaw at `stamp`; None until there has been any."""
        neck = self._head.neck.at(stamp) if self._on_head else None
        base = self._head.base.at(stamp)
        if self._yaw is None:
            if neck is not None or base is not None:
                self._yaw = neck or 0.0
        else:
            if base is not None and self._base is not None:
                self._yaw += base - self._base
                self.base_turn += base - self._base
            if neck is not None and self._neck is not None:
                self._yaw += neck - self._neck
            elif neck is not None:
                self.unseen_turn = neck + self.base_turn - self._yaw
        self._neck, self._base = neck, base
        return self._yaw


def _position(message: Any, joint: str) -> float | None:
    if (
        joint
        and joint in message.name
        and (index := message.name.index(joint)) < len(message.position)
    ):
        return float(message.position[index])
    return None


def find_neck_joint(names: Sequence[str]) -> str | None:
    """The only joint that is named like a neck's yaw, if there is exactly one."""
    matches = [name for name in names if _NECK_NAME.search(name)]
    return matches[0] if len(matches) == 1 else None


def quaternion_yaw(q: Any) -> float:
    """Radians about the vertical axis, of a `geometry_msgs/Quaternion`."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
