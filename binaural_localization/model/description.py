"""What a model is, in words."""

import math
import textwrap
from contextlib import suppress

import numpy as np

from binaural_localization import angles
from binaural_localization.model.array import MicrophoneArray
from binaural_localization.model.interpolation import folded
from binaural_localization.model.model import Model

_WIDE_GAP_DEG = 45.0


def describe(model: Model) -> str:
    """Labelled lines: the head, its directions, the cues, the bands and the held-out error."""
    sizes = np.count_nonzero(model.mixtures.weights, axis=2)
    dimensions = model.cues.dimensions
    listed = (
        ", ".join(dimensions) if len(dimensions) < 4 else f"{dimensions[0]} to {dimensions[-1]}"
    )
    facts = {
        "Head": model.origin or "unknown",
        "Microphones": _microphones(model.array),
        "Measured": _coverage(model),
        "Azimuths": f"{len(model.scored_azimuths)}, every {360 / len(model.scored_azimuths):g}°",
        "Cues": f"{model.cues.name}: {listed}",
        "Mixtures": f"{sizes.mean():.1f} components on average, {sizes.min()} to {sizes.max()}",
        "Bands": _bands(model),
    }
    # The record is free-form, and a model from elsewhere may lack any part of it.
    with suppress(KeyError):
        facts["Training"] = (
            "{speech} speech, seed {seed}; {interpolate} interpolated".format(**model.training)
            + ", guided by a sphere across wide gaps" * bool(model.training["guided"])
            + "; widened for similar heads" * bool(model.training.get("similar_heads"))
        )
    with suppress(KeyError, TypeError, ValueError):
        facts["Calibration"] = (
            "{takes} takes; {left_out_error_deg:.1f}° mean error with one direction left out"
        ).format(**model.training["calibration"])
    with suppress(KeyError, TypeError, ValueError):
        facts["Held-out error"] = (
            "{mean_deg:.1f}° mean, {within_5:.0%} within 5°, {front_back:.0%} front/back. "
            "Simulated: {count} new seconds of a synthetic voice at {snr_db:g} dB, from "
            "{directions} measured directions, {untrained_directions} of them not trained on"
        ).format(**model.training["held_out"])
    return "\n".join(
        textwrap.fill(text, 100, initial_indent=f"{name:<16}", subsequent_indent=" " * 16)
        for name, text in facts.items()
    )


def _microphones(array: MicrophoneArray | None) -> str:
    if array is None:
        return "two ears"
    facts = [f"{len(array.positions)}, {1e3 * array.aperture:.0f} mm across"]
    if array.channels:
        facts.append(f"on channels {', '.join(map(str, array.channels))}")
    if array.is_line:
        facts.append("in a line, so as blind as two ears: to height, and to which side of the line")
    elif array.broadside is not None:
        facts.append("in an upright plane, so blind to which side of it")
    elif not array.heights_known:
        facts.append("they hear all round, but were measured at one height, so give no elevation")
    else:
        facts.append("they hear all round, and " + ("up" if array.is_flat else "up and down"))
    return "; ".join(facts)


def _coverage(model: Model) -> str:
    measured = np.unique(angles.wrap(model.measured_azimuths))
    gaps = np.degrees(np.diff(measured, append=measured[0] + math.tau))
    widest, count = int(gaps.argmax()), len(measured)
    if count == 1 or gaps[widest] <= max(_WIDE_GAP_DEG, 1.5 * np.delete(gaps, widest).max()):
        return f"{count} directions round the circle, at most {gaps[widest]:.0f}° apart"
    start, end = np.degrees(measured[[(widest + 1) % count, widest]])
    mirrored = not model.array and (folded(measured, model.azimuths) != model.azimuths).any()
    return (
        f"{count} directions from {start:+.0f}° to {end:+.0f}°, at most "
        f"{np.delete(gaps, widest).max():.0f}° apart"
        + ("; the other half mirrors them about the ears" if mirrored else "")
    )


def _bands(model: Model) -> str:
    centres = model.cues.centres[model.bands]
    if model.cues.name == "cepstrum":
        return f"none to select; the spectrum up to {2 * centres.max():.0f} Hz"
    if len(centres) == len(model.cues.centres):
        return f"all {len(centres)}, from {centres.min():.0f} to {centres.max():.0f} Hz"
    if model.array:
        return f"the lowest {len(centres)}, from {centres.min():.0f} to {centres.max():.0f} Hz"
    listed = ", ".join(f"{centre:.0f}" for centre in centres)
    return f"{len(centres)} of {len(model.cues.centres)}: {listed} Hz"
