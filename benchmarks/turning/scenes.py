"""Seeded random scenes for the closed-loop benchmark: real speech round foreign heads."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.corpus import SPEECH_RATE, Split, head_file, utterance
from binaural_localization import angles
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.io.response_sources import read_responses
from binaural_localization.simulation import noises
from binaural_localization.simulation.scene import Course, NeckJoint, Room, Scene, Servo, Sound
from binaural_localization.simulation.scene_assets import read_head

OTHERS = "Six CIPIC heads"
"""The report half's, of which each scene draws one."""
HEADS: dict[Split, tuple[str, ...]] = {
    "report": (OTHERS,),
    "tuning": ("ARI 2", "LISTEN 1002", "LISTEN 1008", "CIPIC large pinna"),
}
ARRAY = "array:"
FIRST_WORD = 1.0
TALKER_DB = -30.0
SNR_DB = 10.0
SERVO_DB = TALKER_DB - 6
NECK = NeckJoint(math.radians(-90), math.radians(90), math.radians(120))


@cache
def head(name: str) -> HeadResponses:
    found = read_head(name, Path()) if name.startswith(ARRAY) else read_responses(head_file(name))
    return found.resampled(SPEECH_RATE)


def empty_room(rng: np.random.Generator, head_name: str, duration: float) -> Scene:
    """Reverberation, servo noise and diffuse noise, each drawn at random."""
    drawn = list(corpus.HEADS["report"])
    return Scene(
        head(drawn[rng.spawn(1)[0].integers(len(drawn))] if head_name == OTHERS else head_name),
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
