"""What a description of a neck must satisfy."""

import pytest

from binaural_localization.behaviour.settings import NeckSettings
from binaural_localization.errors import BinauralError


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
    good = {"neck_joint": "pan", "neck_min_deg": -90, "neck_max_deg": 90, "command_topic": "c"}
    with pytest.raises(BinauralError, match=cause):
        NeckSettings(**good | changes)
