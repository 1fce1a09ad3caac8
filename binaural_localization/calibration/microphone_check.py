"""`binaural check`: what four takes say about the microphones, and about a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binaural_localization.acoustics.sphere import SPEED_OF_SOUND
from binaural_localization.calibration.assessment import LEAST_DELAY, MOST_AHEAD
from binaural_localization.calibration.guide import Guide
from binaural_localization.calibration.listening import ChunkBuffer, Procedure
from binaural_localization.calibration.side_check import SWAPPED_EARS
from binaural_localization.calibration.sound import CrossSpectra, polarity_of
from binaural_localization.calibration.takes import (
    CLIPPED_SHARE,
    Flaw,
    Take,
    hear_takes,
    sources,
)
from binaural_localization.calibration.verdict import degrees
from binaural_localization.localization.estimate import INVERTED_ADVICE
from binaural_localization.localization.localizer import Localizer
from binaural_localization.model.model import Model

DIAGONAL = math.pi / 4
PLACES = (math.pi / 2, DIAGONAL, 0.0, -DIAGONAL)
"""A model of too large a head falls short at the side. One of too small a head is right there,
and overshoots at the diagonals."""
LEAST_AT_THE_SIDE = math.radians(62)
PLACING = math.radians(12)
"""How well people find a direction by eye."""


@dataclass(frozen=True)
class Finding:
    good: bool
    subject: str
    text: str


def check(guide: Guide, model: Model | None) -> Procedure[list[Finding]]:
    """Ends early at a fault that leaves nothing else to test."""
    room = yield from guide.background()
    floor = room.hear().floor
    takes, sounds, clipped = [], [], 0.0
    for number, azimuth in enumerate(PLACES, 1):
        take = yield from guide.take(azimuth, floor, f"{number} of {len(PLACES)}")
        (heard,) = hear_takes([take])
        (source,) = sources([heard], floor)
        if isinstance(source, Flaw):
            advice = heard.fault.advice if heard.fault else source.advice
            return [Finding(False, "clipping" if source is Flaw.CLIPPED else source.value, advice)]
        takes.append(take)
        sounds.append(source)
        clipped = max(clipped, heard.analysis.clipped)

    if _is_late(sounds):
        return [Finding(False, Flaw.DELAYED.value, Flaw.DELAYED.advice)]
    polarity = polarity_of(sounds)
    sides = _sides(sounds, polarity)
    fit = [_fit(model, room, takes)] if model and sides.good else []
    return [
        Finding(True, "signal", "Both ears hear, and each has a signal of its own."),
        _level(takes, clipped),
        _polarity(polarity, expected=-1 if model and model.inverted else 1),
        sides,
        *fit,
    ]


def _level(takes: Sequence[Take], clipped: float) -> Finding:
    if clipped > CLIPPED_SHARE:
        return Finding(False, "clipping", f"{clipped:.0%} of a take clips. {Flaw.CLIPPED.advice}")
    left, right = 20 * np.log10(np.max([np.abs(take.audio).max(axis=0) for take in takes], axis=0))
    return Finding(True, "level", f"Peaks of {left:.0f} dBFS left and {right:.0f} dBFS right.")


def _is_late(sounds: Sequence[CrossSpectra]) -> bool:
    """Whether the delays centre far from zero. Both measures must, as an echo may fool one."""
    _, left, ahead, right = (sound.lag for sound in sounds)
    at_the_side = abs(left - right) / 2 / math.sin(DIAGONAL)
    centre = min(abs(ahead), abs(left + right) / 2)
    return at_the_side > LEAST_DELAY and centre > MOST_AHEAD * at_the_side


def _polarity(polarity: int, expected: int) -> Finding:
    if polarity != expected:
        return Finding(False, "inverted polarity", INVERTED_ADVICE)
    if polarity > 0:
        return Finding(True, "polarity", "The same in both ears.")
    return Finding(True, "polarity", "One microphone is inverted, and the model allows for it.")


def _sides(sounds: Sequence[CrossSpectra], polarity: int) -> Finding:
    _, left, ahead, right = (sound.delay(polarity) for sound in sounds)
    reach = (left - right) / 2
    if abs(reach) < LEAST_DELAY or not min(left, right) < ahead < max(left, right):
        return Finding(
            False,
            "sides",
            "The sound did not move from one side to the other. Stand where you are asked to, be "
            "louder than the room, and check that the microphones sit side by side.",
        )
    if reach < 0:
        return Finding(False, "swapped ears", SWAPPED_EARS)
    path, sine = reach * SPEED_OF_SOUND, math.sin(DIAGONAL)
    return Finding(
        True,
        "sides",
        f"Left is left. The delays are about those of pair:{path / sine:.3f} "
        f"or sphere:{path / (sine + DIAGONAL):.3f}.",
    )


def _fit(model: Model, room: ChunkBuffer, takes: Sequence[Take]) -> Finding:
    side, left, ahead, right = heard = [_lateral_angle(model, room, take) for take in takes]
    if not np.isfinite(heard).all():
        return Finding(False, "model", "The localizer heard no source. Test it with speech.")
    said = ", ".join(f"{take.name} as {degrees(x)}" for take, x in zip(takes, heard, strict=True))
    misses = (ahead, (left + right) / 2, (left - right) / 2 - DIAGONAL)
    if max(map(abs, misses)) <= PLACING and side >= LEAST_AT_THE_SIDE:
        return Finding(True, "model", f"It fits this head: it heard {said}.")
    return Finding(
        False,
        "model",
        f"It does not fit this head: it heard {said}. Make one with `binaural calibrate`.",
    )


def _lateral_angle(model: Model, room: ChunkBuffer, take: Take) -> float:
    """The usual azimuth, with the rear folded forwards: telling those apart may take a turn."""
    localizer = Localizer(model, take.sample_rate)
    localizer.process(room.audio)
    sines = [math.sin(one.azimuth) for one in localizer.process(take.audio) if one.active]
    return math.asin(np.median(sines)) if sines else math.nan
