"""Where a talker is in the room, and how it walks, if it is on one given side of the head."""

from __future__ import annotations

import math
from typing import TypeAlias

from binaural_localization.tracking.glimpse import Glimpse
from binaural_localization.tracking.sides import fold

SWAY = math.radians(0.2)
"""How far a standing talker strays in a block."""
PACE = math.radians(1.4)
"""The spread of walkers' speeds, per block: 35° a second."""
PACE_BLOCKS = 300
"""How long a walker keeps to one speed."""
FIRST_WALKING, LEAST_WALKING = 0.1, 0.2
"""The chance that a stranger walks, and the chance from which anyone is expected to go on."""
STANDING_BLOCKS, WALKING_BLOCKS = 500, 125
"""How long each lasts, on average."""
COASTING_BLOCKS = 30
"""In a longer silence, a walker is no longer taken to go on."""
WARP_AHEAD, WARP_ASIDE = math.radians(2), math.radians(10)
"""How far a head unlike the model's, or a talker's height, moves the lateral angle."""
WARP_SPAN = math.radians(60)
"""That error is much the same over this range of directions."""

Gaussian: TypeAlias = tuple[float, float, float, float, float, float, float, float, float]
"""The bearing, the speed per block and the warp; then their covariances bb, bs, bw, ss, sw and ww.

At this size, plain floats are several times quicker than numpy.
"""


class Path:
    """Two Kalman filters that interact: one for standing and one for walking.

    They see only the lateral angle, and that through a warp which changes slowly with direction.
    Averaging over blocks does not remove it, so it must not pass for evidence about the side.
    """

    __slots__ = ("_lateral", "_standing", "_walking", "_warp", "bearing", "speed", "walks", "yaw")

    def __init__(self, standing: Gaussian, walking: Gaussian, walks: float, yaw: float) -> None:
        self._standing, self._walking = standing, walking
        self.yaw = yaw
        """Of the head, when the talker was last heard."""
        self.walks = walks
        """The probability that it is walking."""
        self.bearing = standing[0] + walks * (walking[0] - standing[0])
        self.speed = walks * walking[1] if walks > LEAST_WALKING else 0.0
        self._warp = standing[2] + walks * (walking[2] - standing[2])
        self._lateral = _heard_at(self.bearing - yaw, self._warp)

    @classmethod
    def ahead(cls, glimpse: Glimpse) -> Path:
        """A path in front, for `glimpse` to be the first of."""
        scale, bearing = _warp_scale(glimpse.folded), glimpse.yaw + glimpse.folded
        # Wide enough to count for nothing: the glimpse itself is yet to be taken in.
        spread = 25 * glimpse.variance + scale**2
        standing = (bearing, 0.0, 0.0, spread, 0.0, -scale, 0.0, 0.0, 1.0)
        return cls(standing, _afresh(standing, PACE**2), FIRST_WALKING, glimpse.yaw)

    def mirrored(self) -> Path:
        """The path on the other side of the ears, which has sounded just the same."""
        axis = math.pi + 2 * self.yaw
        standing, walking = (
            (axis - bearing, -speed, warp, bb, bs, -bw, ss, -sw, ww)
            for bearing, speed, warp, bb, bs, bw, ss, sw, ww in (self._standing, self._walking)
        )
        return Path(standing, walking, self.walks, self.yaw)

    def azimuth(self, blocks: int, yaw: float) -> float:
        """In the frame of a head at `yaw`, `blocks` after it was last heard."""
        return self.bearing - yaw + (self.speed and self.speed * min(blocks, COASTING_BLOCKS))

    def lateral(self, blocks: int, yaw: float) -> float:
        """Where it should sound then."""
        if yaw == self.yaw and not (self.speed and blocks):
            return self._lateral
        return _heard_at(self.azimuth(blocks, yaw), self._warp * _kept(yaw - self.yaw))

    def after(self, glimpse: Glimpse, blocks: int) -> tuple[Path, float]:
        """The path given a glimpse `blocks` after the last, and how likely that glimpse was."""
        starts = (1 - self.walks) * (1 - math.exp(-blocks / STANDING_BLOCKS))
        stops = self.walks * (1 - math.exp(-blocks / WALKING_BLOCKS))
        walks = self.walks + starts - stops
        standing = _blend(self._standing, _afresh(self._walking, 0.0), stops / (1 - walks))
        walking = _blend(self._walking, _afresh(self._standing, PACE**2), starts / walks)
        standing, if_standing = self._filter(standing, 0.0, glimpse, blocks)
        walking, if_walking = self._filter(walking, PACE**2, glimpse, blocks)
        likelihood = walks * if_walking + (1 - walks) * if_standing
        return Path(standing, walking, walks * if_walking / likelihood, glimpse.yaw), likelihood

    def _filter(
        self, before: Gaussian, pace: float, glimpse: Glimpse, blocks: int
    ) -> tuple[Gaussian, float]:
        """Predict, then correct as far as the glimpse is likely to be the talker's own."""
        bearing, speed, warp, bb, bs, bw, ss, sw, ww = before
        time = min(blocks, COASTING_BLOCKS)
        kept = _kept(speed * time + self.yaw - glimpse.yaw)
        noise = 2 * pace * time / PACE_BLOCKS
        bearing, warp = bearing + speed * time, kept * warp
        bb += time * (2 * bs + time * (ss + noise / 3)) + blocks * SWAY * SWAY
        bs, bw = bs + time * (ss + noise / 2), kept * (bw + time * sw)
        ss, sw, ww = ss + noise, kept * sw, 1 + kept * kept * (ww - 1)

        azimuth = bearing - glimpse.yaw
        sign, scale = math.copysign(1, math.cos(azimuth)), _warp_scale(azimuth)
        b, s, w = sign * bb + scale * bw, sign * bs + scale * sw, sign * bw + scale * ww
        spread = sign * b + scale * w + glimpse.variance
        miss = glimpse.folded - fold(azimuth) - scale * warp
        surprise = miss * miss / spread
        density = math.exp(-0.5 * surprise) / math.sqrt(math.tau * spread)
        likelihood = density + glimpse.clutter
        own = density / likelihood
        gain, shrink = own * miss / spread, own * (1 - (1 - own) * surprise) / spread
        return (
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


def _warp_scale(azimuth: float) -> float:
    return WARP_AHEAD + WARP_ASIDE * math.sin(azimuth) ** 4


def _heard_at(azimuth: float, warp: float) -> float:
    return fold(azimuth) + _warp_scale(azimuth) * warp


def _kept(turn: float) -> float:
    """How much of the warp is the same after a `turn`."""
    return math.exp(-abs(math.remainder(turn, math.tau)) / WARP_SPAN)


def _afresh(gaussian: Gaussian, pace: float) -> Gaussian:
    """The same place, with a speed of which only the variance, `pace`, is known."""
    bearing, _, warp, bb, _, bw, _, _, ww = gaussian
    return bearing, 0.0, warp, bb, 0.0, bw, pace, 0.0, ww


def _blend(one: Gaussian, other: Gaussian, share: float) -> Gaussian:
    """The Gaussian nearest to a mixture with that `share` of `other`."""
    b, s, w = other[0] - one[0], other[1] - one[1], other[2] - one[2]
    rest = 1 - share
    return (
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
