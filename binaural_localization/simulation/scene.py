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
from binaural_localization.simulation.pose import Direction, Pose

TRUTH_TOPIC, OTHER_SOUNDS_TOPIC = "truth", "other_sounds"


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
    """Metres. It only places the sound among the walls, unless it is the robot's own voice."""

    @property
    def end(self) -> float:
        return self.start + self.duration

    def direction(self, times: ArrayLike) -> Direction:
        return Direction(self.course.at(times), self.elevation)


class Timetable:
    """Sounds by the time at which they play."""

    def __init__(self, sounds: tuple[Sound, ...]) -> None:
        self.sounds = sounds
        self._starts = np.array([sound.start for sound in sounds])
        self._ends = np.array([sound.end for sound in sounds])

    def during(self, start: float, end: float) -> list[Sound]:
        overlapping = np.flatnonzero((self._starts <= end) & (start < self._ends))
        return [self.sounds[index] for index in overlapping]

    def at(self, time: float) -> list[Sound]:
        return self.during(time, time)


@dataclass(frozen=True)
class Failure:
    """A microphone, counted from 0, that hears nothing from `start` to `end`."""

    microphone: int
    start: float = 0.0
    end: float = math.inf
    hiss_db: float | None = None
    """The level of the white noise that it gives instead. None is zeros."""


@dataclass(frozen=True)
class StreamLayout:
    """Which of a device's `width` channels each microphone is."""

    channels: tuple[int, ...]
    width: int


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
    """A simulated joint, in radians: to the left for the yaw, and upwards for the tilt."""

    lowest: float = -math.pi / 2
    highest: float = math.pi / 2
    speed: float = math.radians(120)
    course: Course = Course.fixed(0.0)  # noqa: RUF009
    """What it does until it is given a command."""
    lag: float = 0.03
    """Seconds: the time constant with which it follows its setpoint."""

    def limited(self, position: float) -> float:
        return min(max(position, self.lowest), self.highest)


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything needed to render what a robot hears. The same scene gives the same samples."""

    head: HeadResponses
    """Of two to eight microphones. Its sample rate is the scene's."""
    duration: float
    talkers: tuple[Sound, ...] = ()
    noises: tuple[Sound, ...] = ()
    """Sounds that nobody should turn to, and that the truth leaves out: fans, clicks, doors."""
    room: Room | None = None
    servo: Servo | None = None
    neck: NeckJoint = NeckJoint()
    diffuse_noise_db: float | None = None
    microphone_noise_db: float = -75.0
    """White, and independent in each microphone."""
    seed: int = 0
    files: tuple[Path, ...] = ()
    """What it was read from: its own file, its recordings and its head."""
    walls: tuple[Wall, ...] = ()
    on_head: bool = True
    """Whether the neck turns the microphones."""
    audio_delay: float = 0.0
    """Seconds by which the audio is later than its stamps say."""
    tilt: NeckJoint | None = None
    """Carried by the yaw joint. None: the head stays level."""
    sounds: tuple[Sound, ...] = ()
    """Household sounds and music, which the truth has as not speech."""
    televisions: tuple[Sound, ...] = ()
    """Speech that is nobody's. A radio is one too."""
    own_voice: tuple[Sound, ...] = ()
    """From the robot's loudspeaker, whose direction is in the frame of `loudspeaker_on`."""
    loudspeaker_on: str = "head"
    """Or "body"."""
    failures: tuple[Failure, ...] = ()
    layout: StreamLayout | None = None
    """None: the device sends the microphones alone, in their order."""
    array_model: str = ""
    """The name of the model for these microphones, where they are an array's."""

    @property
    def sample_rate(self) -> int:
        return self.head.sample_rate

    @property
    def microphones(self) -> int:
        return self.head.microphones

    @property
    def stream_channels(self) -> int:
        return self.layout.width if self.layout else self.microphones

    @cached_property
    def turns(self) -> Timetable:
        """The talkers."""
        return Timetable(self.talkers)

    @cached_property
    def distractors(self) -> Timetable:
        """What has a name and a place, and is no person: household sounds and televisions."""
        return Timetable(self.sounds + self.televisions)

    @cached_property
    def speech(self) -> Timetable:
        """The talkers and televisions."""
        return Timetable(self.talkers + self.televisions)

    @cached_property
    def other_sounds(self) -> Timetable:
        return Timetable(self.sounds)

    def bearings(self, time: float) -> list[float]:
        """Where the talkers are whose turn it is at `time`."""
        return [angles.wrap(float(talker.course.at(time))) for talker in self.turns.at(time)]

    def microphones_at(self, neck: Pose) -> Pose:
        """The pose of the part that has the microphones."""
        return neck if self.on_head else Pose()

    def heard_from(self, sound: Sound, time: float, neck: Pose) -> tuple[float, float]:
        """A sound's azimuth and elevation in the frame of that part."""
        azimuth, elevation = self.microphones_at(neck).seen(sound.direction(time))
        return angles.wrap(float(azimuth)), float(elevation)

    def truth(self, time: float, neck: Pose) -> dict[str, list[tuple[float, float]]]:
        """The same of all speech at `time`, and of other sounds if the scene has any, by topic."""
        others = {OTHER_SOUNDS_TOPIC: self.other_sounds} if self.sounds else {}
        return {
            topic: [self.heard_from(sound, time, neck) for sound in timetable.at(time)]
            for topic, timetable in {TRUTH_TOPIC: self.speech, **others}.items()
        }

    def stream(self, audio: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, microphones) as the device sends it. Its other channels carry their mean."""
        if self.layout is None:
            return audio
        stream = np.repeat(audio.mean(axis=1, keepdims=True), self.layout.width, axis=1)
        stream[:, self.layout.channels] = audio
        return stream
