from dataclasses import replace

import numpy as np
import pytest

from binaural_localization import angles
from binaural_localization.acoustics.array import array_responses, filled_in, fit_array
from testbed.takes import RATE, shell

BEHIND = np.radians([120, 150, 180, -150, -120])


def likeness(first, second):
    """For each direction, 1 if the microphones' ratios are the same at every frequency."""
    spectra = [np.fft.rfft(one, 1024, axis=1)[:, 32:448] for one in (first, second)]
    ours, theirs = (one / np.linalg.norm(one, axis=2, keepdims=True) for one in spectra)
    return np.mean(np.abs(np.sum(ours * theirs.conj(), axis=2)) ** 2, axis=1)


def bare():
    positions = np.array([[40, 0, 0], [-10, 35, 0], [-30, -20, 0]]) / 1000
    return replace(array_responses(positions).resampled(RATE), positions=None, off_plane=None)


@pytest.mark.parametrize(("make", "least"), [(shell, 0.9), (bare, 0.99)])
def test_the_back_is_foreseen_from_the_front_with_one_microphone_inverted(make, least):
    signs = np.ones(make().microphones)
    signs[1] = -1
    whole = make().transformed(lambda impulses: impulses * signs)
    front = whole.subset(angles.distance(whole.azimuths, 0.0) < np.radians(61))
    array = fit_array(front)
    assert array.inverted == (1,)
    assert not array.heights_known
    filled = filled_in(front, array, BEHIND).impulses
    assert likeness(filled, np.array([whole.nearest(one) for one in BEHIND])).min() > least


def test_a_measured_direction_stays_as_it_is():
    rng = np.random.default_rng(0)
    few = shell().subset(np.arange(0, 72, 9))
    rough = few.transformed(lambda impulses: impulses * rng.uniform(0.5, 2, (8, 1, 4)))
    filled = filled_in(rough, fit_array(rough), rough.azimuths)
    assert likeness(filled.impulses, rough.impulses).min() > 0.999
