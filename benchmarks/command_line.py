"""The option and the figure that most benchmarks have."""

import argparse
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.corpus import Split
from binaural_localization.evaluation.scores import share_interval


def split_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with `--split`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--split", choices=get_args(Split), default="report")
    return parser


def share(hits: ArrayLike) -> str:
    """The per cent that are true, with its 95 % interval."""
    outcomes = np.asarray(hits)
    low, high = share_interval(float(outcomes.mean()), outcomes.size)
    return f"{100 * outcomes.mean():.1f} % ({100 * low:.0f} to {100 * high:.0f})"
