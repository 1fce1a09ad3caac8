"""How the microphones sit on the robot. Every node that hears or turns must be told the same."""

import math
from dataclasses import dataclass

from binaural_localization.settings import setting


@dataclass(frozen=True)
class Mounting:
    microphones_on: str = setting(
        "head if the neck turns the microphones, body if it does not. "
        "Azimuths are in the frame of that part.",
        "head",
        choices=("head", "body"),
    )
    mounting_yaw_deg: float = setting(
        "How far left of that frame's x axis the microphones face.",
        0.0,
        unit="degrees",
        limits=(-180, 180),
    )

    @property
    def on_head(self) -> bool:
        return self.microphones_on == "head"

    @property
    def mounting_yaw(self) -> float:
        return math.radians(self.mounting_yaw_deg)


@dataclass(frozen=True, kw_only=True)
class NeckConvention:
    """How the neck's joint position is read as a yaw."""

    neck_sign: int = setting(
        "1 if a positive joint position turns the head left, -1 if it turns it right.",
        1,
        choices=(1, -1),
    )
    neck_centre_deg: float = setting(
        "The position at which the head faces forward.", 0.0, unit="degrees", limits=(-360, 360)
    )

    @property
    def centre(self) -> float:
        """As a yaw: radians, left positive."""
        return self.neck_sign * math.radians(self.neck_centre_deg)
