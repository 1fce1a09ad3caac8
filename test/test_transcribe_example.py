"""examples/transcribe.py, on a simulated recording."""

import re
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from binaural_localization.cli.simulate import command as simulate

EXAMPLE = Path(__file__).parents[1] / "examples" / "transcribe.py"
SCENE = """
head: array:respeaker_usb
room: {rt60_s: 0.3, direct_to_reverberant_db: 10}
talkers:
  - {sound: commands, azimuth_deg: 130, start_s: 0.5, duration_s: 2}
  - {sound: cards, azimuth_deg: -40, start_s: 4, duration_s: 1}
sounds:
  - {sound: knocking, azimuth_deg: 40, start_s: 2.7, duration_s: 1}
"""


def test_each_talker_gets_their_words_and_direction_and_a_knock_gets_none(tmp_path, capsys):
    pytest.importorskip("pocketsphinx")
    pytest.importorskip("onnxruntime")
    scene, recording = tmp_path / "scene.yaml", tmp_path / "talk.wav"
    scene.write_text(SCENE)
    assert CliRunner().invoke(simulate, [str(scene), "-o", str(recording)]).exit_code == 0

    runpy.run_path(EXAMPLE)["main"](recording, "array:respeaker_usb")

    first, second = re.findall(r"talker (\d+) at +(-?\d+)°: (.*)", capsys.readouterr().out)
    assert first[0] != second[0]
    assert [int(first[1]), int(second[1])] == pytest.approx([130, -40], abs=5)
    assert "go forward" in first[2] and second[2] and "forward" not in second[2]
