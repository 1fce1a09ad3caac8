"""Motions as the messages of each kind of neck controller, and back. All in joint positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from binaural_localization.audio.ros_messages import build_live, build_time
from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.behaviour.settings import NeckSettings

COMMAND_TYPES = {
    "trajectory": "trajectory_msgs/msg/JointTrajectory",
    "forward": "std_msgs/msg/Float64MultiArray",
    "naoqi": "naoqi_bridge_msgs/msg/JointAnglesWithSpeed",
}


def command(neck: NeckSettings, motions: Sequence[Motion], held: Mapping[str, float]) -> Any:
    """What the neck's gate has let through for each of its axes, as it is."""
    axes = zip(neck.axes.items(), motions, strict=True)
    moved = {joint: motion.scaled(axis.sign) for (joint, axis), motion in axes}
    if neck.command_type == "trajectory":
        return _trajectory(neck, moved, held)
    return _setpoint(neck, _row(neck, {**held, **{j: one.goal for j, one in moved.items()}}))


def duration(neck: NeckSettings, message: Any) -> float | None:
    """Seconds for which a command keeps the controller busy. None if it is for other joints."""
    if neck.command_type == "naoqi" and not set(message.joint_names) & set(neck.joints):
        return None
    if neck.command_type == "trajectory" and message.points:
        return _seconds(message.points[-1])
    return 0.0


def _trajectory(neck: NeckSettings, moved: Mapping[str, Motion], held: Mapping[str, float]) -> Any:
    """To start on arrival (a zero stamp), from the controller's own state."""
    start, *times = (waypoint.time for waypoint in moved[neck.neck_joint].waypoints)
    points = []
    for index, time in enumerate(times, 1):
        states = {joint: Waypoint(time, position) for joint, position in held.items()}
        states |= {joint: motion.waypoints[index] for joint, motion in moved.items()}
        since = build_time(time - start)
        points.append(
            build_live(
                "trajectory_msgs/msg/JointTrajectoryPoint",
                positions=_row(neck, {joint: x.position for joint, x in states.items()}),
                velocities=_row(neck, {joint: x.velocity for joint, x in states.items()}),
                time_from_start=build_live(
                    "builtin_interfaces/msg/Duration", sec=since.sec, nanosec=since.nanosec
                ),
            )
        )
    return build_live(COMMAND_TYPES["trajectory"], joint_names=list(neck.joints), points=points)


def _setpoint(neck: NeckSettings, positions: Any) -> Any:
    """One position a joint, for a controller that does not interpolate."""
    if neck.command_type == "forward":
        return build_live(COMMAND_TYPES["forward"], data=positions)
    return build_live(
        COMMAND_TYPES["naoqi"],
        joint_names=list(neck.joints),
        joint_angles=positions.astype(np.float32),
        speed=float(np.float32(min(1.0, neck.max_speed_deg_s / neck.naoqi_full_speed_deg_s))),
        relative=0,
    )


def read_trajectory(message: Any, joint: str, start: Waypoint) -> Motion | None:
    """One joint's motion from `start`, or None where a controller would reject the message."""
    if joint not in message.joint_names or not message.points:
        return None
    index, count = message.joint_names.index(joint), len(message.joint_names)
    waypoints = [start]
    for point in message.points:
        if len(point.positions) != count or len(point.velocities) not in (0, count):
            return None
        time = start.time + _seconds(point)
        velocity = point.velocities[index] if len(point.velocities) else 0.0
        waypoints.append(Waypoint(time, point.positions[index], velocity))
    table = np.array(waypoints[1:])
    if not np.isfinite(table).all() or table[0, 0] < start.time or any(np.diff(table[:, 0]) <= 0):
        return None
    return Motion(tuple(waypoints))


def _seconds(point: Any) -> float:
    return float(point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec)


def _row(neck: NeckSettings, values: Mapping[str, float]) -> Any:
    return np.array([values[joint] for joint in neck.joints], float)
