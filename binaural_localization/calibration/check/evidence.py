"""What a check has heard, and what it says of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from binaural_localization.calibration.sound import Audio, CrossSpectra
from binaural_localization.calibration.takes import Take
from binaural_localization.localization.localizer import Localizer
from binaural_localization.model.model import Model


@dataclass(frozen=True)
class Finding:
    good: bool
    subject: str
    text: str


@dataclass(frozen=True)
class Setup:
    """What the user takes the microphones to be."""

    model: Model | None = None
    mounting_yaw: float = 0.0


@dataclass(eq=False)
class Evidence:
    """Azimuths count from the robot's front, and are NaN where they are not known."""

    channels: Sequence[int]
    """What the user calls the microphones."""
    room: Audio | None = None
    """The background alone, at the takes' rate."""
    takes: list[Take] = field(default_factory=list)
    sounds: list[CrossSpectra] = field(default_factory=list)
    """The source in each take, or in each part of a long one."""
    azimuths: list[float] = field(default_factory=list)
    """Of the sounds."""
    clipped: float = 0.0
    """The greatest share of a take."""

    def heard_by(self, model: Model, take: Take) -> list[float]:
        """A fresh localizer's azimuths while it hears a source in the take."""
        localizer = Localizer(model, take.sample_rate, speech_model=None)
        if self.room is not None:
            localizer.process(self.room)
        return [one.azimuth for one in localizer.process(take.audio) if one.active]

    @property
    def peaks_db(self) -> list[float]:
        """Each microphone's, from full scale."""
        peaks = np.fmax.reduce([np.fmax.reduce(np.abs(take.audio)) for take in self.takes])
        return list(20 * np.log10(peaks))


UNHEARD = Finding(False, "model", "The localizer heard no source. Test it with speech.")
