"""The simulator, the localizer and the head turner in one process, and a node that watches them."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2

from binaural_localization import angles
from binaural_localization.audio.timeline import stamp_of
from binaural_localization.errors import BinauralError
from binaural_localization.localization.yaw import YawHistory
from binaural_localization.nodes.head_simulator import HeadSimulatorNode
from binaural_localization.nodes.head_turner import HeadTurnerNode
from binaural_localization.nodes.localizer import LocalizerNode
from binaural_localization.nodes.plumbing.isolation import isolate
from binaural_localization.nodes.plumbing.parameters import overrides
from binaural_localization.nodes.plumbing.session import Session
from binaural_localization.nodes.plumbing.talker_cloud import sources_in
from binaural_localization.simulation.demo_log import Place, Snapshot, snapshot_of
from binaural_localization.simulation.node_settings import node_parameters
from binaural_localization.simulation.scene import Scene
from binaural_localization.tracking.source import is_other_sound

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
        self._cloud: Any = None
        self.create_subscription(LaserScan, "sound/posterior_stamped", self._on_scan, 10)
        self.create_subscription(PointCloud2, "sound/talkers", self._on_cloud, 10)
        self.create_timer(FRAME_SECONDS, self._look)

    def _on_scan(self, message: Any) -> None:
        self._scan = message

    def _on_cloud(self, message: Any) -> None:
        self._cloud = message

    def _look(self) -> None:
        robot = self._simulator.robot
        if not self._simulator.begun:
            return
        self.played += (robot.time - self._scene_time) % robot.scene.duration
        self._scene_time = robot.time
        now = self._simulator.origin + robot.time
        self._yaws.add(now, robot.yaw)
        snapshot = snapshot_of(robot, self._turner.turner.state.value)
        self._show(self._with_hearing(snapshot, now), self.played)

    def _with_hearing(self, snapshot: Snapshot, now: float) -> Snapshot:
        """With the posterior, and the track at its peak."""
        scan, scene = self._scan, self._simulator.robot.scene
        sources = (self._cloud and sources_in(self._cloud)) or []
        if not (scan and sources and now - stamp_of(scan, now) < HEARD_FOR):
            return snapshot

        def yaw_at(message: Any) -> float:
            return scene.on_head * (self._yaws.at(stamp_of(message, now)) or 0.0)

        posterior = np.array(scan.intensities, np.float32)
        peak = yaw_at(scan) + scan.angle_min + scan.angle_increment * int(posterior.argmax())
        yaw = yaw_at(self._cloud)
        source = min(sources, key=lambda source: angles.distance(yaw + source.azimuth, peak))
        # The head has turned a little since it heard this.
        steps = (yaw_at(scan) - snapshot.head.bearing) / scan.angle_increment
        return replace(
            snapshot,
            heard=Place(
                angles.wrap(yaw + source.azimuth), source.elevation if scene.tilt else None
            ),
            not_speech=is_other_sound(source.speech),
            posterior=np.roll(posterior, round(steps)),
        )


def run_demo(scene_name: str, scene: Scene, model: str, duration: float, show: Show) -> None:
    """Play `duration` seconds on loopback, or until Ctrl-C. `scene` is `scene_name`, as read."""
    isolate()
    parameters = node_parameters(scene)
    # The display says what the nodes are doing, and their log would tear it.
    with Session(["--ros-args", "--log-level", "fatal", "--disable-external-lib-logs"]) as session:

        def add(node: Callable[..., Any], **values: Any) -> Any:
            return session.add(node(namespace=NAMESPACE, parameter_overrides=overrides(**values)))

        add(LocalizerNode, model=model, **parameters["localizer"])
        turner = add(HeadTurnerNode, **parameters["head_turner"])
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
