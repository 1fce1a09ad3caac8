"""Synthetic things that are not talkers: a fan, a servo, clicks and slammed doors."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from binaural_localization.acoustics.synthetic import coloured_noise
from binaural_localization.simulation.scene import Course, Sound

Signal = NDArray[np.float64]
LOOP_SECONDS = 8
VARIETIES = 16


def fan_noise(rng: np.random.Generator, sample_rate: int) -> Signal:
    """A loop of rushing air with the hum of the blades."""
    air = coloured_noise(rng, LOOP_SECONDS * sample_rate, sample_rate)
    return air + 0.3 * _harmonics(rng, int(rng.integers(90, 160)), 4, sample_rate)


def servo_noise(rng: np.random.Generator, sample_rate: int) -> Signal:
    """A loop of gear whine over a broad rattle."""
    rattle = coloured_noise(rng, LOOP_SECONDS * sample_rate, sample_rate, corner_hz=2500)
    return rattle + _harmonics(rng, int(rng.integers(300, 480)), 8, sample_rate)


def click(rng: np.random.Generator, sample_rate: int) -> Signal:
    """A switch or a dropped pen: a few milliseconds of bright noise."""
    return _burst(rng, sample_rate, rng.uniform(0.001, 0.004), corner_hz=4000)


def slam(rng: np.random.Generator, sample_rate: int) -> Signal:
    """A door: a thud that dies by 60 dB in 0.1 to 0.2 s."""
    return _burst(rng, sample_rate, rng.uniform(0.015, 0.03), corner_hz=400)


def scattered(
    rng: np.random.Generator,
    kind: Callable[[np.random.Generator, int], Signal],
    sample_rate: int,
    duration: float,
    per_minute: float,
    level_db: float,
) -> tuple[Sound, ...]:
    """Clicks or slams at random times and bearings."""
    signals = [kind(rng, sample_rate) for _ in range(VARIETIES)]
    starts = np.sort(rng.uniform(0, duration, round(per_minute * duration / 60)))
    return tuple(
        Sound(
            signals[index % VARIETIES],
            Course.fixed(rng.uniform(-math.pi, math.pi)),
            float(start),
            len(signals[index % VARIETIES]) / sample_rate,
            level_db,
            kind.__name__,
        )
        for index, start in enumerate(starts)
    )


def _harmonics(rng: np.random.Generator, pitch_hz: int, count: int, sample_rate: int) -> Signal:
    time = np.arange(LOOP_SECONDS * sample_rate) / sample_rate
    tone = np.zeros_like(time)
    for order in range(1, count + 1):
        tone += np.sin(math.tau * (order * pitch_hz * time + rng.random())) / math.sqrt(order)
    return np.asarray(tone / tone.std())


def _burst(rng: np.random.Generator, sample_rate: int, decay: float, corner_hz: float) -> Signal:
    time = np.arange(round(7 * decay * sample_rate)) / sample_rate
    return coloured_noise(rng, len(time), sample_rate, corner_hz) * np.exp(-time / decay)
