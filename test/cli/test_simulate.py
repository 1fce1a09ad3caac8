import json
import math
from collections import defaultdict

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

from binaural_localization.cli.main import main

SCENE = """
duration_s: 4.01
neck: {yaw_deg: {1.6: 0, 2: 30}}
talkers:
  - {sound: reader, azimuth_deg: 50, start_s: 0.5, duration_s: 3}
"""


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "scene.yaml").write_text(SCENE)
    return tmp_path / "scene.yaml"


def test_the_truth_of_a_file_is_in_the_heads_frame(scene, tmp_path):
    assert run("simulate", scene, "-o", tmp_path / "a.wav").exit_code == 0
    info = soundfile.info(tmp_path / "a.wav")
    assert (info.frames, info.channels) == (64_160, 2)
    rows = (tmp_path / "a.truth.csv").read_text().splitlines()
    assert (rows[1], rows[-1]) == ("0.5,1.6,50.0,reader", "2.0,3.5,20.0,reader")


@pytest.mark.parametrize(
    ("name", "options"), [("a.flac", []), ("bag", []), ("bag", ["--turn-head", "-m", "kemar"])]
)
def test_evaluate_reads_what_simulate_writes(scene, tmp_path, name, options):
    assert run("simulate", scene, "-o", tmp_path / name, *options).exit_code == 0
    printed = run("evaluate", tmp_path / name, "-m", "kemar", "--json").output
    (scores,) = json.loads(printed[printed.index("{") : printed.rindex("}") + 1])["models"]
    assert scores["median_error_deg"] < 3
    assert scores["detection"] > 0.7


ARRAY_SCENE = """
duration_s: 5
head: array:respeaker_usb
neck: {limits_deg: [-170, 170], tilt_limits_deg: [-30, 50]}
sounds: [{sound: doorbell, azimuth_deg: -60, start_s: 0.5, duration_s: 1}]
talkers: [{sound: reader, azimuth_deg: 130, elevation_deg: 35, start_s: 2, duration_s: 3}]
"""


def test_an_arrays_file_has_the_devices_channels_and_a_truth_with_heights(scene, tmp_path):
    scene.write_text(ARRAY_SCENE)
    assert run("simulate", scene, "-o", tmp_path / "a.wav").exit_code == 0
    assert soundfile.info(tmp_path / "a.wav").channels == 6
    assert (tmp_path / "a.truth.csv").read_text().splitlines() == [
        "start_s,end_s,azimuth_deg,talker,elevation_deg,speech",
        "0.5,1.5,-60.0,doorbell,0.0,0",
        "2.0,5.0,130.0,reader,35.0,1",
    ]


def test_a_bag_of_a_head_that_tilts_and_speaks_holds_both(scene, tmp_path):
    voice = "loudspeaker: {says: [{sound: cards, start_s: 1, duration_s: 0.5}]}"
    scene.write_text(ARRAY_SCENE + voice)
    assert run("simulate", scene, "-o", tmp_path / "bag", "--turn-head").exit_code == 0
    with AnyReader([tmp_path / "bag"]) as bag:
        topics = defaultdict(list)
        for connection, _, data in bag.messages():
            topics[connection.topic].append(bag.deserialize(data, connection.msgtype))
    assert [message.data for message in topics["/sound/speaking"]] == [False, True, False]
    assert sum(len(message.poses) for message in topics["/other_sounds"]) == 25
    assert np.degrees(topics["/joint_states"][-1].position) == pytest.approx([130, 35], abs=8)
    assert topics["/truth"][-2].poses[0].position.x > math.cos(math.radians(10))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.mp3", [], "End the name in .wav or .flac"),
        ("missing/a.wav", [], "does not exist"),
        (".", [], "exists already"),
        ("a.wav", ["--turn-head"], "No model was named"),
        ("a.wav", ["-m", "kemar"], "only used with --turn-head"),
    ],
)
def test_a_mistake_writes_nothing(scene, tmp_path, name, options, message):
    result = run("simulate", scene, "-o", tmp_path / name, *options)
    assert result.exit_code != 0
    assert message in result.output
    assert list(tmp_path.iterdir()) == [scene]


def test_a_talkers_recording_is_never_overwritten(scene, tmp_path):
    soundfile.write(tmp_path / "me.wav", [0.1, -0.1] * 800, 16_000)
    scene.write_text(SCENE.replace("reader", "me.wav"))
    assert "overwrite" in run("simulate", scene, "-o", tmp_path / "me.wav").output
    assert soundfile.info(tmp_path / "me.wav").channels == 1
