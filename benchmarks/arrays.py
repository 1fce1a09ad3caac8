"""Arrays in image-source rooms, beside ODAS and NormMUSIC on the same audio.

Each is asked where the talker is after a second of speech. The peers are told when it began.
"""

import math
from collections.abc import Callable

import numpy as np

from benchmarks import odas, peers
from benchmarks.command_line import split_parser
from benchmarks.corpus import SPEECH_RATE, Split
from benchmarks.world.arrays import FOUR, GEOMETRIES, LEAD, NOISES, Take, takes
from benchmarks.world.ears import Array
from benchmarks.world.models import model_for
from binaural_localization import Localizer, angles
from binaural_localization.cli.console import print_table
from binaural_localization.tracking.posterior import TOLERANCE

SURE = 0.8
HEIGHTS = np.radians(np.arange(0, 51, 10))
"""NormMUSIC searches these, and every 2° of azimuth."""
Finder = Callable[[Take], dict[str, float]]


def ours(name: str) -> Finder:
    def errors(take: Take) -> dict[str, float]:
        estimates = Localizer(model_for(f"bare:{name}"), SPEECH_RATE).process(take.audio)
        last = estimates[-1]
        sure = [e for e in estimates if e.active and e.confidence > SURE]
        wrong = [angles.distance(e.azimuth, take.azimuth) > TOLERANCE for e in sure]
        return {
            "ours": _error(last.azimuth, take),
            "  its elevation": math.degrees(abs((last.elevation or 0) - take.elevation)),
            "  never active, %": 100.0 * (not any(e.active for e in estimates)),
            "  sure and wrong, %": 100 * np.mean(wrong) if sure else math.nan,
        }

    return errors


def by_odas(positions: Array) -> Finder:
    def errors(take: Take) -> dict[str, float]:
        result, begun = odas.run(take.audio, SPEECH_RATE, positions), round(LEAD * odas.RATE)
        x, y, _, energies = result.potentials[begun // odas.HOP :, 0].T
        nearness = np.exp(-angles.distance(angles.grid(360)[:, None], np.arctan2(y, x)) / TOLERANCE)
        pooled = angles.grid(360)[np.argmax(nearness @ energies**2)]
        tracks = result.tracks[begun // odas.HOP :]
        x, y, *_, number = tracks[-1, np.argmax(tracks[..., 3].sum(axis=0))]
        return {
            "ODAS, its most active track": _error(math.atan2(y, x) if number else pooled, take),
            "ODAS, its peaks pooled": _error(pooled, take),
        }

    return errors


def by_music(positions: Array) -> Finder:
    import pyroomacoustics

    finder = pyroomacoustics.doa.algorithms["NormMUSIC"](
        positions.T,
        SPEECH_RATE,
        peers.frame_length(SPEECH_RATE),
        dim=3,
        azimuth=angles.grid(180),
        colatitude=math.pi / 2 - HEIGHTS,
    )
    bins = peers.bins_between(SPEECH_RATE, peers.LOWEST_HZ, peers.HIGHEST_HZ)

    def errors(take: Take) -> dict[str, float]:
        speech = peers.stft(take.audio[round(LEAD * SPEECH_RATE) :], SPEECH_RATE)
        finder.locate_sources(speech.transpose(1, 2, 0), freq_bins=bins)
        return {"NormMUSIC": _error(finder.grid.azimuth[np.argmax(finder.grid.values)], take)}

    return errors


def _error(azimuth: float, take: Take) -> float:
    return math.degrees(angles.distance(azimuth, take.azimuth))


def _report(split: Split, name: str, positions: Array, cramped: bool, with_peers: bool) -> None:
    kinds = [by_odas] * odas.is_installed() + [by_music] if with_peers else []
    finders, rows = [ours(name), *(kind(positions) for kind in kinds)], {}
    for level in NOISES:
        heard = list(takes(split, positions, level, cramped))
        for found in ([finder(take) for take in heard] for finder in finders):
            for row in found[0]:
                rows.setdefault(row, []).append(f"{np.nanmean([f[row] for f in found]):.1f}")
    print(f"\nMean degrees of error in {len(heard)} scenes a column" + ", by a wall" * cramped)
    print_table([name, *map(str, NOISES)], [[row, *rows[row]] for row in rows], left=1)


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    if not odas.is_installed():
        print(f"ODAS is left out: {odas.PROGRAM} is not on the PATH.")
    for name, positions in GEOMETRIES[options.split].items():
        _report(options.split, name, positions, False, name == FOUR and not options.no_peers)
    _report(options.split, FOUR, GEOMETRIES[options.split][FOUR], True, not options.no_peers)


if __name__ == "__main__":
    main()
