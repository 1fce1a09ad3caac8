"""A robot's microphones and neck, simulated in real time from a scene."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray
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
from binaural_localization.simulation.pose import Pose
from binaural_localization.simulation.robot import (
    FORWARD_TOPIC,
    JOINT,
    TILT_JOINT,
    TRAJECTORY_TOPIC,
    RenderedBlock,
    SimulatedRobot,
)
from binaural_localization.simulation.scene import OTHER_SOUNDS_TOPIC, TRUTH_TOPIC
from binaural_localization.simulation.scene_file import read_scene

MOST_LATE = 0.25
"""Seconds behind the clock past which the scene pauses, and leaves a gap in the stamps."""
TALKER_DISTANCE = 1.4
_LOOKS = {
    TRUTH_TOPIC: ("true talker", Marker.SPHERE_LIST, (0.14, 0.14, 0.14), (0.2, 0.8, 0.3)),
    OTHER_SOUNDS_TOPIC: ("true sound", Marker.CUBE_LIST, (0.12, 0.12, 0.12), (0.6, 0.4, 0.8)),
}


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
        scene = read_scene(given.scene)
        self.robot = SimulatedRobot(scene)
        self.begun = self.finished = False
        self.origin = clock.now(self)
        """The clock's time at the scene's start."""
        self._audio = AudioOutput(self, given.message_type, 50, given.frame_id)
        self._audio.describe(np.zeros((0, scene.stream_channels), np.float32), scene.sample_rate)
        self._joints = self.create_publisher(JointState, "joint_states", 50)
        self._truth = {
            topic: self.create_publisher(PoseArray, topic, 10) for topic in scene.truth(0.0, Pose())
        }
        # Its false would end another's true, so a robot that never speaks says nothing.
        self._speaking = (
            self.create_publisher(Bool, "sound/speaking", 10) if scene.own_voice else None
        )
        self._told: tuple[bool, int] | None = None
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
        time = self._command_time()
        motions = {
            name: motion
            for name, joint in self.robot.joints.items()
            if (motion := read_trajectory(message, name, Waypoint(time, joint.position)))
        }
        if not motions or motions.keys() != self.robot.joints.keys() & message.joint_names:
            self.get_logger().error(
                f"Rejected a trajectory: it needs positions for {JOINT}, {TILT_JOINT} or both."
            )
            return
        for name, motion in motions.items():
            self.robot.command(motion, name)

    def _on_setpoint(self, message: Any) -> None:
        if len(message.data) not in (1, 2) or not all(map(math.isfinite, message.data)):
            self.get_logger().error(
                f"Rejected a command: it needs a position for {JOINT}, and may have a second, "
                f"for {TILT_JOINT}."
            )
            return
        for name, position in zip(self.robot.joints, message.data, strict=False):
            self.robot.command(Motion((Waypoint(self._command_time(), position),)), name)

    def _command_time(self) -> float:
        ahead = clock.now(self) - self.origin - self.robot.time
        return self.robot.time + min(max(ahead, 0.0), MOST_LATE)

    def _publish(self, block: RenderedBlock) -> None:
        scene, end = self.robot.scene, self.origin + block.end
        joints = {"name": [JOINT, TILT_JOINT], "position": [block.yaw, block.tilt]}
        self._joints.publish(JointState(header=build_header(end, ""), **joints))
        self._tell_speaking(block.speaking)
        self._audio.publish(scene.stream(block.audio), scene.sample_rate, self.origin + block.start)
        drawn = self._markers.get_subscription_count()
        if drawn or any(truth.get_subscription_count() for truth in self._truth.values()):
            self._publish_truth(block, build_header(end, self.parameters.current.frame_id))

    def _tell_speaking(self, speaking: bool) -> None:
        """At each change, and again for a subscriber that comes late."""
        if self._speaking:
            told, self._told = self._told, (speaking, self._speaking.get_subscription_count())
            if told != self._told:
                self._speaking.publish(Bool(data=speaking))

    def _publish_truth(self, block: RenderedBlock, header: Any) -> None:
        markers = []
        for topic, directions in self.robot.scene.truth(block.end, block.pose()).items():
            poses = [bearing_pose(azimuth, TALKER_DISTANCE, up) for azimuth, up in directions]
            self._truth[topic].publish(PoseArray(header=header, poses=poses))
            if poses:
                markers.append(marker(header, *_LOOKS[topic], points=[x.position for x in poses]))
        if markers:
            self._markers.publish(MarkerArray(markers=markers))

    def _report(self) -> Report:
        values = {"scene_time_s": f"{self.robot.time:.1f}"}
        return Report(OK, f"Playing the scene {self.parameters.current.scene}.", values)
