"""`binaural listen` and `devices`, on a real PortAudio device."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

from binaural_localization import load_model
from binaural_localization.cli.main import main
from binaural_localization.io.array_file import read_array
from testbed.sounds import MODEL, array_talker, talker


def listen(*arguments, seconds=2):
    common = ["listen", "--model", MODEL, "--device", "fakemic", "--duration", str(seconds)]
    return CliRunner().invoke(main, [*common, *arguments])


def test_devices_lists_the_input(sound_server):
    result = CliRunner().invoke(main, ["devices"])
    assert result.exit_code == 0
    assert re.search(r"^fakemic +\d+ +\d+ +\d+$", result.output, re.M)


def test_a_talker_is_shown_on_the_side_of_the_chosen_ears(sound_server):
    load_model(MODEL)
    sound_server.play(talker(50, 5, sound_server.rate), channels=(3, 2), repeats=12)
    lines = listen("--ears", "3,2", "--json").output.splitlines()
    estimates = [json.loads(line) for line in lines if line.startswith("{")]
    heard = [one["azimuth_deg"] for one in estimates if one["active"]]
    assert len(heard) > 10 and np.median(heard) == pytest.approx(50, abs=3)

    shown = re.findall(r"([+-]\d+)°.*left ·+\|·+●·+ right", listen("--ears", "2,3").output)
    assert np.median([int(one) for one in shown]) == pytest.approx(-50, abs=3)


def test_silence_is_explained_once(sound_server):
    result = listen(seconds=1.5)
    assert result.exit_code == 0
    assert result.output.count("digital silence") == 1 and "°" not in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--device", "absent"], "No input matches 'absent'"), (["--ears", "0,60"], "[0, 60]")],
)
def test_a_wrong_device_or_channel_gets_one_message(sound_server, arguments, message):
    result = listen(*arguments)
    assert result.exit_code == 1
    assert message in result.output and len(result.output.splitlines()) == 1


def test_an_array_takes_its_own_channels_and_shows_the_height(sound_server):
    load_model("array:respeaker_usb")
    positions = read_array("respeaker_usb").positions
    sound_server.play(array_talker(positions, -120, 40, 5, sound_server.rate), range(4), repeats=6)
    refusal = listen("--model", "array:respeaker_usb")
    assert refusal.exit_code == 1 and "six-channel firmware" in refusal.output
    output = listen("--model", "array:respeaker_usb", "--ears", "0,1,2,3").output
    shown = np.array(re.findall(r"([+-]\d+)°.* (\d+)° up", output), int)
    assert np.median(shown, axis=0) == pytest.approx([-120, 40], abs=5)
