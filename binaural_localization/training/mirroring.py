"""Whether azimuth labels agree with the time and level differences in the responses."""

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.direct_sound import (
    fit_plane_wave,
    interaural_differences,
    pair_differences,
)
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.angles import unit_vectors
from binaural_localization.errors import BinauralError

FIXES = (
    "Either the labels run clockwise, positive to the right (add --clockwise), or the channels "
    "are swapped, with the right ear first (add --swap-channels)."
)
_AGREES = 0.5
"""The `agreement` at which a cue clearly follows the labels."""
_CLEAR_ILD_DB = 3.0
_MOST_UNEXPLAINED = 0.5
"""Of an array's delays, by a plane wave. A rigid sphere leaves about a quarter of this."""

Array = NDArray[np.float64]


class MirroredLabelsError(BinauralError):
    """Sound labelled as coming from the left comes from the right."""


def corrected(
    responses: HeadResponses, *, clockwise: bool = False, swap_channels: bool = False
) -> HeadResponses:
    """The responses with left positive and the left ear first."""
    if swap_channels:
        check_swappable(responses.microphones)
    head = responses.reflected() if clockwise else responses
    return head.transformed(lambda impulses: impulses[..., ::-1]) if swap_channels else head


def check_swappable(microphones: int) -> None:
    """Refuse --swap-channels for an array."""
    if microphones > 2:
        raise BinauralError(
            "--swap-channels is for two ears. An array's model learns where each channel is, so "
            "leave it out, and keep the channels in the same order whenever you use the model."
        )


def agreement(azimuths: Array, cue: Array) -> float:
    """From 1, if the cue always grows as the label moves left, to -1, if it always shrinks.

    Only the order counts, so unequal gains, a fixed delay and a stray take do not matter.
    """
    leftwards = np.sin(azimuths)[:, None] - np.sin(azimuths)
    return float(np.sum(leftwards * np.sign(cue[:, None] - cue)) / np.sum(np.abs(leftwards)))


def check_spread(azimuths: Array) -> None:
    """Refuse directions that no head can be learnt from."""
    if len(azimuths) < 3 or np.ptp(np.sin(azimuths)) < 0.3:
        found = ", ".join(f"{value:g}°" for value in np.degrees(azimuths[:12]).round(1))
        raise BinauralError(
            f"The directions ({found}) are too few or too close together. Give at least three, "
            "labelled in degrees, spread from the left to the right."
        )


def check_labels(responses: HeadResponses, fixes: str = FIXES) -> None:
    """Refuse responses whose labels are mirrored, or have nothing to do with their cues."""
    check_spread(responses.azimuths)
    if responses.microphones > 2:
        _check_array(responses)
    else:
        _check_ears(responses, fixes)


def _check_array(responses: HeadResponses) -> None:
    """Mirrored labels pass: the mirror image of an array is an array too."""
    azimuths, (delays, _) = responses.azimuths, pair_differences(responses)
    if not np.ptp(delays, axis=0).any():
        raise BinauralError(
            "The delays between the microphones are the same in every direction. Use responses "
            "from separate microphones, with their delays left in (not minimum phase)."
        )
    directions = unit_vectors(azimuths)
    terms = fit_plane_wave(directions, delays)
    fitted = terms[0] + directions @ terms[1:]
    unexplained, spread = (
        np.median(np.linalg.norm(delays - centre, axis=1)) for centre in (fitted, delays.mean(0))
    )
    if unexplained > _MOST_UNEXPLAINED * spread:
        raise BinauralError(
            "The delays between the microphones do not follow the labels. Label each direction in "
            "degrees, with 0 straight ahead and +90 on the left, and keep one order of channels."
        )


def _check_ears(responses: HeadResponses, fixes: str) -> None:
    itds, ilds = interaural_differences(responses)
    by_time, by_level = agreement(responses.azimuths, itds), agreement(responses.azimuths, ilds)
    if np.ptp(ilds) > 2 * _CLEAR_ILD_DB and by_time * by_level < -_AGREES:
        raise BinauralError(
            "Time and level contradict each other: the louder ear hears the sound later. Check "
            "that the responses are not reversed in time, and that each delay is on its own ear."
        )
    if by_time < -_AGREES:
        leftmost = np.argmax(np.sin(responses.azimuths))
        lead, level = itds[leftmost] - np.median(itds), ilds[leftmost] - np.median(ilds)
        raise MirroredLabelsError(
            "The labels are mirrored. Sound from the left should reach channel 0 earlier and "
            f"louder, but at {np.degrees(responses.azimuths[leftmost]):+.0f}° it is "
            f"{abs(lead) * 1e3:.2f} ms {'earlier' if lead > 0 else 'later'} and "
            f"{abs(level):.1f} dB {'louder' if level > 0 else 'quieter'} there. {fixes}"
        )
    if np.ptp(itds) == 0:
        raise BinauralError(
            "The delay between the ears is the same in every direction. Use responses from two "
            "separate microphones, with their delays left in (not mono, not minimum phase)."
        )
    if by_time < _AGREES:
        raise BinauralError(
            "The delay between the ears does not follow the labels. Label each direction in "
            "degrees, with 0 straight ahead and +90 on the left."
        )
