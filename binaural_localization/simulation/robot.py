"""A head on a servo in a scene: commands in, audio and neck angles out."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization.behaviour.motion import Motion, Waypoint
from binaural_localization.simulation.renderer import SceneRenderer
from binaural_localization.simulation.scene import Scene

JOINT = "neck_yaw"
TRAJECTORY_TOPIC = "neck_controller/joint_trajectory"
FORWARD_TOPIC = "neck_controller/commands"


@dataclass(frozen=True, eq=False)
class RenderedBlock:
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
        self._delayed = _background(scene, round(scene.audio_delay * scene.sample_rate))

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
        """From the time of its first waypoint, `motion` replaces whatever went before.

        As ros2_control's trajectory controller does with a joint that reports no velocity, it
        begins a trajectory at rest where the neck is, whatever that first waypoint says.
        """
        self._commands.append(motion)

    def advance(self) -> RenderedBlock:
        times = self._renderer.next_times()
        step = float(times[1] - times[0])
        reach = self.scene.neck.speed * step
        yaws = [self.yaw]
        for time, scripted in zip(times[1:], self.scene.neck.course.at(times[1:]), strict=True):
            while self._commands and self._commands[0].waypoints[0].time <= time:
                first, *rest = self._commands.popleft().waypoints
                self._motion = Motion((Waypoint(first.time, self.yaw), *rest) if rest else (first,))
            change = scripted - self.yaw
            if self._motion:
                change = self._motion.at(time).position - self.yaw
                # A servo stops; an exponential approach would whine for ever.
                if abs(change) > 1e-3:
                    change *= step / (step + self.scene.neck.lag)
            self.yaw = self._limited(self.yaw + float(min(max(change, -reach), reach)))
            yaws.append(self.yaw)
        self.time = float(times[-1])
        fresh = self._renderer.render(np.array(yaws))
        audio, self._delayed = np.split(np.concatenate([self._delayed, fresh]), [len(fresh)])
        return RenderedBlock(audio, times, np.array(yaws))

    def blocks(self) -> Iterator[RenderedBlock]:
        """The rest of the scene."""
        while not self.finished:
            yield self.advance()

    def _limited(self, yaw: float) -> float:
        return min(max(yaw, self.scene.neck.lowest), self.scene.neck.highest)


def _background(scene: Scene, frames: int) -> NDArray[np.float32]:
    """The room before the scene begins. Zeros would pass for a muted input."""
    if not frames:
        return np.zeros((0, 2), np.float32)
    before = SceneRenderer(replace(scene, talkers=(), seed=scene.seed + 1))
    still = np.zeros_like(before.next_times())
    return np.concatenate([before.render(still) for _ in range(0, frames, before.frames)])[:frames]
