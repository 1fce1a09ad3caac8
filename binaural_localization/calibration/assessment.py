"""From heard takes to a verdict: which to use, and whether they make a head worth training on."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.calibration.channels.faults import named
from binaural_localization.calibration.delay_curve import DelayCurve, PlaneWave, fit_curve
from binaural_localization.calibration.direct_path import direct_covariance, direct_path
from binaural_localization.calibration.head import arc_ends, head_responses
from binaural_localization.calibration.sound import Array, CrossSpectra, inverted_among, polarity_of
from binaural_localization.calibration.takes import (
    CLIPPED_SHARE,
    Flaw,
    HeardTake,
    check_channels,
    sources,
)
from binaural_localization.calibration.validation import LeftOut, leave_out
from binaural_localization.calibration.verdict import TakeReport, Verdict, degrees
from binaural_localization.errors import BinauralError
from binaural_localization.training.mirroring import FIXES, check_labels, check_spread
from binaural_localization.training.trainer import Progress

SAME_DIRECTION = math.radians(2)
LEAST_DELAY = 15e-6
"""Seconds at the side: microphones 5 mm apart."""
MOST_AHEAD = 0.6
"""Of the delay at the side, straight ahead: as from ears that are turned by 37°."""
MOST_LOST = 1 / 3
MOST_ERROR_DEG = 12.0
LEAST_MARGIN = 0.01
"""Symmetrical heads come out below 0, and ears 10° off the axis at 0.02 or more."""
LEAST_LEFT = 0.5
"""The sine of the azimuth of the sound that opens a sweep."""
ENOUGH_TO_JUDGE = 5
"""With fewer directions, leaving one out says more about the gap than about the takes."""


@dataclass(frozen=True, eq=False)
class _Usable:
    index: int
    azimuth: float
    covariance: Array
    delays: Array


def assess(
    takes: Sequence[HeardTake],
    floor: Array | None = None,
    fixes: str = FIXES,
    progress: Progress | None = None,
    *,
    left: Array | None = None,
    mounting_yaw: float = 0.0,
    channels: Sequence[int] = (),
) -> Verdict:
    """`floor` is the room's own, if it was recorded. `fixes` are those for mirrored labels.

    For an array, `left` are the delays of a sound from the robot's left, without which mirrored
    labels cannot be seen, and `channels` are what the user calls its microphones.
    """
    report = progress or (lambda stage, done, total: None)
    assessment = _Assessment(takes, floor, report, channels)
    try:
        check_channels(takes, channels)
        return assessment.conclude(fixes, left, mounting_yaw)
    except BinauralError as error:
        return Verdict(tuple(assessment.reports), failure=str(error))


class _Assessment:
    def __init__(
        self,
        takes: Sequence[HeardTake],
        floor: Array | None,
        progress: Progress,
        channels: Sequence[int],
    ) -> None:
        self._progress = progress
        self._channels = channels or range(takes[0].analysis.microphones)
        found = sources(takes, floor)
        self._polarity = polarity_of([one for one in found if isinstance(one, CrossSpectra)])
        self._notes: list[str] = []
        self._usable: list[_Usable] = []
        self.reports: list[TakeReport] = []
        for index, (take, sound) in enumerate(zip(takes, found, strict=True)):
            if isinstance(sound, Flaw):
                self.reports.append(TakeReport(take.name, take.azimuth, flaw=sound))
                continue
            flaw = Flaw.CLIPPED if take.analysis.clipped > CLIPPED_SHARE else None
            self.reports.append(TakeReport(take.name, take.azimuth, sound.seconds, flaw, True))
            covariance = direct_covariance(sound, self._polarity)
            delays = direct_path([covariance], self._polarity).delays
            self._usable.append(_Usable(index, take.azimuth, covariance, delays))

    def conclude(self, fixes: str, left: Array | None, mounting_yaw: float) -> Verdict:
        self._check_enough()
        curve = self._drop_mislabelled()
        self._check_enough()
        groups = _by_direction([one.azimuth for one in self._usable])
        azimuths = np.array([_mean([self._usable[i].azimuth for i in group]) for group in groups])
        paths = [
            direct_path([self._usable[i].covariance for i in group], self._polarity)
            for group in groups
        ]
        responses = head_responses(azimuths, paths, self._polarity)
        check_labels(responses, fixes)
        if abs(curve.offset) > abs(curve.amplitude):
            raise BinauralError(Flaw.DELAYED.advice)
        if isinstance(curve, DelayCurve):
            self._check_ahead(curve)
        else:
            self._check_left(curve, left, mounting_yaw, fixes)

        left_out = leave_out(azimuths, paths, self._polarity, curve.tilt, self._progress)
        kept = self._sides_worth_keeping(azimuths, curve.tilt, left_out)
        for index, group in enumerate(groups):
            heard_at = left_out[index].heard_at if index in left_out else math.nan
            for one in group:
                self._report(self._usable[one], heard_at=heard_at, used=bool(kept[index]))
        errors = [one.error_deg for one in left_out.values()]
        if len(azimuths) >= ENOUGH_TO_JUDGE and np.median(errors) > MOST_ERROR_DEG:
            raise BinauralError(
                f"A direction that is left out is placed {np.mean(errors):.0f}° wrong on "
                "average. Check the labels, record more directions, and keep the source within "
                "2 m and the robot away from walls."
            )
        if curve.tilt is None:
            self._note_what_is_unmeasured(azimuths)
        self._note_what_is_unusual(responses.sample_rate)
        return Verdict(
            tuple(self.reports),
            responses.subset(kept),
            float(np.mean(errors)),
            float(np.max(errors)),
            tuple(self._notes),
        )

    def _report(self, take: _Usable, **changes: Any) -> None:
        self.reports[take.index] = replace(self.reports[take.index], **changes)

    def _check_enough(self) -> None:
        """A run that lost much of its arc must not pass for a good one."""
        groups = _by_direction([report.azimuth for report in self.reports])
        left = [group for group in groups if any(self.reports[i].used for i in group)]
        if len(left) < len(groups) and (len(left) < max(3, (1 - MOST_LOST) * len(groups))):
            flaws = Counter(one.flaw for one in self.reports if one.flaw and not one.used)
            raise BinauralError(
                f"Only {len(left)} of {len(groups)} directions have a usable take. "
                f"The others are: {', '.join(flaws)}. {flaws.most_common()[0][0].advice}"
            )
        check_spread(np.array([self.reports[group[0]].azimuth for group in left]))

    def _drop_mislabelled(self) -> DelayCurve | PlaneWave:
        azimuths = np.array([one.azimuth for one in self._usable])
        delays = np.array([one.delays for one in self._usable])
        curve = fit_curve(azimuths, delays)
        if abs(curve.amplitude) < LEAST_DELAY:
            raise BinauralError(
                "Most takes have their sound from the same place, whatever their label. Move the "
                "source or turn the head between takes, and make it louder than any fan."
            )
        strays = curve.strays(azimuths, delays) > 1
        for one in (one for one, stray in zip(self._usable, strays, strict=True) if stray):
            heard_at = curve.azimuth_of(one.delays, one.azimuth)
            self._report(one, flaw=Flaw.MISLABELLED, used=False, heard_at=heard_at)
        self._usable = [one for one in self._usable if self.reports[one.index].used]
        return curve

    def _check_ahead(self, curve: DelayCurve) -> None:
        """Labels that are all off by one angle agree with each other, but not with the ears."""
        share = float(curve(np.zeros(1))[0] / curve.amplitude)
        angle = degrees(math.asin(min(max(share, -1), 1)))
        if abs(share) > MOST_AHEAD:
            raise BinauralError(
                f"Sound labelled 0° reaches the ears as if from {angle}. Count the labels from "
                "straight ahead, and in a sweep put the source there."
            )
        if abs(share) > 0.15:
            self._notes.append(
                f"Sound labelled 0° reaches the ears as if from {angle}. That is right for ears "
                "that sit unevenly; otherwise all labels are off by as much, and so is the model."
            )

    def _check_left(
        self, curve: PlaneWave, left: Array | None, mounting_yaw: float, fixes: str
    ) -> None:
        """An array's mirror image is an array too, so only a sound from a known side shows it."""
        if left is None:
            self._notes.append(
                "An array's takes cannot show labels that are mirrored or all off by one angle. "
                "Confirm the model with `binaural check --model`."
            )
            return
        heard_at = angles.wrap(curve.azimuth_of(left, -mounting_yaw) + mounting_yaw)
        if math.sin(heard_at) < LEAST_LEFT:
            raise BinauralError(
                f"The sweep places the opening sound at {degrees(heard_at)}, and not on the left. "
                "Unless it came from elsewhere, or the source then stood elsewhere than straight "
                f"ahead, the labels are mirrored. {fixes}"
            )

    def _sides_worth_keeping(
        self, azimuths: Array, tilt: float | None, left_out: dict[int, LeftOut]
    ) -> NDArray[np.bool_]:
        """Which directions to train on: not two ears' rear, if only the room makes it differ."""
        if tilt is None or len(self._channels) > 2:
            return np.ones(len(azimuths), bool)
        azimuths = azimuths - tilt
        front, rear = np.cos(azimuths) > 0.3, np.cos(azimuths) < -0.3
        if front.sum() < 3 or rear.sum() < 3:
            return np.ones(len(azimuths), bool)
        margins = np.array([one.margin for i, one in left_out.items() if front[i] or rear[i]])
        if margins.mean() > LEAST_MARGIN:
            right = f"{np.sum(margins > 0)} of {len(margins)} directions"
            self._notes.append(f"Front and back were told apart in {right}.")
            return np.ones(len(azimuths), bool)
        self._notes.append(
            "Front and back sound alike on this head, so the rear takes are not used. "
            "It tells them apart by turning."
        )
        return np.asarray(np.cos(azimuths) > -0.1)

    def _note_what_is_unmeasured(self, azimuths: Array) -> None:
        if ends := arc_ends(azimuths):
            right, left = map(degrees, azimuths[ends])
            self._notes.append(
                f"From {left} round to {right} nothing was measured. There the model goes by where "
                "the microphones seem to be, and is less exact. Record from all round to mend that."
            )

    def _note_what_is_unusual(self, sample_rate: int) -> None:
        if inverted := [self._channels[one] for one in inverted_among(self._polarity)]:
            which = "One microphone" if len(self._channels) == 2 else named(inverted).capitalize()
            self._notes.append(
                f"{which} {'has' if len(inverted) == 1 else 'have'} inverted polarity. The model "
                "allows for it: if you rewire the microphone, calibrate again."
            )
        if sample_rate < 12_000:
            self._notes.append(
                f"Most takes hold nothing above {sample_rate // 2000} kHz, so the model listens "
                "only below that. Record at 16 kHz or more for a better one."
            )


def _by_direction(azimuths: Sequence[float]) -> list[list[int]]:
    """Indices, in groups of repeated takes."""
    groups: list[list[int]] = []
    for index in np.argsort(azimuths).tolist():
        for group in groups[-1:] + groups[:1]:
            if angles.distance(azimuths[group[0]], azimuths[index]) < SAME_DIRECTION:
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _mean(azimuths: Sequence[float]) -> float:
    return angles.wrap(azimuths[0] + float(np.mean(angles.wrap(np.array(azimuths) - azimuths[0]))))
