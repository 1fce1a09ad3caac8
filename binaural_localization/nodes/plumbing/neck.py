"""A real neck, for any node that moves one: its joint states in, its controller's commands out."""

import math
import time
from collections import deque
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from binaural_localization.audio.ros_messages import message_class
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.behaviour.motion import Motion
from binaural_localization.behaviour.neck import Hindrance, Neck
from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.errors import BinauralError
from binaural_localization.localization.mounting import TiltConvention
from binaural_localization.localization.yaw import STALE_AFTER, HeadYaw
from binaural_localization.nodes.plumbing import clock, neck_messages
from binaural_localization.nodes.plumbing.diagnostics import ERROR, OK, WARN, Report
from binaural_localization.nodes.plumbing.polling import take_stamped
from binaural_localization.nodes.plumbing.yaw_input import YawInput

_LEVELS = {Hindrance.GIVING_WAY: OK, Hindrance.NOT_FOLLOWING: WARN}


class _Joints(HeadYaw):
    """The head's yaw and tilt over time, passing each joint state on to the neck."""

    def __init__(self, node: Node, neck: Neck) -> None:
        settings = neck.settings
        tilt = settings if isinstance(settings, TiltConvention) else None
        super().__init__(settings.neck_joint, settings.neck_sign, tilt)
        self._node, self._neck = node, neck

    def add_joint_state(self, message: Any, arrival: float) -> None:
        super().add_joint_state(message, arrival)
        age = clock.now(self._node) - stamp_of(message, arrival)
        self._neck.observe(dict(zip(message.name, message.position, strict=False)), age)


class NeckTopics:
    """Joins a `Neck` to its robot. Nothing but the neck's gate publishes a command."""

    def __init__(self, node: Node, settings: NeckSettings) -> None:
        self._node, self._settings = node, settings
        self._simulated = node.get_parameter("use_sim_time").value
        self._latest, self._rewound = 0.0, 0.0
        self.neck = Neck(settings, self._steady_time, self._send)
        self.head = _Joints(node, self.neck)
        self._yaw_input = YawInput(node, self.head)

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
        self._ours: deque[Any] = deque(maxlen=4 * qos_profile_sensor_data.depth)
        self._commands = node.create_subscription(
            command_type, settings.command_topic, self._on_command, qos_profile_sensor_data
        )
        period = 1 / settings.command_rate_hz
        self._stream = (
            node.create_timer(period, self._send_setpoint)
            if self._simulated
            else clock.steady_timer(node, period, self._send_setpoint)
        )
        self._stream.cancel()

    def poll(self) -> None:
        """Bring `head` and `neck` up to date. `problem` does that itself."""
        self._yaw_input.poll()
        self._take_commands()

    def problem(self) -> Report | None:
        """Why the neck cannot be commanded now, if so."""
        self.poll()
        hindrance = self.neck.check()
        if hindrance is Hindrance.UNKNOWN:
            return Report(WARN, self._missing())
        if not self.has_controller:
            return Report(
                WARN,
                f"No controller listens on {self._publisher.topic_name}. "
                "Start it, or check command_topic and command_type.",
            )
        return Report(_LEVELS.get(hindrance, ERROR), hindrance.value) if hindrance else None

    @property
    def has_controller(self) -> bool:
        """Whether anything but this node's own subscription listens to the commands."""
        return bool(self._publisher.get_subscription_count() > 1)

    def keep_streaming(self) -> None:
        """Call it after moving the neck. The timer sleeps between motions, to save its wake-ups."""
        if self._settings.period and self.neck.is_moving and self._stream.is_canceled():
            self._stream.reset()

    def close(self) -> None:
        """Brake, and see the braking out: nothing will be spinning to send its setpoints."""
        self.neck.stop()
        if self._settings.period and (left := self.neck.gate.end - self.neck.clock()) > 0:
            for _ in range(math.ceil(left / self._settings.period)):
                time.sleep(self._settings.period)
                self.neck.gate.stream(self.neck.clock())

    def _missing(self) -> str:
        joint, unknown = self._settings.neck_joint, self.neck.unknown
        if not self.head.neck:
            if seen := ", ".join(sorted(self.head.joints_seen)):
                return f"There is no joint {joint} in joint_states. Set neck_joint: {seen}."
            return "Waiting for joint_states. Start the robot's driver, or remap the topic."
        if joint not in unknown:
            if not (tilt := [name for name in unknown if name in self._settings.axes]):
                return (
                    f"Cannot hold {', '.join(unknown)}: not in joint_states. Check command_joints."
                )
            return f"Cannot tilt {tilt[0]}: it has no recent joint state. Check tilt_joint."
        return (
            f"{joint} has no state within {STALE_AFTER} s of now. "
            "Check its driver, the clocks and use_sim_time."
        )

    def _steady_time(self) -> float:
        """The neck moves in real time, whatever is done to the system's clock."""
        if not self._simulated:
            return time.monotonic()
        self._rewound += max(self._latest - (now := clock.now(self._node)), 0.0)
        self._latest = now
        return now + self._rewound

    def _send(self, *motions: Motion) -> None:
        self._ours.append(neck_messages.command(self._settings, motions, self.neck.held))
        self._publisher.publish(self._ours[-1])

    def _send_setpoint(self) -> None:
        self._take_commands()
        self.neck.gate.stream(self.neck.clock())
        if not self.neck.gate.is_moving(self.neck.clock()):
            self._stream.cancel()

    def _take_commands(self) -> None:
        """The executor may run their callback only after one of ours has overwritten them."""
        for message, _ in take_stamped(self._commands):
            self._on_command(message)

    def _on_command(self, message: Any) -> None:
        seconds = neck_messages.duration(self._settings, message)
        if seconds is not None and message not in self._ours:
            self.neck.overruled(seconds)
