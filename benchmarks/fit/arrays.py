"""Arrays' tuning scenes, many of them hard, and the exponent for their elevations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.fit.filter import played
from benchmarks.fit.streams import Stream, heard
from benchmarks.scenes import Noise
from benchmarks.world.arrays import GEOMETRIES, LEAD, takes
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.models import model_for
from binaural_localization.localization.measuring import Measuring
from binaural_localization.tracking.fitted import Fitted
from binaural_localization.tracking.posterior import BINS, Locator
from binaural_localization.training.trainer import train

NOISES = {
    False: (Noise("diffuse", 10), Noise("fan", -5)),
    True: (Noise("quiet"), Noise("diffuse", 0), Noise("fan", -5), Noise("babble", 5)),
}
"""In roomy places, and in cramped ones."""
TEMPERS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)


def array_streams() -> list[Stream]:
    """Kept on disk until the code that hears them changes."""
    return _streams(source_digest(Measuring.__module__, train.__module__), source_digest(__name__))


@MEMORY.cache
def _streams(*_: object) -> list[Stream]:
    return [stream for name in GEOMETRIES["tuning"] for stream in _of(name)]


def _of(name: str) -> Iterator[Stream]:
    for cramped, levels in NOISES.items():
        for level in levels:
            for take in takes("tuning", GEOMETRIES["tuning"][name], level, cramped):
                stream = heard(f"{name}, {level}", f"bare:{name}", take.audio, LEAD, [take.azimuth])
                yield replace(stream, elevation=take.elevation)


def fit_heights(streams: Sequence[Stream], fitted: Fitted) -> Fitted:
    """For the least mean error at the end of each."""
    ends = [(stream, [*played(stream, fitted)][-1][1].current) for stream in streams]
    errors = []
    for temper in TEMPERS:
        trial = replace(fitted, height_temper=temper)
        locators = {name: Locator(model_for(name), trial) for name in {s.model for s in streams}}
        found = [locators[s.model].place(t, BINS[0]).elevation - s.elevation for s, t in ends]
        errors.append(np.degrees(np.abs(found)).mean())
        print(f"With an exponent of {temper}, elevations are {errors[-1]:.2f}° out")
    return replace(fitted, height_temper=TEMPERS[np.argmin(errors)])
