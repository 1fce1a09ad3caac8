"""The localizer and the turner driving a simulated robot, as the nodes do but without ROS."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.behaviour.motion import Motion
from binaural_localization.behaviour.neck import Hindrance, Neck
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.turner import HeadTurner
from binaural_localization.localization.stamped import StampedEstimate, StampedLocalizer
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.model.model import Model
from binaural_localization.simulation.node_settings import (
    check_model,
    neck_settings,
    stream_settings,
)
from binaural_localization.simulation.robot import (
    JOINT,
    TILT_JOINT,
    RenderedBlock,
    SimulatedRobot,
)
from binaural_localization.simulation.scene import Scene


@dataclass(frozen=True)
class Driver:
    """How the audio and the neck's angle reach the nodes."""

    buffer: float | None = None
    """Seconds of audio in a message, if not one block."""
    arrival_delays: tuple[float, float] | None = None
    """For a driver that stamps on arrival: the least and most seconds after the last sample."""
    neck_sign: int = 1
    """-1 is a joint that turns the other way, unknown to the nodes."""
    command_type: str = "trajectory"
    tilt_sign: int = 1
    """-1 is the same fault in the tilt joint."""


@dataclass(frozen=True, eq=False)
class Step:
    block: RenderedBlock
    estimates: list[StampedEstimate]
    """Those that arrived by the block's end."""
    state: State | Hindrance
    commanded: bool
    attended: int | None
    """The id of the track that the head attends to."""
    tilt_problem: State | None


class _AudioLink:
    """Cuts blocks into a driver's messages, and holds each until it arrives."""

    def __init__(self, scene: Scene, driver: Driver, block_seconds: float) -> None:
        self._rate, self._delays = scene.sample_rate, driver.arrival_delays
        self._frames = round((driver.buffer or block_seconds) * self._rate)
        self._rng = np.random.default_rng(scene.seed)
        self._waiting = np.zeros((0, scene.microphones), np.float32)
        self._sent = 0
        self._on_the_way: deque[tuple[float, AudioChunk]] = deque()

    def arrivals(self, block: RenderedBlock) -> Iterator[AudioChunk]:
        """Take a block, and give what has arrived by its end."""
        self._waiting = np.concatenate([self._waiting, block.audio])
        while len(self._waiting) >= self._frames:
            samples, self._waiting = np.split(self._waiting, [self._frames])
            chunk = AudioChunk(samples, self._rate, self._sent / self._rate)
            self._sent += self._frames
            arrival = self._sent / self._rate
            if self._delays:
                arrival += self._rng.uniform(*self._delays)
                chunk = replace(chunk, stamp=arrival, on_arrival=True)
            self._on_the_way.append((arrival, chunk))
        while self._on_the_way and self._on_the_way[0][0] <= block.end + 1e-9:
            yield self._on_the_way.popleft()[1]


def run_closed_loop(
    scene: Scene,
    model: Model,
    turning: TurningSettings | None = None,
    stream: StreamSettings | None = None,
    driver: Driver | None = None,
    *,
    turn_head: bool = True,
) -> Iterator[Step]:
    """Each 40 ms of the scene. Without `turn_head` the neck keeps to the scene's own course."""
    check_model(scene, model)
    driver = driver or Driver()
    robot = SimulatedRobot(scene)
    stream = stream or stream_settings(scene)
    localizer = StampedLocalizer(model, stream)
    commands: list[tuple[Motion, ...]] = []
    settings = replace(
        neck_settings(scene),
        command_type=driver.command_type,
        command_rate_hz=1 / robot.block_seconds,
    )
    neck = Neck(settings, lambda: robot.time, lambda *motions: commands.append(motions))
    turner = HeadTurner(neck, localizer.head, turning, stream)
    turner.enable(turn_head)
    link = _AudioLink(scene, driver, robot.block_seconds)
    signs = {JOINT: driver.neck_sign, TILT_JOINT: driver.tilt_sign}
    for block in robot.blocks():
        for index in range(0, len(block.times), 2):
            time, pose = float(block.times[index]), block.pose(index)
            localizer.head.neck.add(time, driver.neck_sign * float(pose.yaw))
            if scene.tilt:
                localizer.head.tilt.add(time, driver.tilt_sign * float(pose.tilt))
        neck.observe({name: signs[name] * joint.position for name, joint in robot.joints.items()})
        localizer.set_speaking(block.speaking)
        turner.speaking = block.speaking
        estimates = [one for chunk in link.arrivals(block) for one in localizer.process(chunk)]
        for heard in estimates:
            turner.miswiring = heard.estimate.miswiring
            turner.hear(block.end, heard.stamp, heard.estimate.sources)
        turner.step(block.end)
        neck.gate.stream(block.end)
        for motions in commands:
            for name, motion in zip(settings.axes, motions, strict=True):
                robot.command(motion.scaled(signs[name]), name)
        commanded = bool(commands)
        yield Step(block, estimates, turner.state, commanded, turner.attended, turner.tilt_problem)
        commands.clear()
