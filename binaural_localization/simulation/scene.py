"""What happens round a simulated robot. Bearings are in the room: zero is the neck's centre."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.settings import setting
from binaural_localization.settings_file import Section


@dataclass(frozen=True)
class Course:
    """An angle over time: straight lines between moments, held before and after them."""

    times: tuple[float, ...]
    angles: tuple[float, ...]
    """Radians, not wrapped, so that a course can go right round."""

    @classmethod
    def fixed(cls, angle: float) -> Course:
        return cls((0.0,), (angle,))

    def at(self, times: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(times, float), self.times, self.angles))


@dataclass(frozen=True, eq=False)
class Sound:
    """A mono signal, looped to fill its time, from somewhere in the room."""

    signal: NDArray[np.floating[Any]]
    """At the head's sample rate. Its own level does not matter."""
    course: Course
    start: float
    duration: float
    level_db: float = -30.0
    """RMS in dBFS at the ears, with its reverberation, averaged over all directions."""
    name: str = ""
    elevation: float = 0.0
    """Radians above ear level."""
    distance: float = 1.5
    """Metres. It only places the sound among the walls."""

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass(frozen=True)
class Room(Section):
    rt60_s: float = setting("The reverberation time.", 0.3, limits=(0.05, 3))
    direct_to_reverberant_db: float = setting("Lower is further away.", 6.0, limits=(-20, 60))


@dataclass(frozen=True, kw_only=True)
class Wall(Section):
    """An endless plane near the head, which gives each sound one echo. By default it is plaster."""

    distance_m: float = setting(
        "From the head to the wall's nearest point.", unit="m", limits=(0.1, 20)
    )
    azimuth_deg: float = setting("Of that point.", 0.0, unit="degrees", limits=(-360, 360))
    elevation_deg: float = setting("Above ear level.", 0.0, unit="degrees", limits=(-90, 90))
    absorption: float = setting("The share of energy it takes.", 0.05, limits=(0, 1))


@dataclass(frozen=True, kw_only=True)
class Servo(Section):
    """The neck's own noise: heard only while it turns, and at `level_db` at its top speed."""

    level_db: float = setting("RMS at the ears.", -40.0, unit="dBFS", limits=(-120, 0))
    azimuth_deg: float = setting("In the head's frame.", 150.0, unit="degrees", limits=(-360, 360))


@dataclass(frozen=True)
class NeckJoint:
    """The simulated joint."""

    lowest: float = -math.pi / 2
    highest: float = math.pi / 2
    speed: float = math.radians(120)
    course: Course = Course.fixed(0.0)  # noqa: RUF009
    """What it does until it is given a command."""
    lag: float = 0.03
    """Seconds: the time constant with which it follows its setpoint."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything needed to render what two ears hear. The same scene gives the same samples."""

    head: HeadResponses
    """Its sample rate is the scene's."""
    duration: float
    talkers: tuple[Sound, ...] = ()
    noises: tuple[Sound, ...] = ()
    """Sounds that nobody should turn to: fans, clicks, doors."""
    room: Room | None = None
    servo: Servo | None = None
    neck: NeckJoint = NeckJoint()
    diffuse_noise_db: float | None = None
    microphone_noise_db: float = -75.0
    """White, and independent in each ear."""
    seed: int = 0
    files: tuple[Path, ...] = ()
    """What it was read from: its own file, its recordings and its head."""
    walls: tuple[Wall, ...] = ()
    on_head: bool = True
    """Whether the neck turns the microphones."""
    audio_delay: float = 0.0
    """Seconds by which the audio is later than its stamps say."""

    @property
    def sample_rate(self) -> int:
        return self.head.sample_rate

    def talking(self, start: float, end: float) -> list[int]:
        """The indices of the talkers whose turn overlaps that time."""
        starts, ends = self._turns
        return list(np.flatnonzero((starts <= end) & (start < ends)).tolist())

    def bearings(self, time: float) -> list[float]:
        """Where the talkers are whose turn it is at `time`."""
        courses = (self.talkers[index].course for index in self.talking(time, time))
        return [angles.wrap(float(course.at(time))) for course in courses]

    def azimuths(self, time: float, neck: float) -> list[float]:
        """The same in the frame of the part that has the microphones, with the neck at that yaw."""
        return [angles.wrap(bearing - neck * self.on_head) for bearing in self.bearings(time)]

    @cached_property
    def _turns(self) -> NDArray[np.float64]:
        return np.array([(talker.start, talker.end) for talker in self.talkers]).reshape(-1, 2).T
