"""How good a calibrated model is, and how often `binaural check` is right.

python -m benchmarks.calibration [rooms] [sweep] [arrays] [check] [real]
"""

import tempfile
from pathlib import Path

from benchmarks.calibration import arrays, check, ears
from benchmarks.command_line import split_parser

PARTS = {
    "rooms": ears.rooms,
    "sweep": ears.sweep,
    "arrays": arrays.arrays,
    "check": check.simulated,
    "real": check.real,
}


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"There is no part called {unknown.pop()}.")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.split, Path(folder))


if __name__ == "__main__":
    main()
