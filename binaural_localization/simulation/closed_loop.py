"""The localizer and the turner driving a simulated robot, as the nodes do but without ROS."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from binaural_localization.audio.timeline import AudioChunk
from binaural_localization.behaviour.drive import Drive
from binaural_localization.behaviour.settings import NeckSettings, TurningSettings
from binaural_localization.behaviour.turner import HeadTurner, State
from binaural_localization.localization.stamped import (
    StampedEstimate,
    StampedLocalizer,
    StreamSettings,
)
from binaural_localization.model.model import Model
from binaural_localization.simulation.robot import (
    JOINT,
    TRAJECTORY_TOPIC,
    Block,
    SimulatedRobot,
)
from binaural_localization.simulation.scene import Neck, Scene


@dataclass(frozen=True)
class Driver:
    """How the audio and the neck's angle reach the nodes."""

    buffer: float | None = None
    """Seconds of audio in a message, if not one block."""
    arrival_delays: tuple[float, float] | None = None
    """For a driver that stamps on arrival: the least and most seconds after the last sample."""
    neck_sign: int = 1
    """-1 is a joint that turns the other way, unknown to the nodes."""


@dataclass(frozen=True, eq=False)
class Step:
    block: Block
    estimates: list[StampedEstimate]
    """Those that arrived by the block's end."""
    state: State
    commanded: bool


def neck_settings(neck: Neck) -> NeckSettings:
    """The profile of a scene's neck."""
    lowest, highest = math.degrees(neck.lowest), math.degrees(neck.highest)
    return NeckSettings(
        JOINT,
        lowest,
        highest,
        TRAJECTORY_TOPIC,
        neck_centre_deg=min(max(0.0, lowest), highest),
        max_speed_deg_s=min(max(math.degrees(neck.speed), 5.0), 720.0),
    )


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
    driver = driver or Driver()
    robot = SimulatedRobot(scene)
    localizer = StampedLocalizer(model, stream)
    neck = neck_settings(scene.neck)
    turner = HeadTurner(Drive(neck.limits), localizer.head, turning, centre=neck.centre)
    turner.enable(turn_head)
    rate, sent = scene.sample_rate, 0
    frames = round((driver.buffer or robot.block_seconds) * rate)
    waiting = np.zeros((0, 2), np.float32)
    on_the_way: deque[tuple[float, AudioChunk]] = deque()
    rng = np.random.default_rng(scene.seed)
    for block in robot.blocks():
        for time, yaw in zip(block.times[::2].tolist(), block.yaws[::2].tolist(), strict=True):
            localizer.head.neck.add(time, driver.neck_sign * yaw)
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
            if heard.estimate.active:
                turner.hear(block.end, heard.stamp, heard.estimate.posterior, model.azimuths)
        if motion := turner.step(block.end):
            robot.command(motion.scaled(driver.neck_sign))
        yield Step(block, estimates, turner.state, motion is not None)
