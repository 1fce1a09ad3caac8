import numpy as np
import pytest

from binaural_localization.audio.device_choice import InputDevice
from binaural_localization.cli.devices import suggestion
from binaural_localization.errors import BinauralError
from binaural_localization.io.array_file import read_array, shipped_arrays

THREE = "microphones:\n  - [0.032, 0, 0]\n  - [0, 0.032, 0]\n  - [-0.032, 0, 0.01]\n"


def read(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return read_array(str(tmp_path / "mine.yaml"))


def test_a_users_file_gives_positions_and_channels_in_its_order(tmp_path):
    array = read(tmp_path, "\ufeff" + THREE.replace("\n", "\r\n") + "channels: [3, 1, 2]\n")
    assert array.positions.tolist() == [[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0.01]]
    assert (array.name, array.channels, array.stream_channels) == ("mine", (3, 1, 2), 4)
    assert read(tmp_path, THREE).channels is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (THREE.replace("0.032", "32"), "line 2.*not millimetres"),
        (THREE.replace("0.032", "3.2"), "centimetres"),
        (THREE.replace("0.032", "0,032"), "decimal points"),
        (THREE.replace("0.032", "32 mm"), "line 2.*no unit"),
        (THREE.replace(", 0]", "]"), "z = 0"),
        (THREE + "  - [0.032, 0, 0]\n", "same place"),
        (THREE.replace("0.01", "nan"), "must be a number"),
        ("microphones: [[0, 0, 0]]", "lists 1. Give 2 to 8"),
        ("microphones:\n" + "".join(f"- [0.0{n}, 0, 0]\n" for n in range(9)), "lists 9"),
        (THREE + "channels: [1, 2]", "line 5.*2 entries for 3"),
        (THREE + "channels: [1, 2, 1]", "twice"),
        (THREE + "channels: [1, 2, -3]", "from 0 to 63"),
        (THREE + "channels: [1, 2, 3]\nstream_channels: 3", "at least 4"),
        (THREE.replace("microphones", "microphone"), "Use microphones"),
        ("channels: [0, 1]", "'microphones' must be set"),
    ],
)
def test_mistakes_are_named_with_their_fix(tmp_path, text, message):
    with pytest.raises(BinauralError, match=message):
        read(tmp_path, text)


def test_an_unknown_name_lists_the_shipped_arrays():
    with pytest.raises(BinauralError, match=r"array:respeaker_usb.*array:FILE"):
        read_array("respeaker")


@pytest.mark.parametrize("name", shipped_arrays())
def test_shipped_arrays_are_centred_and_name_their_channels(name):
    array = read_array(name.upper())
    assert np.abs(array.positions.mean(axis=0)).max() < 0.003 and len(array.channels) == 4


@pytest.mark.parametrize(
    ("name", "channels", "words"),
    [
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", 6, "-m array:respeaker_usb,"),
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", 1, "6-channel firmware"),
        ("reSpeaker XVF3800 4-Mic Array: USB Audio (hw:2,0)", 2, "use array:respeaker_xvf3800"),
        ("seeed-4mic-voicecard: - (hw:1,0)", 4, "-m array:respeaker_hat,"),
        ("USB Camera-B4.09.24.1: Audio (hw:1,0)", 4, "-m array:ps3_eye,"),
    ],
)
def test_a_known_device_is_given_its_array(name, channels, words):
    assert words in suggestion(InputDevice(0, name, channels, 16_000))
    assert not suggestion(InputDevice(0, "HDA Intel PCH: ALC269VC (hw:0,0)", channels, 16_000))
