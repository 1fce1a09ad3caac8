"""The robot's own voice, and a person under it."""

import math

import numpy as np
import pytest

from binaural_localization import Localizer, angles, load_model
from testbed.sounds import EARS, MODEL, array_talker

RATE = 16_000


@pytest.fixture(params=[MODEL, "array:respeaker_usb"])
def model(request):
    return load_model(request.param)


def voice(model, azimuth, seconds, seed):
    return array_talker(
        model.array.positions if model.array else EARS, azimuth, 0, seconds, RATE, seed
    )


def places(model, audio, **options):
    """Every track's, in degrees, with the time at which it was first there."""
    first = {}
    for estimate in Localizer(model, RATE, speech_model=None).process(audio, **options):
        for source in estimate.sources:
            first[source.id] = first.get(source.id, (estimate.time,))[0], source.azimuth
    return [
        (time, round(math.degrees(angles.lateral(azimuth)))) for time, azimuth in first.values()
    ]


def test_its_own_voice_is_no_source_while_it_says_that_it_speaks(model):
    own = voice(model, -50, 4, 1)
    assert [azimuth for _, azimuth in places(model, own)] == [-50]
    assert places(model, own, speaking=True) == []


@pytest.mark.parametrize("below_db", [10, 25])
def test_a_quieter_person_is_the_only_source(model, below_db):
    audio = voice(model, -50, 5, 1)
    audio[2 * RATE :] += voice(model, 35, 3, 2) * 10 ** (-below_db / 20)
    found = places(model, audio, speaking=True)
    assert all(abs(azimuth - 35) < 10 for _, azimuth in found)
    assert below_db > 10 or found[0][0] < 2.4 + 1


def test_a_loudspeaker_that_stays_behind_as_the_head_turns_is_learnt_again(model):
    bearings = np.r_[[-50] * 10, np.linspace(-50, 10, 5), [10] * 10]
    audio = np.concatenate([np.split(voice(model, b, 5, 1), 25)[i] for i, b in enumerate(bearings)])

    def yaw(frame):
        return math.radians(np.interp(frame / RATE, (2.1, 2.9), (0, -60)))

    assert places(model, audio, head_yaw=yaw, speaking=True) == []
