"""From responses as they were measured to the short, distinct ones that training hears."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.acoustics.direct_sound import direct_sound
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.audio.channels import MICROPHONE_LIMITS
from binaural_localization.audio.timebase import LOWEST_RATE
from binaural_localization.errors import BinauralError
from binaural_localization.model.model import Measurements
from binaural_localization.training.conditions import SAMPLE_RATE


def check_responses(responses: HeadResponses) -> None:
    """Refuse responses that nothing can be learnt from."""
    if responses.sample_rate < LOWEST_RATE:
        raise BinauralError(
            f"The responses are sampled at {responses.sample_rate} Hz. "
            f"Use a set sampled at {LOWEST_RATE} Hz or more."
        )
    fewest, most = MICROPHONE_LIMITS
    if not fewest <= responses.microphones <= most:
        raise BinauralError(
            f"The responses have {responses.microphones} channels. Choose {fewest} to {most}."
        )
    peaks = np.abs(responses.impulses).max(axis=1)
    for index, one in np.argwhere(~np.isfinite(peaks) | (peaks == 0)):
        ear = (
            f"The {('left', 'right')[one]} ear" if responses.microphones == 2 else f"Channel {one}"
        )
        raise BinauralError(
            f"{ear}'s response at "
            f"{np.degrees(responses.azimuths[index]):.0f}° is silent or not a number. "
            "Measure it again, or leave that direction out."
        )


def prepared(responses: HeadResponses, azimuths: NDArray[np.float64]) -> HeadResponses:
    """The direct sound at the training rate, from the directions nearest to `azimuths`."""
    distances = angles.distance(azimuths[:, None], responses.azimuths).round(9)
    plane = responses.subset(np.unique(distances.argmin(axis=1)))
    head = direct_sound(replace(plane, off_plane=responses.off_plane))
    head = head.resampled(SAMPLE_RATE)
    level = np.sqrt(np.mean(np.sum(head.impulses.astype(float) ** 2, axis=1)))
    return head.transformed(lambda impulses: impulses / level)


def measurements(head: HeadResponses) -> Measurements:
    """A `prepared` head, as a model keeps it."""
    listener = Listener(head)
    directions = np.column_stack(angles.azimuths_and_elevations(listener.directions))
    return Measurements(directions.astype(np.float32), listener.impulses.astype(np.float16))


def distinct(head: HeadResponses) -> tuple[HeadResponses, NDArray[np.intp]]:
    """The head less the rear directions that sound like frontal ones, and where each has gone.

    With the same ratio between the ears they must share a mixture, so that a tie goes to the front.
    """
    twins = angles.distance(angles.mirror(head.azimuths)[:, None], head.azimuths).argmin(axis=1)
    spectra = np.fft.rfft(head.impulses, axis=1)
    crossed = spectra * spectra[twins, :, ::-1]
    apart = np.abs(np.diff(crossed)).max(axis=(1, 2)) / np.abs(crossed).max(axis=(1, 2))
    repeats = (apart < 1e-6) & (np.cos(head.azimuths) < -1e-9)
    kept, places = np.unique(np.where(repeats, twins, np.arange(len(twins))), return_inverse=True)
    return head.subset(kept), places


def every(responses: HeadResponses, step_deg: float) -> HeadResponses:
    """Only the measured directions nearest to multiples of `step_deg`."""
    multiples = np.radians(step_deg) * np.arange(-(179.9 // step_deg), 180 // step_deg + 1)
    distances = angles.distance(multiples[:, None], responses.azimuths).round(9)
    near = distances.min(axis=1) < np.radians(step_deg) / 2
    return responses.subset(np.unique(distances.argmin(axis=1)[near]))


def only(responses: HeadResponses, azimuths_deg: Sequence[float]) -> HeadResponses:
    """Only the directions measured at `azimuths_deg`, give or take a degree."""
    distances = angles.distance(np.radians(azimuths_deg)[:, None], responses.azimuths)
    for wanted, row in zip(azimuths_deg, distances, strict=True):
        if row.min() > np.radians(1):
            nearest = np.degrees(responses.azimuths[row.argmin()])
            raise BinauralError(
                f"Nothing was measured at {wanted:g}°. The nearest direction is {nearest:.1f}°."
            )
    return responses.subset(np.unique(distances.argmin(axis=1)))
