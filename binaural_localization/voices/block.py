"""What the voices are made from."""

from typing import NamedTuple

from binaural_localization.voices.frames import Array


class Block(NamedTuple):
    """40 ms of a stream, and what the front end made of it."""

    samples: Array
    """(microphones, samples), as they came."""
    signs: tuple[float, ...]
    """-1 for a microphone whose polarity is not the model's, 0 for one left out, and else 1."""
    total: Array
    """(microphones, the foreground's bins): the power of all that was heard."""
    noise: Array
    """Likewise, of the background."""
    others: Array | None
    """While the robot speaks: how far each of the foreground's (frames, bins) is another's."""
    muted: bool
    faulty: bool
    """The channels cannot be compared."""

    @property
    def not_own(self) -> Array | float:
        """From 0 to 1: how far each of the foreground's bins is not the robot's own voice."""
        if self.muted:
            return 0.0
        return 1.0 if self.others is None else self.others.max(axis=0)
