"""What a check says of two working ears, and of their model."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from binaural_localization.calibration.assessment import LEAST_DELAY, MOST_AHEAD
from binaural_localization.calibration.check.evidence import UNHEARD, Evidence, Finding, Setup
from binaural_localization.calibration.check.layout import PLACING
from binaural_localization.calibration.side_check import SWAPPED_EARS
from binaural_localization.calibration.sound import Array, CrossSpectra, polarity_of
from binaural_localization.calibration.takes import Flaw
from binaural_localization.calibration.verdict import degrees
from binaural_localization.localization.estimate import INVERTED_ADVICE
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.model.model import Model

DIAGONAL = math.pi / 4
PLACES = (math.pi / 2, DIAGONAL, 0.0, -DIAGONAL)
"""A model of too large a head falls short at the side. One of too small a head is right there,
and overshoots at the diagonals."""
LEAST_AT_THE_SIDE = math.radians(62)
TO_ONE_SIDE = 0.5
"""The sine of an azimuth at which even ears that sit unevenly hear the nearer one first."""


def lateness(evidence: Evidence, setup: Setup) -> Finding | None:
    """If the delays centre far from zero. Both measures must, as an echo may fool one."""
    if tuple(evidence.azimuths) != PLACES:
        return None
    _, left, ahead, right = (sound.lags[0] for sound in evidence.sounds)
    at_the_side = abs(left - right) / 2 / math.sin(DIAGONAL)
    centre = min(abs(ahead), abs(left + right) / 2)
    late = at_the_side > LEAST_DELAY and centre > MOST_AHEAD * at_the_side
    return Finding(False, Flaw.DELAYED.value, Flaw.DELAYED.advice) if late else None


def findings(evidence: Evidence, setup: Setup) -> list[Finding]:
    """On polarity, the sides and the model. The last needs takes from `PLACES`."""
    model, polarity = setup.model, polarity_of(evidence.sounds)
    wiring = _polarity(polarity[0], expected=-1 if model and model.inverted else 1)
    if tuple(evidence.azimuths) != PLACES:
        return [wiring, _sides_from_anywhere(evidence, polarity, setup.mounting_yaw)]
    sides = _sides(evidence.sounds, polarity)
    return [wiring, sides, *([_fit(model, evidence)] if model and sides.good else [])]


def _sides_from_anywhere(evidence: Evidence, polarity: Array, mounting_yaw: float) -> Finding:
    sines = np.sin(np.array(evidence.azimuths) - mounting_yaw)
    sines = np.where(np.abs(sines) >= TO_ONE_SIDE - 1e-6, sines, 0)
    if not sines.any():
        text = "Not tested. Check them live, or give the --azimuth of a talker at one side."
        return Finding(True, "sides", text)
    if sines @ [sound.delays(polarity)[0] for sound in evidence.sounds] < 0:
        return Finding(False, "swapped ears", SWAPPED_EARS)
    return Finding(True, "sides", "Left is left. Only a live check tests a model of two ears.")


def _polarity(polarity: int, expected: int) -> Finding:
    if polarity != expected:
        return Finding(False, "inverted polarity", INVERTED_ADVICE)
    if polarity > 0:
        return Finding(True, "polarity", "The same in both ears.")
    return Finding(True, "polarity", "One microphone is inverted, and the model allows for it.")


def _sides(sounds: Sequence[CrossSpectra], polarity: Array) -> Finding:
    _, left, ahead, right = (sound.delays(polarity)[0] for sound in sounds)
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


def _fit(model: Model, evidence: Evidence) -> Finding:
    takes = evidence.takes
    side, left, ahead, right = heard = [
        _lateral_angle(evidence.heard_by(model, take)) for take in takes
    ]
    if not np.isfinite(heard).all():
        return UNHEARD
    said = ", ".join(
        f"{degrees(take.azimuth)} as {degrees(x)}" for take, x in zip(takes, heard, strict=True)
    )
    misses = (ahead, (left + right) / 2, (left - right) / 2 - DIAGONAL)
    if max(map(abs, misses)) <= PLACING and side >= LEAST_AT_THE_SIDE:
        return Finding(True, "model", f"It fits this head: it heard {said}.")
    return Finding(
        False,
        "model",
        f"It does not fit this head: it heard {said}. Make one with `binaural calibrate`.",
    )


def _lateral_angle(azimuths: Sequence[float]) -> float:
    """The usual one, with the rear folded forwards: telling those apart may take a turn."""
    return math.asin(np.median(np.sin(azimuths))) if azimuths else math.nan
