"""Hand-built tracks, whose figures can be counted."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from binaural_localization import BinauralError
from binaural_localization.audio.recording import Event, Kind
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.bags.writer import BagWriter
from binaural_localization.evaluation.alignment import PoseTruth, align_intervals
from binaural_localization.evaluation.runs import Run
from binaural_localization.evaluation.summary import shown_metrics, summarize
from binaural_localization.evaluation.track import Track
from binaural_localization.io.truth import Interval, read_truth, truth_table

TIME = 0.04 * np.arange(1, 251)


def track(*heard, head_yaw=0 * TIME, muted=TIME < 0):
    """Ten seconds, active in each (start, end, degrees)."""
    azimuth, active = 0 * TIME, TIME < 0
    for start, end, degrees in heard:
        rows = slice(round(25 * start), round(25 * end))
        azimuth[rows], active[rows] = math.radians(degrees), True
    measured = (TIME, 100 + TIME, azimuth, 0 * TIME + 0.9, head_yaw, active, muted)
    return Track(*measured, np.zeros((1, 4)), 10, 0 * TIME, *[np.nan * TIME] * 3)


def summary(heard, *truth):
    intervals = [Interval(start, end, math.radians(degrees)) for start, end, degrees in truth]
    return summarize([Run(Path(), heard, align_intervals(intervals, heard))])


def test_each_figure():
    heard = track((1.2, 1.6, 150), (1.6, 3.4, 33), (9, 10, 0))
    result = summary(heard, (1, 3, 30), (5, 7, -60))
    assert result.scored_estimates == 45
    assert result.mean_error_deg == pytest.approx((10 * 120 + 35 * 3) / 45)
    assert result.median_error_deg == 3
    assert (result.within_5, result.front_back) == pytest.approx((35 / 45, 10 / 45))
    assert result.detection == 45 / 100
    assert result.false_alarms == 25 / (150 - 2 * 12)
    assert (result.utterances, result.utterances_fixed) == (2, 0.5)
    assert result.first_fix_s == pytest.approx(0.64)
    assert result.calibration_error == pytest.approx(0.9 - 35 / 45)


def test_muted_time_is_neither_missed_nor_credited():
    heard = track((1, 2, 30), (9, 10, 0), muted=(TIME > 2.01) & (TIME < 8.01))
    result = summary(heard, (1, 3, 30), (5, 7, -60))
    assert (result.detection, result.utterances, result.utterances_fixed) == (1, 1, 1)
    assert result.false_alarms == 25 / 75


def test_simultaneous_talkers_are_scored_by_the_nearest():
    result = summary(track((0, 1, 40), (1, 2, -42)), (0, 2, 40), (0, 2, -40))
    assert (result.mean_error_deg, result.utterances) == (1, 1)


def test_a_change_of_talker_is_a_new_utterance_and_a_step_is_not():
    assert summary(track(), (0, 1, 0), (1, 2, 5), (2, 3, 90)).utterances == 2


def test_intervals_are_in_the_fixed_frame():
    heard = track((0, 10, 10), head_yaw=0 * TIME + math.radians(20))
    result = summary(heard, (0, math.inf, 30))
    assert result.mean_error_deg == 0
    assert math.isnan(result.false_alarms)


def poses(tmp_path, frame_id, frame, samples):
    bag, truth = BagWriter(tmp_path / "unwritten"), PoseTruth(frame)
    for time, azimuth in samples:
        header = build_header(100 + time, frame_id, bag.build)
        pose = bag.build("geometry_msgs/msg/PoseStamped", header=header, pose=bag.pose(azimuth))
        truth.add(Event(Kind.TRUTH, 0, pose))
    return truth


@pytest.mark.parametrize("frame", ["", "fixed"])
def test_slow_poses_follow_a_turning_head_and_end_where_they_end(tmp_path, frame):
    samples = [(time, 1.0 if frame else 1.0 - 0.3 * time) for time in np.arange(0.2, 5, 0.5)]
    truth = poses(tmp_path, "head", frame, samples).align(track(head_yaw=0.3 * TIME))
    assert truth.azimuths[:125, 0] == pytest.approx(1.0 - 0.3 * TIME[:125])
    assert np.isnan(truth.azimuths[135:]).all()
    assert not truth.silent.any()


def test_poses_in_the_map_are_not_taken_for_the_heads(tmp_path):
    with pytest.raises(BinauralError, match="--truth-frame fixed"):
        poses(tmp_path, "map", "", [(1, 0.0)])


def test_the_truth_file_reads_back_and_refuses_what_makes_no_sense(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_bytes(truth_table([Interval(0.5, 2, -math.pi / 2, "=Ann")]))
    assert "'=Ann" in path.read_text()
    assert read_truth(path) == [Interval(0.5, 2, pytest.approx(-math.pi / 2))]
    path.write_text("start_s,end_s,azimuth_deg\n3,1,0\n")
    with pytest.raises(BinauralError, match="line 2: end_s must come after"):
        read_truth(path)


def test_a_pose_at_the_origin_gives_its_heading(tmp_path):
    bag, truth = BagWriter(tmp_path / "unwritten"), PoseTruth()
    pose = bag.pose(0.0)
    pose.position.x, pose.orientation.z, pose.orientation.w = 0.0, math.sin(0.25), math.cos(0.25)
    header = build_header(100, "head", bag.build)
    message = bag.build("geometry_msgs/msg/PoseStamped", header=header, pose=pose)
    truth.add(Event(Kind.TRUTH, 0, message))
    assert truth.align(track()).azimuths == pytest.approx(0.5)


def test_the_truth_has_elevations_where_they_are_known(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_bytes(truth_table([Interval(0, 1, 0, elevation=math.pi / 6), Interval(1, 2, 0)]))
    assert [one.elevation for one in read_truth(path)] == [pytest.approx(math.pi / 6), None]
    path.write_text("Elevation (°);start_s;end_s;azimuth_deg\nNA;0;1;0\n120;1;2;0", "utf-8")
    with pytest.raises(BinauralError, match="line 3: elevation_deg is 120"):
        read_truth(path)


def test_the_truth_says_which_sounds_are_not_speech(tmp_path):
    path, rows = tmp_path / "truth.csv", [Interval(0, 1, 0), Interval(1, 2, 0, speech=False)]
    path.write_bytes(truth_table(rows))
    assert read_truth(path) == rows
    path.write_text("start_s,end_s,azimuth_deg,speech\n0,1,0,TRUE\n1,2,0,dog")
    with pytest.raises(BinauralError, match="line 3: speech is 'dog'"):
        read_truth(path)


def test_elevation_and_speech_are_scored_only_where_they_are_known():
    heard = track((1, 3, 30), (4, 5, -60), (6, 8, 90))
    truth = [
        Interval(1, 3, math.radians(-100), elevation=1.0),
        Interval(1, 3, math.radians(30), elevation=math.radians(20)),
        Interval(4, 5, math.radians(-60)),
        Interval(6, 8, math.radians(90), speech=False),
    ]
    plain = summarize([Run(Path(), heard, align_intervals(truth, heard))])
    speech = np.where((TIME > 1.62) & (TIME < 6.42), 0.9, 0.1)
    heard = replace(heard, elevation=0 * TIME + math.radians(27), speech=speech)
    full = summarize([Run(Path(), heard, align_intervals(truth, heard))])
    assert full.elevation_error_deg == pytest.approx(7)
    assert (full.detection, full.speech_detection) == (1, 60 / 75)
    assert (full.false_alarms, full.speech_false_alarms) == (0, pytest.approx(10 / 151))
    assert len(shown_metrics([plain])) + 3 == len(shown_metrics([plain, full]))


@pytest.mark.parametrize(
    ("frame", "z", "azimuth", "elevation"),
    [("head", 1, 90, 45), ("fixed", 1, 54.74, 30), ("head", 0, 54.74, math.nan)],
)
def test_a_pose_is_levelled_by_the_heads_tilt(tmp_path, frame, z, azimuth, elevation):
    bag, truth = BagWriter(tmp_path / "unwritten"), PoseTruth(frame)
    point = bag.build("geometry_msgs/msg/Point", x=1.0, y=math.sqrt(2), z=float(z))
    header = build_header(100, "head", bag.build)
    message = bag.build("geometry_msgs/msg/PointStamped", header=header, point=point)
    truth.add(Event(Kind.TRUTH, 0, message))
    aligned = truth.align(replace(track(), head_tilt=0 * TIME + math.pi / 4))
    found = np.degrees([aligned.azimuths[0, 0], aligned.elevations[0, 0]])
    assert found == pytest.approx([azimuth, elevation], abs=0.01, nan_ok=True)
