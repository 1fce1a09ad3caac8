"""Getting used to sound that never leaves its place and hardly stops, such as a television's.

Each place has a habit, which grows while it sounds and recovers, faster, while it does not. People
who take turns, or walk about, never build one up. It belongs to a place and not to an id, since the
localizer loses a quiet voice under a loud one.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from binaural_localization import angles
from binaural_localization.behaviour.talker import Talker, lateral
from binaural_localization.tracking.track import SAME_PLACE

BREATH = 1.5
"""Seconds. A shorter pause, as between sentences, is no stop."""
RECOVERY = 6.0
"""Seconds of habit lost in each second of a stop."""
DEEPEST = 4.0
"""The most habit, in units of what makes a background: a long stop must end even an evening's."""
RADIUS = 1.5 * SAME_PLACE
"""Of a place. On a head that the model does not know, a turn shifts a bearing by about this."""


@dataclass(eq=False)
class _Place:
    bearing: float
    id: int
    """Of the track that last sounded there."""
    habit: float = 0.0
    """Seconds."""
    silence: float = 0.0
    soundings: int = 0


class Habituation:
    def __init__(self, mounting_yaw: float) -> None:
        self._mounting_yaw = mounting_yaw
        self._places: list[_Place] = []

    def advance(self, seconds: float, background_after: float) -> None:
        """Let time pass in which everyone could be heard."""
        for place in self._places:
            going_on = min(max(BREATH - place.silence, 0.0), seconds)
            place.habit += going_on - RECOVERY * (seconds - going_on)
            place.habit = min(place.habit, DEEPEST * background_after)
            place.silence += seconds
        self._places = [place for place in self._places if place.habit >= 0]

    def hear(self, sounding: Iterable[Talker]) -> None:
        for talker in sounding:
            if (place := self._place_of(talker)) is None:
                self._places.append(place := _Place(talker.bearing, talker.source.id))
            place.id, place.silence = talker.source.id, 0.0
            if abs(offset := angles.wrap(talker.bearing - place.bearing)) < RADIUS:
                place.soundings += 1
                place.bearing += offset / place.soundings

    def habit(self, talker: Talker) -> float:
        """Seconds for which their place has gone on sounding, less what its stops have undone."""
        place = self._place_of(talker)
        return place.habit if place else 0.0

    def share_a_place(self, one: Talker, other: Talker) -> bool:
        return self._place_of(one) is self._place_of(other)

    def _place_of(self, talker: Talker) -> _Place | None:
        near = (place for place in self._places if self._is_at(talker, place))
        return max(near, key=lambda place: place.habit, default=None)

    def _is_at(self, talker: Talker, place: _Place) -> bool:
        distance = angles.distance(talker.bearing, place.bearing)
        if not talker.is_heard_all_round:
            facing = talker.yaw + self._mounting_yaw
            distance = abs(lateral(talker.bearing - facing) - lateral(place.bearing - facing))
        return distance < (2 * RADIUS if talker.source.id == place.id else RADIUS)
