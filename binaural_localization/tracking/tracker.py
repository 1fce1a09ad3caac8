"""Who is where: a Bayes filter over which talker speaks, and each one's bearing and speed.

A block comes from the talker who is speaking, or else is clutter: an echo, a noise or a servo.
Talkers share it out by probabilistic data association (Bar-Shalom, Daum and Huang, 2009). Whose
turn it is, is a hidden Markov model, one of whose states is a newcomer who may be anywhere.

Front and back need no logic: each block is as likely from a bearing as from its mirror image, and
a turn of the head moves the image but not the talker.
"""

import math
from collections import deque
from functools import partial
from itertools import count

import numpy as np

from binaural_localization.audio.timebase import BLOCK_SECONDS, blocks_in
from binaural_localization.tracking.circle import COUNT, PRIOR, SIDE, Density, each_turned, turned
from binaural_localization.tracking.fitted import FITTED, Fitted
from binaural_localization.tracking.measurement import Measurement
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.talkers import (
    CONFIRMING_SECONDS,
    EXPIRY_BLOCKS,
    MOST_TALKERS,
    PAUSE_BLOCKS,
)
from binaural_localization.tracking.track import Track

SHARING = 0.05
"""Two tracks that each have this share of a block are merged, if they are in one place."""
ECHO_SECONDS = 0.2
"""The time in which an echo fades into the noise: 25 dB, in a room of 0.5 s."""
LATENCIES = blocks_in(0.2)
"""Audio may be this many blocks later than its stamps say. Turns show how many it is."""
SERVO_ODDS = 3.0
"""That a block in which the servos may sound is theirs, while nobody is known to be talking."""
TALKED_OVER = 0.9
"""The share of those blocks that a talker in mid-speech drowns. Chosen on the tuning heads."""
RELEARNING = 0.02
"""The chance, in a block of a turn, that the latency or the servos' direction has changed."""

_UNIFORM = np.full(COUNT, 1 / COUNT, np.float32)
_USUAL_LATENCY = 0.5 ** np.arange(1, LATENCIES + 1, dtype=np.float32)


class Tracker:
    """Call `advance` for every block, and then `correct` if it has a measurement."""

    def __init__(self, front_only: bool = False, fitted: Fitted = FITTED) -> None:
        """With `front_only`, nobody is more than 90° from where a yaw of zero faces."""
        self._front_only, self._fitted = front_only, fitted
        self.broadside: int | None = 0
        """The degrees that a line of microphones faces. None for those that hear all round."""
        self.tracks: list[Track] = []
        """The confirmed ones, oldest first."""
        self.prior = self._prior(0.0)
        """Where a newcomer may be."""
        self.newcomer = Track(self.prior)
        self._ids = count(1)
        self._path: deque[float] = deque([0.0] * (LATENCIES + 1), LATENCIES + 1)
        self._degrees = self._waited = self._since_hit = 0
        self._latency, self._servo, self._servos = _USUAL_LATENCY, _UNIFORM, False

    @property
    def current(self) -> Track:
        """The likeliest to be speaking, or to have spoken last."""
        return max((*self.tracks, self.newcomer), key=lambda track: track.speaking)

    def advance(self, movement: Movement) -> int:
        """Let a block pass. Returns the whole degrees by which the densities have turned."""
        if movement.servos and not self._servos:
            # A turn is known only some blocks after its noise, which must not become a newcomer.
            self._servo = (self._servo + self.newcomer.density) / 2
            speaking, self.newcomer = self.newcomer.speaking, Track(self.prior)
            self.newcomer.speaking = speaking
        self._servos = movement.servos
        self._waited += 1
        self._since_hit += 1
        self._path.appendleft(self._path[0] + math.degrees(movement.turn))
        if degrees := round(self._path[0]) - self._degrees:
            self._degrees += degrees
            for track in (*self.tracks, self.newcomer):
                track.turn(degrees)
        if self._front_only and (degrees or self._waited == 1):
            self.prior = self._prior(movement.yaw)
        for track in self.tracks:
            track.predict(self.broadside)
        if self.tracks and max([track.silent_blocks for track in self.tracks]) > EXPIRY_BLOCKS:
            self._drop_the_most_silent()
        return degrees

    def correct(self, measured: Measurement, hit: bool, babble: float) -> bool:
        """Take in the block, and say whether it stood out as a source and is a talker's.

        With w the chance that a talker has the turn, z the mean of the likelihood L under their
        density and c the clutter's likelihood times its odds:
        w ← w (z + c) / Z and p(θ) ← p(θ) (w L(θ) + Z − w z) / Z, where Z = Σ w z + c.
        """
        fitted, everyone = self._fitted, (*self.tracks, self.newcomer)
        half_weight = fitted.half_weight + babble**2 * fitted.half_babble
        exponent = fitted.temper * measured.weight / (measured.weight + half_weight)
        heard = np.exp(np.maximum(exponent * measured.lateral, -30))
        heard /= heard.dot(_UNIFORM)
        stayed = self._change_turns()
        # What stands out and is not the talker is mostly their echo, which soon dies.
        echo = math.exp(-self._since_hit * BLOCK_SECONDS / ECHO_SECONDS)
        self._since_hit *= not hit
        clutter = fitted.stray_hit * max(echo, babble**2) if hit else fitted.stray_faint
        odds = servo = 0.0
        if self._servos:
            talking = sum([t.speaking for t in self.tracks if t.silent_blocks < PAUSE_BLOCKS])
            odds = SERVO_ODDS * (1 - TALKED_OVER * talking)
            servo = odds * float(self._servo.dot(heard))
        likelihood = self._in_time(heard, clutter + servo)
        means = [float(track.density.dot(likelihood)) for track in everyone]
        talkers = sum([track.speaking * mean for track, mean in zip(everyone, means, strict=True)])
        total = talkers + clutter + servo + 1e-12
        if self._servos:
            learnt = self._servo * (odds * heard + (total - servo)) / total
            self._servo = learnt + RELEARNING * (_UNIFORM - learnt)
        for track, mean in zip(everyone, means, strict=True):
            share = track.speaking * mean / total
            if track.id:
                track.correct(likelihood * (track.speaking / total) + (1 - share))
            else:  # A newcomer exists only if they have the turn.
                own = total - talkers + mean
                track.correct((likelihood + (total - talkers)) / own)
                same = (own - (1 - stayed) * (float(self.prior.dot(likelihood)) + own - mean)) / own
                track.forget(same)
                track.spoken *= same
            track.speaking *= (mean + total - talkers) / total
            track.hear(measured, share, hit)
        if self.newcomer.spoken >= CONFIRMING_SECONDS and self.newcomer.speaking > 0.5:
            self._confirm()
        elif hit and len(sharing := [t for t in self.tracks if t.share > SHARING]) > 1:
            kept, other = sorted(sharing, key=lambda track: -track.speaking)[:2]
            if kept.closeness(other) > 0.5:
                self.tracks.remove(other)
                kept.speaking += other.speaking
        return hit and talkers > servo

    def clear(self) -> None:
        """Drop all the tracks. Their ids are not used again."""
        self.tracks, self.newcomer = [], Track(self.prior)

    def _change_turns(self) -> float:
        """The Markov step since the last measurement. Returns how much of the newcomer is old."""
        change = -math.expm1(-self._waited * BLOCK_SECONDS / self._fitted.turn_seconds)
        self._waited, newcomer, odds = 0, self.newcomer, self._fitted.newcomer
        fresh = change * (odds / (1 + odds) if self.tracks else 1.0)
        for track in self.tracks:
            track.speaking += (change - fresh) / len(self.tracks) - change * track.speaking
        newcomer.speaking = (1 - change) * newcomer.speaking + fresh
        renewed = fresh / newcomer.speaking
        newcomer.density = newcomer.density + renewed * (self.prior - newcomer.density)
        return 1 - renewed

    def _in_time(self, heard: Density, clutter: float) -> Density:
        """The likelihood from where the head faces now, over the yaws it may have been heard at."""
        path = self._path
        if max(path) - min(path) < 1:
            return heard
        # A block's frames are centred three quarters of a block before its end.
        yaws = (0.25 * path[age] + 0.75 * path[age + 1] for age in range(LATENCIES))
        each = each_turned(heard, [self._degrees - round(yaw) for yaw in yaws])
        likelihood: Density = self._latency.dot(each)
        known = sum([track.speaking * track.density for track in self.tracks], 0 * _UNIFORM)
        learnt = self._latency * (each.dot(known) + clutter + self.newcomer.speaking)
        self._latency = (1 - RELEARNING) * learnt / learnt.sum() + RELEARNING * _USUAL_LATENCY
        return likelihood

    def _confirm(self) -> None:
        newcomer = self.newcomer
        closeness = partial(newcomer.closeness, broadside=self.broadside)
        nearest = max(self.tracks, key=closeness, default=None)
        if nearest and closeness(nearest) > 0.5:
            nearest.adopt(newcomer)
        else:
            newcomer.id = next(self._ids)
            self.tracks.append(newcomer)
        self.newcomer = Track(self.prior)
        self.newcomer.speaking = 0.0
        if len(self.tracks) > MOST_TALKERS:
            self._drop_the_most_silent()

    def _drop_the_most_silent(self) -> None:
        gone = max(self.tracks, key=lambda track: track.silent_blocks)
        self.tracks.remove(gone)
        self.newcomer.speaking += gone.speaking

    def _prior(self, yaw: float) -> Density:
        if not self._front_only:
            return PRIOR
        shares = turned((SIDE >= 0) + np.float32(1e-9), round(math.degrees(yaw)))
        return np.asarray(shares / shares.sum(), np.float32)
