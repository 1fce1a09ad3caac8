"""The rooms, heights, noise and errors that the default cue set is trained and selected under."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from binaural_localization import angles
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.rooms import Audio, convolve, diffuse_noise, reverberant_tail
from binaural_localization.acoustics.shoebox import Shoebox
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.angles import unit_vectors
from binaural_localization.audio.timebase import block_length, blocks_in
from binaural_localization.cues.foreground import ForegroundStream, Use
from binaural_localization.cues.interface import Cues, CueSet
from binaural_localization.model.model import MEASURED_RATE

SAMPLE_RATE = MEASURED_RATE
TAPS = 1536
"""Of the direct sound and the early reflections: 96 ms."""
LEAD_BLOCKS = blocks_in(0.4)
SPEECH_BLOCKS = blocks_in(0.96)
SNR_DB = (0.0, 30.0)
RANKING_SNR_DB = (-9.0, 9.0)
"""In easier conditions nearly any bands will do, and those that survive noise look useless."""
NOISE_CORNER_HZ = (150.0, 4000.0)
RT60 = (0.2, 0.7)
"""Seconds: from a living room to a lecture theatre."""
WALL_METRES = (0.3, 4.0)
FLOOR_METRES = (0.15, 1.6)
"""From a robot on a table to one as tall as a person."""
CEILING_METRES = (1.0, 2.5)
TALKER_METRES = (0.7, 2.5)
DIRECTIVITY = 3.0
"""The power that a talker sends ahead, over the mean: about 5 dB at 2 to 4 kHz."""
ELEVATION = (math.radians(10), math.radians(20))
"""The mean and deviation of a talker's, as people sit or stand and robots are short or tall."""
GAIN_CORNERS_HZ = np.geomspace(100, 8000, 8)


@dataclass(frozen=True)
class Tolerance:
    """How a head in use differs from the one that was measured: standard deviations."""

    delay: float = 15e-6
    """Seconds between the ears: 5 mm, or a few per cent of a head."""
    gain_db: float = 1.0
    """Between the ears, anew about every octave."""


@dataclass(frozen=True, eq=False)
class Condition:
    """A talker in a noisy room, in which the head may face any way.

    Every azimuth is heard in the same conditions, so chance does not tell one from the next.
    """

    source: Audio
    surroundings: Audio
    """The noise and the late reverberation."""
    room: Shoebox
    talker: NDArray[np.float64]
    """Metres from the head."""
    mismatch: NDArray[np.complex128]
    """(frequencies, microphones - 1): what each spectrum but the last is multiplied by."""

    @property
    def elevation(self) -> float:
        return math.asin(self.talker[2] / np.linalg.norm(self.talker))

    def render(self, listener: Listener, azimuth: float) -> tuple[Audio, float]:
        """What two ears hear, and the azimuth at ear level that has the same delay.

        The talker is as near to `azimuth` as the head was measured."""
        elevation, cone = self.elevation, angles.lateral(azimuth)
        ahead = math.copysign(math.cos(cone), math.cos(azimuth))
        wanted = [ahead * math.cos(elevation), math.sin(cone), abs(ahead) * math.sin(elevation)]
        index = listener.nearest(np.array([wanted]))[0]
        return self.heard_from(listener, index), angles.wrap(listener.cones.item(index))

    def heard_from(self, listener: Listener, index: int) -> Audio:
        """(frames, microphones) of noise alone, and then the talker in that direction."""
        x, y, _ = listener.directions[index]
        yaw = math.atan2(self.talker[1], self.talker[0]) - math.atan2(y, x)
        impulse = self.room.reflections(listener, self.talker, yaw, TAPS) / math.sqrt(DIRECTIVITY)
        direct = listener.impulses[index, :TAPS]
        impulse[: len(direct)] += direct
        impulse[:, :-1] = fft.irfft(fft.rfft(impulse[:, :-1], axis=0) * self.mismatch, axis=0)
        return convolve(self.source, impulse) + self.surroundings


def draw_conditions(
    rng: np.random.Generator,
    head: HeadResponses,
    count: int,
    speech: Sequence[Audio] = (),
    snr_db: tuple[float, float] = SNR_DB,
    tolerance: Tolerance | None = None,
) -> list[Condition]:
    """Conditions spread from clean to hard, for a full-circle `head`. `speech` is mono, at the
    head's rate; without it the source is synthetic."""
    block = block_length(head.sample_rate)
    lead, length = LEAD_BLOCKS * block, SPEECH_BLOCKS * block
    conditions = []
    for snr, corner, rt60, distance in zip(
        np.linspace(*snr_db, count),
        *(rng.permutation(np.geomspace(*x, count)) for x in (NOISE_CORNER_HZ, RT60, TALKER_METRES)),
        strict=True,
    ):
        if speech:
            recording = speech[int(rng.integers(len(speech)))]
            source = np.resize(np.roll(recording, rng.integers(len(recording))), length)
        else:
            source = speech_like(rng, length / head.sample_rate, head.sample_rate)
        source = np.pad(source, (lead, 0))
        level = convolve(source, head.nearest(0.0))[lead:].std()
        noise = diffuse_noise(rng, head, len(source), corner) * 10 ** (-snr / 20)
        noise += rng.normal(0, 3e-3, noise.shape)
        room, talker = _draw_room(rng, rt60, distance)
        # Sabine's critical distance. The images have brought half of the reverberation already.
        critical = 0.057 * math.sqrt(DIRECTIVITY * room.volume / rt60)
        tail = reverberant_tail(rng, head, rt60, 20 * math.log10(critical / distance) + 3)
        surroundings = convolve(source, tail) + level * noise
        errors = [
            _draw_mismatch(rng, tolerance or Tolerance()) for _ in range(head.microphones - 1)
        ]
        conditions.append(Condition(source, surroundings, room, talker, np.transpose(errors)))
    return conditions


def observe(cues: CueSet, audio: Audio) -> Cues:
    """Every band's cues that a localizer takes from a `Condition`, while its talker speaks."""
    block = block_length(SAMPLE_RATE)
    count = len(audio) // block
    samples = np.ascontiguousarray(audio[: count * block].T, np.float32).reshape(-1, count, block)
    heard = ForegroundStream(SAMPLE_RATE, len(samples)).hear(samples, [Use.STILL] * count)
    values, weights = cues.open(SAMPLE_RATE, np.arange(len(cues.centres))).observe(heard)
    return Cues(values[LEAD_BLOCKS:], weights[LEAD_BLOCKS:])


def _draw_room(
    rng: np.random.Generator, rt60: float, distance: float
) -> tuple[Shoebox, NDArray[np.float64]]:
    """Any wall may be near, but for those that the talker stands before."""
    talker = distance * unit_vectors(rng.uniform(0, math.pi / 2), rng.normal(*ELEVATION))
    walls = np.exp(rng.uniform(math.log(WALL_METRES[0]), math.log(WALL_METRES[1]), 4))
    behind = np.array([*walls[:2], rng.uniform(*FLOOR_METRES)]) - np.minimum(talker, 0)
    ahead = np.array([*walls[2:], rng.uniform(*CEILING_METRES)]) + np.maximum(talker, 0)
    size = behind + ahead
    # Eyring's formula, for the share of the energy that each surface returns.
    returned = math.exp(-0.161 * size.prod() / (2 * size @ np.roll(size, 1)) / rt60)
    return Shoebox(behind, ahead, math.sqrt(returned)), talker


def _draw_mismatch(rng: np.random.Generator, tolerance: Tolerance) -> NDArray[np.complex128]:
    frequencies = fft.rfftfreq(TAPS, 1 / SAMPLE_RATE)
    corners = rng.normal(0, tolerance.gain_db, len(GAIN_CORNERS_HZ))
    gains = np.interp(frequencies, GAIN_CORNERS_HZ, corners)
    delay = rng.normal(0, tolerance.delay)
    return np.asarray(10 ** (gains / 20) * np.exp(1j * math.tau * frequencies * delay))
