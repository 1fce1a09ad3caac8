"""A stream of estimates as arrays, for scoring and drawing."""

import math
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.localization.estimate import Estimate, Status
from binaural_localization.localization.stamped import StampedEstimate
from binaural_localization.tracking.source import SPEECH_THRESHOLD, is_other_sound

_COLUMNS = 1024


@dataclass(frozen=True, eq=False)
class Track:
    """One entry per estimate, in seconds and radians."""

    time: NDArray[np.float64]
    stamp: NDArray[np.float64]
    azimuth: NDArray[np.float64]
    confidence: NDArray[np.float64]
    head_yaw: NDArray[np.float64]
    active: NDArray[np.bool_]
    muted: NDArray[np.bool_]
    posterior: NDArray[np.float32]
    """(columns, fixed azimuths): the greatest probability while active, per `column_seconds`."""
    column_seconds: float
    head_tilt: NDArray[np.float64]
    elevation: NDArray[np.float64]
    """NaN where the microphones cannot tell."""
    speech: NDArray[np.float64]
    """The probability of speech at `azimuth`. NaN without a speech model."""
    aside: NDArray[np.float64]
    """The azimuth of a sound that is not speech, heard while someone speaks. NaN if none is."""

    @property
    def other_sound(self) -> NDArray[np.bool_]:
        """Where the source at `azimuth` is active, and is known not to be speech."""
        return np.asarray(self.active & (self.speech <= SPEECH_THRESHOLD))


class TrackBuilder:
    """Keeps eleven numbers of each estimate, and a picture of the posterior that does not grow."""

    def __init__(self, directions: int) -> None:
        self._numbers = array("d")
        self._picture = np.zeros((_COLUMNS, directions), np.float32)
        self._column_seconds = BLOCK_SECONDS
        self._column = 0

    def add(self, stamped: StampedEstimate) -> None:
        one = stamped.estimate
        numbers = [one.time, stamped.stamp, one.azimuth, one.confidence, one.head_yaw, one.active]
        numbers += one.status is Status.MUTED, one.head_tilt
        optional = one.elevation, one.speech, _aside(one)
        numbers += [math.nan if value is None else value for value in optional]
        self._numbers.fromlist(numbers)
        while (column := int((one.time - BLOCK_SECONDS / 2) / self._column_seconds)) >= _COLUMNS:
            halved = np.maximum(self._picture[0::2], self._picture[1::2])
            self._picture = np.concatenate([halved, np.zeros_like(halved)])
            self._column_seconds *= 2
        self._column = column
        if one.active:
            cut = -round(one.head_yaw / math.tau * len(one.posterior)) % len(one.posterior)
            fixed = np.concatenate((one.posterior[cut:], one.posterior[:cut]))  # A quick np.roll.
            np.maximum(self._picture[column], fixed, out=self._picture[column])

    def track(self) -> Track:
        columns = np.array(self._numbers).reshape(-1, 11).T
        time, stamp, azimuth, confidence, yaw, active, muted, tilt, elevation, speech, aside = (
            columns
        )
        return Track(
            time=time,
            stamp=stamp,
            azimuth=azimuth,
            confidence=confidence,
            head_yaw=yaw,
            active=active > 0,
            muted=muted > 0,
            posterior=self._picture[: self._column + 1].copy(),
            column_seconds=self._column_seconds,
            head_tilt=tilt,
            elevation=elevation,
            speech=speech,
            aside=aside,
        )


def _aside(estimate: Estimate) -> float | None:
    if not estimate.active or is_other_sound(estimate.speech):
        return None
    others = (one for one in estimate.sources if one.active and is_other_sound(one.speech))
    return next((one.azimuth for one in others), None)
