"""What the neck is and how the head turner behaves. These are also the nodes' parameters."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from binaural_localization.behaviour.motion import NeckLimits
from binaural_localization.errors import BinauralError
from binaural_localization.localization.mounting import NeckConvention, TiltConvention
from binaural_localization.settings import setting

_FROM_PROFILE = "It comes from a robot:= profile or your parameter file."
_SECTORS = (
    "Pairs of degrees, each from its first anticlockwise to its second: "
    "[30, 60, 170, -170] is 30° to 60° left, and straight behind."
)


class Axis(NamedTuple):
    """A joint that is moved. `limits` and `centre` are radians, left or up positive."""

    sign: int
    limits: NeckLimits
    centre: float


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
        "Unset: those that are moved.",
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
        "The fastest turn or tilt to command.", 120.0, unit="degrees/s", limits=(5, 720)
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
        _check_range("neck", self.neck_min_deg, self.neck_max_deg, self.neck_centre_deg)
        if not set(self.axes) <= set(self.joints) or len(set(self.joints)) < len(self.joints):
            raise BinauralError(
                f"command_joints is {list(self.joints)}. List each of the controller's joints "
                f"once, the neck's ({', '.join(self.axes)}) among them."
            )

    @property
    def axes(self) -> dict[str, Axis]:
        """By joint, the pan first."""
        return {self.neck_joint: Axis(self.neck_sign, self.limits, self.centre)}

    @property
    def joints(self) -> tuple[str, ...]:
        return self.command_joints or tuple(self.axes)

    @property
    def period(self) -> float:
        """Seconds between streamed setpoints, or 0 where whole trajectories are sent."""
        return 0.0 if self.command_type == "trajectory" else 1 / self.command_rate_hz

    @property
    def limits(self) -> NeckLimits:
        """As yaws: radians, left positive."""
        return self._limits(self.neck_sign, self.neck_min_deg, self.neck_max_deg)

    def _limits(self, sign: int, *ends_deg: float) -> NeckLimits:
        lowest, highest = sorted(sign * math.radians(end) for end in ends_deg)
        speed, acceleration = self.max_speed_deg_s, self.max_acceleration_deg_s2
        return NeckLimits(lowest, highest, math.radians(speed), math.radians(acceleration))


@dataclass(frozen=True, kw_only=True)
class PanTiltSettings(TiltConvention, NeckSettings):
    """The tilt joint is moved only if it is given limits. Naming it is for the localizer too."""

    tilt_min_deg: float | None = setting(
        "The lowest position of tilt_joint to command. With tilt_max_deg, it makes the head tilt "
        "to talkers whose elevation is heard. Unset: the head never tilts.",
        None,
        unit="degrees",
        limits=(-360, 360),
    )
    tilt_max_deg: float | None = setting(
        "The highest position of tilt_joint to command.", None, unit="degrees", limits=(-360, 360)
    )

    def __post_init__(self) -> None:
        TiltConvention.__post_init__(self)
        if self.tilt_min_deg is not None or self.tilt_max_deg is not None:
            self._check_tilt()
        NeckSettings.__post_init__(self)

    @property
    def axes(self) -> dict[str, Axis]:
        if self.tilt_min_deg is None or self.tilt_max_deg is None or self.tilt_sign is None:
            return super().axes
        limits = self._limits(self.tilt_sign, self.tilt_min_deg, self.tilt_max_deg)
        level = self.tilt_sign * math.radians(self.tilt_centre_deg)
        return super().axes | {self.tilt_joint: Axis(self.tilt_sign, limits, level)}

    def _check_tilt(self) -> None:
        if self.tilt_min_deg is None or self.tilt_max_deg is None:
            raise BinauralError(
                "The tilt has only one limit. Give both tilt_min_deg and tilt_max_deg for the head "
                "to tilt, or neither."
            )
        if self.tilt_joint in ("", self.neck_joint):
            raise BinauralError(
                "The tilt has limits but no joint of its own. Set tilt_joint to the joint that "
                "nods the head, and tilt_sign."
            )
        if self.command_type == "forward" and not self.command_joints:
            raise BinauralError(
                "A forward controller's commands have no names. "
                "Set command_joints to its joints, in its order."
            )
        _check_range("tilt", self.tilt_min_deg, self.tilt_max_deg, self.tilt_centre_deg)


def _check_range(part: str, lowest: float, highest: float, centre: float) -> None:
    if highest - lowest < 10:
        raise BinauralError(
            f"The {part}'s range is {lowest:g}° to {highest:g}°. Give {part}_min_deg and "
            f"{part}_max_deg in degrees, not radians, the lower first and at least 10° apart."
        )
    if not lowest <= centre <= highest:
        raise BinauralError(
            f"The {part}'s centre, {centre:g}°, is outside its range. "
            f"Set {part}_centre_deg to the position at which the head faces forward."
        )


@dataclass(frozen=True)
class TurningSettings:
    follow: str = setting(
        "speech turns only to voices, and sound to anything. "
        "They are the same where the localizer has no speech model.",
        "speech",
        choices=("speech", "sound"),
        live=True,
    )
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
    tilt_dead_band_deg: float = setting(
        "The same for the tilt. Elevation is heard less exactly: about 8° with a flat array.",
        12.0,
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
    background_after_s: float = setting(
        "A voice that keeps its place and hardly stops for this long, as a television's does, is "
        "background: anyone else is preferred. 0 never gets used to one.",
        20.0,
        unit="s",
        limits=(0, 3600),
        live=True,
    )
    background_patience_s: float = setting(
        "How long the attended talker must be silent before a background voice can take over. "
        "After only a word, half of it.",
        5.0,
        unit="s",
        limits=(0, 3600),
        live=True,
    )
    ignore_robot_deg: tuple[float, ...] | None = setting(
        f"Directions never to turn to, from the body's front. {_SECTORS}",
        None,
        unit="degrees",
        limits=(-360, 360),
        live=True,
    )
    ignore_room_deg: tuple[float, ...] | None = setting(
        "The same from the x axis of the odom frame, so that they stay put as the base turns. "
        "Without odom, the body's front is that axis.",
        None,
        unit="degrees",
        limits=(-360, 360),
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

    def __post_init__(self) -> None:
        for name in ("ignore_robot_deg", "ignore_room_deg"):
            if len(ends := getattr(self, name) or ()) % 2:
                raise BinauralError(
                    f"'{name}' has an odd number of entries, {len(ends)}. {_SECTORS}"
                )
