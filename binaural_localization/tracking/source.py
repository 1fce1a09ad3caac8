"""A tracked talker, as the localizer reports it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    """A tracked talker. `id` survives pauses; `azimuth` is in radians, in the head's frame."""

    id: int
    azimuth: float
    confidence: float
    active: bool = True
    """Heard just now, as against remembered through a pause."""
