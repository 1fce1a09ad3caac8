"""The fields of a scene file, in the file's own units. docs/simulation.md lists them."""

import math
from dataclasses import dataclass
from typing import Any

from binaural_localization.audio.channels import MICROPHONE_LIMITS
from binaural_localization.audio.timebase import RATE_LIMITS
from binaural_localization.catalog import GEOMETRIES
from binaural_localization.errors import BinauralError
from binaural_localization.settings import setting
from binaural_localization.settings_file import Section
from binaural_localization.simulation.scene import NeckJoint, Room, Scene, Servo, Sound, Wall

MAX_SECONDS = 86_400
MAX_SOUNDS = 2000
MAX_COURSE_POINTS = 500
MAX_PER_MINUTE = 60
MAX_WALLS = 6
MAX_FAILURES = 16
PROGRAMME = "programme"
"""The name of the sound that a television plays unless it is given another."""

Angle = float | dict[float, float]
"""Degrees, or degrees by the second at which they are reached."""


def _level(default: float | None) -> Any:
    return setting("RMS at the ears.", default, unit="dBFS", limits=(-120, 0))


def _seconds(description: str, default: float | None, least: float = 0) -> Any:
    return setting(description, default, unit="s", limits=(least, MAX_SECONDS))


def _degrees(description: str, *default: Any, entries: tuple[int, int] | None = None) -> Any:
    return setting(description, *default, unit="degrees", limits=(-360, 360), entries=entries)


def _course(*default: float) -> Any:
    return _degrees("An angle, or {seconds: degrees}.", *default, entries=(1, MAX_COURSE_POINTS))


def _elevation(default: float = 0.0) -> Any:
    return setting("Above ear level.", default, unit="degrees", limits=(-90, 90))


def _sounds(description: str) -> Any:
    return setting(description, (), entries=(0, MAX_SOUNDS))


def _recording(*default: str) -> Any:
    return setting("An audio file, or the name of a shipped or synthetic sound.", *default)


@dataclass(frozen=True, kw_only=True)
class PlayFields(Section):
    sound: str = _recording()
    start_s: float = _seconds("When it begins.", 0.0)
    duration_s: float | None = _seconds("A shorter recording loops.", None, least=0.001)
    from_s: float = _seconds("Where in the recording to begin.", 0.0)
    level_db: float = _level(Sound.level_db)


@dataclass(frozen=True, kw_only=True)
class SoundFields(PlayFields):
    azimuth_deg: Angle = _course()
    elevation_deg: float = _elevation()
    distance_m: float = setting(
        "It only places the sound among the walls.", Sound.distance, unit="m", limits=(0.1, 20)
    )


@dataclass(frozen=True, kw_only=True)
class TelevisionFields(SoundFields):
    """Without a `duration_s` it stays on to the scene's end."""

    sound: str = _recording(PROGRAMME)
    level_db: float = _level(-36.0)


@dataclass(frozen=True, kw_only=True)
class LoudspeakerFields(Section):
    says: tuple[PlayFields, ...] = setting(
        "A list of sounds, such as [{sound: commands, start_s: 2}].", entries=(1, MAX_SOUNDS)
    )
    fixed_to: str = setting("The part that carries it.", "head", choices=("head", "body"))
    azimuth_deg: float = _degrees("From the microphones, in that part's frame.", 0.0)
    elevation_deg: float = _elevation(-40.0)
    distance_m: float = setting("From the microphones' centre.", 0.15, unit="m", limits=(0.03, 1))


@dataclass(frozen=True, kw_only=True)
class FailureFields(Section):
    microphone: int = setting(
        "Counted from 0, in the head's order.", limits=(0, MICROPHONE_LIMITS[1] - 1)
    )
    start_s: float = _seconds("When it dies.", 0.0)
    duration_s: float | None = _seconds("Unset: for good.", None, least=0.001)
    hiss_db: float | None = setting(
        "The noise that it gives instead. Unset: zeros.", None, unit="dBFS", limits=(-120, 0)
    )


@dataclass(frozen=True)
class HeadFields(Section):
    radius_m: float | None = setting("Of a sphere.", None, limits=GEOMETRIES["sphere"][1:])
    spacing_m: float | None = setting("Of a bare pair.", None, limits=GEOMETRIES["pair"][1:])
    ears_deg: tuple[float, ...] = _degrees("Left and right.", (90, -90), entries=(2, 2))
    gains_db: tuple[float, ...] = setting(
        "Left and right.", (0, 0), limits=(-120, 120), entries=(2, 2)
    )

    def __post_init__(self) -> None:
        if self.spacing_m and (self.radius_m or "ears_deg" in self.nodes):
            raise BinauralError("head is a bare pair (spacing_m) or a sphere (radius_m), not both.")
        if not self.spacing_m and not self.radius_m:
            raise BinauralError("head has no radius_m. Add it, or spacing_m for a bare pair.")


@dataclass(frozen=True)
class NeckFields(Section):
    limits_deg: tuple[float, ...] = _degrees("Lowest and highest.", (-90, 90), entries=(2, 2))
    max_speed_deg_s: float = setting(
        "Its top speed.", math.degrees(NeckJoint.speed), limits=(1, 1000)
    )
    yaw_deg: Angle = _course(0.0)
    lag_s: float = setting(
        "How far the servo is behind its setpoint.", NeckJoint.lag, limits=(0, 1)
    )
    tilt_limits_deg: tuple[float, ...] | None = setting(
        "Lowest and highest; up is positive. Unset: the head does not tilt.",
        None,
        unit="degrees",
        limits=(-90, 90),
        entries=(2, 2),
    )
    tilt_deg: Angle = _course(0.0)

    def __post_init__(self) -> None:
        if "tilt_deg" in self.nodes and not self.tilt_limits_deg:
            raise BinauralError("neck has a tilt_deg but no joint. Add tilt_limits_deg: [-30, 45].")
        lowest, highest = self.tilt_limits_deg or (-90, 90)
        if not lowest <= 0 <= highest or highest - lowest < 10:
            raise BinauralError(
                "neck needs tilt_limits_deg in degrees, the lower first, at least 10 apart and "
                "with level between them, such as [-30, 45]."
            )


@dataclass(frozen=True)
class FanFields(Section):
    azimuth_deg: Angle = _course()
    level_db: float = _level(-45.0)
    elevation_deg: float = _elevation()


@dataclass(frozen=True)
class BurstFields(Section):
    per_minute: float = setting("At random times and bearings.", 6.0, limits=(0, MAX_PER_MINUTE))
    level_db: float = _level(-25.0)


@dataclass(frozen=True)
class SceneFields(Section):
    duration_s: float | None = _seconds("Unset: 1 s past the last sound.", None, least=0.1)
    sample_rate: int = setting("Of the audio.", 16_000, unit="Hz", limits=RATE_LIMITS)
    seed: int = setting("For the room, the noises and the clicks.", 0, limits=(0, 2**32))
    head: str | HeadFields = setting("A name, a file or a shape.", "kemar")
    neck: NeckFields = setting("The simulated joint.", NeckFields())
    microphones_on: str = setting("Whether the neck turns them.", "head", choices=("head", "body"))
    audio_delay_s: float = setting("How late the audio is for its stamps.", 0.0, limits=(0, 2))
    room: Room | None = setting("Unset: anechoic.", None)
    walls: tuple[Wall, ...] = setting("Near surfaces.", (), entries=(0, MAX_WALLS))
    talkers: tuple[SoundFields, ...] = _sounds("People.")
    televisions: tuple[TelevisionFields, ...] = _sounds("And radios.")
    sounds: tuple[SoundFields, ...] = _sounds("Household sounds and music.")
    noises: tuple[SoundFields, ...] = _sounds("Sounds that the truth leaves out.")
    loudspeaker: LoudspeakerFields | None = setting("The robot's own voice.", None)
    dead_microphones: tuple[FailureFields, ...] = setting("Faults.", (), entries=(0, MAX_FAILURES))
    fan: FanFields | None = setting("Steady noise from one place.", None)
    servo: Servo | None = setting("The neck's own noise.", None)
    clicks: BurstFields | None = setting("Switches and dropped pens.", None)
    door_slams: BurstFields | None = setting("Thuds.", None)
    diffuse_noise_db: float | None = _level(None)
    microphone_noise_db: float = _level(Scene.microphone_noise_db)

    def __post_init__(self) -> None:
        ending = self.talkers or self.sounds or self.noises or self.loudspeaker
        if not (self.duration_s or ending or any(one.duration_s for one in self.televisions)):
            raise BinauralError("The scene has no duration_s, and no sound to end it. Add one.")
        with self.using("neck"):
            if self.microphones_on == "body" and math.prod(self.neck.limits_deg) > 0:
                raise BinauralError(
                    "With microphones on the body, the head must be able to face the way that "
                    "they do. Give limits_deg with 0 between them."
                )
