"""One of the localizer's tracks, and how it has been sounding."""

from __future__ import annotations

import math
from dataclasses import dataclass

from binaural_localization import angles
from binaural_localization.audio.timebase import blocks_in
from binaural_localization.tracking.source import Source
from binaural_localization.tracking.talkers import (
    CONFIRMING_SECONDS,
    EXPIRY_BLOCKS,
    PAUSE_BLOCKS,
    SAME_PLACE,
    STRANGER,
)

# Those without a source are choices of design, which `benchmarks.turning` measures together.
PAUSE = 0.4
"""Seconds, as long as the localizer stays active through a gap. After a longer one, a talker must
prove again that they are not a click."""
CLICK_PAUSE = 0.14
"""So must a sound that was as short as a click, after a far shorter gap: clicks come in pairs."""
MASKED_PAUSE = 1.0
"""The same under the robot's voice, in whose gaps alone a talker is heard. On the tuning half of
`benchmarks.attention own_voice`, with the head held still, 76 of 100 are attended within a second.
It is 73 with `PAUSE`, 75 with 0.6, and no more with any longer time."""
FIRST_GUESS = 2.0
"""Seconds in which the localizer may still put a new talker right, under another id."""
WALKING = math.radians(15)
"""Radians a second: a stroll of 0.5 m/s, 2 m away."""


@dataclass(eq=False)
class Talker:
    """What the localizer last said of one id, and how they have been speaking."""

    source: Source
    yaw: float
    """Of the microphones at that time, in the fixed frame."""
    first_yaw: float
    sounded: float = -math.inf
    heard: float = -math.inf
    """When they last sounded in a spell that was long enough, and of a kind, to be followed."""
    spell: float = 0.0
    """Seconds for which they have sounded since their last pause."""
    paused: float = 0.0
    """When they last sounded, or could not have been heard."""
    returned: float = -math.inf
    """When they last began after a long pause."""
    left_at: float = 0.0
    """Their bearing when they last sounded before that pause."""
    was_walking: bool = False
    was_probed: bool = False
    was_counted: bool = False
    """As ahead or behind, by the check of the wiring."""
    was_left: bool = False
    """Attention has gone from them to another before."""

    @property
    def bearing(self) -> float:
        return angles.wrap(self.source.azimuth + self.yaw)

    @property
    def velocity(self) -> float:
        return self.source.speed if abs(self.source.speed) > WALKING else 0.0

    @property
    def has_turned(self) -> bool:
        """Whether the head has since they came, by enough to tell their side."""
        return angles.distance(self.yaw, self.first_yaw) >= SAME_PLACE

    def note_sound(self, time: float, seconds: float, masked: bool = False) -> None:
        """They have just sounded for so many more seconds, `masked` if under the robot's voice."""
        behind = self.source.behind
        # After longer, the localizer has forgotten the side whoever speaks.
        if PAUSE_BLOCKS < blocks_in(time - self.paused) < EXPIRY_BLOCKS:
            self.returned = time
        self.paused = time
        if time - self.returned >= FIRST_GUESS:
            self.left_at = self.bearing
        elif (
            min(behind, 1 - behind) > STRANGER / 2
            or angles.distance(self.bearing, self.left_at) > SAME_PLACE
        ):
            # The side is in doubt again after a pause, or the place is new: it may be someone else.
            self.first_yaw, self.returned = self.yaw, -math.inf
            self.was_probed = self.was_counted = False
        lasting = self.spell > CONFIRMING_SECONDS or self.heard == self.sounded
        if time - self.sounded > (MASKED_PAUSE if masked else PAUSE if lasting else CLICK_PAUSE):
            self.spell = 0.0
        self.sounded, self.spell = time, self.spell + seconds
