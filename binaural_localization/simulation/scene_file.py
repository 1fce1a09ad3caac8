"""Scenes written in YAML. `scene_fields` declares what they may hold."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.catalog import GEOMETRIES
from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import read_array
from binaural_localization.settings import declarations
from binaural_localization.settings_file import Section, parse_settings
from binaural_localization.shipped import shipped_path
from binaural_localization.simulation.noises import click, fan_noise, scattered, slam
from binaural_localization.simulation.scene import (
    Course,
    Failure,
    NeckJoint,
    Scene,
    Sound,
    StreamLayout,
)
from binaural_localization.simulation.scene_assets import (
    Recordings,
    array_file,
    head_path,
    read_head,
)
from binaural_localization.simulation.scene_fields import (
    MAX_SECONDS,
    FailureFields,
    FanFields,
    HeadFields,
    LoudspeakerFields,
    NeckFields,
    PlayFields,
    SceneFields,
    SoundFields,
    TelevisionFields,
)
from binaural_localization.text_file import read_text, user_path

MAX_FILE_BYTES = 256 * 1024
MAX_AT_ONCE = 16
MAX_COURSE_DEG = 1e6
ELEVATION_REACH_DEG = 5
"""How far above or below a head's measured directions a sound may be."""


def shipped_scenes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_path("config", "scenes").glob("*.yaml"))}


def scene_path(name: str | Path) -> Path:
    return shipped_scenes().get(str(name), user_path(name))


def read_scene(name: str | Path, seed: int | None = None) -> Scene:
    """A shipped scene by its name, or a YAML file. `seed` replaces the file's own."""
    path = scene_path(name)
    top = parse_settings(SceneFields, _content(path), path)
    rate = top.sample_rate
    seed = top.seed if seed is None else seed
    rng = np.random.default_rng(seed)
    with top.using("head"):
        head = _head(top.head, path.parent).resampled(rate)
    recordings = Recordings(path.parent, rate, rng)
    talkers, noises, sounds, televisions = (
        _sounds(top, name, recordings, head)
        for name in ("talkers", "noises", "sounds", "televisions")
    )
    own_voice = _own_voice(top.loudspeaker, recordings) if top.loudspeaker else ()
    ends = [s.end for s in talkers + noises + sounds + televisions + own_voice if s.end < math.inf]
    duration = top.duration_s or min(MAX_SECONDS, max(ends) + 1)
    if fan := top.fan:
        course, elevation = _course(fan, "azimuth_deg"), _elevation(fan, head)
        noises += (
            Sound(fan_noise(rng, rate), course, 0.0, duration, fan.level_db, "fan", elevation),
        )
    for kind, bursts in ((click, top.clicks), (slam, top.door_slams)):
        if bursts:
            noises += scattered(rng, kind, rate, duration, bursts.per_minute, bursts.level_db)
    head_files = [head_path(top.head, path.parent)] if isinstance(top.head, str) else []
    array = array_file(top.head, path.parent) if isinstance(top.head, str) else None
    neck = top.neck
    return Scene(
        head=head,
        duration=duration,
        talkers=talkers,
        noises=noises,
        room=top.room,
        servo=top.servo,
        neck=_joint(neck, "limits_deg", "yaw_deg"),
        diffuse_noise_db=top.diffuse_noise_db,
        microphone_noise_db=top.microphone_noise_db,
        seed=seed,
        files=(path, *recordings.paths, *filter(Path.exists, head_files)),
        walls=top.walls,
        on_head=top.microphones_on == "head",
        audio_delay=top.audio_delay_s,
        tilt=_joint(neck, "tilt_limits_deg", "tilt_deg") if neck.tilt_limits_deg else None,
        sounds=sounds,
        televisions=tuple(_until(duration, television) for television in televisions),
        own_voice=own_voice,
        loudspeaker_on=top.loudspeaker.fixed_to if top.loudspeaker else Scene.loudspeaker_on,
        failures=tuple(_failure(entry, head) for entry in top.dead_microphones),
        layout=_layout(array) if array else None,
        array_model=f"array:{array}" if array else "",
    )


def _content(path: Path) -> str:
    try:
        return read_text(path, MAX_FILE_BYTES)
    except OSError as error:
        raise BinauralError(
            f"Cannot read the scene {path}: {error.strerror}. "
            f"Give a YAML file or one of {', '.join(shipped_scenes())}."
        ) from None


def _sounds(
    top: SceneFields, name: str, recordings: Recordings, head: HeadResponses
) -> tuple[Sound, ...]:
    sounds = []
    for entry in getattr(top, name):
        place = _course(entry, "azimuth_deg"), _elevation(entry, head), entry.distance_m
        sounds.append(_sound(entry, recordings, *place))
    return _not_too_many(top, name, sounds)


def _own_voice(loudspeaker: LoudspeakerFields, recordings: Recordings) -> tuple[Sound, ...]:
    course, elevation = _course(loudspeaker, "azimuth_deg"), math.radians(loudspeaker.elevation_deg)
    place = course, elevation, loudspeaker.distance_m
    said = [_sound(entry, recordings, *place) for entry in loudspeaker.says]
    return _not_too_many(loudspeaker, "says", said)


def _not_too_many(section: Section, name: str, sounds: list[Sound]) -> tuple[Sound, ...]:
    starts, ends = np.sort([s.start for s in sounds]), np.sort([s.end for s in sounds])
    with section.using(name):
        if np.any(starts[MAX_AT_ONCE:] < ends[:-MAX_AT_ONCE]):
            raise BinauralError(f"It has more than {MAX_AT_ONCE} at once. Spread their start_s.")
    return tuple(sounds)


def _sound(
    entry: PlayFields, recordings: Recordings, course: Course, elevation: float, distance: float
) -> Sound:
    with entry.using("sound"):
        signal = recordings.get(entry.sound)
    seconds = len(signal) / recordings.sample_rate
    with entry.using("from_s"):
        if entry.from_s > max(0.0, seconds - 0.01):
            raise BinauralError(f"The recording ends at {seconds:.2f} s. Begin before that.")
    endless = isinstance(entry, TelevisionFields)
    return Sound(
        signal[round(entry.from_s * recordings.sample_rate) :],
        course,
        entry.start_s,
        entry.duration_s or (math.inf if endless else seconds - entry.from_s),
        entry.level_db,
        entry.sound,
        elevation,
        distance,
    )


def _until(end: float, sound: Sound) -> Sound:
    return replace(sound, duration=max(0.0, min(sound.duration, end - sound.start)))


def _failure(entry: FailureFields, head: HeadResponses) -> Failure:
    with entry.using("microphone"):
        if entry.microphone >= head.microphones:
            raise BinauralError(
                f"The head has microphones 0 to {head.microphones - 1}. "
                "Count them from 0, and not by their channels."
            )
    end = entry.start_s + (entry.duration_s or math.inf)
    return Failure(entry.microphone, entry.start_s, end, entry.hiss_db)


def _elevation(entry: SoundFields | FanFields, head: HeadResponses) -> float:
    measured = np.degrees(np.append(head.off_plane.elevations if head.off_plane else [], 0))
    with entry.using("elevation_deg"):
        beyond = max(measured.min() - entry.elevation_deg, entry.elevation_deg - measured.max())
        if round(beyond, 3) > ELEVATION_REACH_DEG:
            raise BinauralError(
                f"The head has responses only from {measured.min():.0f}° to {measured.max():.0f}°. "
                "Keep within those, or use kemar, a shape, an array or a file with more."
            )
    return math.radians(entry.elevation_deg)


def _course(section: Section, name: str) -> Course:
    angle = getattr(section, name)
    degrees = angle if isinstance(angle, dict) else {0.0: angle}
    times = tuple(degrees)
    with section.using(name):
        if np.any(np.diff(times) <= 0):
            raise BinauralError("It has times that do not rise. Write `seconds: degrees` in order.")
        if times[0] < 0 or times[-1] > MAX_SECONDS:
            raise BinauralError(f"Give times from 0 to {MAX_SECONDS} s.")
        if max(map(abs, degrees.values())) > MAX_COURSE_DEG:
            raise BinauralError(f"Give angles within {MAX_COURSE_DEG:.0f} degrees of zero.")
    return Course(times, tuple(map(math.radians, degrees.values())))


def _head(head: str | HeadFields, folder: Path) -> HeadResponses:
    if isinstance(head, str):
        shape, _, size = head.lower().partition(":")
        if shape not in GEOMETRIES:
            return read_head(head, folder)
        declared = {one.name: one for one in declarations(HeadFields)}
        name = "spacing_m" if shape == "pair" else "radius_m"
        head = HeadFields(**{name: declared[name].parsed(size)})
    if head.radius_m:
        left, right = np.radians(head.ears_deg)
        responses = sphere_responses(head.radius_m, (left, right))
    else:
        responses = pair_responses(head.spacing_m or 0.0)
    gains = 10 ** (np.array(head.gains_db) / 20)
    return responses.transformed(lambda impulses: impulses * gains)


def _layout(path: Path) -> StreamLayout | None:
    array = read_array(str(path))
    return StreamLayout(array.channels, array.stream_channels) if array.channels else None


def _joint(neck: NeckFields, limits_name: str, course_name: str) -> NeckJoint:
    lowest, highest = np.radians(getattr(neck, limits_name)).tolist()
    with neck.using(limits_name):
        if lowest >= highest:
            raise BinauralError("Give [lowest, highest], such as [-45, 45].")
    course = _course(neck, course_name)
    with neck.using(course_name):
        within = lowest <= min(course.angles) <= max(course.angles) <= highest
        if course_name in neck.nodes and not within:
            raise BinauralError(f"It goes past the neck's limits. Widen {limits_name}.")
    return NeckJoint(lowest, highest, math.radians(neck.max_speed_deg_s), course, neck.lag_s)
