"""What a calibration found, and how it is put to the user."""

from __future__ import annotations

import math
from dataclasses import dataclass

from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.calibration.head import arc_ends
from binaural_localization.calibration.takes import Flaw


@dataclass(frozen=True)
class TakeReport:
    name: str
    azimuth: float
    seconds: float = 0.0
    """Of usable sound."""
    flaw: Flaw | None = None
    used: bool = False
    heard_at: float = math.nan
    """Where the other directions place it."""

    @property
    def remark(self) -> str:
        if self.flaw is None:
            return "good" if self.used else "not needed"
        return self.flaw.value + (", partly used" if self.used else ", left out")


@dataclass(frozen=True, eq=False)
class Verdict:
    """There are `responses` to train on only if there is no `failure`."""

    takes: tuple[TakeReport, ...]
    responses: HeadResponses | None = None
    error_deg: float = math.nan
    """The mean error of a direction that is left out. For two ears or a line of microphones, front
    and back are taken as one."""
    worst_deg: float = math.nan
    notes: tuple[str, ...] = ()
    failure: str = ""

    def summary(self) -> list[str]:
        """Sentences on the flawed takes, the arc covered and the error."""
        lines = []
        for flaw in Flaw:
            if names := [take.name for take in self.takes if take.flaw is flaw]:
                listed = ", ".join(names[:8]) + (" and more" if len(names) > 8 else "")
                advice = "" if flaw.advice in self.failure else f" {flaw.advice}"
                lines.append(f"{flaw.value.capitalize()}: {listed}.{advice}")
        if self.responses is not None:
            azimuths = self.responses.azimuths
            arc = " to ".join(map(degrees, azimuths[arc_ends(azimuths)])) or "the full circle"
            lines.append(f"Arc covered: {arc}, in {len(azimuths)} directions.")
        if math.isfinite(self.error_deg):
            lines.append(
                f"Leave-one-direction-out error: {self.error_deg:.1f}° on average, "
                f"{self.worst_deg:.1f}° at worst."
            )
        return [*lines, *self.notes]


def degrees(azimuth: float) -> str:
    """An azimuth in radians as people read it, such as +30°."""
    whole = round(math.degrees(azimuth))
    return f"{whole:+d}°" if whole % 180 else f"{abs(whole)}°"
