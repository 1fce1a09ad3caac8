"""Pointing the neck at one talker: when to move, how far, and the probe for front and back."""

from __future__ import annotations

import math
from typing import NamedTuple

from binaural_localization import angles
from binaural_localization.angles import lateral
from binaural_localization.behaviour.neck import Neck
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.behaviour.state import State
from binaural_localization.behaviour.talker import Talker
from binaural_localization.localization.mounting import Mounting

# These are choices of design. None is fitted; `benchmarks.turning` measures them together.
ECHO = 0.25
"""Seconds for which servo noise is still heard after a turn."""
SETTLING = 1.0
"""Seconds after a turn in which its aim is refined, however wide the dead band."""
FINE = math.radians(2)
"""The least correction. It is above the jitter of a servo's reading."""
LEVELLING = 3.0
"""Seconds after a tilt towards level in which it is carried on with half the dead band. Elevation
is slow to follow one who sits down, and a flat array errs upwards."""
STREAMED_LEAD, TRAJECTORY_LEAD = 0.2, 0.5
"""Seconds ahead of a walker at which to aim. A trajectory is not corrected until it has ended."""
COARSE = math.radians(20)
"""About the error that audio 150 ms late makes at the default top speed."""
UNSURE_SIDE = 0.03
"""With this much probability on the other side of the ears, a talker is worth a probe."""
ABEAM = math.radians(15)
"""This near an ear, the two sides are within 30° of each other, and count as one place."""
USEFUL_PROBE = 0.75
"""The share of `probe_deg` for which there must be room before the limit. Of the default it leaves
15°, above the `SAME_PLACE` by which the head must turn to tell a side."""
TRAVEL_COST = 0.2
"""Of a radian turned, in radians missed. A neck of ±90° changes ends only for a talker who is 18°
past straight behind."""
RETURN_PACE = 0.5
"""The share of the top speed at which the head goes back to the centre."""


class Target(NamedTuple):
    talker: Talker
    age: float
    """Seconds since the localizer last gave their bearing."""
    silence: float
    """Seconds for which they had by then not sounded."""
    is_fresh: bool
    """Whether that is worth moving for."""
    base: float
    """How far the base has turned by now."""
    elevation: float | None
    """To tilt to. None leaves the tilt alone."""


class Aim:
    def __init__(self, neck: Neck, mounting: Mounting) -> None:
        self.heard_still = -math.inf
        """When a voice was last heard with the neck at rest."""
        self._neck, self._mounting = neck, mounting
        self._probing: Talker | None = None
        self._has_tilted = False
        self._moved = self._settling_until = self._levelled_at = -math.inf

    def watch(self, now: float) -> None:
        """Call it before each `follow`, and when that is put off."""
        if self._neck.is_moving:
            self._moved = now
            if self._settling_until > now:
                self._settling_until = now + SETTLING

    def must_probe(self, talker: Talker, settings: TurningSettings) -> bool:
        behind, aside = talker.source.behind, talker.source.azimuth - self._mounting.mounting_yaw
        unsure = min(behind, 1 - behind) >= UNSURE_SIDE and abs(math.cos(aside)) > math.sin(ABEAM)
        useful = self._mounting.on_head and not (talker.source.all_round or talker.was_probed)
        wanted = settings.probe_deg > 0 and useful
        return wanted and unsure and (talker is self._probing or not talker.has_turned)

    def follow(self, now: float, target: Target, settings: TurningSettings) -> State | None:
        """Move if that is due. Returns what the head now does, unless it is as it was."""
        talker = target.talker
        if not self.must_probe(talker, settings):
            self._probing = None
            return self._face(now, target, settings, after_probe=False)
        if self._probing is not talker:
            return self._probe(now, target, settings) if target.is_fresh else None
        if now < self._settling_until - SETTLING + ECHO:
            return None
        # A probe that told nothing still ends on the likelier side.
        talker.was_probed, self._probing = True, None
        return self._face(now, target, settings, after_probe=True)

    def centre(self) -> State | None:
        """Go back to the centre, unless another client has moved the neck since. None: not now."""
        neck, centre = self._neck, self._neck.settings.centre
        level = neck.tilt.centre if neck.tilt and self._has_tilted else None
        away = level is not None or abs(neck.pan.destination - centre) > FINE
        state = State.IDLE
        if away and (neck.is_where_we_put_it or neck.is_moving):
            if not neck.go(centre, RETURN_PACE, level):
                return None
            state = State.RETURNING
        self._has_tilted = False
        return state

    def forget(self) -> None:
        self._probing = None
        self.heard_still = self._moved = self._settling_until = self._levelled_at = -math.inf

    def _face(
        self, now: float, target: Target, settings: TurningSettings, after_probe: bool
    ) -> State:
        neck, talker, destination = self._neck, target.talker, self._neck.pan.destination
        lead = STREAMED_LEAD if neck.settings.period else TRAJECTORY_LEAD
        # The localizer has carried a silent walker on already, and they may have stopped.
        ahead = talker.velocity * (target.age + max(lead - target.silence, 0.0))
        wanted = talker.bearing + ahead - target.base
        goal = self._reachable(wanted - ahead, ahead)
        error, band = abs(goal - destination), math.radians(settings.dead_band_deg)
        settling = now < self._settling_until or bool(talker.velocity)
        # What is heard during a turn is as far out as the audio is late.
        is_fine = error < COARSE and not talker.velocity
        fresh = after_probe or (target.is_fresh and (not is_fine or self._heard_since_moving))
        turns = fresh and error > (min(FINE, band) if settling else band)
        tilt, levels = self._tilt_for(now, target, settings)
        if not turns and tilt is None:
            if neck.is_moving:
                return State.TURNING
            return State.AT_LIMIT if angles.distance(goal, wanted) > band else State.FACING
        going = neck.go(goal if turns else destination, tilt=tilt)
        if going and tilt is not None:
            self._has_tilted, self._levelled_at = True, now if levels else -math.inf
        if going and error > band:
            self._settling_until = now + SETTLING
        elif turns and self._overshoots(goal):
            neck.stop()
        return State.TURNING

    @property
    def _heard_since_moving(self) -> bool:
        return self.heard_still > self._moved

    def _tilt_for(
        self, now: float, target: Target, settings: TurningSettings
    ) -> tuple[float | None, bool]:
        """Where to tilt to, if the head should, and whether that is nearer to level."""
        tilt = self._neck.tilt
        if not (tilt and target.is_fresh and self._heard_since_moving) or target.elevation is None:
            return None, False
        goal = tilt.limits.clamp(tilt.centre + target.elevation)
        levels = abs(goal - tilt.centre) < abs(tilt.destination - tilt.centre)
        band = math.radians(settings.tilt_dead_band_deg)
        if levels and now - self._levelled_at < LEVELLING:
            band /= 2
        return goal if abs(goal - tilt.destination) > band else None, levels

    def _overshoots(self, goal: float) -> bool:
        """Whether a turn that cannot be replaced has come to `goal`, and has far to go."""
        position, destination = self._neck.pan.joint.position, self._neck.pan.destination
        way = math.copysign(1, destination - position)
        return way * (goal - position) < COARSE < way * (destination - goal)

    def _probe(self, now: float, target: Target, settings: TurningSettings) -> State | None:
        """Towards the front of the two places, which is on the way to the back one too."""
        pan, talker, facing = self._neck.pan, target.talker, self._mounting.mounting_yaw
        yaw, least = pan.joint.position, math.radians(settings.probe_deg)
        frontal = facing + lateral(talker.source.azimuth - facing) + talker.yaw
        turn = angles.wrap(frontal - target.base - yaw)
        turn = math.copysign(max(abs(turn), least), turn)
        if abs(pan.limits.clamp(yaw + turn) - yaw) < USEFUL_PROBE * least:
            turn = -math.copysign(least, turn)
        if not self._neck.go(yaw + turn):
            return None
        self._probing, self._settling_until = talker, now + SETTLING
        return State.PROBING

    def _reachable(self, bearing: float, ahead: float) -> float:
        """The yaw that looks most nearly at `bearing`, and then so far `ahead` of it."""
        limits, destination = self._neck.pan.limits, self._neck.pan.destination
        nearest = destination + angles.wrap(bearing - destination)

        def cost(way: float) -> float:
            end = limits.clamp(way)
            return angles.distance(end, bearing) + TRAVEL_COST * abs(end - destination)

        return limits.clamp(
            min((nearest + laps * math.tau for laps in (0, -1, 1)), key=cost) + ahead
        )
