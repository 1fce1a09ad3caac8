import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from binaural_localization import load_model
from binaural_localization.acoustics.array import array_responses
from binaural_localization.calibration.check.ears import PLACES
from binaural_localization.calibration.check.evidence import Setup
from binaural_localization.calibration.check.layout import Layouts, is_better
from binaural_localization.calibration.check.session import check_recorded
from testbed.channel_faults import FAULTS, spoilt
from testbed.takes import RATE, changed, shell, take

CHANNELS = (1, 2, 3, 4)


@cache
def model():
    return load_model("array:respeaker_usb")


@cache
def takes(yaw_deg=0, scale=(1, 1, 1)):
    on = array_responses(model().array.positions * scale).resampled(RATE)
    places = [round(math.degrees(one)) for one in PLACES]
    return [take(one - yaw_deg, label=one, on=on, seconds=1.8, hiss=0.01) for one in places]


def faults(heard, change=lambda audio: audio, mounting_yaw=0.0):
    spoiled = [changed(one, change) for one in heard]
    findings = check_recorded(spoiled, Setup(model(), mounting_yaw), CHANNELS)
    return {one.subject: one.text for one in findings if not one.good}


def test_a_good_array_has_no_fault():
    assert faults(takes()) == {}
    assert faults(takes(60), mounting_yaw=math.radians(60)) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_channel_is_named_and_no_other(fault):
    rng = np.random.default_rng(0)

    def after_a_pause(audio):
        return spoilt(np.vstack([rng.normal(0, 3e-4, (RATE, 4)), audio]), fault, 2, rng)

    found = faults(takes()[3:], after_a_pause)
    assert list(found) == [FAULTS[fault][0]]
    assert "channel 3 " in found[FAULTS[fault][0]].lower()


@pytest.mark.parametrize(
    ("order", "subject", "fix"),
    [
        ([1, 0, 2, 3], "swapped channels", "--ears 2,1,3,4 (channels: [2, 1, 3, 4])"),
        ([0, 3, 2, 1], "swapped channels", "--ears 1,4,3,2"),
        ([1, 2, 0, 3], "channel order", "--ears 3,1,2,4"),
        ([2, 3, 0, 1], "mounting", "Or else use --ears 3,4,1,2"),
    ],
)
def test_a_wrong_order_gets_the_one_that_undoes_it(order, subject, fix):
    assert fix in faults(takes(), lambda audio: audio[:, order])[subject]


def test_a_turned_array_gets_its_mounting():
    assert "mounting_yaw_deg: 60.0" in faults(takes(60))["mounting"]


def test_another_array_does_not_fit():
    assert list(faults(takes(scale=(4, 1, 1)))) == ["model"]


def test_without_a_model_it_says_where_the_microphones_are():
    heard = [take(degrees, on=shell(), seconds=1.5) for degrees in (0, 120, -120)]
    findings = check_recorded(heard, Setup())
    assert all(one.good for one in findings)
    assert "channel 1 at -5" in findings[-1].text


def test_talkers_at_unknown_places_show_a_swap_but_not_a_mounting():
    def one_file(heard):
        return [replace(heard[0], azimuth=math.nan, audio=np.vstack([x.audio for x in heard]))]

    assert faults(one_file(takes(60))) == {}
    assert list(faults(one_file(takes()), lambda audio: audio[:, [1, 0, 2, 3]])) == [
        "swapped channels"
    ]


def test_an_irregular_array_upside_down_is_no_matter_of_order():
    positions = np.array([[70, 10, 0], [20, 60, 0], [-50, 40, 0], [-30, -50, 0], [0, -5, 0]]) / 1e3
    azimuths = np.array(PLACES)
    leads = np.column_stack([np.cos(azimuths), -np.sin(azimuths)]) @ positions[:, :2].T / 343
    layouts = Layouts(positions, leads, azimuths, 0.0)
    assert is_better(layouts.mirrored(), layouts.reordered(turned=False))
    assert layouts.mirrored().mounting_yaw == 0
