"""`train`, `calibrate` and `check` with more than two microphones."""

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization import load_model
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from testbed.channel_faults import beam, late
from testbed.takes import RATE, errors, shell, take, write_sofa

SIGNS = np.array([1, 1, -1, 1])


def binaural(*arguments):
    return CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)


def on_a_device(degrees):
    """A beam, the microphones, of which one is inverted, and an idle playback channel."""
    raw = take(degrees, on=shell(), seconds=2).audio
    return np.column_stack([late(beam(raw), 0.02), raw * SIGNS, 0 * raw[:, 0]])


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for degrees in range(-90, 91, 45):
        soundfile.write(folder / f"{degrees}.wav", on_a_device(degrees), RATE)
    return folder


def test_takes_from_the_front_give_a_model_that_hears_behind_and_passes_the_check(front, tmp_path):
    result = binaural("calibrate", front, "--ears", "1,2,3,4", "-o", tmp_path / "m.npz")
    assert "From +90° round to -90° nothing was measured" in result.output
    assert "Channel 3 has inverted polarity" in result.output
    model = load_model(tmp_path / "m.npz")
    assert model.array.channels == (1, 2, 3, 4)
    assert errors(model, [20, -70, 130, 175, -140], lambda x: x * SIGNS, shell()).max() < 8

    checked = binaural("check", front, "--model", tmp_path / "m.npz")
    assert checked.exit_code == 0
    assert "Inverted on channel 3, as the model expects" in checked.output


def test_takes_with_only_working_microphones_need_no_choice_of_channels(tmp_path):
    for degrees in (0, 120, 240):
        raw = take(degrees, on=shell(), seconds=1.5).audio
        soundfile.write(tmp_path / f"{degrees}.wav", raw[:, :3], RATE)
    result = binaural("calibrate", tmp_path, "-o", tmp_path / "m.npz")
    assert "All 3 channels" in result.output
    assert load_model(tmp_path / "m.npz").hears_all_round


def test_check_finds_the_raw_channels_of_a_file_and_of_a_bag(front, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for index, chunk in enumerate(np.split(on_a_device(45).astype(np.float32), 20)):
            bag.audio(chunk, RATE, 100 + index / 10)
            bag.joint_state(100 + index / 10, {"head_pan": 0.0})
    for source in (front / "45.wav", tmp_path / "bag"):
        result = binaural("check", source)
        assert result.exit_code == 1
        assert "Channel 0 is 20 ms late" in result.output
        assert "Channel 5 is digital silence" in result.output
        assert "--ears 1,2,3,4" in result.output


def test_check_hears_two_ears_in_a_file(tmp_path):
    soundfile.write(tmp_path / "left.wav", take(60).audio, RATE)
    assert binaural("check", tmp_path / "left.wav", "--azimuth", 60).exit_code == 0
    swapped = binaural("check", tmp_path / "left.wav", "--azimuth", 60, "--ears", "1,0")
    assert "FAULT Swapped ears" in swapped.output


def test_chosen_receivers_of_a_sofa_file_become_a_model(tmp_path):
    sofa = write_sofa(tmp_path / "shell.sofa", shell().subset(np.arange(0, 72, 4)))
    binaural("train", sofa, "--ears", "3,0,1", "--jobs", 1, "-o", tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    assert model.array.channels == (3, 0, 1)
    assert model.training["held_out"]["mean_deg"] < 2
    assert errors(model, [10, 170, -110], lambda x: x[:, [3, 0, 1]], shell()).max() < 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("calibrate . -o m.npz", "The raw microphones among these are --ears 1,2,3,4"),
        ("calibrate . -o m.npz --ears 1,2,3 --swap-channels", "is for two ears"),
        ("calibrate . -o m.npz --ears 1,2,9", "has 6 channel(s)"),
        ("check . --azimuth 10", "is for one file or bag"),
        ("check 0.wav --device usb", "not both"),
        ("check 0.wav --model array:respeaker_usb --ears 1,2", "The model has 4 microphones"),
    ],
)
def test_a_wrong_call_names_its_cause(front, monkeypatch, arguments, cause):
    monkeypatch.chdir(front)
    result = binaural(*arguments.split())
    assert result.exit_code
    assert cause in result.output
