"""How much later the audio is than its stamps say, from a source heard while the head turns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from binaural_localization.audio.timebase import block_length
from binaural_localization.calibration.listening import ChunkBuffer
from binaural_localization.cues.spectra import (
    FRAME_AGE,
    IMAGINARY,
    LEFT,
    REAL,
    RIGHT,
    Spectra,
    bin_frequencies,
)

LATENCIES = np.arange(-0.2, 0.4, 0.005)
"""Seconds. A sweep waits too briefly after each turn to hear later audio."""
PRECISION = 0.02
"""Seconds: the largest standard error worth reporting. At 120° a second it is 2°."""


def measure_latency(
    turns: Sequence[ChunkBuffer], delays: Mapping[float, float], polarity: int
) -> float | None:
    """The lag at which the interaural delay best follows the yaw, or None if none stands out.

    `delays` are those of the source at the yaws where the head rested. The score is the steered
    response power along the delay's course, and its error the jackknife's over the turns.
    """
    if len(turns) < 3:
        return None
    scores = polarity * np.array([_steered_power(turn, delays) for turn in turns])
    left_out = LATENCIES[np.argmax(scores.sum(axis=0) - scores, axis=1)]
    best = int(np.argmax(scores.sum(axis=0)))
    precise = math.sqrt(len(turns) - 1) * left_out.std() <= PRECISION
    return float(LATENCIES[best]) if precise and 0 < best < len(LATENCIES) - 1 else None


def latency_note(measured: float | None, allowed_for: float) -> str:
    """What to tell the user, who has already allowed for that many seconds."""
    if measured is None:
        return "The audio's delay could not be measured. Keep the sound going as the head turns."
    total = round(allowed_for + measured, 2) + 0.0
    finding = f"The audio's delay behind its stamps is {total:.2f} s"
    if abs(measured) <= PRECISION:
        return f"{finding}, so audio_latency_s needs no change."
    return f"{finding}. Give the localizer audio_latency_s: {total:.2f}"


def _steered_power(turn: ChunkBuffer, delays: Mapping[float, float]) -> list[float]:
    rate, length = turn.sample_rate, block_length(turn.sample_rate)
    count = len(audio := turn.audio) // length
    samples = np.ascontiguousarray(audio[: count * length].T, np.float32).reshape(2, count, length)
    blocks = Spectra(rate).covariances(samples).mean(axis=2, dtype=float).swapaxes(0, 1)
    coherence = (blocks[REAL] + 1j * blocks[IMAGINARY]) / np.sqrt(
        blocks[LEFT] * blocks[RIGHT] + 1e-40
    )
    times = np.arange(1, count + 1) * length / rate - FRAME_AGE
    ends = np.cumsum([chunk.seconds for chunk in turn.chunks])
    course = np.array([chunk.yaw for chunk in turn.chunks], float)
    known, rests = np.isfinite(course), sorted(delays)
    powers = []
    for latency in LATENCIES:
        yaws = np.interp(times - latency, ends[known], course[known])
        expected = np.interp(yaws, rests, [delays[yaw] for yaw in rests])
        steering = np.exp(1j * math.tau * expected[:, None] * bin_frequencies(rate))
        powers.append(float(np.vdot(steering, coherence).real))
    return powers
