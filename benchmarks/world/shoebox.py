"""Room responses from pyroomacoustics' image sources, which training does not use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import butter, sosfilt
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

from benchmarks.corpus import SPEECH_RATE
from benchmarks.world.ears import Array, Ears

HARD_WALL_ABSORPTION = 0.05
"""Plaster or glass."""
REAR_GAIN = 0.2
"""Of a talker, who faces the head: a subcardioid with a directivity index of 3.8 dB."""
DECAY_DB = 35
"""How much of the reverberation is rendered."""
_NO_RUMBLE = butter(2, 50, "highpass", fs=SPEECH_RATE, output="sos")
"""Image sources are all positive, so their sum builds up at 0 Hz as no room does."""


@dataclass(frozen=True)
class Room:
    """A box with a head in it, in metres, seconds and radians."""

    size: tuple[float, float, float]
    rt60: float
    """By Sabine's formula, without the hard wall."""
    head: tuple[float, float, float]
    yaw: float = 0.0
    hard_wall: bool = False
    """Whether the wall at x = 0 reflects nearly everything."""

    @property
    def axes(self) -> Array:
        """The head's ahead, left and up, as columns."""
        return np.asarray(Rotation.from_euler("z", self.yaw).as_matrix())

    def position(self, offset: Array) -> Array:
        """In the room, of a point in the head's frame."""
        return np.asarray(self.head + offset @ self.axes.T)


def response(room: Room, ears: Ears | Array | float, talker: Array) -> Array:
    """(taps, microphones) of unit energy, from a point in the head's frame.

    It is heard by ears, by bare microphones at (microphones, 3) positions, or a pair's spacing."""
    import pyroomacoustics as pra

    absorption, order = pra.inverse_sabine(room.rt60, room.size)
    walls = dict.fromkeys(("west", "east", "south", "north", "floor", "ceiling"), absorption)
    if room.hard_wall:
        walls["west"] = HARD_WALL_ABSORPTION
    box = pra.ShoeBox(
        room.size,
        SPEECH_RATE,
        materials=pra.make_materials(**walls),
        max_order=round(order * DECAY_DB / 60),
    )
    box.add_source(room.position(talker))
    places = np.zeros((1, 3)) if isinstance(ears, Ears) else ears
    places = places if np.ndim(places) else np.outer([0.5, -0.5], [0, places, 0])
    box.add_microphone_array(room.position(places).T)
    box.image_source_model()
    source = box.sources[0]
    offsets = source.images.T - room.head
    distances = np.linalg.norm(offsets, axis=1)
    arrivals = offsets / distances[:, None]
    source.damping *= _directivity(source, arrivals, arrivals[np.argmin(distances)])

    taps = round(room.rt60 * DECAY_DB / 60 * SPEECH_RATE)
    if isinstance(ears, Ears):
        delays = np.round(distances / box.c * SPEECH_RATE).astype(int)
        heard = delays < taps
        indices = ears.nearest(arrivals[heard] @ room.axes)
        gains = (source.damping[0] / distances)[heard]
        impulse = _summed(
            ears, csr_array((gains, (delays[heard], indices)), (taps, len(ears.impulses)))
        )
    else:
        box.compute_rir()
        impulse = np.stack([rir[0][:taps] for rir in box.rir], axis=1)
    impulse = sosfilt(_NO_RUMBLE, impulse, axis=0)
    return np.asarray(impulse / np.linalg.norm(impulse))


def _directivity(source: Any, arrivals: Array, direct: Array) -> Array:
    """Each image's gain. A path left the talker as it arrives, mirrored at every reflection."""
    cosines = arrivals * (-1.0) ** source.orders_xyz.T @ direct
    return np.asarray((1 + REAR_GAIN + (1 - REAR_GAIN) * cosines) / 2)


def _summed(ears: Ears, gains: csr_array) -> Array:
    """The sum of the ears' responses, given (delays, directions) gains.

    Delays of whole samples do, as the delay between the ears is in the responses.
    """
    count, taps, microphones = ears.impulses.shape
    echoes = (gains @ ears.impulses.reshape(count, -1)).reshape(-1, taps, microphones)
    impulse = np.zeros((len(echoes) + taps, microphones))
    for tap in range(taps):
        impulse[tap : tap + len(echoes)] += echoes[:, tap]
    return impulse
