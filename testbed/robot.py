"""The behaviour on an ideal neck, hearing hand-built posteriors. Angles here are degrees."""

import math

import numpy as np

from binaural_localization.behaviour.neck import Neck
from binaural_localization.behaviour.settings import NeckSettings, TurningSettings
from binaural_localization.behaviour.turner import HeadTurner
from binaural_localization.localization.mounting import Mounting
from binaural_localization.localization.yaw import HeadYaw

DEGREES = np.arange(0, 360, 5)


def peak(azimuth):
    weights = np.exp(-0.5 * (((DEGREES - azimuth + 180) % 360 - 180) / 3) ** 2)
    return weights / weights.sum()


class Robot:
    def __init__(self, reach=90, mounting_yaw=0.0, on="head", kind="trajectory", **turning):
        self.head, self.now, self.yaw, self.base = HeadYaw(), 99.6, 0.0, None
        settings = NeckSettings("pan", -reach, reach, "commands", kind, command_rate_hz=25)
        self.neck = Neck(settings, lambda: self.now, self._receive)
        self.turner = HeadTurner(
            self.neck, self.head, TurningSettings(**turning), Mounting(on, mounting_yaw)
        )
        self.motion = self.look_at = None
        self.clock_offset = 0.0
        self.commands, self.yaws = [], []
        self.run(0.4)

    def _receive(self, motion):
        self.motion = motion
        self.commands.append(self.now - 100)

    def run(self, seconds, posterior=None, *, age=0.0, joint_states=True, stuck=False):
        """`posterior` is a talker's bearing, or a function that gives the posterior."""
        for _ in range(round(seconds / 0.04)):
            self.now += 0.04
            now = self.now + self.clock_offset
            if self.motion and not stuck and self.now < self.motion.end + 0.05:
                self.yaw = math.degrees(self.motion.at(self.now).position)
            self.yaws.append(self.yaw)
            if joint_states:
                self.head.neck.add(now, math.radians(self.yaw))
                self.neck.observe({"pan": math.radians(self.yaw)})
            if self.base is not None:
                self.head.base.add(now, math.radians(self.base))
            if posterior is not None:
                facing = self.yaw + (self.base or 0)
                heard = posterior() if callable(posterior) else peak(posterior - facing)
                self.look_at = self.turner.hear_posterior(
                    now, now - age, heard, np.radians(DEGREES)
                )
            self.turner.step(now)
            self.neck.gate.stream(self.now)
        return self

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
