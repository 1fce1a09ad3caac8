"""What a description of a neck must satisfy."""

import pytest

from binaural_localization.behaviour.settings import NeckSettings, PanTiltSettings, TurningSettings
from binaural_localization.errors import BinauralError

NECK = {"neck_joint": "pan", "neck_min_deg": -90, "neck_max_deg": 90, "command_topic": "c"}
TILT = {"tilt_joint": "nod", "tilt_sign": -1, "tilt_min_deg": -30, "tilt_max_deg": 15}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"neck_min_deg": -1.57, "neck_max_deg": 1.57}, "not radians"),
        ({"neck_min_deg": 90, "neck_max_deg": -90}, "the lower first"),
        ({"neck_min_deg": 20}, "neck_centre_deg"),
        ({"command_joints": ("tilt",)}, "command_joints"),
    ],
)
def test_an_impossible_neck_is_refused(changes, cause):
    with pytest.raises(BinauralError, match=cause):
        NeckSettings(**NECK | changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tilt_min_deg": None}, "only one limit"),
        ({"tilt_min_deg": -0.5, "tilt_max_deg": 0.3}, "not radians"),
        ({"tilt_min_deg": 2}, "tilt_centre_deg"),
        ({"tilt_joint": ""}, "no joint of its own"),
        ({"tilt_joint": "pan"}, "no joint of its own"),
        ({"tilt_sign": None}, "tilt_sign"),
        ({"command_joints": ("pan",)}, "command_joints"),
        ({"command_type": "forward"}, "command_joints"),
    ],
)
def test_an_impossible_tilt_is_refused(changes, cause):
    with pytest.raises(BinauralError, match=cause):
        PanTiltSettings(**NECK | TILT | changes)


def test_half_a_sector_is_refused():
    with pytest.raises(BinauralError, match="ignore_room_deg"):
        TurningSettings(ignore_room_deg=(30, 60, 90))
