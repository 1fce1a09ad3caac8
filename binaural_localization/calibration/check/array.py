"""What a check says of an array whose channels are all raw microphones."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from binaural_localization import angles
from binaural_localization.calibration.assessment import LEAST_DELAY
from binaural_localization.calibration.channels.faults import Kind, named, setting
from binaural_localization.calibration.check.evidence import UNHEARD, Evidence, Finding, Setup
from binaural_localization.calibration.check.layout import (
    FITS,
    LEAST_GAIN,
    PLACING,
    SCALES,
    Layout,
    Layouts,
    is_better,
)
from binaural_localization.calibration.delay_curve import plane_wave
from binaural_localization.calibration.sound import Array, inverted_among, polarity_of, size_of
from binaural_localization.calibration.takes import Flaw
from binaural_localization.calibration.verdict import degrees
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.model.array import SPEED_OF_SOUND
from binaural_localization.model.model import Model

TURNED = 1.5 * PLACING
"""From the stated mounting, the least that is not the talker's own error."""
_CALIBRATE = "Check its name and the channels, or make a model with `binaural calibrate`."
_ONE_PLACE = (
    " From one place, a turned array and a mirrored one sound alike: before you change anything, "
    "check it live, or with a folder of takes."
)


def lateness(evidence: Evidence, setup: Setup) -> Finding | None:
    """A channel that is further from the others in time than its place can put it."""
    leads, azimuths = _leads(evidence), np.array(evidence.azimuths)
    leads -= leads.mean(axis=1, keepdims=True)
    if _places(azimuths) > 2:
        wave = plane_wave(azimuths, leads)
        own, reach = wave.terms[0], max(2 * wave.amplitude, LEAST_DELAY)
    elif setup.model:
        # Delays that are long, and change as much, are those of a larger array.
        own = np.median(leads, axis=0)
        reach = max(SCALES[1] * setup.model.longest_delay, 2 * np.ptp(leads, axis=0).max())
    else:
        return None
    lags = np.median(own) - own
    odd = int(np.argmax(np.abs(lags)))
    if abs(lags[odd]) <= reach:
        return None
    return Finding(
        False,
        Flaw.DELAYED.value,
        f"Channel {evidence.channels[odd]} is about {1000 * abs(lags[odd]):.1f} ms "
        f"{'later' if lags[odd] > 0 else 'earlier'} than the others. Record all the microphones "
        "with one device and no filter, or leave it out.",
    )


def findings(evidence: Evidence, setup: Setup) -> list[Finding]:
    """On polarity, the channels' order, the mounting and the model, as far as they can be told."""
    leads, azimuths, model = _leads(evidence), np.array(evidence.azimuths), setup.model
    polarity = _polarity(evidence, model)
    if _places(azimuths) > 2 and size_of(np.ptp(leads - leads[:, :1], axis=0)) < LEAST_DELAY:
        text = "The sound did not move. Stand where you are asked to, and be louder than the room."
        return [polarity, Finding(False, "sides", text)]
    if model is None or model.array is None:
        return [polarity, _positions(evidence, leads)]
    layouts = Layouts(model.array.positions, leads, azimuths, setup.mounting_yaw)
    if wrong := _order(layouts, evidence, setup):
        return [polarity, wrong]
    if not _places(azimuths):
        text = (
            "The delays are possible for this model. A mirrored order or a wrong mounting shows "
            "only if the talker's place is known: check it live, or give --azimuth."
        )
        return [polarity, Finding(True, "channel order", text)]
    order = Finding(True, "channel order", "The delays are those of the model's microphones.")
    mounting = _mounting(layouts, evidence, setup)
    fit = [_fit(model, evidence, setup)] if mounting.good and polarity.good else []
    return [polarity, order, mounting, *fit]


def _leads(evidence: Evidence) -> Array:
    """(sounds, microphones): seconds by which each hears it before the first does."""
    polarity, others = polarity_of(evidence.sounds), len(evidence.channels) - 1
    return -np.array([[0, *sound.delays(polarity)[:others]] for sound in evidence.sounds])


def _places(azimuths: Array) -> int:
    """How many different ones are known."""
    return len(np.unique(np.rint(azimuths[np.isfinite(azimuths)] / (2 * PLACING))))


def _polarity(evidence: Evidence, model: Model | None) -> Finding:
    heard = polarity_of(evidence.sounds)
    signs = np.where(model.inversions if model else np.zeros(len(evidence.channels)), -1, 1)
    expected = signs[pairs_of(len(signs)).ends].prod(axis=0)
    if wrong := [evidence.channels[one] for one in inverted_among(heard * expected)]:
        return Finding(
            False,
            "inverted polarity",
            f"The signal of {named(wrong)} is upside down against the others'. Exchange the "
            "microphone's signal wires, or run `binaural calibrate`, whose model allows for it.",
        )
    if inverted := [evidence.channels[one] for one in inverted_among(heard)]:
        return Finding(True, "polarity", f"Inverted on {named(inverted)}, as the model expects.")
    return Finding(True, "polarity", "The same on every channel.")


def _positions(evidence: Evidence, leads: Array) -> Finding:
    text, azimuths = "Give --model to test the channels' order and the mounting.", evidence.azimuths
    if _places(np.array(azimuths)) > 2:
        wave = plane_wave(np.array(azimuths), leads - leads.mean(axis=1, keepdims=True))
        places = ", ".join(
            f"channel {channel} at {degrees(math.atan2(y, x))} and {1000 * math.hypot(x, y):.0f} mm"
            for channel, (x, y) in zip(
                evidence.channels, SPEED_OF_SOUND * wave.terms[1:].T, strict=True
            )
        )
        text = f"From their centre, the microphones sound as if at: {places}. {text}"
    return Finding(True, "layout", text)


def _order(layouts: Layouts, evidence: Evidence, setup: Setup) -> Finding | None:
    """The plainest change that makes the delays fit, if they need one."""
    given, channels = layouts.as_given, evidence.channels
    if given.misfit < LEAST_GAIN:
        return None
    other, mirrored, turned = layouts.reordered(False), layouts.mirrored(), layouts.reordered(True)
    # A symmetrical array's mirror image is an order of it, which needs no new file.
    for rival in (
        turned if math.isclose(turned.misfit, mirrored.misfit, abs_tol=1e-3) else mirrored,
        turned,
    ):
        other = rival if is_better(rival, other) else other
    if not is_better(other, given):
        return _misplaced(layouts, channels) if given.misfit > FITS / 2 else None
    if other.mirrored:
        subject = "mirrored array"
        text = (
            "Left and right are exchanged, as on a board that is upside down. Change the sign of "
            "each y in the array's file, or run `binaural calibrate`."
        )
    else:
        moved = sorted(channels[one] for place, one in enumerate(other.order) if place != one)
        subject = "swapped channels" if len(moved) == 2 else "channel order"
        text = (
            f"{named(moved).capitalize()} are not where the model has them. "
            f"Use {setting(_in_order(other, channels))}."
        )
    if angles.distance(other.mounting_yaw, setup.mounting_yaw) > TURNED:
        text += f" Then set {_mounted(other)}."
    if _places(np.array(evidence.azimuths)) < 2:
        text += " That rests on sound from one or unknown places: confirm it with a live check."
    return Finding(False, subject, text)


def _misplaced(layouts: Layouts, channels: Sequence[int]) -> Finding | None:
    """The one channel that spoils the fit or, if there is no such one, a fit that is too poor."""
    if (odd := layouts.odd_one_out()) is not None:
        return Finding(
            False,
            Kind.MIXED.subject,
            f"Channel {channels[odd]} does not have the delays of its place in the model, and the "
            "others do. Either it is a beamformer's or a filter's output, and not the raw "
            "microphone, or its position is wrong.",
        )
    text = f"The delays are not those of this model's microphones, in any order. {_CALIBRATE}"
    return None if layouts.as_given.misfit < FITS else Finding(False, "model", text)


def _mounting(layouts: Layouts, evidence: Evidence, setup: Setup) -> Finding:
    given = layouts.as_given
    if angles.distance(given.mounting_yaw, setup.mounting_yaw) <= TURNED:
        text = f"The model's front is at about {degrees(given.mounting_yaw)} from the robot's."
        return Finding(True, "mounting", text)
    text = f"The model's front is at {degrees(given.mounting_yaw)} from the robot's."
    text += f" Set {_mounted(given)}."
    other = layouts.reordered(turned=False)
    if other.misfit < FITS and not is_better(given, other):
        text += f" Or else use {setting(_in_order(other, evidence.channels))}."
    one_place = _places(np.array(evidence.azimuths)) < 2
    return Finding(False, "mounting", text + one_place * _ONE_PLACE)


def _in_order(layout: Layout, channels: Sequence[int]) -> list[int]:
    return [channels[one] for one in layout.order]


def _mounted(layout: Layout) -> str:
    yaw = round(math.degrees(layout.mounting_yaw))
    return f"mounting_yaw_deg: {yaw:.1f} (--mounting-yaw {yaw})"


def _fit(model: Model, evidence: Evidence, setup: Setup) -> Finding:
    """By the localizer itself. A line of microphones may take either of its sides."""
    misses, said = [], []
    for take in evidence.takes:
        if not (heard := np.array(evidence.heard_by(model, take))).size:
            continue
        wanted = take.azimuth - setup.mounting_yaw
        errors = angles.wrap(heard - wanted)
        if model.array and model.array.broadside is not None:
            image = angles.wrap(2 * math.radians(model.array.broadside) + math.pi - heard - wanted)
            errors = np.where(np.abs(image) < np.abs(errors), image, errors)
        misses.append(errors[np.argsort(np.abs(errors))[len(errors) // 2]])
        said.append(f"{degrees(take.azimuth)} as {degrees(angles.wrap(take.azimuth + misses[-1]))}")
    if not misses:
        return UNHEARD
    if np.median(np.abs(misses)) <= TURNED + PLACING:
        return Finding(True, "model", f"It fits this array: it heard {', '.join(said)}.")
    return Finding(False, "model", f"It does not fit: it heard {', '.join(said)}. {_CALIBRATE}")
