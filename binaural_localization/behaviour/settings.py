"""What the neck is and how the head turner behaves. These are also the nodes' parameters."""

import math
from dataclasses import dataclass

from binaural_localization.behaviour.motion import NeckLimits
from binaural_localization.errors import BinauralError
from binaural_localization.localization.mounting import NeckConvention
from binaural_localization.settings import setting

_FROM_PROFILE = "It comes from a robot:= profile or your parameter file."


@dataclass(frozen=True)
class NeckSettings(NeckConvention):
    """The joint, its limits and its topic have no defaults, so that nothing moves unasked."""

    neck_joint: str = setting(f"The joint in joint_states that turns the head. {_FROM_PROFILE}")
    neck_min_deg: float = setting(
        f"The lowest position to command. {_FROM_PROFILE}", unit="degrees", limits=(-360, 360)
    )
    neck_max_deg: float = setting(
        f"The highest position to command. {_FROM_PROFILE}", unit="degrees", limits=(-360, 360)
    )
    command_topic: str = setting(f"Where the neck's controller listens. {_FROM_PROFILE}")
    command_type: str = setting(
        "JointTrajectory, a forward controller's Float64MultiArray, "
        "or NAOqi's JointAnglesWithSpeed.",
        "trajectory",
        choices=("trajectory", "forward", "naoqi"),
    )
    command_joints: tuple[str, ...] | None = setting(
        "All the controller's joints, in its order. The others are held where they are. "
        "Unset: the neck joint alone.",
        None,
    )
    command_rate_hz: float = setting(
        "Setpoints a second during a turn, for forward and naoqi.", 50.0, unit="Hz", limits=(5, 500)
    )
    naoqi_full_speed_deg_s: float = setting(
        "The joint speed of which NAOqi's speed is a fraction.",
        420.0,
        unit="degrees/s",
        limits=(10, 2000),
    )
    max_speed_deg_s: float = setting(
        "The fastest turn to command.", 120.0, unit="degrees/s", limits=(5, 720)
    )
    max_acceleration_deg_s2: float = setting(
        "The hardest start and stop to command.", 600.0, unit="degrees/s²", limits=(10, 10_000)
    )
    give_way_s: float = setting(
        "How long the head is left alone after another client has turned it.",
        3.0,
        unit="s",
        limits=(0, 3600),
    )

    def __post_init__(self) -> None:
        lowest, highest = self.neck_min_deg, self.neck_max_deg
        if highest - lowest < 10:
            raise BinauralError(
                f"The neck's range is {lowest:g}° to {highest:g}°. Give neck_min_deg and "
                "neck_max_deg in degrees, not radians, the lower first and at least 10° apart."
            )
        if not lowest <= self.neck_centre_deg <= highest:
            raise BinauralError(
                f"The neck's centre, {self.neck_centre_deg:g}°, is outside its range. "
                "Set neck_centre_deg to the position at which the head faces forward."
            )
        if self.joints.count(self.neck_joint) != 1 or len(set(self.joints)) < len(self.joints):
            raise BinauralError(
                f"command_joints is {list(self.joints)}. List each of the controller's joints "
                f"once, the neck's ({self.neck_joint}) among them."
            )

    @property
    def joints(self) -> tuple[str, ...]:
        return self.command_joints or (self.neck_joint,)

    @property
    def period(self) -> float:
        """Seconds between streamed setpoints, or 0 where whole trajectories are sent."""
        return 0.0 if self.command_type == "trajectory" else 1 / self.command_rate_hz

    @property
    def limits(self) -> NeckLimits:
        """As yaws: radians, left positive."""
        ends = (self.neck_sign * math.radians(x) for x in (self.neck_min_deg, self.neck_max_deg))
        lowest, highest = sorted(ends)
        speed, acceleration = self.max_speed_deg_s, self.max_acceleration_deg_s2
        return NeckLimits(lowest, highest, math.radians(speed), math.radians(acceleration))


@dataclass(frozen=True)
class TurningSettings:
    confirm_s: float = setting(
        "How long a sound must be heard from one place before the head turns to it. "
        "Lower chases clicks; higher is slow to answer.",
        0.16,
        unit="s",
        limits=(0.04, 5),
        live=True,
    )
    dead_band_deg: float = setting(
        "The head stays still while the talker is this close to straight ahead.",
        5.0,
        unit="degrees",
        limits=(1, 45),
        live=True,
    )
    patience_s: float = setting(
        "How long the attended talker must be silent before another can take over.",
        0.5,
        unit="s",
        limits=(0, 30),
        live=True,
    )
    hold_s: float = setting(
        "The least time before going back to a talker who was left and still speaks. "
        "They must also have spoken for half of it without a pause.",
        2.0,
        unit="s",
        limits=(0, 60),
        live=True,
    )
    probe_deg: float = setting(
        "The turn made to tell front from back. 0 never probes.",
        20.0,
        unit="degrees",
        limits=(0, 60),
        live=True,
    )
    return_after_s: float = setting(
        "Silence after which the head returns to centre. 0 never returns.",
        8.0,
        unit="s",
        limits=(0, 3600),
        live=True,
    )
    stale_after_s: float = setting(
        "A posterior whose stamp is further than this from now moves nothing.",
        0.6,
        unit="s",
        limits=(0.1, 5),
        live=True,
    )
    wrong_way_talkers: int = setting(
        "Stop if, from the start, this many talkers in a row prove to be behind the robot, as all "
        "do with swapped ears or a reversed neck: fewer if they sound as if in front, more if "
        "they sound behind. 0 turns that check off, for where people usually speak from behind.",
        3,
        limits=(0, 100),
        live=True,
    )
