"""Evidence about the current talker, gathered over time in a fixed frame."""

import math

import numpy as np

from binaural_localization.tracking.glimpse import vagueness
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.sides import Peaks, Row, Sides

MEMORY = 0.93
CAPACITY = 4.0
"""Clear sound pushes out the old sooner, so the belief is quick in quiet and patient in noise."""
FAINT_WEIGHT = 0.02
"""A block of this weight counts half."""
ELSEWHERE = math.radians(12)
CONTRADICTIONS = 3
LEAST_WALK = math.radians(0.4)
"""Per block: 10° a second."""
ABEAM = math.radians(60)
"""Further to the side, the scatter of a standing talker's echoes too often looks like a walk."""


class Tracker:
    """A leaky sum of log-likelihoods. It is stored in the head's frame and turned against the
    head, which is the same as keeping it in a fixed one, and exact while the head is still."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        count = len(sides.is_rear)
        self.evidence: Row = np.zeros(count, np.float32)
        self.weight = 0.0
        self.folded = 0.0
        """The best azimuth, mirrored to the front if it is behind."""
        self._peaks: Peaks | None = None
        self._harmonics = (1j * np.arange(count // 2 + 1)).astype(np.complex64)
        # At this size, a matrix product is quicker than a call to the FFT.
        self._analysis = np.fft.rfft(np.eye(count)).astype(np.complex64)
        unit = np.eye(count // 2 + 1)
        self._synthesis = (np.fft.irfft(unit) - 1j * np.fft.irfft(1j * unit)).astype(np.complex64)
        # A step to the left is anticlockwise in front and clockwise behind.
        self._leftward = np.array([[-1], [1]], np.float32)
        self._contradictions = 0

    def advance(self, turn: float, step: float) -> bool:
        """Let a block pass in which the head turned by `turn` and the talker walked `step` to the
        left. True if the evidence has moved."""
        # Left to fade for ever, the evidence would end in slow denormal numbers.
        if self.weight > 1e-6:
            self.evidence *= MEMORY
            self.weight *= MEMORY
        step *= abs(step) > LEAST_WALK and abs(self.folded) <= ABEAM
        if step:
            front, rear = self._turned(self.evidence, turn + step * self._leftward)
            self.evidence = np.where(self._sides.is_rear, rear, front)
        elif turn:
            self.evidence = self._turned(self.evidence, turn)
        self._peaks = None
        if turn or step:
            self.folded = self.peaks.folded
        return bool(turn or step)

    def add(
        self, evidence: Row, weight: float, movement: Movement, heard_at: float | None, onset: bool
    ) -> None:
        """Add that block's evidence. `heard_at` is its own folded azimuth, if it holds a source."""
        if movement.turn:
            evidence = self._turned(evidence, movement.yaw - movement.heard_yaw)
        before, share = self.folded, weight / (weight + FAINT_WEIGHT)
        keep = math.exp(-weight / CAPACITY)
        if heard_at is not None:
            elsewhere = abs(heard_at - before) > ELSEWHERE * vagueness(heard_at)
            self._contradictions = self._contradictions + 1 if elsewhere else 0
            if elsewhere and (onset or self._contradictions >= CONTRADICTIONS):
                keep *= min(1, 0.5 * weight / (self.weight + 1e-9))
                self._contradictions = 0
        self.evidence = keep * self.evidence + share * evidence
        self.weight = keep * self.weight + share * weight
        self._peaks = None
        self.folded = self.peaks.folded

    @property
    def peaks(self) -> Peaks:
        """Of the evidence as it stands."""
        if self._peaks is None:
            self._peaks = self._sides.peaks(self.evidence)
        return self._peaks

    def _turned(self, evidence: Row, turn: float | Row) -> Row:
        spectrum = evidence.dot(self._analysis) * np.exp(np.float32(turn) * self._harmonics)
        return np.array(spectrum.dot(self._synthesis).real, np.float32)
