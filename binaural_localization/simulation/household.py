"""Synthetic sounds of a home, none of them speech, so that a scene needs no recordings."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binaural_localization.acoustics.synthetic import coloured_noise

Signal = NDArray[np.float64]
_BAR_MODES = np.array([1, 2.756, 5.404, 8.933])
"""Of a bar with free ends, against its lowest."""
_CHORDS = ((0, 4, 7), (7, 11, 14), (9, 12, 16), (5, 9, 12))
"""I, V, vi and IV, in semitones above the key."""


def bark(rng: np.random.Generator, rate: int) -> Signal:
    """A dog: three pairs of hoarse barks, each rising and falling in pitch."""
    time, size = _times(0.16, rate), rng.uniform(0.8, 1.25)
    arch = np.sin(math.pi * (time / time[-1]) ** 0.5)
    frequencies = np.fft.rfftfreq(len(time), 1 / rate)
    snout = sum(1 / np.hypot((frequencies - size * hz) / 250, 1) for hz in (900, 1700, 2900))

    def one() -> Signal:
        pitch = size * rng.uniform(420, 500) * (0.6 + 0.4 * arch)
        source = _buzz(pitch, 8, rate) + 1.5 * rng.standard_normal(len(time))
        return np.asarray(np.fft.irfft(np.fft.rfft(source) * snout, len(time)) * arch**2)

    starts = np.array([0, 0.3, 1.0, 1.3, 2.1, 2.4]) + rng.uniform(0, 0.06, 6)
    return _mixed(2.7, rate, ((start, one()) for start in starts))


def doorbell(rng: np.random.Generator, rate: int) -> Signal:
    """Two struck bars, a major third apart."""
    high = rng.uniform(620, 800)
    notes = ((0.0, high), (0.6, 0.8 * high))
    return _mixed(2.5, rate, ((at, _struck(rng, hz * _BAR_MODES, 0.4, rate)) for at, hz in notes))


def phone(rng: np.random.Generator, rate: int) -> Signal:
    """An electronic ringer: two double rings that warble between two notes."""
    time = _times(0.4, rate)
    pitch = rng.uniform(700, 1000) * np.where(16 * time % 1 < 0.5, 1, 1.25)
    ring = _buzz(pitch, 6, rate) * _faded(time, 0.005)
    return _mixed(3.0, rate, ((start, ring) for start in (0, 0.6, 2, 2.6)))


def knocking(rng: np.random.Generator, rate: int) -> Signal:
    """Knuckles on a door: twice four knocks."""
    modes = np.sort(rng.uniform(120, 2000, 12))
    starts = np.add.outer([0, 1.5], 0.19 * np.arange(4)).ravel() + rng.uniform(0, 0.02, 8)
    return _mixed(2.3, rate, ((start, _struck(rng, modes, 0.03, rate)) for start in starts))


def dishes(rng: np.random.Generator, rate: int) -> Signal:
    """Plates and cutlery being put away."""
    pieces = np.sort(rng.uniform(900, 7000, (5, 6)))
    clinks = (
        (start, rng.uniform(0.3, 1) * _struck(rng, rng.choice(pieces), 0.06, rate))
        for start in np.append(0, rng.uniform(0, 3.7, 22))
    )
    return _mixed(4.0, rate, clinks)


def vacuum(rng: np.random.Generator, rate: int) -> Signal:
    """A vacuum cleaner that spins up, and is pushed to and fro."""
    time = _times(8.0, rate)
    speed = 1 - np.exp(-time / 0.3)
    strokes = 1 + 0.3 * np.sin(math.tau * rng.uniform(0.5, 0.8) * time)
    air = coloured_noise(rng, len(time), rate, corner_hz=1500) * strokes
    whine = 0.4 * _buzz(rng.uniform(350, 500) * speed, 6, rate)
    return np.asarray((air + whine) * speed * _faded(time, 0.05))


def music(rng: np.random.Generator, rate: int) -> Signal:
    """Four bars of a plucked tune, bass and drums, which loop."""
    beat, key = 60 / rng.uniform(100, 130), 196 * 2 ** (rng.integers(12) / 12)

    def plucked(semitones: float, decay: float) -> Signal:
        return _struck(rng, key * 2 ** (semitones / 12) * np.arange(1, 13), decay, rate)

    time = _times(0.15, rate)
    notes = []
    for bar, chord in enumerate(_CHORDS):
        for eighth in range(8):
            start = (4 * bar + eighth / 2) * beat
            notes.append((start, plucked(rng.choice(chord) + 12 * rng.integers(2), 0.2)))
            if eighth % 4 == 0:
                notes.append((start, plucked(chord[0] - 24, 0.4)))
            level, decay, corner_hz = (0.7, 0.03, 1500) if eighth % 4 == 2 else (0.25, 0.012, 8000)
            drum = coloured_noise(rng, len(time), rate, corner_hz) * np.exp(-time / decay)
            notes.append((start, level * drum))
    return _mixed(4 * len(_CHORDS) * beat, rate, notes)


SOUNDS: dict[str, Callable[[np.random.Generator, int], Signal]] = {
    make.__name__: make for make in (bark, dishes, doorbell, knocking, music, phone, vacuum)
}
"""By the names that scene files use."""


def _times(seconds: float, rate: int) -> Signal:
    return np.arange(round(seconds * rate)) / rate


def _faded(time: Signal, seconds: float) -> Signal:
    return np.asarray(np.minimum(1, np.minimum(time, time[::-1]) / seconds))


def _buzz(pitch_hz: Signal, harmonics: int, rate: int) -> Signal:
    """A sawtooth whose pitch changes, without the harmonics that the rate cannot hold."""
    phase = math.tau * np.cumsum(pitch_hz) / rate
    orders = np.arange(1, min(harmonics, int(rate / 2 / pitch_hz.max())) + 1)
    return np.asarray(np.sin(np.outer(phase, orders)) @ (1 / orders))


def _struck(rng: np.random.Generator, modes_hz: ArrayLike, decay: float, rate: int) -> Signal:
    """A tap, then ringing. `decay` is the time constant of the lowest mode; higher die sooner."""
    time, modes = _times(5 * decay, rate), np.asarray(modes_hz)
    sound = 0.5 * rng.standard_normal(len(time)) * np.exp(-time / 0.003)
    for mode in modes[modes < rate / 2]:
        weight = math.sqrt(modes[0] / mode)
        sound += weight * np.sin(math.tau * mode * time) * np.exp(-time / (decay * weight))
    return np.asarray(sound)


def _mixed(seconds: float, rate: int, parts: Iterable[tuple[float, Signal]]) -> Signal:
    """Of signals by their starts."""
    whole = np.zeros(round(seconds * rate))
    for start, part in parts:
        place = whole[round(start * rate) :][: len(part)]
        place += part[: len(place)]
    return whole
