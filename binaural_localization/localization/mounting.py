"""How the microphones sit on the robot. Every node that hears or turns must be told the same."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from binaural_localization.audio.channels import Microphones
from binaural_localization.errors import BinauralError
from binaural_localization.settings import setting

if TYPE_CHECKING:  # Nodes that only turn or capture do not load the models' code.
    from binaural_localization.model.model import Model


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


@dataclass(frozen=True, kw_only=True)
class TiltConvention:
    """How a joint's position is read as the head's tilt, which is positive upwards.

    Joints' names do not tell their sign: REP 103's pitch is positive downwards, as on NAO and
    Pepper, and TIAGo's joint upwards. So neither the joint nor the sign is ever guessed.
    """

    tilt_joint: str = setting(
        "The joint in joint_states that tilts the head. Empty: the head counts as level.", ""
    )
    tilt_sign: int | None = setting(
        "1 if a positive position of tilt_joint lifts the face, -1 if it lowers it, as a pitch "
        "about the y axis does. It must be set with tilt_joint.",
        None,
        choices=(1, -1),
    )
    tilt_centre_deg: float = setting(
        "The position at which the head is level.", 0.0, unit="degrees", limits=(-360, 360)
    )

    def __post_init__(self) -> None:
        if self.tilt_joint and self.tilt_sign is None:
            raise BinauralError(
                f"Set tilt_sign for {self.tilt_joint}: 1 if a positive position lifts the face, "
                "-1 if it lowers it (in the URDF, an axis of 0 1 0). "
                "There is no default: the wrong sign gives wrong angles."
            )

    def tilt_at(self, position: float) -> float:
        """Radians by which the head looks up, for the joint's position in radians."""
        return (self.tilt_sign or 0) * (position - math.radians(self.tilt_centre_deg))


def microphones_of(model: "Model") -> Microphones:
    """What this model needs of a stream."""
    return Microphones(model.microphones, model.array.channels if model.array else None)
