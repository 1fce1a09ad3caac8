import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binaural_localization import angles
from binaural_localization.calibration.assessment import assess
from binaural_localization.calibration.listening import YawChunk
from binaural_localization.calibration.recorded_sweep import read_sweep
from binaural_localization.calibration.sweep import Sweep, SweepSettings, stops
from binaural_localization.calibration.takes import hear_takes
from binaural_localization.errors import BinauralError
from testbed.takes import LIMITS, RATE, Kept, play, robot, sound

LEFT, AHEAD = sound(80, 1.5, 4), sound(0, 5, 200)
FRONT = [60, 30, 0, -30, -60]


def new_sweep(**settings):
    kept = Kept()
    quick = SweepSettings(step_deg=30, take_s=1.5, **settings)
    return Sweep(quick, (LIMITS.lowest, LIMITS.highest), kept), kept


def labels(takes):
    return [round(math.degrees(take.azimuth)) % 360 for take in takes]


def recorded(blocks):
    return read_sweep(YawChunk(block.audio, RATE, block.yaw) for block in blocks)


@given(st.floats(-6, 0), st.floats(0, 6), st.floats(0.08, 0.8))
def test_stops_keep_inside_the_limits(lowest, highest, step):
    yaws = stops(lowest, highest, step, math.pi / 2)
    assert 0 in yaws
    assert lowest <= min(yaws) <= max(yaws) <= highest
    assert all(0 < gap <= step + 1e-5 for gap in np.diff(yaws))


def test_front_and_rear_are_labelled_alike_live_and_from_a_recording():
    sweep, kept = new_sweep(rear=True)
    # On the way round, the talker stands at the side for a while.
    simulated = robot(LEFT, sound(0, 5, 28), sound(90, 28, 34), sound(180, 34, 200))
    blocks = play(sweep, simulated)
    assert labels(kept.takes) == [one % 360 for one in (*FRONT, 120, 150, 180, 210, 240)]
    assert abs(simulated.yaw) < 0.01
    verdict = assess(hear_takes(kept.takes))
    assert [take for take in verdict.takes if take.flaw] == []
    assert "Front and back were told apart" in " ".join(verdict.notes)
    assert "Arc covered: the full circle, in 10 directions." in verdict.summary()

    again = recorded(blocks)
    assert again.left[0] > 0
    assert set(labels(again.takes)) == set(labels(kept.takes))
    at_zero = [take for take in again.takes if angles.distance(take.azimuth, 0.0) < 0.1]
    assert len(at_zero) == 1


@pytest.mark.parametrize(("kind", "delay"), [("speech", 0), ("speech", 0.14), ("noise", 0.06)])
def test_it_measures_how_late_the_audio_is(kind, delay):
    sweep, _ = new_sweep()
    play(sweep, robot(LEFT, sound(0, 5, 200, kind), audio_delay=delay))
    assert sweep.latency == pytest.approx(delay, abs=0.015)


def test_a_loudspeaker_with_no_pause_serves_as_the_source():
    sweep, kept = new_sweep()
    play(sweep, robot(LEFT, sound(0, 5, 200, "noise"), sound(-40, 0, 200, "noise", -45)))
    assert not sweep.failure
    assert labels(kept.takes) == [one % 360 for one in FRONT]


@pytest.mark.parametrize(
    "sounds",
    [[AHEAD], [LEFT], [sound(70, 0, 200, "noise"), AHEAD], [sound(0, 0, 200, "noise", -45), LEFT]],
    ids=["no left", "no ahead", "a fan on the left", "a fan ahead"],
)
def test_nothing_moves_until_both_sounds_have_been_heard(sounds):
    sweep, _ = new_sweep()
    play(sweep, robot(*sounds), seconds=11)
    assert sweep.goal is None
    assert not sweep.finished


def test_nothing_moves_while_the_neck_is_unknown():
    (sweep, _), simulated = new_sweep(), robot(LEFT, AHEAD)
    while simulated.time < 11:
        sweep.hear(YawChunk(simulated.advance().audio, RATE, None))
    assert sweep.goal is None


def test_swapped_ears_stop_it_before_it_moves_even_with_a_reversed_neck():
    sweep, _ = new_sweep()
    play(sweep, robot(LEFT, AHEAD), change=np.fliplr, neck_sign=-1)
    assert "ears are swapped" in sweep.failure
    assert sweep.goal is None


def test_a_reversed_neck_is_refused_and_a_recording_tells_it_from_swapped_ears():
    sweep, kept = new_sweep()
    blocks = play(sweep, robot(LEFT, AHEAD), neck_sign=-1)
    assert "mirrored" in assess(hear_takes(kept.takes)).failure
    with pytest.raises(BinauralError, match="ears are swapped"):
        read_sweep(YawChunk(block.audio[:, ::-1], RATE, block.yaw) for block in blocks)


def test_when_the_source_stops_the_head_returns_and_the_takes_are_kept():
    (sweep, kept), simulated = new_sweep(), robot(LEFT, sound(0, 5, 14))
    play(sweep, simulated)
    assert "No clear sound" in sweep.failure
    assert labels(kept.takes)[:2] == [60, 30]
    assert abs(simulated.yaw) < 0.01


def test_a_neck_that_does_not_follow_ends_it():
    (sweep, kept), simulated = new_sweep(), robot(LEFT, AHEAD)
    while not sweep.finished:
        sweep.hear(YawChunk(simulated.advance().audio, RATE, 0.0))
    assert "does not come to rest at -60°" in sweep.failure
    assert (sweep.goal, kept.takes) == (0, [])
