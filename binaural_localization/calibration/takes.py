"""Labelled recordings: which sound in each is the source, or why there is none."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from binaural_localization.audio.timebase import block_length
from binaural_localization.calibration.channels.detection import channel_faults
from binaural_localization.calibration.channels.faults import Fault, Kind, advice_on, lasting
from binaural_localization.calibration.sound import (
    BATCH_BLOCKS,
    Analysis,
    Array,
    Audio,
    CrossSpectra,
    hear,
)
from binaural_localization.cues.foreground import Use
from binaural_localization.errors import BinauralError
from binaural_localization.localization.blocks import Blocks
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.front_end import FrontEnd
from binaural_localization.model.model import LONGEST_DELAY

LEAST_SECONDS = 0.5
LEAST_CLARITY = 0.08
"""Twice what unrelated noise reaches. A machine with no sound above 1 kHz has little more."""
LEAST_RISE_DB = 6.0
"""How far above the background a sound with no pauses must be."""
FAINT_DB = 15.0
CLIPPED_SHARE = 0.03
TALKING_SHARE = 0.3
MOST_SECONDS = 1800.0
"""For up to four microphones. What is kept of a take grows with the square of their number."""


class Flaw(str, Enum):
    """What is wrong with a take. The value says it in a word or two."""

    SILENT = "silent"
    SHORT = "too short"
    CLIPPED = "clipped"
    NOISY = "too noisy"
    MISLABELLED = "mislabelled"
    DEAD_LEFT = "dead left ear"
    DEAD_RIGHT = "dead right ear"
    MONO = "mono"
    DELAYED = "late channel"
    CHANNEL = "faulty channel"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Flaw.SILENT: "Nothing stands above the background. Speak or play louder, for some seconds.",
    Flaw.SHORT: "Record some seconds of sound. For impulse responses, use `binaural train`.",
    Flaw.CLIPPED: "The input is overloaded. Lower its gain or the source's volume.",
    Flaw.NOISY: "Noise or echo drowns the source. Come closer, and switch off fans and music.",
    Flaw.MISLABELLED: "The sound comes from another direction. Check the label, or record again.",
    Flaw.DEAD_LEFT: Status.DEAD_LEFT.advice,
    Flaw.DEAD_RIGHT: Status.DEAD_RIGHT.advice,
    Flaw.MONO: Status.MONO.advice,
    Flaw.DELAYED: Status.DELAYED.advice,
    Flaw.CHANNEL: "A channel is not a working microphone. `binaural check` says which, and why.",
}
_FLAW_OF_STATUS = {
    Status.SILENCE: Flaw.SILENT,
    Status.DEAD_LEFT: Flaw.DEAD_LEFT,
    Status.DEAD_RIGHT: Flaw.DEAD_RIGHT,
    Status.MONO: Flaw.MONO,
    Status.DELAYED: Flaw.DELAYED,
}


@dataclass(frozen=True, eq=False)
class Take:
    """Some seconds of speech or noise from one direction: radians, left positive."""

    name: str
    azimuth: float
    audio: Audio
    """(frames, microphones), left ear first, full scale 1."""
    sample_rate: int


@dataclass(frozen=True, eq=False)
class HeardTake:
    """What is kept of a take once its audio has been read."""

    name: str
    azimuth: float
    analysis: Analysis
    fault: Status | None = None
    """Of two ears."""
    channel_faults: Mapping[int, Fault] = field(default_factory=dict)
    """Of an array, by microphone. It takes three to tell which channel is the odd one."""


def channel_advice(audio: Audio, sample_rate: int, channels: Sequence[int] = ()) -> str:
    """What is wrong with any microphones, and the fix. Empty if nothing is."""
    if audio.shape[1] > 2:
        return advice_on(channel_faults(audio, sample_rate), channels or range(audio.shape[1]))
    fault = ear_fault(audio, sample_rate)
    return fault.advice if fault else ""


def ear_fault(audio: Audio, sample_rate: int) -> Status | None:
    """What the localizer finds wrong with two ears, if it does so most of the time."""
    samples = Blocks(block_length(sample_rate)).push(audio)
    front_end, found = FrontEnd(sample_rate, LONGEST_DELAY), []
    for start in range(0, samples.shape[1], BATCH_BLOCKS):
        batch = samples[:, start : start + BATCH_BLOCKS]
        found += front_end.hear(batch, [Use.STILL] * batch.shape[1])[1]
    # Pauses that a gate or an editor has emptied say nothing about the rest.
    found = [one for one in found if one.obstacle is not Status.SILENCE] or found
    faults = Counter(one.obstacle for one in found if one.obstacle)
    fault, count = faults.most_common(1)[0] if faults else (None, 0)
    return fault if count > sum(one.hit for one in found) and 5 * count > len(found) else None


def hear_takes(takes: Iterable[Take]) -> list[HeardTake]:
    """Listen to each take, holding only one's audio at a time."""
    heard, seconds = [], 0.0
    for take in takes:
        microphones = take.audio.shape[1]
        seconds += max(len(take.audio) / take.sample_rate, 0.1)
        check_length(seconds, microphones)
        one = HeardTake(take.name, take.azimuth, hear(take.audio, take.sample_rate))
        if microphones == 2:
            heard.append(replace(one, fault=ear_fault(take.audio, take.sample_rate)))
        else:
            heard.append(replace(one, channel_faults=channel_faults(take.audio, take.sample_rate)))
    return heard


def check_length(seconds: float, microphones: int = 2) -> None:
    """Refuse recordings that are this long in all."""
    if seconds > (most := MOST_SECONDS * min(1, (4 / microphones) ** 2)):
        raise BinauralError(
            f"There are over {most / 60:.2g} minutes of recordings. "
            "A few seconds from each direction are enough: leave the rest out."
        )


def check_channels(takes: Sequence[HeardTake], channels: Sequence[int] = ()) -> None:
    """Refuse an array with a channel that is no raw microphone in most of the takes."""
    if faults := lasting([take.channel_faults for take in takes]):
        raise BinauralError(advice_on(faults, channels or range(takes[0].analysis.microphones)))


def source_in(analysis: Analysis, floor: Array | None) -> CrossSpectra | None:
    """The clear foreground or, failing that, a steady sound well above a background's `floor`."""
    sound = analysis.foreground
    if sound.seconds < LEAST_SECONDS and floor is not None:
        sound = analysis.steady(floor) if analysis.rise_db(floor) > LEAST_RISE_DB else sound
    return sound if _is_clear(sound) else None


def sources(takes: Sequence[HeardTake], floor: Array | None = None) -> list[CrossSpectra | Flaw]:
    """Each take's source. `floor` is the background's, where the room was recorded alone.

    A loudspeaker's steady noise is like a fan in any one take. The other takes tell them apart:
    a source stands above the background that is heard in their pauses.
    """
    analyses = [take.analysis for take in takes]
    talking = [one.foreground.seconds >= LEAST_SECONDS for one in analyses]
    if 2 * sum(talking) < len(takes):
        # Among takes of steady noise, a little foreground is a cough.
        talking = [
            talks and one.foreground.seconds >= TALKING_SHARE * one.seconds
            for talks, one in zip(talking, analyses, strict=True)
        ]
    if floor is None and any(talking):
        floors = np.array([one.floor for one in analyses])[talking]
        # Not the median: a take at a low rate has no power above its band.
        floor = np.quantile(floors, 0.75, axis=0)
    usual_db = float(np.median([one.level_db for one in analyses]))
    all_mono = 2 * sum(take.fault is Status.MONO for take in takes) > len(takes)

    def source(take: HeardTake, talks: bool) -> CrossSpectra | Flaw:
        analysis = take.analysis
        # A rendering through a symmetrical head has equal ears straight ahead, and only there.
        equal_by_right = take.fault is Status.MONO and abs(math.sin(take.azimuth)) < 0.1
        if take.fault in _FLAW_OF_STATUS and (all_mono or not equal_by_right):
            return _FLAW_OF_STATUS[take.fault]
        if any(fault.kind in (Kind.ZEROS, Kind.DEAF) for fault in take.channel_faults.values()):
            return Flaw.CHANNEL
        if floor is None:
            steady = analysis.level_db > usual_db - FAINT_DB
        else:
            steady = analysis.rise_db(floor) > LEAST_RISE_DB
        sound = analysis.steady(floor) if steady and not talks else analysis.foreground
        if _is_clear(sound):
            return sound
        if analysis.clipped > CLIPPED_SHARE:
            return Flaw.CLIPPED
        if 0 < analysis.seconds < 2 * LEAST_SECONDS:
            return Flaw.SHORT
        heard = talks or (steady and floor is not None)
        return Flaw.NOISY if heard else Flaw.SILENT

    return [source(take, talks) for take, talks in zip(takes, talking, strict=True)]


def _is_clear(sound: CrossSpectra) -> bool:
    return sound.seconds >= LEAST_SECONDS and sound.clarity >= LEAST_CLARITY
