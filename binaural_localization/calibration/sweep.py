"""Self-calibration: where to turn the neck, what to ask for and when to record. No ROS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binaural_localization import angles
from binaural_localization.behaviour.joint import STILL
from binaural_localization.calibration.latency import measure_latency
from binaural_localization.calibration.listening import (
    STEP_SECONDS,
    ChunkBuffer,
    Procedure,
    TakeStore,
    YawChunk,
    next_window,
    record_source,
)
from binaural_localization.calibration.side_check import SWAPPED_EARS, SideCheck
from binaural_localization.calibration.sound import Array, polarity_of
from binaural_localization.calibration.takes import Take, channel_advice, source_in
from binaural_localization.calibration.verdict import degrees
from binaural_localization.errors import BinauralError
from binaural_localization.settings import setting

MARGIN = math.radians(2)
"""Kept from the neck's limits."""
NEAR = math.radians(8)
"""How far from its goal a neck may come to rest. The label is where it is, not the goal."""
STUCK_SECONDS = 4.0
LONGEST_TURN_SECONDS = 90.0
REAR_SECONDS = 120.0
MOST_MOUNTING = math.radians(20)
"""For two ears, whose opening needs a source to their side and one ahead of them."""


@dataclass(frozen=True)
class SweepSettings:
    step_deg: float = setting(
        "The widest step between two stops of the neck.", 20.0, unit="degrees", limits=(5, 45)
    )
    take_s: float = setting(
        "The least time to record at each stop. Pauses make it longer.",
        3.0,
        unit="s",
        limits=(1.5, 30),
    )
    settle_s: float = setting(
        "How long the neck must be still before a take.", 0.5, unit="s", limits=(0.2, 3)
    )
    rear: bool = setting("Sweep a second time with the source behind the robot.", False)


def stops(lowest: float, highest: float, step: float, reach: float) -> list[float]:
    """Yaws from the centre, from right to left and inside the limits. The centre is one."""
    sides = []
    for end in (max(lowest + MARGIN, -reach), min(highest - MARGIN, reach)):
        count = max(2, math.ceil(abs(end) / step - 1e-6))
        sides.append(np.linspace(0, end, count + 1)[1:].tolist())
    right = sides[0][::-1] if lowest < -3 * MARGIN else []
    return [*right, 0.0, *(sides[1] if highest > 3 * MARGIN else [])]


class Sweep:
    """Send `hear` all the audio, move the neck to `goal` and show `prompt`, until `finished`.

    Yaws count from the neck's centre. However it ends, the last goal is the centre.
    """

    def __init__(
        self,
        settings: SweepSettings,
        limits: tuple[float, float],
        store: TakeStore,
        mounting_yaw: float = 0.0,
        channels: Sequence[int] = (),
    ) -> None:
        """`channels` are what the user calls an array's microphones."""
        if len(channels) <= 2 and abs(mounting_yaw) > MOST_MOUNTING:
            raise BinauralError(
                f"The microphones face {degrees(mounting_yaw)} from the head's front. Calibrate "
                "with mounting_yaw_deg 0, taking 'ahead' and 'left' as the microphones' own."
            )
        reach = math.radians(90 if settings.rear else 150)
        self._stops = stops(*limits, math.radians(settings.step_deg), reach)
        if len(self._stops) < 3 or np.ptp(self._stops) < math.radians(30):
            raise BinauralError(
                "The neck's range is too small for a sweep. Record round the robot instead, with "
                "`binaural calibrate --topic audio`."
            )
        self.goal: float | None = None
        """None until the neck should first move."""
        self.prompt = "Waiting for audio and the neck's position."
        self.failure = ""
        self.finished = False
        self.side_check = SideCheck()
        self.notes: list[str] = []
        self.latency: float | None = None
        """Seconds by which the audio proved later than the yaws that came with it."""
        self._turns: list[ChunkBuffer] = []
        self._polarity, self._channels = np.ones(1), channels
        self._settings, self._store, self._mounting_yaw = settings, store, mounting_yaw
        self._front_delays: dict[float, Array] = {}
        self._procedure = self._run()
        next(self._procedure)

    def hear(self, chunk: YawChunk) -> None:
        if self.finished:
            return
        try:
            self._procedure.send(chunk)
        except StopIteration:
            self.finished = True
        except (BinauralError, OSError) as error:
            self.abandon(str(error))

    def abandon(self, reason: str) -> None:
        self.failure, self.finished = reason, True
        if self.goal is not None:
            self.goal, self.prompt = 0.0, "The sweep cannot go on. Returning to the centre."

    def _run(self) -> Procedure[None]:
        while (yaw := (yield).yaw) is None:
            pass
        if abs(yaw) > NEAR / 2:
            self.prompt = "Turning to the centre."
            yield from self._turn(0.0)
        yield from self._open()
        self._turns.clear()
        yield from self._sweep(self._stops, 0.0)
        self.latency = measure_latency(self._turns, self._front_delays, self._polarity)
        if self._settings.rear and (yield from self._wait_for_rear()):
            yield from self._sweep(self._stops[::-1], math.pi)
        self.goal, self.prompt = 0.0, "The sweep is done. The sound can stop."

    def _open(self) -> Procedure[None]:
        buffer, side_check = ChunkBuffer(), self.side_check
        self.prompt = _FROM_THE_LEFT
        while not side_check.ahead():
            analysis = yield from next_window(buffer)
            window = buffer.audio, buffer.sample_rate
            side_check.hear(analysis)
            if side_check.floor is analysis.floor:
                quietest = window
            self.prompt = _FROM_THE_LEFT if side_check.side is None else _FROM_AHEAD
            if advice := channel_advice(*window, self._channels):
                self.prompt += f" {advice}"
        if side_check.swapped:
            raise BinauralError(SWAPPED_EARS)
        self._store.keep_background(*quietest)

    def _sweep(self, yaws: list[float], bearing: float) -> Procedure[None]:
        # Where the source has pauses, a steady sound is a fan or a servo that holds the head.
        floor = self.side_check.floor if self.side_check.steady else None
        arc = "Behind" if bearing else "Ahead"
        for number, goal in enumerate(yaws, 1):
            self.prompt = f"{arc}, stop {number} of {len(yaws)}. Keep the sound going."
            for _ in range(3):
                yield from self._turn(goal)
                buffer = yield from record_source(self._settings.take_s, floor)
                if (yaw := _still_yaw(buffer)) is not None:
                    break
            else:
                raise BinauralError(
                    f"The neck does not stay still at {degrees(goal)}. Stop whatever else "
                    "commands it, such as head_turner or the robot's idle movements."
                )
            if (source := source_in(buffer.hear(), floor)) is None:
                raise BinauralError(
                    f"No clear sound was heard for {buffer.seconds:.0f} s. Keep the source going "
                    "until the head is back at its centre, louder than the room but not clipping."
                )
            if not bearing:
                self._polarity = polarity_of([source])
                self._front_delays[goal] = source.delays(self._polarity)
            azimuth = angles.wrap(bearing - yaw - self._mounting_yaw)
            self._store.keep(Take(degrees(azimuth), azimuth, buffer.audio, buffer.sample_rate))

    def _wait_for_rear(self) -> Procedure[bool]:
        """Ahead and behind sound alike to a centred head. To a turned one they change sides."""
        self.prompt = _FROM_BEHIND
        turned = min(self._stops[::-1], key=lambda yaw: abs(abs(yaw) - math.pi / 4))
        ahead = self._front_delays[0.0]
        # What two ears' delay is ahead, it is behind too. An array's change their sign.
        centre = ahead if len(ahead) == 1 else 0 * ahead
        front, behind = self._front_delays[turned] - centre, centre - ahead

        def changed_sides() -> bool:
            delays = self.side_check.standing()
            return delays is not None and (delays - centre) @ front < -0.4 * front @ front

        steps = round(REAR_SECONDS / STEP_SECONDS)
        for goal, arrived in (
            (turned, changed_sides),
            (0.0, lambda: self.side_check.stands_at(behind)),
        ):
            yield from self._turn(goal)
            self.side_check.forget_place()
            buffer = ChunkBuffer()
            while not arrived():
                self.side_check.follow((yield from next_window(buffer)))
                if (steps := steps - 1) < 0:
                    self.notes.append("No source was heard behind, so only the front is measured.")
                    return False
        return True

    def _turn(self, goal: float) -> Procedure[None]:
        """Until the neck has rested near `goal` for the settling time."""
        self.goal = goal
        self._turns.append(buffer := ChunkBuffer())
        rest, rested, elapsed = math.inf, 0.0, 0.0
        while abs(rest - goal) > NEAR or rested < self._settings.settle_s:
            chunk = yield
            buffer.add(chunk)
            elapsed += chunk.seconds
            if chunk.yaw is not None and abs(chunk.yaw - rest) < STILL:
                rested += chunk.seconds
            else:
                rest, rested = math.inf if chunk.yaw is None else chunk.yaw, 0.0
            if rested > STUCK_SECONDS or elapsed > LONGEST_TURN_SECONDS:
                raise BinauralError(
                    f"The neck does not come to rest at {degrees(goal)} from its centre. Check "
                    "that its motors are on, that nothing blocks it, and its limits."
                )


def _still_yaw(buffer: ChunkBuffer) -> float | None:
    """The yaw throughout the buffer, if there is just one."""
    yaws = [chunk.yaw for chunk in buffer.chunks if chunk.yaw is not None]
    if len(yaws) < len(buffer.chunks) or np.ptp(yaws) > 2 * STILL:
        return None
    return float(np.mean(yaws))


_FROM_THE_LEFT = "Speak for two seconds from the robot's own left, about a metre from its head."
_FROM_AHEAD = (
    "Now speak, or start the loudspeaker, straight ahead of the robot, and keep going. "
    "A steady noise that was on from the start must be switched off and on again."
)
_FROM_BEHIND = "Now go straight behind the robot, or put the loudspeaker there, and keep going."
