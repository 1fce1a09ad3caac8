"""Getting used to sound that never leaves its place and hardly stops, such as a television's.

A place's habit is how long it has gone on without a stop. Leaving the floor to others is a stop
too, even in several parts, so people who take turns build up none. A television talks over them.
The habit belongs to a place and not to an id, since the localizer loses a quiet voice under a loud.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from binaural_localization import angles
from binaural_localization.angles import lateral
from binaural_localization.behaviour.talker import Talker
from binaural_localization.tracking.talkers import SAME_PLACE

STOP = 3.0
"""Seconds. A reader 4 dB above the noise goes unheard for up to 2.6 s."""
BACKGROUND_STOP = 10.0
"""The same once a place is background, when someone louder may drown it for a sentence or two."""
INTERJECTION = 1.5
"""Seconds. What sounds in a shorter gap of another's is talking over them."""
RADIUS = 1.5 * SAME_PLACE
"""Of a place. On a head that the model does not know, a turn shifts a bearing by about this."""


@dataclass(eq=False)
class _Place:
    bearing: float
    id: int
    """Of the track that last sounded there."""
    habit: float = 0.0
    silence: float = 0.0
    yielded: float = 0.0
    """Seconds for which others have talked since it last talked over anyone."""
    soundings: int = 0


class Habituation:
    def __init__(self, mounting_yaw: float) -> None:
        self._mounting_yaw = mounting_yaw
        self._places: list[_Place] = []

    def advance(self, seconds: float, background_after: float) -> None:
        """Let time pass in which everyone could be heard."""
        for place in self._places:
            place.habit += seconds
            place.silence += seconds
        self._places = [
            place
            for place in self._places
            if max(place.silence, place.yielded)
            < (STOP if place.habit - place.silence < background_after else BACKGROUND_STOP)
        ]

    def hear(self, sounding: Iterable[Talker]) -> None:
        for talker in sounding:
            if (place := self._place_of(talker)) is None:
                self._places.append(place := _Place(talker.bearing, talker.source.id))
            if place.silence < INTERJECTION:
                self._go_on(place)
            place.id, place.silence = talker.source.id, 0.0
            if abs(offset := angles.wrap(talker.bearing - place.bearing)) < RADIUS:
                place.soundings += 1
                place.bearing += offset / place.soundings

    def habit(self, talker: Talker) -> float:
        """Seconds for which their place has gone on sounding."""
        place = self._place_of(talker)
        return place.habit if place else 0.0

    def _go_on(self, place: _Place) -> None:
        """It sounds again after a short gap, in which each of the others has sounded or not."""
        for other in self._places:
            if other.silence > place.silence:
                other.yielded += place.silence
            elif other is not place:
                other.yielded = 0.0

    def _place_of(self, talker: Talker) -> _Place | None:
        near = (place for place in self._places if self._is_at(talker, place))
        return max(near, key=lambda place: place.habit, default=None)

    def _is_at(self, talker: Talker, place: _Place) -> bool:
        distance = angles.distance(talker.bearing, place.bearing)
        if not talker.source.all_round:
            facing = talker.yaw + self._mounting_yaw
            distance = abs(lateral(talker.bearing - facing) - lateral(place.bearing - facing))
        return distance < (2 * RADIUS if talker.source.id == place.id else RADIUS)
