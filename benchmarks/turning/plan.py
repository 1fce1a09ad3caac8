"""What the parts of the closed-loop benchmark have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import click
import numpy as np

from benchmarks.corpus import Split
from benchmarks.turning.scenes import ARRAY, HEADS, empty_room
from binaural_localization import load_model
from binaural_localization.model.model import Model
from binaural_localization.simulation.scene import Scene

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

    def rooms(
        self, part: int, count: int | None = None
    ) -> Iterator[tuple[np.random.Generator, Scene]]:
        """Empty ones that last no time, with each of the heads in turn."""
        for index, rng in enumerate(self.draws(part, count)):
            yield rng, empty_room(rng, self.heads[index % len(self.heads)], 0)

    def note(self, text: str) -> None:
        if self.verbose:
            print(f"    {text}")


def command(
    description: str, *all_parts: Callable[[Plan], None], model: str = "kemar"
) -> click.Command:
    """Runs the parts that are named on the command line, or all."""
    by_name = {part.__name__: part for part in all_parts}

    @click.command(help=description)
    @click.argument("parts", nargs=-1, type=click.Choice(list(by_name)))
    @click.option("--quick", is_flag=True, help="20 scenes a figure, on the tuning set.")
    @click.option("--scenes", type=click.IntRange(1), help="Scenes a figure.  [default: 100]")
    @click.option("--model", default=model, show_default=True, help="An array is its own head.")
    @click.option("--head", multiple=True, help="A head of benchmarks.corpus, for the half's.")
    @click.option("--seed", default=0)
    @click.option("--verbose", "-v", is_flag=True, help="Show the scenes that fail.")
    def main(
        parts: tuple[str, ...],
        quick: bool,
        scenes: int | None,
        model: str,
        seed: int,
        verbose: bool,
        head: tuple[str, ...],
    ) -> None:
        split: Split = "tuning" if quick else "report"
        heads = head or ((model,) if model.startswith(ARRAY) else ())
        plan = Plan(
            load_model(model), split, scenes or (20 if quick else 100), seed, verbose, heads
        )
        print(f"{model}, {split} speakers, {plan.scenes} scenes; 95 % intervals in brackets")
        for name in parts or by_name:
            by_name[name](plan)

    return main
