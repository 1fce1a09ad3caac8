"""A talker's path, against its own symmetry and against what a filter must converge to."""

import math

import numpy as np
import pytest

from binaural_localization import angles
from binaural_localization.tracking.glimpse import ANYWHERE, Glimpse, Glimpses
from binaural_localization.tracking.movement import Movement
from binaural_localization.tracking.path import Path
from binaural_localization.tracking.sides import Peaks, fold

NOISE = math.radians(2)


def glimpse(folded, yaw=0.0):
    return Glimpse(folded, NOISE**2, 0.05 * ANYWHERE, 0.0, 1.0, yaw, False, True)


def follow(glimpses, path=None):
    path, likelihoods = path or Path.ahead(glimpses[0]), []
    for one in glimpses:
        path, likelihood = path.after(one, 1)
        likelihoods.append(likelihood)
    return path, likelihoods


def walk(seed, start_deg, speed_deg_s, blocks):
    noise = np.random.default_rng(seed).normal(0, NOISE, blocks)
    return np.radians(start_deg + speed_deg_s * np.arange(blocks) / 25) + noise


@pytest.mark.parametrize("seed", range(5))
def test_a_still_head_cannot_tell_a_path_from_its_mirror_image(seed):
    yaw = np.random.default_rng(seed).uniform(-3, 3)
    heard = [glimpse(folded, yaw) for folded in walk(seed, 20, 25, 40)]
    half, _ = follow(heard[:15])
    front, in_front = follow(heard[15:], half)
    back, behind = follow(heard[15:], half.mirrored())
    assert behind == pytest.approx(in_front)
    assert angles.distance(back.bearing - yaw, math.pi - (front.bearing - yaw)) < 1e-9
    assert back.speed == pytest.approx(-front.speed)


@pytest.mark.parametrize("speed_deg_s", [0, -20, 40])
def test_the_speed_is_learnt_though_one_glimpse_in_five_is_an_echo(speed_deg_s):
    ends = []
    for seed in range(20):
        heard = walk(seed, -speed_deg_s, speed_deg_s, 50)
        heard[2::5] = np.random.default_rng(seed + 1).uniform(-1.5, 1.5, 10)
        path, _ = follow([glimpse(folded) for folded in heard])
        ends.append((25 * path.speed, path.lateral(1, 0.0)))
    speed_error, angle_error = np.abs(np.degrees(ends) - speed_deg_s).mean(axis=0)
    assert speed_error < 4 and angle_error < math.degrees(NOISE)


def test_a_place_that_goes_round_with_the_head_is_doubted_more_than_one_that_stays_in_the_room():
    def clutter(azimuth_at):
        glimpses, turn = Glimpses(), math.radians(5)
        for block in range(6):
            folded = fold(azimuth_at(block * turn))
            peaks = Peaks(folded, angles.mirror(folded), 1.0, 0.0, folded, 0.0)
            last = glimpses.of(peaks, 1.0, Movement(block * turn, turn, servos=True), True)
        return last.clutter

    assert clutter(lambda yaw: 0.3) > 10 * clutter(lambda yaw: 0.3 - yaw)
