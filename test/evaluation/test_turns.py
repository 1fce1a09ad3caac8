import math
from dataclasses import replace

import numpy as np
import pytest

from binaural_localization import Estimate, Source, Status
from binaural_localization.evaluation.alignment import align_intervals
from binaural_localization.evaluation.plots import timeline_figure
from binaural_localization.evaluation.track import TrackBuilder
from binaural_localization.evaluation.turns import TurnLog
from binaural_localization.io.truth import Interval
from binaural_localization.localization.faults import FaultLog
from binaural_localization.localization.stamped import StampedEstimate


def estimate(number, speaking=None, status=Status.QUIET):
    """The `number`th, with talkers' degrees by id. Talker 9 is only remembered."""
    heard = [Source(one, math.radians(deg), 0.8, True) for one, deg in (speaking or {}).items()]
    sources = (Source(9, 0.0, 0.5, False), *heard)
    posterior = np.array([0, 1, 0, 0], np.float32)
    status = Status.ACTIVE if heard else status
    return Estimate(0.04 * (number + 1), 0.0, bool(heard), status, 0.8, posterior, sources)


def turns(*stretches):
    log = TurnLog()
    for number, speaking in enumerate(one for count, one in stretches for _ in range(count)):
        log.add(estimate(number, speaking))
    return [
        (one.talker, round(one.start, 2), round(one.end, 2), round(math.degrees(one.azimuth)))
        for one in log.turns()
    ]


def test_a_breath_is_within_a_turn_and_a_pause_ends_it():
    found = turns((25, {1: 30}), (10, {}), (15, {1: 30, 2: -40}), (50, {}), (25, {1: 30}))
    assert found == [(1, 0, 2, 30), (2, 1.4, 2, -40), (1, 4, 5, 30)]


def test_a_move_starts_a_turn_and_a_glitch_does_not():
    found = turns((2, {1: 5}), (20, {1: 179}), (3, {1: 0}), (25, {1: -179}), (25, {1: 90}))
    assert [(start, abs(degrees)) for _, start, _, degrees in found] == [(0, 179), (2, 90)]


def test_an_untracked_sound_has_a_row_unless_it_is_a_talkers():
    log = TurnLog()
    short = {10: 40, 11: 40, 22: -60, 48: 150, 82: 30, 90: -90}
    for number in range(100):
        one = estimate(number, {1: 30} if 50 <= number < 75 else None)
        if number in short:
            one = replace(one, active=True, azimuth=math.radians(short[number]))
        log.add(one)
    rows = [(turn.talker, round(math.degrees(turn.azimuth))) for turn in log.turns()]
    assert rows == [(None, 40), (None, -60), (1, 30), (None, -90)]


def test_a_turn_ends_where_hearing_is_muted():
    log = TurnLog()
    log.add(estimate(0, {1: 30}))
    log.add(replace(estimate(1, {1: 30}), active=False, status=Status.MUTED))
    assert [turn.end for turn in log.turns()] == [0.04]


def test_only_a_lasting_fault_is_reported():
    log = FaultLog()
    statuses = [Status.SILENCE] * 5 + [Status.QUIET] * 45 + [Status.MONO] * 50
    for number, status in enumerate(statuses):
        log.add(estimate(number, status=status))
    assert log.notes() == [f"For 2.0 s of 4.0 s, first at 2.0 s: {Status.MONO.advice}"]


def test_a_long_tracks_picture_stays_small_and_keeps_a_single_word():
    builder = TrackBuilder(4)
    for number in range(5000):
        builder.add(StampedEstimate(0, estimate(number, {1: 90} if number == 100 else None)))
    track = builder.track()
    assert len(track.posterior) <= 1024
    (column,) = np.flatnonzero(track.posterior[:, 1])
    assert column * track.column_seconds == pytest.approx(4, abs=track.column_seconds)


def test_the_timeline_is_in_the_rooms_frame_and_shades_muted_time():
    builder = TrackBuilder(4)
    for number in range(50):
        one = estimate(number, {1: 0}) if number < 25 else estimate(number, status=Status.MUTED)
        builder.add(StampedEstimate(0, replace(one, azimuth=-1.0, head_yaw=math.pi / 2)))
    track = builder.track()
    assert track.posterior[0].tolist() == [0, 0, 1, 0]
    axes = timeline_figure(track, align_intervals([Interval(0, 2, math.pi / 2 - 1)], track)).axes[0]
    drawn = {line.get_label(): line.get_ydata()[0] for line in axes.lines}
    room = 90 - math.degrees(1)
    assert drawn == pytest.approx({"Head yaw": 90, "Truth": room, "Estimate": room})
    assert axes.collections[0].get_paths()[0].get_extents().intervalx == pytest.approx([1, 2])


def test_a_talker_stays_in_place_while_the_head_turns():
    log = TurnLog()
    for number in range(50):
        log.add(replace(estimate(number, {1: 60 - number}), head_yaw=math.radians(number)))
    assert [math.degrees(turn.azimuth) for turn in log.turns()] == [pytest.approx(60)]


def test_a_turn_behind_the_head_is_placed_in_the_middle_of_its_estimates():
    assert turns((4, {1: 172}), (3, {1: 178}), (4, {1: -174})) == [(1, 0, 0.44, 178)]


def test_each_microphone_that_is_left_out_is_reported():
    log = FaultLog()
    for number in range(100):
        log.add(replace(estimate(number), left_out=(1, 3)[: number // 34]))
    first, second = log.notes()
    assert first.startswith("For 2.6 s of 4.0 s, first at 1.4 s: Microphone 1 ")
    assert second.startswith("For 1.3 s of 4.0 s, first at 2.7 s: Microphone 3 ")


def person_and_dog(number):
    """A dog on the right, and from 1 s on a person, whose speech takes 0.3 s to recognize."""
    dog = Source(1, -1.0, 0.8, elevation=0.0, speech=0.9 if number == 9 else 0.1)
    person = Source(2, 1.0, 0.8, elevation=0.5, speech=0.9 if number >= 33 else 0.2)
    sources, main = (dog, person)[: 1 + (number >= 25)], person if number >= 33 else dog
    heard = {"azimuth": main.azimuth, "elevation": main.elevation, "speech": main.speech}
    return replace(estimate(number, {1: 0}), sources=sources, **heard)


def test_a_turn_has_its_height_and_whether_it_is_speech():
    log = TurnLog()
    for number in range(38):
        log.add(person_and_dog(number))
    assert [(turn.elevation, turn.speech) for turn in log.turns()] == [(0, 0.1), (0.5, 0.9)]


def test_the_timeline_shows_other_sounds_as_such_even_while_someone_speaks():
    builder = TrackBuilder(4)
    for number in range(10, 50):
        builder.add(StampedEstimate(0, person_and_dog(number)))
    azimuth, elevation, speech, _ = timeline_figure(builder.track()).axes
    person, dog_alone, dog_aside = (line.get_ydata() for line in azimuth.lines)
    assert [text.get_text() for text in azimuth.get_legend().texts] == ["Estimate", "Not speech"]
    assert person[23:] == pytest.approx(math.degrees(1)) and np.isnan(person[:23]).all()
    assert [*dog_alone, *dog_aside[23:]] == pytest.approx([-math.degrees(1)] * 40)
    assert elevation.lines[0].get_ydata()[-1] == pytest.approx(math.degrees(0.5))
    assert speech.lines[1].get_ydata()[-1] == 0.9
