"""The models that scenes name, trained once for each state of the training code.

Besides what `load_model` takes, a name may be `own:HEAD` (all that the head's file has),
`level:HEAD` (its horizontal plane alone), `every30:HEAD` (that plane at every 30°),
`rooms:SPLIT` (the anechoic front of the head in that half's fixed rooms), or `bare:NAME` (one of
the arrays' geometries).
"""

from functools import cache

from benchmarks.corpus import head_file
from benchmarks.scenes import anechoic
from benchmarks.world.arrays import GEOMETRIES
from benchmarks.world.cache import MEMORY, source_digest
from benchmarks.world.ears import Array
from binaural_localization import Model, load_model
from binaural_localization.acoustics.array import array_responses
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.io.response_sources import read_responses
from binaural_localization.training.preparation import every
from binaural_localization.training.trainer import train


def responses_for(name: str) -> HeadResponses | None:
    """What that model is trained on, or None if it comes from `load_model`."""
    kind, _, head = name.partition(":")
    if kind == "rooms":
        return anechoic("tuning" if head == "tuning" else "report")
    if kind == "bare":
        return array_responses((GEOMETRIES["tuning"] | GEOMETRIES["report"])[head])
    if kind not in ("own", "level", "every30"):
        return None
    whole = read_responses(head_file(head))
    level = HeadResponses(whole.azimuths, whole.impulses, whole.sample_rate, whole.origin)
    return {"own": whole, "level": level, "every30": every(level, 30)}[kind]


@cache
def model_for(name: str) -> Model:
    """A shipped model is loaded as it is, so rebuild those after a change to training."""
    responses = responses_for(name)
    return load_model(name) if responses is None else _trained(responses, _training_code())


def bare_model(positions: Array) -> Model:
    """What `array:FILE.yaml` gives for microphones at those (microphones, 3) positions."""
    return _trained(array_responses(positions), _training_code())


def _training_code() -> str:
    return source_digest(train.__module__)


@MEMORY.cache
def _trained(responses: HeadResponses, digest: str) -> Model:
    return train(responses)
