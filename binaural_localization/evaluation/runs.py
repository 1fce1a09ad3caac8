"""Runs models over recordings, in parallel."""

import os
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from joblib import Parallel, delayed

from binaural_localization.audio.recording import Kind, ReadOptions
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.bags.files import bag_files
from binaural_localization.evaluation.alignment import PoseTruth, Truth, align_intervals
from binaural_localization.evaluation.cases import Case, missing_truth
from binaural_localization.evaluation.offline import hear_recording, reading_for
from binaural_localization.evaluation.processes import ahead, end_with_parent
from binaural_localization.evaluation.track import Track, TrackBuilder
from binaural_localization.io.recording import open_recording
from binaural_localization.localization.faults import FaultLog
from binaural_localization.localization.stamped import StampedLocalizer, Step
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.model.model import Model

_WORTH_WORKERS = 8 * 2**20
"""Bytes to read, below which starting processes takes longer than the work."""
_WORTH_HALVING = 4 * _WORTH_WORKERS
"""The same for a process that takes a part of one recording's work."""


@dataclass(frozen=True)
class RunOptions:
    reading: ReadOptions = field(default_factory=ReadOptions)
    stream: StreamSettings = field(default_factory=StreamSettings)
    truth_frame: str = ""


@dataclass(frozen=True, eq=False)
class Run:
    """One model's estimates on one recording, beside the truth."""

    path: Path
    track: Track
    truth: Truth
    notes: Sequence[str] = ()


class _Batch(NamedTuple):
    steps: list[Step]
    progress: float


class _Ending(NamedTuple):
    poses: PoseTruth
    notes: list[str]


def _hear_case(
    model: Model, case: Case, options: RunOptions
) -> Generator[_Batch | _Ending, None, None]:
    poses, localizer = PoseTruth(options.truth_frame), StampedLocalizer(model, options.stream)
    with open_recording(case.path, reading_for(model, options.reading)) as recording:
        if case.intervals is None and Kind.TRUTH not in recording.topics:
            raise missing_truth(case.path)
        on_truth = poses.add if case.intervals is None else lambda event: None
        for steps in hear_recording(recording, localizer, on_truth):
            yield _Batch(steps, recording.progress)
    yield _Ending(poses, recording.notes)


def run_case(
    model: Model,
    case: Case,
    options: RunOptions,
    progress: Callable[[float], None],
    two_cores: bool = False,
) -> Run:
    """With `two_cores`, another process reads and hears while this one follows the talkers."""
    builder, faults = TrackBuilder(len(model.azimuths)), FaultLog()
    localizer, job = StampedLocalizer(model, options.stream), (model, case, options)
    with closing(ahead(_hear_case, *job) if two_cores else _hear_case(*job)) as parts:
        while isinstance(part := next(parts), _Batch):
            for stamped in localizer.follow(part.steps):
                builder.add(stamped)
                faults.add(stamped.estimate)
            progress(part.progress)
    track, poses, notes = builder.track(), part.poses, [*part.notes, *faults.notes()]
    if muted := track.muted.sum():
        notes.append(f"{muted * BLOCK_SECONDS:.1f} s were muted, and are not scored.")
    if case.intervals is None:
        return Run(case.path, track, poses.align(track), notes)
    if beyond := sum(one.start > track.time[-1] for one in case.intervals):
        notes.append(f"{beyond} row(s) of the truth start after the audio's end. Are they seconds?")
    return Run(case.path, track, align_intervals(case.intervals, track), notes)


def run_all(
    models: Mapping[str, Model],
    cases: Sequence[Case],
    options: RunOptions,
    workers: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> dict[str, list[Run]]:
    """Each model's runs, in the order of `cases`."""
    jobs = [(name, case) for name in models for case in cases]
    sizes = [1 + sum(file.stat().st_size for file in bag_files(case.path)) for _, case in jobs]
    total = sum(sizes)
    if min(workers, len(jobs)) > 1 and total > _WORTH_WORKERS:
        pool = _Pool(min(workers, len(jobs)), batch_size=1, max_nbytes=None)
        pool.report = lambda finished: progress(finished / len(jobs))
        runs = pool(
            delayed(_run_in)(Path.cwd(), models[name], case, options) for name, case in jobs
        )
    else:
        runs, finished = [], 0
        for (name, case), size in zip(jobs, sizes, strict=True):

            def advance(done: float, before: int = finished, size: int = size) -> None:
                progress((before + done * size) / total)

            two_cores = workers > 1 and size > _WORTH_HALVING
            runs.append(run_case(models[name], case, options, advance, two_cores))
            finished += size
    return {name: runs[at * len(cases) :][: len(cases)] for at, name in enumerate(models)}


class _Pool(Parallel):  # type: ignore[misc]
    report: Callable[[int], None]

    def print_progress(self) -> None:
        self.report(self.n_completed_tasks)


def _run_in(folder: Path, model: Model, case: Case, options: RunOptions) -> Run:
    end_with_parent()
    os.chdir(folder)  # joblib reuses its workers, which stay where they were started.
    return run_case(model, case, options, lambda done: None)
