import math
import sys

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy.signal import resample_poly

from binaural_localization import Localizer, load_model
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from binaural_localization.io.labels import read_labels
from testbed.sounds import MODEL, talker
from testbed.takes import RATE, errors, place_in, take

NAMES = {"-60.wav": -60, "az330.wav": -30, "0.wav": 0, "left_20.flac": 20, "Left 65 deg.WAV": 65}


def calibrate(*arguments):
    words = ["calibrate", *map(str, arguments)]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def folder_of(path, sign=1):
    path.mkdir()
    for name, degrees in NAMES.items():
        rate = {-30: 8_000, 20: 44_100}.get(degrees, 48_000)
        audio = resample_poly(take(sign * degrees).audio, rate, RATE, axis=0)
        soundfile.write(path / name, np.pad(audio, ((rate, 5 * rate), (0, 0))), rate)
    return path


def bag_of(path, joint="head_pan"):
    """A talker ahead of a neck that rests at five angles, with no sound from the left first."""
    with BagWriter(path) as bag:
        stamp = 100.0
        for degrees in (-60, -30, 0, 30, 60):
            for chunk in np.split(take(-degrees).audio.astype(np.float32), 25):
                bag.joint_state(stamp + 0.05, {joint: math.radians(degrees), "wheel": stamp})
                bag.audio(chunk, RATE, stamp)
                stamp += 0.1
    return path


def test_a_folder_of_mixed_rates_gives_a_model_and_keeps_the_last(tmp_path):
    (tmp_path / "m.npz").write_text("old")
    result = calibrate(folder_of(tmp_path / "my takes"), "-o", tmp_path / "m.npz")
    assert "Arc covered: -60° to +65°, in 5 directions." in result.output
    assert "Leave-one-direction-out error" in result.output
    assert errors(load_model(tmp_path / "m.npz"), [-45, -30, 10, 50]).max() < 3
    assert (tmp_path / "m.previous.npz").read_text() == "old"


def test_mirrored_labels_stop_it_and_leave_the_model_alone(tmp_path):
    (tmp_path / "m.npz").write_text("old")
    folder = folder_of(tmp_path / "takes", sign=-1)
    for options in ([], ["--clockwise", "--swap-channels"]):
        result = calibrate(folder, "-o", tmp_path / "m.npz", *options)
        assert result.exit_code == 1
        assert "mirrored" in result.output
    assert [path.read_text() for path in tmp_path.glob("*.npz")] == ["old"]


def test_a_bag_is_labelled_from_its_joint_states(tmp_path):
    bag = bag_of(tmp_path / "bag")
    assert "--neck-reversed" in calibrate(bag, "-o", tmp_path / "m.npz", "--neck-reversed").output
    assert not (tmp_path / "m.npz").exists()
    assert "does not open with a sound" in calibrate(bag, "-o", tmp_path / "m.npz").output
    assert errors(load_model(tmp_path / "m.npz"), [-45, -20, 10, 50]).max() < 3


@pytest.mark.parametrize("option", ["--mounting-yaw=90", "--neck-reversed", "--neck-centre=30"])
def test_an_angle_that_only_a_bag_can_use_is_not_silently_dropped(tmp_path, option):
    result = calibrate(tmp_path, "-o", tmp_path / "m.npz", option)
    assert result.exit_code == 2 and "are for a bag" in result.output


def test_a_take_past_the_limit_is_refused(tmp_path):
    soundfile.write(tmp_path / "0.flac", np.zeros((181 * 8000, 2)), 8000)
    assert "longer than 180 s" in calibrate(tmp_path, "-o", tmp_path / "m.npz").output


def test_too_much_in_all_is_refused_before_any_take_is_heard(tmp_path):
    soundfile.write(tmp_path / "0.flac", np.zeros((170 * 8000, 2), np.int16), 8000)
    for degrees in range(10, 110, 10):
        (tmp_path / f"{degrees}.flac").symlink_to("0.flac")
    output = calibrate(tmp_path, "-o", tmp_path / "m.npz").output
    assert "over 30 minutes" in output
    assert "Listening" not in output


def test_a_take_whose_header_gives_no_length_is_not_taken_for_long(tmp_path):
    soundfile.write(path := tmp_path / "0.flac", take(0).audio, RATE)
    data = path.read_bytes()
    path.write_bytes(data[:22] + bytes(4) + data[26:])
    assert "too few" in calibrate(tmp_path, "-o", tmp_path / "m.npz").output


def test_a_bag_that_is_too_long_is_refused_from_its_start(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for second in range(2000):
            # Only the index can tell: what follows the first 20 s is next to empty.
            bag.audio(np.zeros((8000 if second < 20 else 8, 2), np.float32), 8000, 1.0 + second)
    assert "over 30 minutes" in calibrate(tmp_path / "bag", "-o", tmp_path / "m.npz").output


def test_a_bag_with_no_known_neck_lists_its_joints(tmp_path):
    result = calibrate(bag_of(tmp_path / "bag", "joint1"), "-o", tmp_path / "m.npz")
    assert "joint1, wheel" in result.output
    assert "--neck-joint" in result.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["0.wav", "-o", "m.npz"], "neither a folder nor a bag"),
        ([".", "-o", "0.wav"], "is not a model"),
        ([".", "-o", "m.npz"], "too few"),
        ([".", "-o", "m.npz", "--device", "usb"], "Leave out SOURCE"),
        (["-o", "m.npz", "--azimuths", "0,180"], "too few"),
        (["-o", "m.npz", "--device", "usb", "--topic", "audio"], "not both"),
    ],
)
def test_a_wrong_call_names_its_cause(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    soundfile.write("0.wav", take(0).audio, RATE)
    result = calibrate(*arguments)
    assert result.exit_code
    assert cause in result.output


def last_instruction(process):
    return [line for line in process.log.splitlines() if ": go " in line][-1:]


def test_guided_on_a_topic_keeps_each_take_as_it_goes(ros, tmp_path):
    from std_msgs.msg import Float32MultiArray

    from binaural_localization.audio.encoding import encode_audio

    options = ["--topic", f"{ros.namespace}/mics", "--azimuths", "40,-40,0", "--ears", "2,0"]
    command = [sys.executable, "-m", "binaural_localization", "calibrate", *options]
    guide = ros.run([*command, "--pause", "0", "-o", str(tmp_path / "m.npz")])
    publisher = ros.publisher("mics", Float32MultiArray)
    rng = np.random.default_rng(0)

    def speak_where_asked():
        asked = last_instruction(guide)
        audio = rng.normal(0, 5e-4, (RATE, 3)).astype(np.float32)
        if asked:
            audio[:, [2, 0]] = talker(place_in(asked[0]), 1, RATE, rng.integers(99))
        publisher.publish(encode_audio("std_msgs/msg/Float32MultiArray", audio, RATE, 0.0, ""))
        ros.spin(0.2)
        return guide.log

    ros.wait_for(lambda: "3 of 3" in speak_where_asked())
    labels = read_labels(tmp_path / "m_recordings")
    assert [round(math.degrees(label.azimuth)) for label in labels] == [-40, 40]
    assert soundfile.info(labels[0].path).duration >= 5
    ros.wait_for(lambda: "The recordings are in" in speak_where_asked())
    assert guide.wait() == 0
    heard = Localizer(load_model(tmp_path / "m.npz"), RATE).process(talker(25, 1.5, RATE))[-1]
    assert math.degrees(heard.azimuth) == pytest.approx(25, abs=2)


def test_check_on_a_real_device(ros, sound_server):
    options = ["--device", "fakemic", "--ears", "2,3", "--model", MODEL, "--pause", "1"]
    check = ros.run([sys.executable, "-m", "binaural_localization", "check", *options])
    spoken = []

    def speak_where_asked():
        # Briefly: however late this comes, too little is left over to pass for the next take.
        if check.log.count("Speak towards") > len(spoken):
            spoken.append(place_in(last_instruction(check)[0]))
            sound_server.play(talker(spoken[-1], 2.6, sound_server.rate) / 2, channels=(2, 3))
        return check.popen.poll() is not None

    ros.wait_for(speak_where_asked, timeout=180)
    assert check.wait() == 0
    assert "It fits this head" in check.log
