"""A real neck, for any node that moves one: its joint states in, its controller's commands out."""

import math
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from binaural_localization.audio.ros_messages import message_class
from binaural_localization.behaviour.drive import SLACK, Drive
from binaural_localization.behaviour.motion import Motion
from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.errors import BinauralError
from binaural_localization.localization.yaw import STALE_AFTER, HeadYaw
from binaural_localization.nodes.plumbing import clock, neck_messages
from binaural_localization.nodes.plumbing.yaw_input import YawInput

HELD_STALE_AFTER = 2.0


class _Joints(HeadYaw):
    """The head's yaw, and the positions of the controller's other joints."""

    def __init__(self, settings: NeckSettings) -> None:
        super().__init__(settings.neck_joint, settings.neck_sign)
        self._names = [joint for joint in settings.joints if joint != settings.neck_joint]
        self._arrivals: dict[str, float] = {}
        self.others: dict[str, float] = {}

    def add_joint_state(self, message: Any, arrival: float) -> None:
        super().add_joint_state(message, arrival)
        for name, position in zip(message.name, message.position, strict=False):
            if name in self._names and math.isfinite(position):
                self.others[name], self._arrivals[name] = position, arrival

    def unknown(self, now: float) -> list[str]:
        ages = {name: now - self._arrivals.get(name, -math.inf) for name in self._names}
        return [name for name, age in ages.items() if age > HELD_STALE_AFTER]


class Neck:
    """Angles here are yaws: radians, left positive, whatever the joint's own sign."""

    def __init__(self, node: Node, settings: NeckSettings) -> None:
        self.settings = settings
        self.head = _Joints(settings)
        streamed = settings.command_type != "trajectory"
        self.drive = Drive(settings.limits, 3 / settings.command_rate_hz if streamed else math.inf)
        self._node = node
        self._held: dict[str, float] = {}

        type_name = neck_messages.COMMAND_TYPES[settings.command_type]
        if (command_type := message_class(type_name)) is None:
            raise BinauralError(
                f"command_type {settings.command_type} needs {type_name}, which is not installed. "
                f"Install {type_name.split('/')[0]} and source its workspace."
            )
        try:
            self._publisher = node.create_publisher(command_type, settings.command_topic, 10)
        except InvalidTopicNameException as error:
            raise BinauralError(f"command_topic is not a topic's name. {error}") from None
        self._stream = node.create_timer(1 / settings.command_rate_hz, self._send_setpoint)
        self._stream.cancel()
        self.poll = YawInput(node, self.head).poll
        """Brings `head` up to date. `yaw` and `problem` do that themselves."""

    def now(self) -> float:
        return clock.now(self._node)

    @property
    def yaw(self) -> float | None:
        """None unless this and every joint that is to be held have a recent state."""
        self.poll()
        return None if self.head.unknown(self.now()) else self.head.neck.at(self.now())

    def problem(self) -> str:
        """Why the neck cannot be commanded now; empty if it can."""
        self.poll()
        joint = self.settings.neck_joint
        if not self.head.neck:
            seen = ", ".join(sorted(self.head.joints_seen))
            if seen:
                return f"There is no joint {joint} in joint_states. Set neck_joint: {seen}."
            return "Waiting for joint_states. Start the robot's driver, or remap the topic."
        if self.head.neck.at(self.now()) is None:
            return (
                f"{joint} has no state within {STALE_AFTER} s of now. "
                "Check its driver, the clocks and use_sim_time."
            )
        if unknown := self.head.unknown(self.now()):
            return f"Cannot hold {', '.join(unknown)}: not in joint_states. Check command_joints."
        if not self._publisher.get_subscription_count():
            return (
                f"No controller listens on {self._publisher.topic_name}. "
                "Start it, or check command_topic and command_type."
            )
        return ""

    def move_to(self, yaw: float, pace: float = 1.0) -> Motion | None:
        """Turn there, or to the limit. None, and nothing sent, while `yaw` is unknown."""
        if (measured := self.yaw) is None:
            return None
        motion = self.drive.go(self.now(), measured, yaw, pace)
        self.play(motion)
        return motion

    def play(self, motion: Motion) -> None:
        """Send `drive`'s newest motion. Nothing more is sent once it has ended."""
        for joint, position in self.head.others.items():
            # Holding a joint at its measured position each time would let it sag step by step.
            if abs(position - self._held.get(joint, math.inf)) > SLACK:
                self._held[joint] = position
        if self.settings.command_type == "trajectory":
            joint_motion = motion.scaled(self.settings.neck_sign)
            self._publisher.publish(
                neck_messages.trajectory(self.settings, joint_motion, self._held)
            )
        elif self._stream.is_canceled():
            self._stream.reset()

    def stop(self) -> None:
        """Brake, if a motion is under way."""
        if motion := self.drive.stop(self.now()):
            self.play(motion)

    def _send_setpoint(self) -> None:
        now = self.now()
        yaw = self.drive.setpoint(now)
        if yaw is not None:
            position = self.settings.neck_sign * yaw
            self._publisher.publish(neck_messages.setpoint(self.settings, position, self._held))
        if not self.drive.is_moving(now):
            self._stream.cancel()
