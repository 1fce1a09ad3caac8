"""What to evaluate on: each recording among the user's inputs, with the source of its truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from binaural_localization.bags.files import is_bag
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import TABLE, audio_files, read_labels
from binaural_localization.io.skipped import warn_of_skipped
from binaural_localization.io.truth import Interval, read_truth, truth_path


@dataclass(frozen=True)
class Case:
    path: Path
    intervals: Sequence[Interval] | None
    """None: the truth is a topic in the bag."""


def constant_truth(azimuth: float, elevation: float | None = None) -> list[Interval]:
    """One talker, present throughout."""
    return [Interval(0.0, math.inf, azimuth, elevation=elevation)]


def find_cases(
    inputs: Sequence[Path], given: Sequence[Interval] | None = None, *, from_topic: bool = False
) -> list[Case]:
    """Without `given` truth, each recording has its own: a label, a topic or a CSV beside it."""
    cases: list[Case] = []
    for path in inputs:
        if not path.is_dir() or is_bag(path):
            cases.append(_case(path, given, from_topic))
            continue
        recordings = sorted({*audio_files(path), *filter(is_bag, path.iterdir())})
        labelled = (path / TABLE).exists() or not any(
            is_bag(one) or truth_path(one).exists() for one in recordings
        )
        if labelled and (given is None or not recordings):
            cases += (Case(one.path, constant_truth(one.azimuth)) for one in read_labels(path))
        else:
            tables = [] if given is not None or from_topic else recordings
            beside = (path / truth_path(one).name for one in tables)
            warn_of_skipped(path, [*recordings, *beside], "not read")
            cases += (_case(one, given, from_topic) for one in recordings)
    return list({case.path.resolve(): case for case in cases}.values())


def _case(path: Path, given: Sequence[Interval] | None, from_topic: bool) -> Case:
    if given is not None:
        return Case(path, given)
    if not from_topic and truth_path(path).exists():
        return Case(path, read_truth(truth_path(path)))
    if is_bag(path):
        return Case(path, None)
    raise missing_truth(path)


def missing_truth(path: Path) -> BinauralError:
    return BinauralError(
        f"Nothing says where the talkers in {path} were. Give --azimuth DEGREES, --truth CSV or, "
        f"for a bag, --truth-topic NAME; or put {truth_path(path).name} beside it, with the "
        "columns start_s, end_s and azimuth_deg."
    )
