"""A head on servos in a scene: commands in, audio and neck angles out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization.behaviour.motion import Motion
from binaural_localization.simulation.joint import SimulatedJoint
from binaural_localization.simulation.pose import Pose
from binaural_localization.simulation.renderer import SceneRenderer
from binaural_localization.simulation.scene import NeckJoint, Scene, Timetable

JOINT = "neck_yaw"
TILT_JOINT = "neck_tilt"
"""Positive lifts the face."""
TRAJECTORY_TOPIC = "neck_controller/joint_trajectory"
FORWARD_TOPIC = "neck_controller/commands"
_LOCKED = NeckJoint(0.0, 0.0)


@dataclass(frozen=True, eq=False)
class RenderedBlock:
    """40 ms of a simulation."""

    audio: NDArray[np.float32]
    """(frames, microphones). `Scene.stream` lays them out as the device does."""
    times: NDArray[np.float64]
    """Seconds from the scene's start, every 10 ms from the block's start to its end."""
    yaws: NDArray[np.float64]
    """The neck's angle at each of them."""
    tilts: NDArray[np.float64]
    speaking: bool
    """The robot speaks in some of it."""

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def yaw(self) -> float:
        """At the end."""
        return float(self.yaws[-1])

    @property
    def tilt(self) -> float:
        """At the end."""
        return float(self.tilts[-1])

    def pose(self, index: int = -1) -> Pose:
        """The neck at one of `times`."""
        return Pose(float(self.yaws[index]), float(self.tilts[index]))


class SimulatedRobot:
    """Its neck has both joints. In a scene without a tilt, that one is locked level."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.time = 0.0
        self.joints = {
            JOINT: SimulatedJoint(scene.neck),
            TILT_JOINT: SimulatedJoint(scene.tilt or _LOCKED),
        }
        self._renderer = SceneRenderer(scene)
        self._own_voice = Timetable(scene.own_voice)
        self._delayed = _background(scene, round(scene.audio_delay * scene.sample_rate))

    @property
    def yaw(self) -> float:
        return self.joints[JOINT].position

    @property
    def tilt(self) -> float:
        return self.joints[TILT_JOINT].position

    @property
    def block_seconds(self) -> float:
        return self._renderer.frames / self.scene.sample_rate

    @property
    def finished(self) -> bool:
        return self.time >= self.scene.duration - 1e-9

    @property
    def speaking(self) -> bool:
        return bool(self._own_voice.at(self.time))

    def rewind(self) -> None:
        """Start the scene, and `time`, again. The neck goes on with what it was doing."""
        for joint in self.joints.values():
            joint.delay(-self.time)
        self._renderer.rewind()
        self.time = 0.0

    def command(self, motion: Motion, joint: str = JOINT) -> None:
        self.joints[joint].command(motion)

    def advance(self) -> RenderedBlock:
        times = self._renderer.next_times()
        yaws, tilts = (self.joints[name].advance(times) for name in (JOINT, TILT_JOINT))
        start, self.time = float(times[0]), float(times[-1])
        fresh = self._renderer.render(yaws, tilts)
        audio, self._delayed = np.split(np.concatenate([self._delayed, fresh]), [len(fresh)])
        speaking = bool(self._own_voice.during(start, self.time))
        return RenderedBlock(audio, times, yaws, tilts, speaking)

    def blocks(self) -> Iterator[RenderedBlock]:
        """The rest of the scene."""
        while not self.finished:
            yield self.advance()


def _background(scene: Scene, frames: int) -> NDArray[np.float32]:
    """The room before the scene begins. Zeros would pass for a muted input."""
    if not frames:
        return np.zeros((0, scene.microphones), np.float32)
    empty = replace(scene, talkers=(), sounds=(), televisions=(), own_voice=(), seed=scene.seed + 1)
    before = SceneRenderer(empty)
    still = np.zeros_like(before.next_times())
    return np.concatenate([before.render(still) for _ in range(0, frames, before.frames)])[:frames]
