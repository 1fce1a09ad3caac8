"""Scenes written in YAML. docs/simulation.md lists the fields."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import SIDES, pair_responses, sphere_responses
from binaural_localization.catalog import GEOMETRIES
from binaural_localization.errors import BinauralError
from binaural_localization.shipped import shipped_path
from binaural_localization.simulation.noises import click, fan_noise, scattered, slam
from binaural_localization.simulation.scene import Course, Neck, Room, Scene, Servo, Sound
from binaural_localization.simulation.scene_assets import Recordings, read_head
from binaural_localization.simulation.scene_fields import Field, Section

MAX_FILE_BYTES = 256 * 1024
MAX_SECONDS = 86_400
MAX_SOUNDS = 2000
MAX_AT_ONCE = 16
MAX_MOMENTS = 500
MAX_PER_MINUTE = 60
LEVELS_DB = (-120, 0)
_BURSTS = {"clicks": click, "door_slams": slam}
_FIELDS = (
    *("duration_s", "sample_rate", "seed", "head", "neck", "room", "talkers", "noises", "fan"),
    *("servo", *_BURSTS, "diffuse_noise_db", "microphone_noise_db"),
)


def shipped_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_path("config", "scenes").glob("*.yaml"))}


def scene_path(name: str | Path) -> Path:
    return shipped_scenes().get(str(name), Path(name).expanduser())


def read_scene(name: str | Path, seed: int | None = None) -> Scene:
    """A shipped scene by its name, or a YAML file. `seed` replaces the file's own."""
    path = scene_path(name)
    top = Field.parse(_content(path), "a scene", path).section(_FIELDS)
    rate = round(top.number("sample_rate", 16_000, 8_000, 96_000))
    seed = round(top.number("seed", 0, 0, 2**32)) if seed is None else seed
    rng = np.random.default_rng(seed)
    recordings = Recordings(path.parent, rate, rng)
    talkers, noises = (_sounds(top.get(key), recordings) for key in ("talkers", "noises"))
    if talkers or noises:
        last = min(MAX_SECONDS, max(sound.end for sound in talkers + noises) + 1)
        duration = top.number("duration_s", last, 0.1, MAX_SECONDS)
    else:
        duration = top.require("duration_s").number(0.1, MAX_SECONDS)

    if field := top.get("fan"):
        fan = field.section(("azimuth_deg", "level_db"))
        course, level = _course(fan.require("azimuth_deg")), _level(fan, -45)
        noises += (Sound(fan_noise(rng, rate), course, 0.0, duration, level, "fan"),)
    for key, kind in _BURSTS.items():
        if field := top.get(key):
            bursts = field.section(("per_minute", "level_db"))
            often = bursts.number("per_minute", 6, 0, MAX_PER_MINUTE)
            noises += scattered(rng, kind, rate, duration, often, _level(bursts, -25))
    diffuse = top.get("diffuse_noise_db")
    return Scene(
        head=_head(top.get("head"), path.parent).resampled(rate),
        duration=duration,
        talkers=talkers,
        noises=noises,
        room=_room(field) if (field := top.get("room")) else None,
        servo=_servo(field) if (field := top.get("servo")) else None,
        neck=_neck(field) if (field := top.get("neck")) else Neck(),
        diffuse_noise_db=diffuse.number(*LEVELS_DB) if diffuse else None,
        microphone_noise_db=top.number("microphone_noise_db", -75, *LEVELS_DB),
        seed=seed,
    )


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BinauralError(
            f"Cannot read the scene {path}: {error.strerror}. "
            f"Give a YAML file or one of {', '.join(shipped_scenes())}."
        ) from None
    if len(content) > MAX_FILE_BYTES:
        raise BinauralError(
            f"{path} is larger than a scene may be ({MAX_FILE_BYTES // 1024} KiB). "
            "Give a YAML file, and split a long scene."
        )
    return content


def _sounds(field: Field | None, recordings: Recordings) -> tuple[Sound, ...]:
    if field is None:
        return ()
    sounds = tuple(_sound(entry, recordings) for entry in field.items(0, MAX_SOUNDS))
    starts, ends = np.sort([s.start for s in sounds]), np.sort([s.end for s in sounds])
    if np.any(starts[MAX_AT_ONCE:] < ends[:-MAX_AT_ONCE]):
        raise field.error(f"has more than {MAX_AT_ONCE} sounding at once. Spread their start_s.")
    return sounds


def _sound(field: Field, recordings: Recordings) -> Sound:
    entry = field.section(("sound", "azimuth_deg", "start_s", "duration_s", "from_s", "level_db"))
    source = entry.require("sound")
    name = source.text()
    try:
        signal = recordings.get(name)
    except BinauralError as error:
        raise source.error(f"cannot be used. {error}") from None
    seconds = len(signal) / recordings.sample_rate
    skipped = entry.number("from_s", 0, 0, max(0.0, seconds - 0.01))
    return Sound(
        signal[round(skipped * recordings.sample_rate) :],
        _course(entry.require("azimuth_deg")),
        entry.number("start_s", 0, 0, MAX_SECONDS),
        entry.number("duration_s", seconds - skipped, 0.001, MAX_SECONDS),
        _level(entry, Sound.level_db),
        name,
    )


def _course(field: Field) -> Course:
    if not field.is_mapping:
        return Course.fixed(math.radians(field.number(-360, 360)))
    pairs = field.pairs()
    if not 1 <= len(pairs) <= MAX_MOMENTS:
        raise field.error(f"needs from 1 to {MAX_MOMENTS} `seconds: degrees` entries.")
    times = tuple(key.number(0, MAX_SECONDS) for key, _ in pairs)
    if np.any(np.diff(times) <= 0):
        raise field.error("has times that do not rise. Write `seconds: degrees`, in order.")
    return Course(times, tuple(math.radians(value.number(-1e6, 1e6)) for _, value in pairs))


def _level(section: Section, default: float) -> float:
    return section.number("level_db", default, *LEVELS_DB)


def _two(field: Field | None, default: tuple[float, float], reach: float) -> tuple[float, float]:
    if field is None:
        return default
    first, second = (item.number(-reach, reach) for item in field.items(2, 2))
    return first, second


def _head(field: Field | None, folder: Path) -> HeadResponses:
    if field is None:
        return read_head("kemar", folder)
    if not field.is_mapping:
        name = field.text()
        shape, _, size = name.lower().partition(":")
        if shape in GEOMETRIES:
            return _geometry(shape, field.reading(size))
        try:
            return read_head(name, folder)
        except BinauralError as error:
            raise field.error(f"cannot be used. {error}") from None
    head = field.section(("radius_m", "ears_deg", "spacing_m", "gains_db"))
    if spacing := head.get("spacing_m"):
        if head.get("radius_m") or head.get("ears_deg"):
            raise field.error("is a bare pair (spacing_m) or a sphere (radius_m), not both.")
        responses = _geometry("pair", spacing)
    else:
        left, right = np.radians(_two(head.get("ears_deg"), (90, -90), 360))
        responses = _geometry("sphere", head.require("radius_m"), (left, right))
    gains = 10 ** (np.array(_two(head.get("gains_db"), (0, 0), 120)) / 20)
    return replace(responses, impulses=responses.impulses * gains)


def _geometry(shape: str, size: Field, ears: tuple[float, float] = SIDES) -> HeadResponses:
    metres = size.number(*GEOMETRIES[shape][1:])
    return pair_responses(metres) if shape == "pair" else sphere_responses(metres, ears)


def _room(field: Field) -> Room:
    room = field.section(("rt60_s", "direct_to_reverberant_db"))
    return Room(
        room.number("rt60_s", Room.rt60, 0.05, 3),
        room.number("direct_to_reverberant_db", Room.direct_to_reverberant_db, -20, 60),
    )


def _servo(field: Field) -> Servo:
    servo = field.section(("level_db", "azimuth_deg"))
    azimuth = servo.number("azimuth_deg", math.degrees(Servo.azimuth), -360, 360)
    return Servo(_level(servo, Servo.level_db), math.radians(azimuth))


def _neck(field: Field) -> Neck:
    neck = field.section(("limits_deg", "max_speed_deg_s", "yaw_deg"))
    lowest, highest = np.radians(_two(neck.get("limits_deg"), (-90, 90), 360)).tolist()
    if lowest >= highest:
        raise neck.require("limits_deg").error("must be [lowest, highest], such as [-90, 90].")
    speed = math.radians(neck.number("max_speed_deg_s", math.degrees(Neck.speed), 1, 1000))
    course = _course(yaw) if (yaw := neck.get("yaw_deg")) else Neck.course
    if yaw and not lowest <= min(course.angles) <= max(course.angles) <= highest:
        raise yaw.error("goes past the neck's limits. Widen limits_deg.")
    return Neck(lowest, highest, speed, course)
