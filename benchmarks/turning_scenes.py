"""Seeded random scenes for the closed-loop benchmark: real speech round foreign heads."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpus import SPEECH_RATE, Split, data_dir, utterance
from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.io.cipic import ELEVATIONS_DEG, read_cipic
from binaural_localization.io.sofa import read_sofa
from binaural_localization.simulation import noises
from binaural_localization.simulation.scene import Course, NeckJoint, Room, Scene, Servo, Sound

HEADS: dict[Split, tuple[str, ...]] = {
    "report": ("TU Berlin", "CIPIC"),
    "tuning": ("ARI 2", "LISTEN 1002", "LISTEN 1008", "CIPIC's KEMAR"),
}
SOFA_FILES = {
    "TU Berlin": "heads/KEMAR_HRTFs_lfcorr.sofa",
    "ARI 2": "sofa_samples/dtf_nh2.sofa",
    "LISTEN 1002": "sofa_samples/LISTEN_1002_IRC_1002_C_HRIR.sofa",
    "LISTEN 1008": "sofa_samples/3DTI_HRTF_IRC1008_128s_48000Hz.sofa",
}
RAISED = "CIPIC, 30° up"
FIRST_WORD = 1.0
TALKER_DB = -30.0
SNR_DB = 10.0
SERVO_DB = TALKER_DB - 6
NECK = NeckJoint(math.radians(-90), math.radians(90), math.radians(120))


@cache
def head(name: str) -> HeadResponses:
    if name in SOFA_FILES:
        responses = read_sofa(data_dir() / SOFA_FILES[name])
    elif name == "CIPIC's KEMAR":
        responses = read_cipic(data_dir() / "cipic" / "large_pinna_final.mat")
    else:
        responses = _cipic(0.0) if name == "CIPIC" else at_elevation(math.radians(30))
    return responses.resampled(SPEECH_RATE)


def _cipic(tilt_deg: float) -> HeadResponses:
    return read_cipic(data_dir() / "cipic" / "subject_003_hrir_final.mat", tilt_deg)


def at_elevation(elevation: float) -> HeadResponses:
    """CIPIC's directions within 2° of one elevation, by azimuth. Below, none is near the sides."""
    azimuths, impulses = [], []
    for tilt in ELEVATIONS_DEG[(ELEVATIONS_DEG * elevation > 0) & (ELEVATIONS_DEG < 90)]:
        plane = _cipic(tilt)
        ahead, left = np.cos(plane.azimuths), np.sin(plane.azimuths)
        height = np.arcsin(np.abs(ahead) * math.sin(math.radians(tilt)))
        chosen = np.abs(height - elevation) < math.radians(2)
        azimuths += np.arctan2(left, ahead * math.cos(math.radians(tilt)))[chosen].tolist()
        impulses += list(plane.impulses[chosen])
    # Neighbouring tilts give nearly the same azimuth twice.
    _, kept = np.unique(np.round(np.degrees(azimuths) / 5), return_index=True)
    return replace(plane, azimuths=np.array(azimuths)[kept], impulses=np.array(impulses)[kept])


def empty_room(rng: np.random.Generator, head_name: str, duration: float) -> Scene:
    """Reverberation, servo noise and diffuse noise, each drawn at random."""
    return Scene(
        head(head_name),
        duration,
        room=Room(rng.uniform(0.25, 0.6), rng.uniform(2, 8)),
        servo=Servo(level_db=SERVO_DB, azimuth_deg=rng.uniform(-180, 180)),
        neck=NECK,
        diffuse_noise_db=TALKER_DB - SNR_DB,
        seed=int(rng.integers(2**31)),
    )


def with_talker(
    rng: np.random.Generator, head_name: str, split: Split, course: Course, seconds: float
) -> Scene:
    speech = Sound(utterance(rng, split, seconds), course, FIRST_WORD, seconds, TALKER_DB)
    return replace(empty_room(rng, head_name, speech.end), talkers=(speech,))


def with_visitors(
    rng: np.random.Generator, head_name: str, split: Split, sector_deg: tuple[float, float]
) -> Scene:
    """Five talkers in that sector, who speak for 3 s each with 1 s between them."""
    bearings = np.radians(rng.uniform(*sector_deg, 5))
    talkers = tuple(
        Sound(utterance(rng, split, 3), Course.fixed(bearing), FIRST_WORD + 4 * turn, 3, TALKER_DB)
        for turn, bearing in enumerate(bearings)
    )
    return replace(empty_room(rng, head_name, talkers[-1].end), talkers=talkers)


def with_sound(rng: np.random.Generator, head_name: str, signal: NDArray[np.float32]) -> Scene:
    """Any recording, as loud as a talker, from the front left or right."""
    bearing = rng.choice([-1, 1]) * math.radians(rng.uniform(25, 75))
    sound = Sound(signal, Course.fixed(bearing), 2.0, len(signal) / SPEECH_RATE, TALKER_DB)
    return replace(empty_room(rng, head_name, sound.end + 1), noises=(sound,))


def nobody(rng: np.random.Generator, head_name: str, duration: float, slams: bool) -> Scene:
    """A fan and clicks or slammed doors. Another client sweeps the neck, so the servo is heard."""
    scene = empty_room(rng, head_name, duration)
    bearing = Course.fixed(angles.wrap(rng.uniform(0, math.tau)))
    fan = Sound(noises.fan_noise(rng, SPEECH_RATE), bearing, 0, duration, TALKER_DB - 5)
    kind, often = (noises.slam, 6) if slams else (noises.click, 20)
    bursts = noises.scattered(rng, kind, SPEECH_RATE, duration, often, TALKER_DB + 10)
    times, yaws = [0.0], [0.0]
    while times[-1] < duration:
        start, yaw = times[-1] + rng.uniform(1, 6), rng.uniform(NECK.lowest, NECK.highest)
        times += [start, start + abs(yaw - yaws[-1]) / (NECK.speed * rng.uniform(0.3, 1))]
        yaws += [yaws[-1], yaw]
    neck = replace(NECK, course=Course(tuple(times), tuple(yaws)))
    return replace(scene, noises=(fan, *bursts), neck=neck)
