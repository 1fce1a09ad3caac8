"""The simulator, the localizer and the head turner in one process, and a node that watches them."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from binaural_localization.audio.timeline import stamp_of
from binaural_localization.errors import BinauralError
from binaural_localization.localization.yaw import YawHistory, quaternion_yaw
from binaural_localization.nodes.head_simulator import HeadSimulatorNode
from binaural_localization.nodes.head_turner import HeadTurnerNode
from binaural_localization.nodes.localizer import LocalizerNode
from binaural_localization.nodes.plumbing.isolation import isolate
from binaural_localization.nodes.plumbing.parameters import overrides
from binaural_localization.nodes.plumbing.session import Session
from binaural_localization.simulation.closed_loop import neck_settings
from binaural_localization.simulation.demo_log import Snapshot
from binaural_localization.simulation.scene import Scene

NAMESPACE = "demo"
FRAME_SECONDS = 0.08
HEARD_FOR = 0.3
CONNECT_SECONDS = 30.0

Show = Callable[[Snapshot, float], None]
"""Takes each snapshot, and the seconds played so far."""


class _Watcher(Node):
    def __init__(self, simulator: HeadSimulatorNode, turner: HeadTurnerNode, show: Show) -> None:
        super().__init__("watcher", namespace=NAMESPACE)
        self.played = 0.0
        self._simulator, self._turner, self._show = simulator, turner, show
        self._scene_time = 0.0
        self._yaws = YawHistory()
        self._scan: Any = None
        self._direction: Any = None
        self.create_subscription(LaserScan, "sound/posterior_stamped", self._on_scan, 10)
        self.create_subscription(PoseWithCovarianceStamped, "sound/direction", self._on_pose, 10)
        self.create_timer(FRAME_SECONDS, self._look)

    def _on_scan(self, message: Any) -> None:
        self._scan = message

    def _on_pose(self, message: Any) -> None:
        self._direction = message

    def _look(self) -> None:
        robot = self._simulator.robot
        if not self._simulator.begun:
            return
        self.played += (robot.time - self._scene_time) % robot.scene.duration
        self._scene_time = robot.time
        now = self._simulator.origin + robot.time
        self._yaws.add(now, robot.yaw)
        bearing = posterior = None
        if self._scan and self._direction and now - stamp_of(self._scan, now) < HEARD_FOR:
            yaw = robot.scene.on_head * (self._yaws.at(stamp_of(self._direction, now)) or 0.0)
            # The head has turned a little since it heard this.
            steps = (yaw - robot.yaw) / self._scan.angle_increment
            posterior = np.roll(np.array(self._scan.intensities, np.float32), round(steps))
            bearing = yaw + quaternion_yaw(self._direction.pose.pose.orientation)
        talkers = robot.scene.bearings(robot.time)
        doing = self._turner.turner.state.value
        self._show(Snapshot(robot.time, robot.yaw, talkers, bearing, posterior, doing), self.played)


def run_demo(scene_name: str, scene: Scene, model: str, duration: float, show: Show) -> None:
    """Play `duration` seconds on loopback, or until Ctrl-C. `scene` is `scene_name`, as read."""
    isolate()
    neck = {name: x for name, x in asdict(neck_settings(scene)).items() if x is not None}
    # The display says what the nodes are doing, and their log would tear it.
    with Session(["--ros-args", "--log-level", "fatal", "--disable-external-lib-logs"]) as session:

        def add(node: Callable[..., Any], **parameters: Any) -> Any:
            return session.add(
                node(namespace=NAMESPACE, parameter_overrides=overrides(**parameters))
            )

        part = "head" if scene.on_head else "body"
        add(LocalizerNode, model=model, microphones_on=part)
        turner = add(HeadTurnerNode, **neck, microphones_on=part)
        simulator = add(HeadSimulatorNode, scene=scene_name)
        watcher = session.add(_Watcher(simulator, turner, show))
        deadline = time.monotonic() + CONNECT_SECONDS
        session.spin(until=lambda: simulator.begun or time.monotonic() > deadline)
        if not (simulator.begun or session.interrupted):
            raise BinauralError(
                "The demo's nodes did not find each other. "
                "Check that the loopback interface is up and that no firewall drops UDP on it."
            )
        session.spin(until=lambda: watcher.played >= duration - FRAME_SECONDS)
