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
    muted: bool
    faulty: bool
    """The channels cannot be compared."""
