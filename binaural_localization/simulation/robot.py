"""A head on a servo in a scene: commands in, audio and neck angles out."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.simulation.renderer import SceneRenderer
from binaural_localization.simulation.scene import Scene

JOINT = "neck_yaw"
TRAJECTORY_TOPIC = "neck_controller/joint_trajectory"
FORWARD_TOPIC = "neck_controller/commands"
SERVO_LAG = 0.03
"""Seconds: the time constant with which the neck follows its setpoint."""


@dataclass(frozen=True, eq=False)
class Block:
    """40 ms of a simulation."""

    audio: NDArray[np.float32]
    times: NDArray[np.float64]
    """Seconds from the scene's start, every 10 ms from the block's start to its end."""
    yaws: NDArray[np.float64]
    """The neck's angle at each of them."""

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


class SimulatedRobot:
    """The neck follows the scene's course until its first command, and keeps the scene's limits."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.time = 0.0
        self.yaw = self._limited(float(scene.neck.course.at(0.0)))
        self._renderer = SceneRenderer(scene)
        self._commands: deque[Motion] = deque()
        self._motion: Motion | None = None

    @property
    def block_seconds(self) -> float:
        return self._renderer.frames / self.scene.sample_rate

    @property
    def finished(self) -> bool:
        return self.time >= self.scene.duration - 1e-9

    def rewind(self) -> None:
        """Start the scene, and `time`, again. The neck goes on with what it was doing."""
        self._commands = deque(motion.delayed(-self.time) for motion in self._commands)
        self._motion = self._motion and self._motion.delayed(-self.time)
        self._renderer.rewind()
        self.time = 0.0

    def command(self, motion: Motion) -> None:
        """From the time of its first waypoint, `motion` replaces whatever went before."""
        self._commands.append(motion)

    def setpoint(self, time: float) -> Waypoint:
        """What the commands so far ask for at `time`, which is not in the past."""
        latest = self._commands[-1] if self._commands else self._motion
        return latest.at(time) if latest else Waypoint(time, self.yaw)

    def advance(self) -> Block:
        times = self._renderer.next_times()
        step = float(times[1] - times[0])
        reach = self.scene.neck.speed * step
        yaws = [self.yaw]
        for time, scripted in zip(times[1:], self.scene.neck.course.at(times[1:]), strict=True):
            while self._commands and self._commands[0].waypoints[0].time <= time:
                self._motion = self._commands.popleft()
            change = scripted - self.yaw
            if self._motion:
                change = self._motion.at(time).position - self.yaw
                # A servo stops; an exponential approach would whine for ever.
                if abs(change) > 1e-3:
                    change *= step / (step + SERVO_LAG)
            self.yaw = self._limited(self.yaw + float(min(max(change, -reach), reach)))
            yaws.append(self.yaw)
        self.time = float(times[-1])
        return Block(self._renderer.render(np.array(yaws)), times, np.array(yaws))

    def blocks(self) -> Iterator[Block]:
        """The rest of the scene."""
        while not self.finished:
            yield self.advance()

    def _limited(self, yaw: float) -> float:
        return min(max(yaw, self.scene.neck.lowest), self.scene.neck.highest)
