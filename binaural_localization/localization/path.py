"""Where a talker is in the room, and how it walks, if it is on one given side of the head."""

from __future__ import annotations

import math
from typing import NamedTuple

from binaural_localization.localization.glimpse import Glimpse
from binaural_localization.localization.sides import fold

SWAY = math.radians(0.2)
"""How far a standing talker strays in a block."""
PACE = math.radians(1.4)
"""The spread of walkers' speeds, per block: 35° a second."""
PACE_BLOCKS = 300
"""How long a walker keeps to one speed."""
FIRST_WALKING = 0.1
STANDING_BLOCKS, WALKING_BLOCKS = 500, 125
"""How long each lasts, on average."""
COASTING_BLOCKS = 30
"""In a longer silence, a walker is no longer taken to go on."""
WARP_AHEAD, WARP_ASIDE = math.radians(2), math.radians(10)
"""How far a head unlike the model's, or a talker's height, moves the lateral angle."""
WARP_SPAN = math.radians(60)
"""That error is much the same over this range of directions."""


class Guess(NamedTuple):
    """A Gaussian over the bearing, the speed per block and the warp, and its covariances."""

    bearing: float
    speed: float
    warp: float
    bb: float
    bs: float
    bw: float
    ss: float
    sw: float
    ww: float


def warp_scale(folded: float) -> float:
    return WARP_AHEAD + WARP_ASIDE * math.sin(folded) ** 4


class Path:
    """Two Kalman filters that interact: one for standing and one for walking.

    They see only the lateral angle, and that through a warp which changes slowly with direction.
    Averaging over blocks does not remove it, so it must not pass for evidence about the side.
    """

    __slots__ = ("_standing", "_walking", "bearing", "speed", "walks", "warp", "yaw")

    def __init__(self, standing: Guess, walking: Guess, walks: float, yaw: float) -> None:
        self._standing, self._walking, self.yaw = standing, walking, yaw
        self.walks = walks
        """The probability that it is walking."""
        self.bearing = standing.bearing + walks * (walking.bearing - standing.bearing)
        self.speed = walks * walking.speed
        self.warp = standing.warp + walks * (walking.warp - standing.warp)

    @classmethod
    def ahead(cls, glimpse: Glimpse) -> Path:
        """A path in front, for `glimpse` to be the first of."""
        scale, yaw = warp_scale(glimpse.folded), glimpse.yaw
        spread = 25 * glimpse.variance + scale**2
        standing = Guess(yaw + glimpse.folded, 0.0, 0.0, spread, 0.0, -scale, 0.0, 0.0, 1.0)
        return cls(standing, standing._replace(ss=PACE**2), FIRST_WALKING, yaw)

    def mirrored(self) -> Path:
        """The path on the other side of the ears, which has sounded just the same."""
        axis = math.pi + 2 * self.yaw
        standing, walking = (
            Guess(axis - bearing, -speed, warp, bb, bs, -bw, ss, -sw, ww)
            for bearing, speed, warp, bb, bs, bw, ss, sw, ww in (self._standing, self._walking)
        )
        return Path(standing, walking, self.walks, self.yaw)

    def azimuth(self, blocks: int, yaw: float) -> float:
        """In the head's frame, `blocks` after it was last heard."""
        return self.bearing + self.speed * min(blocks, COASTING_BLOCKS) - yaw

    def lateral(self, blocks: int, yaw: float) -> float:
        """Where it should sound then."""
        folded = fold(self.azimuth(blocks, yaw))
        return folded + warp_scale(folded) * self.warp * self._kept(yaw - self.yaw)

    @staticmethod
    def _kept(change: float) -> float:
        return math.exp(-abs(math.remainder(change, math.tau)) / WARP_SPAN)

    def after(self, glimpse: Glimpse, blocks: int) -> tuple[Path, float]:
        """The path given a glimpse `blocks` after the last, and how likely that glimpse was."""
        starts = (1 - self.walks) * (1 - math.exp(-blocks / STANDING_BLOCKS))
        stops = self.walks * (1 - math.exp(-blocks / WALKING_BLOCKS))
        walks = self.walks + starts - stops
        b, _, w, bb, _, bw, _, _, ww = self._walking
        standing = _blend(self._standing, Guess(b, 0, w, bb, 0, bw, 0, 0, ww), stops / (1 - walks))
        b, _, w, bb, _, bw, _, _, ww = self._standing
        walking = _blend(self._walking, Guess(b, 0, w, bb, 0, bw, PACE**2, 0, ww), starts / walks)
        standing, if_standing = self._filter(standing, 0.0, glimpse, blocks)
        walking, if_walking = self._filter(walking, PACE**2, glimpse, blocks)
        likelihood = walks * if_walking + (1 - walks) * if_standing
        return Path(standing, walking, walks * if_walking / likelihood, glimpse.yaw), likelihood

    def _filter(
        self, guess: Guess, pace: float, glimpse: Glimpse, blocks: int
    ) -> tuple[Guess, float]:
        yaw = glimpse.yaw
        bearing, speed, warp, bb, bs, bw, ss, sw, ww = guess
        time = min(blocks, COASTING_BLOCKS)
        kept = self._kept(speed * time + self.yaw - yaw)
        noise = 2 * pace * time / PACE_BLOCKS
        bearing, warp = bearing + speed * time, kept * warp
        bb += time * (2 * bs + time * (ss + noise / 3)) + blocks * SWAY**2
        bs, bw = bs + time * (ss + noise / 2), kept * (bw + time * sw)
        ss, sw, ww = ss + noise, kept * sw, 1 + kept * kept * (ww - 1)

        lateral = fold(bearing - yaw)
        sign, scale = math.copysign(1, math.cos(bearing - yaw)), warp_scale(lateral)
        b, s, w = sign * bb + scale * bw, sign * bs + scale * sw, sign * bw + scale * ww
        spread = sign * b + scale * w + glimpse.variance
        miss = glimpse.folded - lateral - scale * warp
        density = math.exp(-0.5 * miss * miss / spread) / math.sqrt(math.tau * spread)
        likelihood = density + glimpse.clutter
        own = density / likelihood
        gain = own * miss / spread
        shrink = own / spread * (1 - (1 - own) * miss * miss / spread)
        return Guess(
            bearing + gain * b,
            speed + gain * s,
            warp + gain * w,
            bb - shrink * b * b,
            bs - shrink * b * s,
            bw - shrink * b * w,
            ss - shrink * s * s,
            sw - shrink * s * w,
            ww - shrink * w * w,
        ), likelihood


def _blend(one: Guess, other: Guess, share: float) -> Guess:
    """The Gaussian nearest to a mixture with that `share` of `other`."""
    b, s, w = other[0] - one[0], other[1] - one[1], other[2] - one[2]
    rest = 1 - share
    return Guess(
        one[0] + share * b,
        one[1] + share * s,
        one[2] + share * w,
        rest * one[3] + share * (other[3] + rest * b * b),
        rest * one[4] + share * (other[4] + rest * b * s),
        rest * one[5] + share * (other[5] + rest * b * w),
        rest * one[6] + share * (other[6] + rest * s * s),
        rest * one[7] + share * (other[7] + rest * s * w),
        rest * one[8] + share * (other[8] + rest * w * w),
    )
