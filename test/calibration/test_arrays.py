import math
from dataclasses import replace
from functools import cache

import pytest

from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.listening import YawChunk
from binaural_localization.calibration.recorded_sweep import read_sweep
from binaural_localization.calibration.sweep import Sweep, SweepSettings
from binaural_localization.calibration.take_folder import TakeWriter
from binaural_localization.calibration.takes import Flaw, hear_takes
from testbed.channel_faults import spoilt
from testbed.takes import LIMITS, RATE, Kept, changed, play, robot, shell, sound, take


@cache
def around(degrees, label=None):
    return take(degrees, label=label, on=shell(), seconds=1.5)


def test_a_take_from_behind_that_is_labelled_in_front_is_left_out():
    takes = [around(degrees) for degrees in range(-135, 181, 45)]
    verdict = assess(hear_takes([*takes, around(150, label=30)]))
    assert [one.flaw for one in verdict.takes] == [None] * 8 + [Flaw.MISLABELLED]
    assert math.degrees(verdict.takes[-1].heard_at) == pytest.approx(150, abs=8)
    assert "Arc covered: the full circle, in 8 directions." in verdict.summary()
    assert 0 < verdict.error_deg < 3


def test_a_processed_channel_is_refused_with_the_channels_to_use():
    def processed(audio):
        return spoilt(audio, "all three, 30 ms late", 0, None)

    takes = [changed(around(degrees), processed) for degrees in (-90, 0, 90)]
    failure = assess(hear_takes(takes), channels=(0, 2, 3, 4)).failure
    assert "Channel 0 is 30 ms late" in failure
    assert "--ears 2,3,4" in failure


def test_a_sweep_measures_all_round_and_a_reversed_neck_is_refused():
    kept, settings = Kept(), SweepSettings(step_deg=45, take_s=1.5, rear=True)
    sweep = Sweep(settings, (LIMITS.lowest, LIMITS.highest), kept)
    sounds = sound(80, 1.5, 4), sound(0, 5, 28), sound(180, 28, 200)
    blocks = play(sweep, robot(*sounds, on=shell(), audio_delay=0.1))
    assert sweep.latency == pytest.approx(0.1, abs=0.02)
    labels = [round(math.degrees(one.azimuth)) % 360 for one in kept.takes]
    assert labels == [60, 30, 0, 330, 300, 120, 150, 180, 210, 240]

    again = read_sweep(YawChunk(block.audio, RATE, block.yaw) for block in blocks)
    assert {round(math.degrees(one.azimuth)) % 360 for one in again.takes} == set(labels)
    assert assess(again.takes, left=again.left).error_deg < 3
    mirrored = [replace(one, azimuth=-one.azimuth) for one in again.takes]
    for left in (again.left, sweep.side_check.side):
        assert "the labels are mirrored" in assess(mirrored, left=left).failure


def test_kept_takes_come_back_in_the_order_of_their_channels(tmp_path):
    writer = TakeWriter(tmp_path / "m.npz", (4, 1, 3, 2))
    writer.keep(around(0))
    assert next(writer.takes().takes()).audio == pytest.approx(around(0).audio, abs=1e-6)
    assert writer.whereabouts().endswith("--ears 4,1,3,2")
