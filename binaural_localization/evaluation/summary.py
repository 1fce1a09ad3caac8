"""The figures of one or more runs: errors, detection, false alarms and time to first fix."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.evaluation import scores
from binaural_localization.evaluation.runs import Run
from binaural_localization.tracking.source import SPEECH_THRESHOLD

ECHO_SECONDS = 0.5
"""After speech, for this long, an active estimate is neither right nor a false alarm."""
_FIX_DEG = 10.0
_OTHER_TALKER = math.radians(15)


@dataclass(frozen=True)
class Summary:
    """Shares are from 0 to 1. A figure that the recordings cannot give is NaN."""

    duration_s: float
    scored_estimates: int
    mean_error_deg: float
    median_error_deg: float
    within_5: float
    within_10: float
    front_back: float
    detection: float
    false_alarms: float
    utterances: int
    utterances_fixed: float
    first_fix_s: float
    calibration_error: float
    elevation_error_deg: float
    speech_detection: float
    speech_false_alarms: float


@dataclass(frozen=True)
class Metric:
    """How one field of a `Summary` is shown."""

    field: str
    heading: str
    meaning: str
    scale: float = 100
    digits: int = 1
    optional: bool = False
    """Left out of tables where no model has it."""

    def value(self, summary: Summary) -> float:
        return float(getattr(summary, self.field) * self.scale)

    def text(self, summary: Summary) -> str:
        value = self.value(summary)
        return "-" if math.isnan(value) else f"{value:.{self.digits}f}"


METRICS = (
    Metric("mean_error_deg", "Mean °", "Error of the active estimates during speech.", 1),
    Metric("median_error_deg", "Median °", "The median of the same errors.", 1),
    Metric("within_5", "≤5° %", "Share of those errors within 5°."),
    Metric("within_10", "≤10° %", "Share of those errors within 10°."),
    Metric("front_back", "F/B %", "Share that are over 10° better with front and back swapped."),
    Metric("detection", "Detect %", "Share of the unmuted time of speech that is active."),
    Metric("false_alarms", "False %", "Share of silence that is active, from 0.5 s after speech."),
    Metric("utterances_fixed", "Fixed %", "Utterances with an active estimate within 10°."),
    Metric("first_fix_s", "Fix s", "Median time from an utterance's start to that fix.", 1, 2),
    Metric("calibration_error", "ECE", "Mean gap between confidence and share within 10°.", 1, 2),
    Metric(
        "elevation_error_deg",
        "Elev °",
        "Mean error of elevation, where the truth has it.",
        1,
        optional=True,
    ),
    Metric(
        "speech_detection",
        "Speech %",
        "Share of the unmuted time of speech that is active and taken for speech.",
        optional=True,
    ),
    Metric(
        "speech_false_alarms",
        "False speech %",
        "Share of silence and of other sounds that is taken for speech, from 0.5 s after speech.",
        optional=True,
    ),
)


def shown_metrics(summaries: Collection[Summary]) -> list[Metric]:
    """The columns of a table of these."""
    return [
        metric
        for metric in METRICS
        if not (metric.optional and all(math.isnan(metric.value(one)) for one in summaries))
    ]


def scored(runs: Sequence[Run]) -> NDArray[np.float64]:
    """(3, count): azimuth, nearest true azimuth and confidence, while active during speech."""
    parts = []
    for run in runs:
        truth = _nearest_talker(run)
        chosen = run.track.active & ~np.isnan(truth)
        parts.append(np.stack([run.track.azimuth, truth, run.track.confidence])[:, chosen])
    return np.concatenate(parts, axis=1)


def scored_elevations(runs: Sequence[Run]) -> NDArray[np.float64]:
    """(2, count): the elevation and that same talker's, where both are known."""
    parts = [
        np.stack([run.track.elevation, run.truth.elevations[_nearest(run)]])[:, run.track.active]
        for run in runs
    ]
    pairs = np.concatenate(parts, axis=1)
    return np.asarray(pairs[:, ~np.isnan(pairs).any(axis=0)])


def summarize(runs: Sequence[Run]) -> Summary:
    """Every estimate counts alike, so a long recording weighs more than a short one."""
    estimated, truth, confidence = scored(runs)
    errors = scores.score_errors(estimated, truth)
    active = np.concatenate([run.track.active for run in runs])
    speech = np.concatenate([run.track.speech for run in runs])
    in_speech = np.concatenate([_is_speech(run) & ~run.track.muted for run in runs])
    in_silence = np.concatenate(
        [_is_settled(run, _is_speech(run) | run.truth.other_sound) for run in runs]
    )
    without_speech = np.concatenate([_is_settled(run, _is_speech(run)) for run in runs])
    # An estimate with nobody tracked may have no probability, though there is a speech model.
    judged = not np.isnan(speech).all()
    taken_for_speech = active & (speech > SPEECH_THRESHOLD)
    delays = np.concatenate([_fix_delays(run) for run in runs])
    fixed = np.isfinite(delays)
    return Summary(
        duration_s=float(sum(run.track.time[-1] for run in runs)),
        scored_estimates=errors.count,
        mean_error_deg=errors.mean_deg,
        median_error_deg=errors.median_deg,
        within_5=errors.within_5,
        within_10=errors.within_10,
        front_back=errors.front_back,
        detection=_mean(active[in_speech]),
        false_alarms=_mean(active[in_silence]),
        utterances=len(delays),
        utterances_fixed=_mean(fixed),
        first_fix_s=float(np.median(delays[fixed])) if fixed.any() else math.nan,
        calibration_error=scores.expected_calibration_error(
            confidence, scores.errors_deg(estimated, truth)
        ),
        elevation_error_deg=_mean(scores.errors_deg(*scored_elevations(runs))),
        speech_detection=_mean(taken_for_speech[in_speech & judged]),
        speech_false_alarms=_mean(taken_for_speech[without_speech & judged]),
    )


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if values.size else math.nan


def _is_speech(run: Run) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(run.truth.azimuths[:, 0]))


def _is_settled(run: Run, sounding: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where nobody speaks, and the echo of what was `sounding` is over."""
    last_sound = np.maximum.accumulate(np.where(sounding, run.track.time, -np.inf))
    return np.asarray(
        run.truth.silent & ~run.track.muted & (run.track.time - last_sound > ECHO_SECONDS)
    )


def _nearest(run: Run) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The index into the truth of the talker who is nearest to each estimate's azimuth."""
    talkers = run.truth.azimuths
    distances = np.nan_to_num(angles.distance(talkers, run.track.azimuth[:, None]), nan=np.inf)
    return np.arange(len(talkers)), distances.argmin(axis=1)


def _nearest_talker(run: Run) -> NDArray[np.float64]:
    return np.asarray(run.truth.azimuths[_nearest(run)])


def _fix_delays(run: Run) -> NDArray[np.float64]:
    """Seconds to the first fix of each utterance; infinite for one that never gets it.

    An utterance starts after silence or muting, or where the talker changes with no pause.
    """
    track, speech = run.track, _is_speech(run) & ~run.track.muted
    places = run.truth.azimuths + track.head_yaw[:, None]
    places[track.muted] = np.nan
    goes_on = np.zeros(len(places), bool)
    for talker in places.T:
        goes_on[1:] |= (angles.distance(places[:-1], talker[1:, None]) < _OTHER_TALKER).any(axis=1)
    begins = speech & ~goes_on
    utterance = np.cumsum(begins) - 1
    hits = track.active & (scores.errors_deg(track.azimuth, _nearest_talker(run)) <= _FIX_DEG)
    fix_times = np.full(begins.sum(), np.inf)
    np.minimum.at(fix_times, utterance[hits], track.time[hits])
    return np.asarray(fix_times - (track.time[begins] - BLOCK_SECONDS))
