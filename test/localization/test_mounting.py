import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from binaural_localization.errors import BinauralError
from binaural_localization.localization.mounting import TiltConvention, head_vector, pointing

UP = st.floats(-1.5, 1.5)


@given(st.floats(-math.pi, math.pi), UP, UP)
def test_a_direction_in_the_tilted_head_is_the_level_one_once_tf_has_turned_it(azimuth, up, tilt):
    # REP 103's pitch is positive downwards.
    level = Rotation.from_euler("ZY", [azimuth, -up]).apply([1, 0, 0])
    head = Rotation.from_rotvec([0, -tilt, 0])
    vector = head_vector(azimuth, up, tilt)
    np.testing.assert_allclose(head.apply(vector), level, atol=1e-9)
    pointed = Rotation.from_quat(pointing(vector)).apply([1, 0, 0])
    np.testing.assert_allclose(pointed, vector, atol=1e-9)


def test_a_tilt_joints_sign_is_never_guessed():
    with pytest.raises(BinauralError, match="Set tilt_sign for HeadPitch"):
        TiltConvention(tilt_joint="HeadPitch")
    pitch = TiltConvention(tilt_joint="HeadPitch", tilt_sign=-1, tilt_centre_deg=90)
    assert pitch.tilt_at(math.pi / 2 - 0.2) == pytest.approx(0.2)
