import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from binaural_localization.behaviour.motion import Motion, NeckLimits, Waypoint

LIMITS = NeckLimits(-1.0, 1.5, speed=2.0, acceleration=10.0)


def test_a_long_move_takes_the_time_of_a_trapezoid():
    motion = LIMITS.plan(Waypoint(7.0, 0.0), 1.0)
    assert motion.end == pytest.approx(7 + 1 / 2 + 2 / 10)
    assert motion.at(7.1) == pytest.approx((7.1, 10 * 0.1**2 / 2, 1.0))
    assert motion.at(99) == (99, 1.0, 0.0)


def test_waypoints_are_joined_by_cubic_hermite_splines():
    table = [(0, 0.2, 0), (0.4, 1, -2), (1, -1, 0)]
    motion = Motion(tuple(Waypoint(*row) for row in table))
    spline = CubicHermiteSpline(*np.transpose(table))
    for time in np.linspace(0, 0.99, 12):
        assert motion.at(time) == pytest.approx((time, float(spline(time)), float(spline(time, 1))))


@given(st.floats(-2, 2), st.floats(-1, 1), st.floats(-2, 2), st.floats(0.05, 2))
@settings(max_examples=200)
def test_a_cubic_is_allowed_only_if_it_keeps_the_limits(first, way, second, span):
    spline, times = CubicHermiteSpline([0, span], [0, way], [first, second]), np.linspace(0, span)
    excess = max(np.abs(spline(times, 1)).max() / 2, np.abs(spline(times, 2)).max() / 10)
    if abs(excess - 1) > 0.01:
        assert LIMITS.allow(Waypoint(0, 0, first), Waypoint(span, way, second)) == (excess < 1)
