"""Fits models/tracking.json on the tuning half. Run it after rebuilding the shipped models."""

import argparse
import json
from dataclasses import asdict

from benchmarks.fit.confidence import fit_confidence
from benchmarks.fit.filter import fit_filter
from benchmarks.fit.streams import PAIRS, TURNS, WALKS, streams
from benchmarks.world.families import ROOM_FAMILY
from binaural_localization.shipped import shipped_path
from binaural_localization.tracking.fitted import FITTED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--confidence", action="store_true", help="leave the filter as it is")
    fitted, heard = FITTED, streams()
    if not parser.parse_args().confidence:
        # The still families are many and much alike, so a fifth of them will do.
        few = [
            s
            for i, s in enumerate(heard)
            if i % 5 == 0 or s.family in (ROOM_FAMILY, TURNS, WALKS, PAIRS)
        ]
        fitted = fit_filter(few, fitted)
    # Twice, since what is answered depends on the regressions too.
    fitted = fit_confidence(heard, fit_confidence(heard, fitted))
    lines = (f'  "{name}": {json.dumps(value)}' for name, value in asdict(fitted).items())
    shipped_path("models", "tracking.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
