"""Names for voices, from a stock that does not grow: a TF listener never forgets a frame's name."""

from collections import deque
from string import ascii_lowercase

TRACKED = "/humans/voices/tracked"
"""Each voice's topics are beside it, wherever it is remapped to."""
NUMBERS = 100
RESTING = 16
"""A name waits until this many more voices have gone, so that nobody takes two talkers for one."""


class VoiceNames:
    """A letter, which a topic's name must start with, and the last two digits of the track's id.

    The letter is `a`, unless that name is in use or resting.
    """

    def __init__(self) -> None:
        self._in_use: set[str] = set()
        self._resting: deque[str] = deque(maxlen=RESTING)

    def take(self, track_id: int) -> str:
        names = (f"{letter}{track_id % NUMBERS}" for letter in ascii_lowercase)
        name = next(x for x in names if x not in self._in_use and x not in self._resting)
        self._in_use.add(name)
        return name

    def give_back(self, name: str) -> None:
        self._in_use.remove(name)
        self._resting.append(name)
