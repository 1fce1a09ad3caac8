"""A stream of estimates as arrays, for scoring and drawing."""

import math
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binaural_localization.evaluation.turns import STEP
from binaural_localization.localization.estimate import Status
from binaural_localization.localization.stamped import StampedEstimate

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


class TrackBuilder:
    """Keeps seven numbers of each estimate, and a picture of the posterior that does not grow."""

    def __init__(self, directions: int) -> None:
        self._numbers = array("d")
        self._picture = np.zeros((_COLUMNS, directions), np.float32)
        self._column_seconds = STEP
        self._column = 0

    def add(self, stamped: StampedEstimate) -> None:
        one = stamped.estimate
        self._numbers.extend(
            (one.time, stamped.stamp, one.azimuth, one.confidence, one.head_yaw, one.active)
        )
        self._numbers.append(one.status is Status.MUTED)
        while (column := int((one.time - STEP / 2) / self._column_seconds)) >= _COLUMNS:
            halved = np.maximum(self._picture[0::2], self._picture[1::2])
            self._picture = np.concatenate([halved, np.zeros_like(halved)])
            self._column_seconds *= 2
        self._column = column
        if one.active:
            fixed = np.roll(one.posterior, round(one.head_yaw / math.tau * len(one.posterior)))
            np.maximum(self._picture[column], fixed, out=self._picture[column])

    def track(self) -> Track:
        time, stamp, azimuth, confidence, yaw, active, muted = (
            np.array(self._numbers).reshape(-1, 7).T
        )
        picture = self._picture[: self._column + 1].copy()
        return Track(
            time,
            stamp,
            azimuth,
            confidence,
            yaw,
            active > 0,
            muted > 0,
            picture,
            self._column_seconds,
        )
