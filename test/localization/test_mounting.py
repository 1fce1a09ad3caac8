import math

import pytest

from binaural_localization.errors import BinauralError
from binaural_localization.localization.mounting import TiltConvention


def test_a_tilt_joints_sign_is_never_guessed():
    with pytest.raises(BinauralError, match="Set tilt_sign for HeadPitch"):
        TiltConvention(tilt_joint="HeadPitch")
    pitch = TiltConvention(tilt_joint="HeadPitch", tilt_sign=-1, tilt_centre_deg=90)
    assert pitch.tilt_at(math.pi / 2 - 0.2) == pytest.approx(0.2)
