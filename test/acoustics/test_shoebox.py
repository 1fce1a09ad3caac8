import itertools

import numpy as np
import pytest

from binaural_localization import angles
from binaural_localization.acoustics.listener import Listener
from binaural_localization.acoustics.responses import HeadResponses
from binaural_localization.acoustics.shoebox import Shoebox
from binaural_localization.angles import unit_vectors

ROOM = Shoebox(np.array([1.0, 0.4, 1.2]), np.array([3.0, 2.5, 1.5]), 0.8)
SOURCE = np.array([1.5, 0.3, 0.2])


def clicks():
    """A head whose left ear's gain tells the index of the azimuth."""
    impulses = np.zeros((72, 8, 2))
    impulses[:, 0] = np.column_stack([np.arange(72), np.ones(72)])
    return Listener(HeadResponses(angles.grid(72), impulses, 16_000))


def test_images_are_those_of_mirroring_in_one_surface_after_another():
    surfaces = [(axis, at) for axis in range(3) for at in (-ROOM.behind[axis], ROOM.ahead[axis])]
    expected = {}
    for path in (*itertools.permutations(surfaces, 1), *itertools.permutations(surfaces, 2)):
        place = SOURCE.copy()
        for axis, at in path:
            place[axis] = 2 * at - place[axis]
        expected[tuple(place.round(6))] = 0.8 ** len(path)
    places, strengths = ROOM.images(SOURCE)
    assert dict(zip(map(tuple, places.round(6)), strengths, strict=True)) == pytest.approx(expected)


def test_the_first_reflection_has_the_walls_delay_strength_and_direction():
    image = np.array([1.5, -1.1, 0.2])
    far, near = np.linalg.norm(image), np.linalg.norm(SOURCE)
    response = ROOM.reflections(clicks(), SOURCE, np.radians(-20), 2048)
    arrival = (far - near) / 343 * 16_000
    left, right = np.sinc(np.arange(2048) - arrival) @ response
    assert right == pytest.approx(0.8 * near / far, rel=0.05)
    assert 5 * left / right == pytest.approx(360 - 15, abs=8)


def test_a_head_that_was_measured_at_ear_level_answers_from_the_same_cone():
    index = clicks().nearest(unit_vectors(np.radians([89]), np.radians([45])))
    assert 5 * index[0] == pytest.approx(45, abs=10)
