"""How much later the audio is than its stamps say, from a source heard while the head turns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from binaural_localization.calibration.listening import ChunkBuffer
from binaural_localization.calibration.sound import LAGS, Array, cut_into_blocks
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.cues.spectra import FRAME_AGE, Spectra, bin_frequencies

LATENCIES = np.arange(-0.2, 0.4, 0.005)
"""Seconds. A sweep waits too briefly after each turn to hear later audio."""
PRECISION = 0.02
"""Seconds: the largest standard error worth reporting. At 120° a second it is 2°."""


def measure_latency(
    turns: Sequence[ChunkBuffer], delays: Mapping[float, Array], polarity: Array
) -> float | None:
    """The lag at which the delays best follow the yaw, or None if none stands out.

    `delays` are the pairs' for the source at the yaws where the head rested. The score is the
    steered response power along the delay's course, and its error the jackknife's over the turns.
    """
    if len(turns) < 3:
        return None
    scores = np.array([_steered_power(turn, delays) @ polarity for turn in turns])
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


def _steered_power(turn: ChunkBuffer, delays: Mapping[float, Array]) -> Array:
    """(LATENCIES, pairs)."""
    rate, samples = turn.sample_rate, cut_into_blocks(turn.audio, turn.sample_rate)
    (microphones, count, length), pairs = samples.shape, pairs_of(len(samples))
    blocks = (
        Spectra(rate, microphones).covariances(samples).mean(axis=2, dtype=float).swapaxes(0, 1)
    )
    real, imaginary = np.split(blocks[microphones:], 2)
    coherence = (real + 1j * imaginary) / np.sqrt(blocks[pairs.ends].prod(axis=0) + 1e-40)
    times = np.arange(1, count + 1) * length / rate - FRAME_AGE
    ends = np.cumsum([chunk.seconds for chunk in turn.chunks])
    course = np.array([chunk.yaw for chunk in turn.chunks], float)
    known, rests = np.isfinite(course), sorted(delays)
    yaws = np.interp(times - LATENCIES[:, None], ends[known], course[known])
    powers = []
    for own, at_rest in zip(coherence, np.transpose([delays[yaw] for yaw in rests]), strict=True):
        # Each block's correlation, once, over the delays that this pair passes through.
        tried = np.arange(at_rest.min(), at_rest.max() + 2 * LAGS[1], LAGS[1])
        correlation = (own @ np.exp(-1j * math.tau * bin_frequencies(rate)[:, None] * tried)).real
        steps = np.round((np.interp(yaws, rests, at_rest) - tried[0]) / LAGS[1]).astype(int)
        powers.append(correlation[np.arange(count), steps].sum(axis=1))
    return np.transpose(powers)
