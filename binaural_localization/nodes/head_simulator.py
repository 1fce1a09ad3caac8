"""A robot's microphones and neck, simulated in real time from a scene."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from binaural_localization.audio.ros_messages import build_header
from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.nodes.plumbing import clock
from binaural_localization.nodes.plumbing.audio_topics import AudioOutput
from binaural_localization.nodes.plumbing.diagnostics import OK, Diagnostics, Report
from binaural_localization.nodes.plumbing.markers import bearing_pose, marker
from binaural_localization.nodes.plumbing.neck_messages import read_trajectory
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters
from binaural_localization.settings import setting
from binaural_localization.simulation.robot import (
    FORWARD_TOPIC,
    JOINT,
    TRAJECTORY_TOPIC,
    RenderedBlock,
    SimulatedRobot,
)
from binaural_localization.simulation.scene_file import read_scene

MOST_LATE = 0.25
"""Seconds behind the clock past which the scene pauses, and leaves a gap in the stamps."""
TALKER_DISTANCE = 1.4
_GREEN = (0.2, 0.8, 0.3)


@dataclass(frozen=True)
class HeadSimulatorParameters:
    scene: str = setting("A scene's YAML file, or the name of a shipped one.", "demo")
    loop: bool = setting("Play the scene again at its end. False exits there.", True)
    frame_id: str = setting("The frame of the part that has the microphones.", "head_link")
    message_type: str = setting("The audio's message type. Empty: the best installed.", "")


class HeadSimulatorNode(ConfigurableNode):
    """The scene starts over when something first subscribes to the audio."""

    def __init__(self, **options: Any) -> None:
        super().__init__("head_simulator", **options)
        self.parameters = Parameters(self, HeadSimulatorParameters)
        given = self.parameters.current
        self.robot = SimulatedRobot(read_scene(given.scene))
        self.begun = self.finished = False
        self.origin = clock.now(self)
        """The clock's time at the scene's start."""
        self._audio = AudioOutput(self, given.message_type, 50, given.frame_id)
        self._audio.describe(np.zeros((0, 2), np.float32), self.robot.scene.sample_rate)
        self._joints = self.create_publisher(JointState, "joint_states", 50)
        self._truth = self.create_publisher(PoseArray, "truth", 10)
        self._markers = self.create_publisher(MarkerArray, "sound/markers", 10)
        self.create_subscription(JointTrajectory, TRAJECTORY_TOPIC, self._on_trajectory, 10)
        self.create_subscription(Float64MultiArray, FORWARD_TOPIC, self._on_setpoint, 10)
        # Twice a block, so that none waits long after its end.
        self.create_timer(self.robot.block_seconds / 2, self._tick)
        Diagnostics(self, self._report, "simulated")

    def _tick(self) -> None:
        robot, now = self.robot, clock.now(self)
        if not -MOST_LATE < now - self.origin - robot.time < MOST_LATE:
            self.origin = now - robot.time
        if not self.begun and self._audio.publisher.get_subscription_count():
            self.begun = True
            self._rewind()
        while self.origin + robot.time + robot.block_seconds <= now and not self.finished:
            block = robot.advance()
            self._publish(block)
            if robot.finished and self.begun and not self.parameters.current.loop:
                self.finished = True
            elif robot.finished:
                self._rewind()

    def _rewind(self) -> None:
        self.origin += self.robot.time
        self.robot.rewind()

    def _on_trajectory(self, message: Any) -> None:
        start = Waypoint(self._command_time(), self.robot.yaw)
        if motion := read_trajectory(message, JOINT, start):
            self.robot.command(motion)
        else:
            self.get_logger().error(f"Rejected a trajectory: it needs positions for {JOINT}.")

    def _on_setpoint(self, message: Any) -> None:
        if len(message.data) == 1 and math.isfinite(message.data[0]):
            self.robot.command(Motion((Waypoint(self._command_time(), message.data[0]),)))
        else:
            self.get_logger().error(f"Rejected a command: it needs one position, for {JOINT}.")

    def _command_time(self) -> float:
        ahead = clock.now(self) - self.origin - self.robot.time
        return self.robot.time + min(max(ahead, 0.0), MOST_LATE)

    def _publish(self, block: RenderedBlock) -> None:
        frame, rate = self.parameters.current.frame_id, self.robot.scene.sample_rate
        end = self.origin + block.end
        state = JointState(header=build_header(end, ""), name=[JOINT], position=[block.yaw])
        self._joints.publish(state)
        self._audio.publish(block.audio, rate, self.origin + block.start)
        azimuths = self.robot.scene.azimuths(block.end, block.yaw)
        poses = [bearing_pose(azimuth, TALKER_DISTANCE) for azimuth in azimuths]
        header = build_header(end, frame)
        if self._truth.get_subscription_count():
            self._truth.publish(PoseArray(header=header, poses=poses))
        if poses and self._markers.get_subscription_count():
            balls = marker(header, "true talker", Marker.SPHERE_LIST, (0.14, 0.14, 0.14), _GREEN)
            balls.points = [pose.position for pose in poses]
            self._markers.publish(MarkerArray(markers=[balls]))

    def _report(self) -> Report:
        values = {"scene_time_s": f"{self.robot.time:.1f}"}
        return Report(OK, f"Playing the scene {self.parameters.current.scene}.", values)
