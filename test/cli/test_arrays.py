"""Four microphones through the commands that localize."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization import load_model
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from binaural_localization.evaluation.array_plots import burst_posteriors
from binaural_localization.io.array_file import read_array
from testbed.recordings import EPOCH, RATE
from testbed.sounds import array_talker

MODEL = "array:respeaker_usb"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, *arguments, model=MODEL, status=0):
    arguments = [command, "--model", model, *map(str, arguments)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def device(azimuth_deg=140, elevation_deg=35, seconds=2):
    """A ReSpeaker's six channels."""
    heard = array_talker(
        read_array("respeaker_usb").positions, azimuth_deg, elevation_deg, seconds, RATE
    )
    return np.column_stack([heard.mean(axis=1), heard, 0 * heard[:, 0]])


def save(samples, name="a.wav"):
    soundfile.write(name, samples, RATE)
    return name


def direction(table):
    heading, row = table.splitlines()[:2]
    assert "Elevation" in heading
    return [float(row.split()[column]) for column in (3, 5)]


def test_the_models_name_picks_the_channels_and_elevation_is_in_every_output():
    table = run("localize", save(device()), "--csv", "a.csv", "--plot", "a.png")
    assert direction(table) == pytest.approx([140, 35], abs=5)
    with Path("a.csv").open() as file:
        last = [row for row in csv.DictReader(file) if row["active"] == "1"][-1]
    assert float(last["elevation_deg"]) == pytest.approx(35, abs=5)
    assert run("localize", save(device()[:, 1:5])) == table
    assert run("localize", save(device()[:, ::-1]), "--ears", "4,3,2,1") == table
    assert "4 microphones, but 2" in run("localize", "a.wav", "--ears", "0,1", status=1)
    assert "six-channel firmware" in run("localize", save(device()[:, :2]), status=1)


def test_a_dead_microphone_is_named_and_the_rest_go_on():
    save(device(seconds=3) * [1, 1, 1, 0, 1, 1])
    table = run("localize", "a.wav")
    assert direction(table)[0] == pytest.approx(140, abs=5)
    assert table.count("Microphone 2 ") == 1
    lines = [line for line in run("localize", "a.wav", "--json").splitlines() if line[0] == "{"]
    assert json.loads(lines[-1])["left_out"] == [2]


def test_a_bags_tilt_is_allowed_for_once_it_is_named():
    with BagWriter("bag") as bag:
        for number, chunk in enumerate(np.split(device(180, 50), 50)):
            bag.joint_state(EPOCH + 0.04 * (number + 1), {"head_pitch": math.radians(-25)})
            bag.audio(chunk, RATE, EPOCH + 0.04 * number)
    level = run("localize", "bag")
    assert direction(level)[1] > 45 and "--tilt-joint" in level
    tilted = run("localize", "bag", "--tilt-joint", "head_pitch", "--tilt-sign", -1)
    assert direction(tilted)[1] == pytest.approx(25, abs=5)
    assert "no default" in run("localize", "bag", "--tilt-joint", "head_pitch", status=1)
    assert "--tilt-joint" in run("localize", "bag", "--tilt-joint", "x", "--tilt-sign", 1, status=1)


def test_elevation_is_scored_beside_a_model_of_two_ears():
    truth = [save(device()), "--azimuth", 140, "--elevation", 55]
    output = run("evaluate", *truth, "--model", "kemar", "--json", "--report", "a.html")
    array, ears = json.JSONDecoder().raw_decode(output)[0]["models"]
    assert array["median_error_deg"] < 3
    assert array["elevation_error_deg"] == pytest.approx(20, abs=5)
    assert ears["elevation_error_deg"] is None
    assert "misses" in run("evaluate", *truth, "--max-elevation-error", 10, status=3)


def test_a_line_says_what_it_cannot_tell():
    line = read_array("ps3_eye").positions
    output = run("localize", save(array_talker(line, 30, 0, 2, RATE)), model="array:ps3_eye")
    assert float(output.splitlines()[1].split()[3]) == pytest.approx(30, abs=3)
    assert "Elevation" not in output
    assert "front from its back" in output and "no elevation" in output


def test_info_describes_and_draws_an_array(tmp_path):
    result = CliRunner().invoke(main, ["info", MODEL, "--plot", "a.png"], catch_exceptions=False)
    assert "4, 64 mm across" in result.output
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    model = load_model(MODEL)
    assert burst_posteriors(model, model.measurements).argmax(axis=1).tolist() == [*range(72)]
