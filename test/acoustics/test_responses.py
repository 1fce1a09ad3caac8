import numpy as np
import pytest

from binaural_localization.acoustics.direct_sound import interaural_differences
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.sphere import pair_responses, sphere_responses
from binaural_localization.training.mirroring import corrected
from binaural_localization.training.preparation import every

PAIR = pair_responses(0.2)


def off_plane_itds(head):
    other = head.off_plane
    return interaural_differences(HeadResponses(other.azimuths, other.impulses, head.sample_rate))[
        0
    ]


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda head: head, 1),
        (lambda head: head.resampled(16_000), 1),
        (lambda head: corrected(head, clockwise=True), -1),
        (lambda head: corrected(head, swap_channels=True), -1),
        (lambda head: corrected(head, clockwise=True, swap_channels=True), 1),
    ],
)
def test_a_pair_has_the_delays_of_its_geometry_at_every_elevation(change, sign):
    head = change(every(PAIR, 30))
    left = np.sin(head.off_plane.azimuths) * np.cos(head.off_plane.elevations)
    assert off_plane_itds(head) == pytest.approx(sign * 0.2 / 343 * left, abs=5e-6)


def test_a_sphere_sounds_the_same_all_round_the_axis_through_its_ears():
    head = sphere_responses(0.09)
    other = head.off_plane
    raised = np.isclose(other.azimuths, np.pi / 2) & np.isclose(other.elevations, np.pi / 3)
    np.testing.assert_allclose(other.impulses[raised][0], head.nearest(np.pi / 6), atol=1e-9)


def test_choosing_directions_keeps_only_what_is_above_and_below_them():
    other = PAIR.subset([0, 6, 36]).off_plane
    assert set(np.degrees(other.azimuths).round()) == {0, 30, 180}
    assert set(np.degrees(other.elevations).round()) == {-45, -30, -15, 15, 30, 45, 60}
    assert len(other.impulses) == 21
