"""One talker: its path, and whether that or its mirror image is the true one."""

import math
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.tracking.glimpse import Glimpse, vagueness
from binaural_localization.tracking.path import Path
from binaural_localization.tracking.recognition import Recognition
from binaural_localization.tracking.sides import Leaning, Sides
from binaural_localization.tracking.wiring import Testimony, bounded

FULL_WEIGHT = 0.1
"""A block of this weight counts as a whole sighting."""
MEMORY = 0.95
SPEAKING_BLOCKS = 10
GATE = math.radians(11)
WIDEST_GATE = math.radians(25)
WALKING_SLACK = math.radians(1)
"""Per block for which a walker has been silent."""
LEAST_TURN = math.radians(1)
TELLING_TURN = math.radians(8)
SUSPECT_BLOCKS = 25
SERVO_FAITH = 0.7
MOST_ODDS = 10.0
RIVAL_ODDS = 5.0
"""Beyond these odds, a sound where only the rival would be is someone else's."""
SETTLING_BLOCKS = 25
CLEAR_OF_AXIS = 0.5
"""A cosine. Where both paths lie this far to one side of the ears, that side is certain."""
CROSSING, CROSSING_ODDS = 0.4, 3.0
"""Nearer to the ears' axis than this cosine, a walker can cross it unnoticed."""
PAUSE_BLOCKS = 20
"""After this, the next voice may be someone else's."""


class Place(NamedTuple):
    """Where a talker is now, in the head's frame."""

    folded: float
    step: float
    """How far it walks to the left in a block."""
    behind: float
    """The log odds of that side."""


class _Story(NamedTuple):
    path: Path
    testimony: Testimony


class Talker:
    """While the head is still, a path and its mirror image sound the same, so one is followed.

    Once the head turns, each is followed on its own, and whichever predicts better gains odds.
    When that is settled, the other becomes the winner's mirror image again.
    """

    def __init__(self, glimpse: Glimpse, sides: Sides) -> None:
        self.id: int | None = None
        """None until it has been heard for long enough."""
        self.score = 0.0
        self.silent_blocks = 0
        self.miswiring = 0.0
        """The log odds, by this talker, that the ears or the neck's sign are reversed."""
        self._sides = sides
        self._story = _Story(Path.ahead(glimpse), Testimony(glimpse.yaw))
        self._rival: _Story | None = None
        self._anchor = self._rest = glimpse.yaw
        """The head's yaw when the rival was last the mirror image, and where it now rests."""
        self._side = 1.0
        """1 if the story had it in front then, and -1 if behind."""
        self._movement_odds = 0.0
        """Of the story, which is the likelier by movement."""
        self._proof = 0.0
        """What movement has shown since the story's testimony began."""
        self._earlier_miswiring = 0.0
        self._recognition: Recognition | None = None
        self._leaning = Leaning(sides)
        """Towards the story."""
        self._unseen_blocks = self._still_blocks = self._clean_glimpses = 0
        self._place: tuple[float, Place] | None = None
        self._suspect: tuple[int, Glimpse] | None = None

    def miss(self, folded: float, yaw: float) -> float:
        """How far a sound at `folded` is from this talker: under 1 if it can be the same."""
        path, rival, unseen = self._story.path, self._rival_at(yaw), self._unseen_blocks
        expected = path.lateral(unseen, yaw)
        miss = abs(expected - folded)
        if rival and self._movement_odds < RIVAL_ODDS:
            miss = min(miss, abs(rival.path.lateral(unseen, yaw) - folded))
        if miss > WIDEST_GATE + 2 * GATE:
            return math.inf
        gate = min(GATE * (vagueness(max(abs(folded), abs(expected))) + unseen / 25), WIDEST_GATE)
        if yaw != path.yaw:
            gate += min(0.25 * angles.distance(yaw, path.yaw), GATE)
        return miss / (gate + path.walks * min(WALKING_SLACK * unseen, GATE))

    def place(self, yaw: float) -> Place:
        """With the head at `yaw`."""
        if self._place and self._place[0] == yaw:
            return self._place[1]
        path, rival, unseen = self._story.path, self._rival_at(yaw), self._unseen_blocks
        odds = self._odds()
        ahead = math.cos(path.azimuth(unseen, yaw))
        if rival:
            other = math.cos(rival.path.azimuth(unseen, yaw))
            if odds < 0:
                path, ahead, other = rival.path, other, ahead
            odds = abs(odds) if ahead * other < 0 else _clear(ahead)
        side = math.copysign(1, ahead)
        place = Place(path.lateral(unseen, yaw), side * path.speed, -side * odds)
        self._place = None if path.speed else (yaw, place)
        return place

    def may_be_servos(self, glimpse: Glimpse) -> bool:
        """Whether a sound that came with a movement has so far gone round with the head."""
        if self._suspect is None or self.silent_blocks - self._suspect[0] > SUSPECT_BLOCKS:
            self._suspect = self.silent_blocks, glimpse
        first = self._suspect[1]
        turn = angles.distance(glimpse.yaw, first.yaw)
        return turn < TELLING_TURN or abs(glimpse.folded - first.folded) < turn / 2

    def age(self) -> None:
        """Let one block pass."""
        self.silent_blocks += 1
        self._unseen_blocks += 1
        self._still_blocks += 1
        self.score *= MEMORY

    def hear(self, glimpse: Glimpse) -> None:
        """Take in a glimpse that may be its own. Only a hit counts as speaking."""
        yaw, self._place = glimpse.yaw, None
        if glimpse.hit and self.silent_blocks > PAUSE_BLOCKS:
            self._resume(yaw)
        self._clean_glimpses = 0 if glimpse.servos else self._clean_glimpses + 1
        if rival := self._rival_at(yaw):
            ahead = self._compare(rival, glimpse)
        else:
            self._story, _ = self._continued(self._story, glimpse)
            ahead = math.cos(self._story.path.bearing - yaw)
            self._side = math.copysign(1, ahead)
            if abs(ahead) < CROSSING and self._story.path.walks > 0.5:
                self._limit(CROSSING_ODDS)
        if self._recognition and glimpse.hit and self._recognition.hear(glimpse):
            if self._movement_odds > self._recognition.most_odds:
                self._limit(self._recognition.most_odds)
                self._settle(yaw)
            self._recognition = None
        if self._proof and not self._recognition:
            self.miswiring = self._earlier_miswiring + self._story.testimony.miswiring(self._proof)
        self._unseen_blocks = 0
        if not glimpse.hit:
            return
        self.score += min(1, glimpse.weight / FULL_WEIGHT)
        self.silent_blocks = 0
        if not glimpse.servos:
            self._suspect = None
            if ahead:
                advantage = -math.copysign(1, ahead) * glimpse.advantage
                self._leaning.add(advantage, glimpse.weight, glimpse.folded)

    def _resume(self, yaw: float) -> None:
        story, rival = self._story, self._rival_at(yaw)
        share = 1 / (1 + math.exp(-self._odds()))
        paths = [(story.path, share), (rival.path, 1 - share)] if rival else [(story.path, 1.0)]
        self._recognition = Recognition(paths, self._unseen_blocks)
        self._leaning.fade(self.silent_blocks - SPEAKING_BLOCKS)
        # The spectrum that was heard before may have been someone else's. Heard for long enough,
        # it has had its say, and only another turn can prove anything again.
        self._earlier_miswiring = bounded(self.miswiring)
        self._proof *= not story.testimony.is_full
        self._story = _Story(story.path, Testimony(yaw))
        self._rival = rival and _Story(rival.path, Testimony(yaw))

    def _limit(self, odds: float) -> None:
        self._movement_odds = min(self._movement_odds, odds)
        self._proof = min(max(self._proof, -odds), odds)

    def _settle(self, yaw: float) -> None:
        self._rival, self._anchor = None, yaw
        self._side = math.copysign(1, math.cos(self._story.path.bearing - yaw))

    def _rival_at(self, yaw: float) -> _Story | None:
        turned = yaw != self._anchor and angles.distance(yaw, self._anchor) > LEAST_TURN
        if turned and self._rival is None:
            self._rival = _Story(self._story.path.mirrored(), self._story.testimony.mirrored())
        return self._rival

    def _continued(self, story: _Story, glimpse: Glimpse) -> tuple[_Story, float]:
        path, likelihood = story.path.after(glimpse, self._unseen_blocks)
        # A walker's side is too often in doubt for the spectrum to be held against it.
        own = (1 - glimpse.clutter / likelihood) * (1 - path.walks)
        ahead = math.cos(path.bearing - glimpse.yaw) / CLEAR_OF_AXIS
        side = self._sides.sharpness * min(max(ahead, -1), 1)
        said = (-own * side * glimpse.advantage, own * glimpse.weight, glimpse.folded, glimpse.yaw)
        return _Story(path, story.testimony.after(*said)), likelihood

    def _compare(self, rival: _Story, glimpse: Glimpse) -> float:
        """Weigh the two stories. Returns how far ahead the likelier is, or 0 if both agree."""
        yaw = glimpse.yaw
        if angles.distance(yaw, self._rest) > LEAST_TURN:
            self._rest, self._still_blocks = yaw, 0
        story, likelihood = self._continued(self._story, glimpse)
        rival, rival_likelihood = self._continued(rival, glimpse)
        faith = SERVO_FAITH if glimpse.servos else 1
        gain = faith * math.log(likelihood / rival_likelihood)
        odds, self._proof = self._movement_odds + gain, self._proof + gain
        if odds < 0:
            story, rival, odds = rival, story, -odds
            self._side, self._proof = -self._side, -self._proof
            self._leaning.reverse()
        self._story, self._rival = story, rival
        ahead, other = math.cos(story.path.bearing - yaw), math.cos(rival.path.bearing - yaw)
        met = angles.distance(story.path.bearing, rival.path.bearing) < TELLING_TURN
        settled = (odds > MOST_ODDS or met) and self._clean_glimpses > 1
        self._movement_odds = odds
        if settled or self._still_blocks > SETTLING_BLOCKS:
            self._movement_odds = max(odds, _clear(ahead) if ahead * other > 0 else 0)
            self._settle(yaw)
        self._limit(MOST_ODDS)
        return ahead if ahead * other < 0 else 0.0

    def _odds(self) -> float:
        """Of the story against its rival or mirror image, on all the evidence."""
        prior = self._sides.rear_prior + self._sides.walking_prior * self._story.path.walks
        movement = self._movement_odds
        if self._recognition:
            movement = min(movement, self._recognition.most_odds)
        # What movement has shown outweighs a spectrum that may be another head's.
        return movement + (self._leaning.odds - self._side * prior) / (1 + movement / 4)


def _clear(ahead: float) -> float:
    """The log odds of the side on which both paths lie, at the cosine `ahead`."""
    return MOST_ODDS * min(1, abs(ahead) / CLEAR_OF_AXIS)
