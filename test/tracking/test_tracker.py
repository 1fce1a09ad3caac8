"""How the gathered evidence moves with a walker."""

import math

import numpy as np
import pytest

from binaural_localization import load_model
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.sides import Sides
from binaural_localization.tracking.tracker import Tracker
from testbed.sounds import MODEL


@pytest.mark.parametrize(
    ("heard_deg", "step_deg", "expected_deg"),
    [
        pytest.param(20, 1, 25, id="in front"),
        pytest.param(160, 1, 25, id="behind"),
        pytest.param(-50, -1, -55, id="to the right"),
        pytest.param(20, 0.2, 20, id="too slow for a walk"),
        pytest.param(75, -1, 75, id="by the left ear"),
        pytest.param(-105, 1, -75, id="by the right ear"),
    ],
)
def test_evidence_follows_a_walk_except_near_the_ears(heard_deg, step_deg, expected_deg):
    model = load_model(MODEL)
    tracker = Tracker(Sides(model))
    peak = np.exp(20 * (np.cos(model.azimuths - math.radians(heard_deg)) - 1))
    tracker.add(peak.astype(np.float32), 1.0, Movement(), None, onset=True)
    for _ in range(5):
        tracker.advance(0.0, math.radians(step_deg))
    assert math.degrees(tracker.folded) == pytest.approx(expected_deg, abs=0.3)
