"""What the parts of the closed-loop benchmark have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.corpus import Split
from benchmarks.turning_scenes import HEADS
from binaural_localization.evaluation.scores import share_interval
from binaural_localization.model.model import Model

FACING_DEG = 8


@dataclass(frozen=True)
class Plan:
    model: Model
    split: Split
    scenes: int
    seed: int
    verbose: bool
    chosen_heads: tuple[str, ...] = ()

    @property
    def heads(self) -> tuple[str, ...]:
        return self.chosen_heads or HEADS[self.split]

    def draws(self, part: int, count: int | None = None) -> Iterator[np.random.Generator]:
        for index in range(count or self.scenes):
            yield np.random.default_rng([self.seed, self.split == "report", part, index])

    def note(self, text: str) -> None:
        if self.verbose:
            print(f"    {text}")


def share(hits: ArrayLike) -> str:
    outcomes = np.asarray(hits)
    low, high = share_interval(float(outcomes.mean()), outcomes.size)
    return f"{100 * outcomes.mean():.1f} % ({100 * low:.0f} to {100 * high:.0f})"
