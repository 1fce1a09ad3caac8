"""`binaural check`: gathers takes, live or from recordings, and has them judged."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.calibration.channels.detection import channel_faults
from binaural_localization.calibration.channels.faults import Fault, lasting, what_is_left
from binaural_localization.calibration.check import array, ears
from binaural_localization.calibration.check.evidence import Evidence, Finding, Setup
from binaural_localization.calibration.guide import Guide
from binaural_localization.calibration.listening import Procedure
from binaural_localization.calibration.sound import Audio, CrossSpectra, hear
from binaural_localization.calibration.takes import (
    CLIPPED_SHARE,
    LEAST_CLARITY,
    Flaw,
    HeardTake,
    Take,
    hear_takes,
    sources,
)

PART_BLOCKS = blocks_in(1.0)
"""Of sound. A talker whose place is not known may move, so each such part has its own delays."""
MOST_PARTS = 8


def check(guide: Guide, setup: Setup) -> Procedure[list[Finding]]:
    """Ends early at a fault that leaves nothing else to test."""
    room = yield from guide.background()
    session = _Session(guide.channels, (room.audio, room.sample_rate))
    for number, azimuth in enumerate(ears.PLACES, 1):
        step = f"{number} of {len(ears.PLACES)}"
        if not session.add((yield from guide.take(azimuth, room.hear().floor, step))):
            return session.obstacles()
    return session.findings(setup)


def check_recorded(
    takes: Iterable[Take],
    setup: Setup,
    channels: Sequence[int] = (),
    background: tuple[Audio, int] | None = None,
) -> list[Finding]:
    """A take's azimuth is NaN if it is not known. `background` is the room alone, and its rate."""
    session = _Session(channels, background)
    usable = [session.add(take) for take in takes]
    return session.findings(setup) if 2 * sum(usable) > len(usable) else session.obstacles()


class _Session:
    def __init__(self, channels: Sequence[int], background: tuple[Audio, int] | None) -> None:
        self._evidence = Evidence(channels)
        self._background = background
        self._floor = hear(*background).floor if background else None
        self._faults: list[Mapping[int, Fault]] = []
        self._flaws: list[Finding] = []

    def add(self, take: Take) -> bool:
        """Whether it holds a source."""
        evidence, heard = self._evidence, self._hear(take)
        evidence.channels = evidence.channels or range(take.audio.shape[1])
        self._faults.append(heard.channel_faults)
        (source,) = sources([heard], self._floor)
        if isinstance(source, Flaw):
            advice = heard.fault.advice if heard.fault else source.advice
            subject = "clipping" if source is Flaw.CLIPPED else source.value
            self._flaws.append(Finding(False, subject, advice))
            return False
        sounds = _parts(source) if math.isnan(take.azimuth) else [source]
        evidence.takes.append(take)
        evidence.sounds += sounds
        evidence.azimuths += [take.azimuth] * len(sounds)
        evidence.clipped = max(evidence.clipped, heard.analysis.clipped)
        return True

    def obstacles(self) -> list[Finding]:
        """Why there is too little to go on."""
        return self._faulty_channels() or self._flaws[:1]

    def findings(self, setup: Setup) -> list[Finding]:
        evidence = self._evidence
        if faulty := self._faulty_channels():
            return faulty
        if self._background and {one.sample_rate for one in evidence.takes} == {
            self._background[1]
        }:
            evidence.room = self._background[0]
        is_array = len(evidence.channels) > 2 or (setup.model and setup.model.array)
        judge = array if is_array else ears
        if late := judge.lateness(evidence, setup):
            return [late]
        signal = "Every channel is a raw microphone, with a signal of its own."
        if not is_array:
            signal = "Both ears hear, and each has a signal of its own."
        return [Finding(True, "signal", signal), _level(evidence), *judge.findings(evidence, setup)]

    def _hear(self, take: Take) -> HeardTake:
        if take.audio.shape[1] == 2:
            return hear_takes([take])[0]
        # Processing shows best in how it treats the background.
        room, rate = self._background or (take.audio[:0], 0)
        whole = np.concatenate([room, take.audio]) if rate == take.sample_rate else take.audio
        faults = channel_faults(whole, take.sample_rate)
        return HeardTake(take.name, take.azimuth, hear(take.audio, take.sample_rate), None, faults)

    def _faulty_channels(self) -> list[Finding]:
        faults, channels = lasting(self._faults), self._evidence.channels
        found = [
            Finding(False, fault.kind.subject, fault.describe(microphone, channels))
            for microphone, fault in faults.items()
        ]
        left = what_is_left(faults, channels) if faults else ""
        return [*found, Finding(True, "other channels", left)] if left else found


def _parts(sound: CrossSpectra) -> list[CrossSpectra]:
    count = min(max(sound.blocks.shape[1] // PART_BLOCKS, 1), MOST_PARTS)
    parts = map(CrossSpectra, np.array_split(sound.blocks, count, axis=1))
    return [part for part in parts if part.clarity >= LEAST_CLARITY] or [sound]


def _level(evidence: Evidence) -> Finding:
    if (clipped := evidence.clipped) > CLIPPED_SHARE:
        return Finding(False, "clipping", f"{clipped:.0%} of a take clips. {Flaw.CLIPPED.advice}")
    if len(peaks := evidence.peaks_db) == 2:
        return Finding(
            True, "level", f"Peaks of {peaks[0]:.0f} dBFS left and {peaks[1]:.0f} dBFS right."
        )
    return Finding(True, "level", f"Peaks of {', '.join(f'{one:.0f}' for one in peaks)} dBFS.")
