"""The behaviour on an ideal neck, hearing hand-built posteriors or tracks. In degrees."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from binaural_localization.behaviour.neck import Neck
from binaural_localization.behaviour.settings import PanTiltSettings, TurningSettings
from binaural_localization.behaviour.turner import HeadTurner
from binaural_localization.localization.mounting import Mounting
from binaural_localization.localization.yaw import HeadYaw
from binaural_localization.tracking.source import Source

DEGREES = np.arange(0, 360, 5)
STEP = 0.04
ACTIVE, EXPIRY = 0.39, 10.0
"""Seconds of silence after which the localizer calls a track inactive, and drops it."""


class Heard(NamedTuple):
    """A source in the room. With an elevation, it is heard by an array."""

    id: int
    bearing: float
    elevation: float | None = None
    speech: float | None = 0.9


def peak(azimuth):
    weights = np.exp(-0.5 * (((DEGREES - azimuth + 180) % 360 - 180) / 3) ** 2)
    return weights / weights.sum()


class Robot:
    def __init__(
        self,
        reach=90,
        mounting_yaw=0.0,
        on="head",
        kind="trajectory",
        tilts=(None, None),
        **turning,
    ):
        self.head, self.now, self.yaw, self.tilt, self.base = HeadYaw(), 99.6, 0.0, 0.0, None
        settings = PanTiltSettings(
            *("pan", -reach, reach, "commands", kind, ("pan", "tilt"), 1 / STEP),
            tilt_joint="tilt",
            tilt_sign=1,
            tilt_min_deg=tilts[0],
            tilt_max_deg=tilts[1],
        )
        self.neck = Neck(settings, lambda: self.now, self._receive)
        self.turner = HeadTurner(
            self.neck, self.head, TurningSettings(**turning), Mounting(on, mounting_yaw)
        )
        self.motions, self.look_at = (), None
        self.clock_offset = 0.0
        self.yaw_slide = self.tilt_slide = 0
        """Degrees by which a wrong set-up moves a source, for each degree of that joint."""
        self.commands, self.yaws, self.tilts = [], [], []
        self.tracks = {}
        """By id: when it last sounded, and the source, whose azimuth is its bearing."""
        self.run(0.4)

    def _receive(self, *motions):
        self.motions = motions
        self.commands.append(self.now - 100)

    def _steps(self, seconds, joint_states=True, stuck=False):
        """Each step's time, once the neck has moved and before the turner acts."""
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            now = self.now + self.clock_offset
            for joint, motion in zip(("yaw", "tilt"), self.motions, strict=False):
                if not stuck and self.now < motion.end + 0.05:
                    setattr(self, joint, math.degrees(motion.at(self.now).position))
            self.yaws.append(self.yaw)
            self.tilts.append(self.tilt)
            if joint_states:
                self.head.neck.add(now, math.radians(self.yaw))
                self.head.tilt.add(now, math.radians(self.tilt))
                self.neck.observe({"pan": math.radians(self.yaw), "tilt": math.radians(self.tilt)})
            if self.base is not None:
                self.head.base.add(now, math.radians(self.base))
            yield now
            self.turner.step(now)
            self.neck.gate.stream(self.now)

    def run(self, seconds, posterior=None, *, age=0.0, joint_states=True, stuck=False):
        """`posterior` is a talker's bearing, or a function that gives the posterior."""
        for now in self._steps(seconds, joint_states, stuck):
            if posterior is not None:
                facing = self.yaw + (self.base or 0)
                heard = posterior() if callable(posterior) else peak(posterior - facing)
                self.look_at = self.turner.hear_posterior(
                    now, now - age, heard, np.radians(DEGREES)
                )
        return self

    def listen(self, seconds, *sounding):
        """Hear the tracks of those `Heard`, and of any who have lately fallen silent."""
        for now in self._steps(seconds):
            for one in sounding:
                self.tracks[one.id] = now, self._source(one)
            self.tracks = {key: x for key, x in self.tracks.items() if now - x[0] < EXPIRY}
            facing = math.radians(self.yaw + (self.base or 0))
            sources = [
                replace(x, azimuth=math.remainder(x.azimuth - facing, math.tau), active=lately)
                for x, lately in ((x, now - time < ACTIVE) for time, x in self.tracks.values())
            ]
            self.look_at = self.turner.hear(now, now, sources)
        return self

    def _source(self, heard):
        spoken = self.tracks[heard.id][1].spoken if heard.id in self.tracks else 0.0
        bearing = math.radians(heard.bearing + self.yaw_slide * self.yaw)
        source = Source(heard.id, bearing, 0.9, spoken=spoken + STEP, speech=heard.speech)
        if heard.elevation is None:
            return source
        elevation = math.radians(heard.elevation + self.tilt_slide * self.tilt)
        return replace(source, elevation=elevation, all_round=True)

    def ambiguous(self, bearing, back_share=0.05):
        """What a tracker gives with two bare microphones: a tie, until the head has turned."""
        start = self.yaw

        def posterior():
            azimuth = bearing - self.yaw
            if max(abs(yaw - start) for yaw in self.yaws) > 10:
                return peak(azimuth)
            front = math.degrees(math.asin(math.sin(math.radians(azimuth))))
            return (1 - back_share) * peak(front) + back_share * peak(180 - front)

        return posterior
