"""The tracks as an answer: an azimuth, its posterior, the talkers, and the odds of miswiring."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from binaural_localization.audio.timebase import blocks_in
from binaural_localization.model.model import Model
from binaural_localization.tracking.circle import IN_FRONT, SIDE, Density
from binaural_localization.tracking.measurement import Measurement
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.posterior import BINS, Place, locator_for
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talkers import SAME_PLACE
from binaural_localization.tracking.track import Track
from binaural_localization.tracking.tracker import Tracker

SPEAKING_BLOCKS = blocks_in(0.4)
"""A talker is active for so long after their last sound, which bridges the gaps in speech."""
NEGLIGIBLE = 0.01
"""A smaller chance of having the turn is left out of the posterior."""
POSSIBLE, LOCATED = 0.13, 0.3
"""A newcomer counts from this chance of having the turn, at which they are likelier to be speech
than a sound that has shown that it is none, and from this confidence."""
WALKING = math.radians(5)
"""Radians a second. A slower talker is not placed anew until they are heard again."""
NEW_ANGLE = 35
"""Degrees of a turn, after which the spectrum errs anew: about the width of a pinna's lobes."""
MISWIRING_LIMITS = (-6.0, 12.0)
"""So that wiring which changes is noticed within a few talkers."""


class Answer(NamedTuple):
    """The parts of an `Estimate` that are about where."""

    azimuth: float
    confidence: float
    posterior: Density
    sources: tuple[Source, ...]
    miswiring: float
    elevation: float | None
    track: int
    """The id of the source at `azimuth`, or 0 if that is not confirmed yet."""


class Belief:
    """Runs the tracker, and places only those tracks anew that have changed."""

    def __init__(self, model: Model, front_only: bool = False) -> None:
        self._tracker, self._model = Tracker(front_only), model
        self._front_only = front_only
        self._places: dict[Track, Place] = {}
        self._prior: tuple[Density | None, Density] = None, BINS[0]
        self._answer: Answer | None = None
        self._opinions: dict[int, float] = {}
        self._earlier_opinions, self._turned = 0.0, 0
        self.leave_out(())

    def leave_out(self, microphones: tuple[int, ...]) -> None:
        """Go on without these of an array's. The rest may be in a line, and tell less."""
        self._locator = locator_for(self._model, microphones)
        self._tracker.broadside = self._locator.broadside
        self._places, self._answer = {}, None

    def update(
        self, movement: Movement, measured: Measurement | None, hit: bool, babble: float
    ) -> bool:
        """Take in a block, and say whether it holds a talker."""
        tracker, known = self._tracker, len(self._tracker.tracks)
        if degrees := tracker.advance(movement):
            self._turned += abs(degrees)
            self._places.clear()
            self._answer = None
        if measured:
            hit = tracker.correct(measured, hit, babble)
            kept = [t for t in tracker.tracks if t.share < NEGLIGIBLE and t in self._places]
            self._places = {track: self._places[track] for track in kept}
            self._answer = None
        for track in tracker.tracks:
            place = self._places.get(track)
            if place and (track.silent_blocks == SPEAKING_BLOCKS or abs(place.speed) > WALKING):
                del self._places[track]
                self._answer = None
        if len(tracker.tracks) != known:
            self._answer = None
        return hit and measured is not None

    def forget(self) -> None:
        """Drop all the talkers."""
        self._tracker.clear()
        self._places, self._answer = {}, None

    def answer(self) -> Answer:
        """The belief now, in the head's frame."""
        if self._answer is None:
            self._answer = self._work_out()
        return self._answer

    def newcomer(self) -> Source | None:
        """One who may be starting to sound from a place of their own. Their id is 0."""
        tracker, new = self._tracker, self._tracker.newcomer
        if not tracker.tracks or new.speaking < POSSIBLE:
            return None
        azimuth, posterior, *_, elevation = self._place(new)
        sure = self._locator.confidence(azimuth, posterior)
        if sure < LOCATED or any(new.closeness(t, tracker.broadside) > 0.5 for t in tracker.tracks):
            return None
        return Source(0, azimuth, sure, elevation=elevation)

    def about_speech(self, sources: Sequence[Source], newcomer: Source | None) -> Answer:
        """The belief about who is talking, given the `speech` of the answer's sources.

        If nobody is known to be, anyone who may be is preferred to a sound that is no voice.
        """
        answer, tracker = self.answer(), self._tracker
        pairs = list(zip(tracker.tracks, sources, strict=True))
        others = [track for track, source in pairs if source.speech_ruled_out]
        if chosen := [track for track, source in pairs if source.talking]:
            if tracker.current in chosen and all(t.speaking < NEGLIGIBLE for t in others):
                return answer
        elif tracker.current in others:
            chosen = [track for track, source in pairs if source.active and track not in others]
            chosen += [tracker.newcomer] if newcomer else []
        return self._about(chosen, answer.sources) if chosen else answer

    def _work_out(self) -> Answer:
        tracker, confidence = self._tracker, self._locator.confidence
        sources, all_round = [], self._locator.broadside is None
        for track in tracker.tracks:
            azimuth, own, behind, _, speed, elevation = self._place(track)
            active, sure = track.silent_blocks < SPEAKING_BLOCKS, confidence(azimuth, own)
            about = (active, behind, speed, track.spoken, elevation, None, all_round)
            sources.append(Source(track.id, azimuth, sure, *about))
        return self._about((*tracker.tracks, tracker.newcomer), tuple(sources))

    def _about(self, tracks: Sequence[Track], sources: tuple[Source, ...]) -> Answer:
        """The likeliest of `tracks` to have the turn, and the mixture of them all."""
        current = max(tracks, key=lambda track: track.speaking)
        least = NEGLIGIBLE * sum([track.speaking for track in tracks])
        likely = [track for track in tracks if track.speaking > least]
        place = self._place(current)
        posterior = place.posterior
        if len(likely) > 1:
            total = sum([track.speaking for track in likely])
            parts = [self._place(track).posterior * (track.speaking / total) for track in likely]
            posterior = sum(parts[1:], parts[0])
        sure = self._locator.confidence(place.azimuth, posterior)
        miswiring = self._miswiring()
        return Answer(
            place.azimuth, sure, posterior, sources, miswiring, place.elevation, current.id
        )

    def _place(self, track: Track) -> Place:
        if track not in self._places:
            if self._prior[0] is not self._tracker.prior:
                self._prior = self._tracker.prior, self._tracker.prior.dot(BINS)
            self._places[track] = place = self._locator.place(
                track, self._prior[1], self._front_only
            )
            sided = abs(math.cos(place.azimuth)) > math.sin(SAME_PLACE) and not self._front_only
            if sided and track.id and track.has_turned and not track.silent_blocks:
                self._hear_opinion(track, place.side_odds)
        return self._places[track]

    def _hear_opinion(self, track: Track, spectrum: float) -> None:
        """Swapped ears or a reversed neck flip the side that movement shows, not the spectrum's.

        So the likelihood ratio of miswiring is Σ p(side) m(other side) / Σ p(side) m(side), where
        p is the spectrum's posterior and m the movement's likelihood.
        """
        if self._turned > NEW_ANGLE or track.id not in self._opinions:
            self._earlier_opinions, self._turned = self._miswiring(), 0
            self._opinions = {}
        front = (1 + float(track.density.dot(SIDE))) / 2
        ahead, behind = front / IN_FRONT, (1 - front) / (1 - IN_FRONT)
        odds = math.exp(spectrum)
        self._opinions[track.id] = math.log((odds * behind + ahead) / (odds * ahead + behind))

    def _miswiring(self) -> float:
        lowest, highest = MISWIRING_LIMITS
        return min(max(self._earlier_opinions + sum(self._opinions.values()), lowest), highest)
