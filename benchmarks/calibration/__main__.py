"""How good a calibrated model is, and how often `binaural check` is right.

python -m benchmarks.calibration [rooms] [sweep] [arrays] [check] [real]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.calibration import arrays, check, ears

PARTS = {
    "rooms": ears.rooms,
    "sweep": ears.sweep,
    "arrays": arrays.arrays,
    "check": check.simulated,
    "real": check.real,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--split", choices=("tuning", "report"), default="report")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.split, Path(folder))


if __name__ == "__main__":
    main()
