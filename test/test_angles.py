import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from binaural_localization.angles import head_vector, pointing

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
