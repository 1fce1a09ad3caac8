"""Fits models/tracking.json on the tuning half. Run it after rebuilding the shipped models."""

import argparse
import json
from dataclasses import asdict

from benchmarks.fit.arrays import array_streams, fit_heights
from benchmarks.fit.confidence import fit_all_round, fit_confidence
from benchmarks.fit.filter import fit_filter
from benchmarks.fit.streams import PAIRS, TURNS, WALKS, Stream, streams
from benchmarks.world.families import ROOM_FAMILY
from binaural_localization.shipped import shipped_path
from binaural_localization.tracking.fitted import FITTED, Fitted


def _for_ears(heard: list[Stream], keep_filter: bool) -> Fitted:
    # The still families are many and much alike, so a fifth of them will do.
    kept = (ROOM_FAMILY, TURNS, WALKS, PAIRS)
    few = [stream for i, stream in enumerate(heard) if i % 5 == 0 or stream.family in kept]
    fitted = FITTED if keep_filter else fit_filter(few, FITTED)
    # Twice, since what is answered depends on the regressions too.
    return fit_confidence(heard, fit_confidence(heard, fitted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--confidence", action="store_true", help="leave the filter as it is")
    parser.add_argument("--arrays", action="store_true", help="only what is particular to arrays")
    options = parser.parse_args()
    fitted = FITTED if options.arrays else _for_ears(streams(), options.confidence)
    heard = array_streams()
    fitted = fit_all_round(heard, fit_heights(heard, fitted))
    lines = (f'  "{name}": {json.dumps(value)}' for name, value in asdict(fitted).items())
    shipped_path("models", "tracking.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
