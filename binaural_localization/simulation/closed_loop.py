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
from binaural_localization.localization.stamped import (
    StampedEstimate,
    StampedLocalizer,
    StreamSettings,
)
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


@dataclass(frozen=True, eq=False)
class Step:
    block: RenderedBlock
    estimates: list[StampedEstimate]
    """Those that arrived by the block's end."""
    state: State | Hindrance
    commanded: bool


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
    commands: list[Motion] = []
    settings = replace(
        neck_settings(scene),
        command_type=driver.command_type,
        command_rate_hz=1 / robot.block_seconds,
    )
    neck = Neck(settings, lambda: robot.time, commands.append)
    turner = HeadTurner(neck, localizer.head, turning, stream)
    turner.enable(turn_head)
    rate, sent = scene.sample_rate, 0
    frames = round((driver.buffer or robot.block_seconds) * rate)
    waiting = np.zeros((0, scene.microphones), np.float32)
    on_the_way: deque[tuple[float, AudioChunk]] = deque()
    rng = np.random.default_rng(scene.seed)
    for block in robot.blocks():
        for index in range(0, len(block.times), 2):
            time, pose = float(block.times[index]), block.pose(index)
            localizer.head.neck.add(time, driver.neck_sign * float(pose.yaw))
            if scene.tilt:
                localizer.head.tilt.add(time, driver.tilt_sign * float(pose.tilt))
        neck.observe(
            {JOINT: driver.neck_sign * block.yaw, TILT_JOINT: driver.tilt_sign * block.tilt}
        )
        localizer.set_speaking(block.speaking)
        waiting = np.concatenate([waiting, block.audio])
        estimates = []
        while len(waiting) >= frames:
            chunk = AudioChunk(waiting[:frames], rate, sent / rate)
            waiting, sent = waiting[frames:], sent + frames
            arrival = sent / rate
            if driver.arrival_delays:
                arrival += rng.uniform(*driver.arrival_delays)
                chunk = replace(chunk, stamp=arrival, on_arrival=True)
            on_the_way.append((arrival, chunk))
        while on_the_way and on_the_way[0][0] <= block.end + 1e-9:
            estimates += localizer.process(on_the_way.popleft()[1])
        for heard in estimates:
            turner.miswiring = heard.estimate.miswiring
            turner.hear(block.end, heard.stamp, heard.estimate.sources)
        turner.step(block.end)
        neck.gate.stream(block.end)
        for motion in commands:
            robot.command(motion.scaled(driver.neck_sign))
        yield Step(block, estimates, turner.state, bool(commands))
        commands.clear()
