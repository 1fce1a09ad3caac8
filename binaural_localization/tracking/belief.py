"""From blocks of evidence to a posterior, an azimuth, a confidence and the talkers."""

import math
from typing import NamedTuple

import numpy as np

from binaural_localization import angles
from binaural_localization.model.model import Model
from binaural_localization.tracking.glimpse import Glimpses
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.sides import Row, Sides
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talker import SPEAKING_BLOCKS, Talker
from binaural_localization.tracking.talkers import RECENT_BLOCKS, Talkers
from binaural_localization.tracking.tracker import Tracker

TOLERANCE = math.radians(10)
NEAR_MEASURED = math.radians(20)
"""Further than this from any measured direction, confidence fades."""
FADE = math.radians(20)
STALE_BLOCKS = 5
OVERHEARD_WEIGHT = 0.02
"""A block that is no source by itself, but weighs this much, may still place a known talker."""
LEAST_SHADOW_DB = 1.0


class Block(NamedTuple):
    """What 40 ms of audio had to tell."""

    evidence: Row | None
    """The log-likelihood of each azimuth, if anything stood above the background."""
    weight: float
    movement: Movement
    hit: bool = False
    """It seems to hold a source."""
    shadow: float = math.inf
    """How far its ILD is from flat, in dB; or 0 if clipping has flattened it.

    A talker behind casts less shadow than one in front, so none at all would pass for behind.
    """


class Answer(NamedTuple):
    """The parts of an `Estimate` that are about where."""

    azimuth: float
    confidence: float
    posterior: Row
    sources: tuple[Source, ...]
    miswiring: float


class Belief:
    """Joins the tracker's lateral angle with each talker's side."""

    def __init__(self, model: Model) -> None:
        self._sides = Sides(model)
        self._tracker = Tracker(self._sides)
        self._talkers = Talkers(self._sides)
        self._glimpses = Glimpses()
        self._current: Talker | None = None
        self._answer: Answer | None = None
        self._answer_age = 0
        self._pace = 0.0
        grid = model.azimuths
        self._halves = np.array([~self._sides.is_rear, self._sides.is_rear], np.float32)
        self._floor = np.full(len(grid), -60, np.float32)
        self._step = math.tau / len(grid)
        apart = angles.distance(grid[:, None], grid)
        gaps = angles.distance(grid[:, None], model.measured_azimuths).min(axis=1)
        self._coverage = np.exp(-((np.maximum(gaps - NEAR_MEASURED, 0) / FADE) ** 2))
        within = np.clip((TOLERANCE - apart) / self._step + 0.5, 0, 1)
        self._credit = (within * self._coverage[:, None]).astype(np.float32)

    def update(self, block: Block, onset: bool) -> bool:
        """Take in a block and say whether it holds a source. Before an `onset`, none did."""
        evidence, weight, movement, hit, shadow = block
        tracker, heard_at = self._tracker, None
        changed = self._talkers.age() | tracker.advance(movement.turn, self._pace)
        if evidence is not None:
            if hit or (weight > OVERHEARD_WEIGHT and self._talkers.confirmed):
                own = self._sides.peaks(evidence)
                if shadow <= LEAST_SHADOW_DB * min(1, 2 * abs(own.folded)):
                    own = own._replace(rear_height=own.front_height)
                if self._talkers.hear(self._glimpses.of(own, weight, movement, hit)):
                    heard_at = own.folded
            if heard_at is not None or not movement.servos:
                tracker.add(evidence, weight, movement, heard_at, onset)
                changed = True
        self._answer_age += 1
        if changed or self._answer_age >= STALE_BLOCKS:
            self._current, self._answer = self._talkers.match(tracker.folded, movement.yaw), None
        return heard_at is not None

    def wait(self, blocks: int, yaw: float) -> None:
        """Let `blocks` pass unheard."""
        self._pace = 0.0
        for _ in range(blocks):
            self.update(Block(None, 0.0, Movement(yaw)), onset=False)

    def answer(self, yaw: float) -> Answer:
        """The belief now, with the head at `yaw`. Without news it fades only in steps."""
        if self._answer is None:
            self._answer, self._answer_age = self._work_out(yaw), 0
        return self._answer

    def _work_out(self, yaw: float) -> Answer:
        tracker, current, talkers = self._tracker, self._current, self._talkers.confirmed
        peaks, sides = tracker.peaks, self._sides
        if current:
            _, step, odds = current.place(yaw)
        else:
            advantage, doubt = peaks.rear_height - peaks.front_height, sides.doubt(peaks.folded)
            step, odds = (
                0.0,
                sides.rear_prior + sides.spectral_odds(advantage, tracker.weight, doubt),
            )
        self._pace = step if current and current.silent_blocks < RECENT_BLOCKS else 0.0
        azimuth = peaks.rear if odds > 0 else peaks.front
        # The evidence gives each side's shape, and the odds give their masses.
        heights = np.array((peaks.front_height, peaks.rear_height), np.float32)
        log = sides.scale(tracker.weight) * (tracker.evidence - heights.dot(self._halves))
        posterior = np.exp(np.maximum(log, self._floor))
        behind = 1 / (1 + math.exp(-odds))
        masses = np.array((1 - behind, behind), np.float32) / self._halves.dot(posterior)
        posterior *= masses.dot(self._halves)
        confidence = min(1.0, self._credit[round(azimuth / self._step)].dot(posterior).item())
        alone = sum([talker.silent_blocks < RECENT_BLOCKS for talker in talkers]) == 1
        sources = []
        for talker in talkers:
            own = alone and talker is current and talker.silent_blocks < RECENT_BLOCKS
            place = (azimuth, confidence) if own else self._place(talker, yaw)
            sources.append(Source(talker.id or 0, *place, talker.silent_blocks < SPEAKING_BLOCKS))
        return Answer(azimuth, confidence, posterior, tuple(sources), self._talkers.miswiring)

    def _place(self, talker: Talker, yaw: float) -> tuple[float, float]:
        """The azimuth and confidence of a talker that the tracker's evidence is not all about."""
        folded, _, odds = talker.place(yaw)
        azimuth = angles.mirror(folded) if odds > 0 else folded
        coverage = self._coverage.item(round(azimuth / self._step))
        return azimuth, coverage / (1 + math.exp(-abs(odds)))
