"""The scenes of each half as plain data, for the benchmark and for scripts that fit constants."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.corpus import HEADS, LEVEL_HEADS, Split
from benchmarks.scenes import NOISES, Noise
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.takes import (
    FixedRooms,
    NearTheEars,
    Onsets,
    RandomRooms,
    Setting,
    Take,
    rendered,
)

SCENES = 240
"""In a family, shared among its heads."""
NEAR_LEVEL_DEG, HEIGHTS_DEG = (-10.0, 20.0), (-30.0, 45.0)
WALL_METRES = (0.3, 0.6)
GEOMETRIES = {
    "small pairs": ("pair:0.058", "pair:0.1", "pair:0.04"),
    "wide pairs": ("pair:0.2", "pair:0.4"),
    "spheres": ("sphere:0.06", "sphere:0.1"),
}
ROOM_FAMILY, ONSET_FAMILY = "rooms", "onsets"
QUICK_HEADS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene(Take):
    """A take, and the model that is to hear it."""

    family: str
    model: str
    """A name for `benchmarks.world.models`."""


def families(split: Split, quick: bool = False) -> dict[str, list[tuple[str, Setting]]]:
    """Each family's models, and what each hears. `quick` keeps the first two of any heads."""
    heads, most = list(HEADS[split]), QUICK_HEADS if quick else None
    count = SCENES // len(heads)

    def in_rooms(model: str, *placement: tuple[float, float]) -> list[tuple[str, Setting]]:
        return [(model.format(h), RandomRooms(h, count, *placement)) for h in heads[:most]]

    sparse = [*LEVEL_HEADS[split], *heads]
    onsets = [Noise(kind, snr) for snr in (10, 0) for kind in ("diffuse", "fan", "babble")]
    return {
        "other heads": in_rooms("kemar", NEAR_LEVEL_DEG),
        "heights": in_rooms("own:{}", HEIGHTS_DEG),
        "heights, trained level": in_rooms("level:{}", HEIGHTS_DEG),
        "heights, kemar": in_rooms("kemar", HEIGHTS_DEG),
        "wall": in_rooms("own:{}", NEAR_LEVEL_DEG, WALL_METRES),
        "wall, kemar": in_rooms("kemar", NEAR_LEVEL_DEG, WALL_METRES),
        **{
            family: [
                (n, RandomRooms(n, SCENES // len(names), NEAR_LEVEL_DEG)) for n in names[:most]
            ]
            for family, names in GEOMETRIES.items()
        },
        "every 30°": [
            (f"every30:{h}", NearTheEars(h, SCENES // len(sparse))) for h in sparse[:most]
        ],
        ROOM_FAMILY: [(f"rooms:{split}", FixedRooms(noise)) for noise in NOISES],
        ONSET_FAMILY: [(f"rooms:{split}", Onsets(noise, 16)) for noise in onsets],
    }


def scenes(split: Split, only: Collection[str] = (), quick: bool = False) -> Iterator[Scene]:
    """Of every family, or `only` some. `quick` gives a third of the scenes, of fewer heads."""
    digest = source_digest(rendered.__module__)
    chosen = families(split, quick)
    for family in only or chosen:
        for model, setting in chosen[family]:
            for take in _stored(setting, split, digest)[:: 3 if quick else 1]:
                fields = vars(take) | {"audio": take.audio.astype(np.float32)}
                yield Scene(**fields, family=family, model=model)


@MEMORY.cache
def _stored(setting: Setting, split: Split, digest: str) -> list[Take]:
    """In half precision, whose rounding is over 70 dB down."""
    return [replace(take, audio=take.audio.astype(np.float16)) for take in rendered(setting, split)]
