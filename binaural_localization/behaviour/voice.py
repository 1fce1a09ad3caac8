"""Sightings that belong to one talker."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from binaural_localization import angles
from binaural_localization.audio.timebase import BLOCK_SECONDS
from binaural_localization.behaviour.sighting import Sighting
from binaural_localization.tracking.talkers import EXPIRY_BLOCKS

GATE = math.radians(18)
"""A sighting this close to a voice is that voice."""
PAUSE = 0.4
"""After a longer gap, a voice must prove again that it is not a click."""
CLICK_SIGHTINGS, BREAK = 2, 0.14
"""So must a sound that was as short as a click, after a far shorter gap: clicks come in pairs."""
TELLING_TURN = math.radians(12)
"""A turn after which a bearing and its image can no longer both be right."""
PROOFS = 3
STRANGER_SHARE = 0.1
"""A side that is this much in doubt again after a pause may be someone else's."""
FIRST_GUESS = 2.0
"""Seconds in which even a proved side may still be put right."""
WALK_SECONDS = 1.2
WALK_SPEEDS = (math.radians(12), math.radians(70))


class Voice:
    """Where one talker is, how fast they walk, and whether a turn has told front from back."""

    def __init__(self, sighting: Sighting) -> None:
        self.bearing = sighting.bearing
        self.velocity = 0.0
        self.heard = -math.inf
        """When it was last heard for long enough to be believed."""
        self.was_left = False
        """Attention has gone from it to another before."""
        self.first = self.before_turn = sighting
        """What the head heard while still, just before its first and its latest turn."""
        self.latest = sighting
        self._spell = 0
        self._spell_start = sighting
        self._proofs = self._strays = 0
        self._trail: deque[tuple[float, float]] = deque(maxlen=round(WALK_SECONDS / BLOCK_SECONDS))

    @property
    def resolved(self) -> bool:
        return self._proofs >= PROOFS

    @property
    def spoken(self) -> float:
        """Seconds for which it has been heard since its last pause."""
        return self._spell * BLOCK_SECONDS

    def bearing_at(self, time: float) -> float:
        return self.bearing + self.velocity * min(max(time - self.heard, 0.0), 2 * PAUSE)

    def distance(self, sighting: Sighting) -> float:
        """How far the sighting is from this voice, allowing for confusion of front and back."""
        # After longer, the localizer has forgotten the side whoever speaks.
        paused = 2 * PAUSE < sighting.time - self.latest.time < (EXPIRY_BLOCKS - 1) * BLOCK_SECONDS
        if self.resolved and paused and sighting.image_share >= STRANGER_SHARE:
            return math.inf
        places = [self.bearing_at(sighting.time)]
        if not self._is_settled(sighting.time):
            places += [self.before_turn.bearing, self.before_turn.image]
        guesses = [sighting.bearing]
        if sighting.split or not self._is_settled(sighting.time):
            guesses.append(sighting.image)
        return min(angles.distance(place, guess) for place in places for guess in guesses)

    def add(self, sighting: Sighting, confirmation: float) -> None:
        """Take a sighting in. The voice moves only once heard for `confirmation` seconds."""
        gap = sighting.time - self.latest.time
        if gap > (
            PAUSE if self._spell > CLICK_SIGHTINGS or self.heard == self.latest.time else BREAK
        ):
            self._spell, self._spell_start = 0, sighting
        bearing = sighting.bearing
        if not self.resolved:
            self._test_front_and_back(sighting)
        elif self._is_settled(sighting.time):
            expected = self.bearing_at(sighting.time)
            bearing = sighting.image if angles.distance(bearing, expected) > GATE else bearing
        self.latest = sighting
        self._spell += self._is_in_the_room(sighting)
        self._extend_trail(sighting.time, bearing)
        if self.spoken >= confirmation - 1e-9:
            self.heard = sighting.time
            self._follow()
        elif self.heard == -math.inf:
            self.bearing = bearing

    def _is_settled(self, time: float) -> bool:
        return self.resolved and time - self.first.time > FIRST_GUESS

    def _extend_trail(self, time: float, bearing: float) -> None:
        """A jump, as from front to back, counts only when it is repeated."""
        if self._trail and angles.distance(bearing, self._trail[-1][1]) > 2 * GATE:
            self._strays += 1
            if self._strays < PROOFS:
                return
            self._trail.clear()
        self._strays = 0
        self._trail.append((time, bearing))

    def _is_in_the_room(self, sighting: Sighting) -> bool:
        """Servo noise comes only during a turn, and goes round with the head."""
        start = self._spell_start
        stayed = angles.distance(sighting.bearing, start.bearing) < GATE / 2
        turned = angles.distance(sighting.yaw, start.yaw) > GATE
        return not sighting.moving or self.heard > -math.inf or (stayed and turned)

    def _test_front_and_back(self, sighting: Sighting) -> None:
        before = self.before_turn
        turned = angles.distance(sighting.yaw, before.yaw)
        if turned < TELLING_TURN / 10:
            self.first = sighting if self.first is before else self.first
            self.before_turn = sighting
        elif turned >= TELLING_TURN:
            miss = min(angles.distance(sighting.bearing, x) for x in (before.bearing, before.image))
            same = angles.distance(sighting.bearing, self.latest.bearing) < GATE
            self._proofs = same * self._proofs + 1 if miss < GATE and not sighting.split else 0
            # A walker leaves both places behind, so the test starts again from here.
            if miss >= GATE and turned >= 3 * TELLING_TURN:
                self.before_turn = sighting

    def _follow(self) -> None:
        last_time, last_bearing = self._trail[-1]
        times, bearings = np.array(self._trail).T
        recent = times > last_time - WALK_SECONDS
        times, offsets = times[recent] - last_time, angles.wrap(bearings[recent] - last_bearing)
        self.velocity = 0.0
        offset = float(np.median(offsets[-5:]))
        if len(times) >= 12 and times[0] < -0.7 * WALK_SECONDS:
            # A walk shows in both steps between thirds of the trail; a correction in only one.
            thirds = np.array_split(np.stack([times, offsets]), 3, axis=1)
            when, where = np.array([np.median(third, axis=1) for third in thirds]).T
            speeds = np.diff(where) / np.diff(when)
            velocity = float((where[2] - where[0]) / (when[2] - when[0]))
            steady = np.all(speeds * np.sign(velocity) > WALK_SPEEDS[0] / 2)
            if steady and WALK_SPEEDS[0] < abs(velocity) < WALK_SPEEDS[1]:
                self.velocity = velocity
                offset = float(np.median((offsets - velocity * times)[-8:]))
        self.bearing = angles.wrap(last_bearing + offset)
