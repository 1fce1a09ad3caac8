"""The parameters of tracking and confidence that are not physical."""

import json
from dataclasses import dataclass

from binaural_localization.shipped import shipped_path


@dataclass(frozen=True)
class Fitted:
    """`python -m benchmarks.fit` writes them to models/tracking.json, from the tuning half."""

    temper: float
    """The exponent on a clear block's likelihood, whose bands are far from independent."""
    half_weight: float
    """The weight at which a block has half of that exponent."""
    stray_hit: float
    """The odds that a block that stands out as a source is an echo's or a noise's."""
    stray_faint: float
    """The same for a block that does not."""
    half_babble: float
    """What babble adds to `half_weight`: its weaker blocks are other voices."""
    turn_seconds: float
    """The mean time until the next voice may be another's."""
    newcomer: float
    """The odds that it is then one that is not being tracked."""
    side: list[float]
    """On `Locator.features`: the log of the gain from the spectrum's lean to log odds of a side."""
    shape: float
    """The lean that a unit of `Measurement.shape` is worth."""
    front_bias: float
    """The lean that says nothing, at the side. A room makes talkers there sound more in front."""
    side_limit: float
    """The most log odds that a still head's spectrum can give."""
    side_margin: float
    """The log odds that the spectrum must have in hand to make a side surer than the prior does."""
    rough: list[float]
    """On the features: the log odds that height or the head's shape has bent the angle."""
    astray: list[float]
    """On the features: the log odds that the track is of an echo, and the talker is anywhere."""
    all_round_rough: list[float]
    all_round_astray: list[float]
    """The same two for microphones that hear all round."""
    height_temper: float
    """The exponent on the mean likelihood of a talker's elevations."""


FITTED = Fitted(**json.loads(shipped_path("models", "tracking.json").read_bytes()))
