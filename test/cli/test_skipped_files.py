from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization.cli.main import main
from testbed.recordings import RATE, talker

STRAYS = ("left_60.mp3", ".right_60.wav", "day2", "gone.wav")


def skipped(line):
    output = CliRunner().invoke(main, line.split(), catch_exceptions=False).output
    notes = [line for line in output.splitlines() if "Skipped in" in line]
    return sorted(name for note in notes for name in note.rpartition("): ")[2].split(", "))


@pytest.fixture(autouse=True)
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("takes/day2").mkdir(parents=True)
    soundfile.write("takes/left_30.wav", talker(30).samples, RATE)
    Path("takes/left_60.mp3").touch()
    Path("takes/.right_60.wav").touch()
    Path("takes/gone.wav").symlink_to("nowhere")
    Path("s.yaml").write_text("duration_s: 1\nhead: takes\n")
    Path("a.sofa").touch()
    return Path("takes")


@pytest.mark.parametrize(
    "line",
    [
        "calibrate takes -o m.npz",
        "train takes -o m.npz",
        "train a.sofa --speech takes -o m.npz",
        "evaluate takes -m kemar",
        "evaluate takes -m kemar --azimuth 30",
        "simulate s.yaml -o a.wav",
    ],
)
def test_every_reader_of_folders_names_what_it_skips(line):
    assert skipped(line) == sorted(STRAYS)


def test_a_folder_with_nothing_readable_names_what_it_has(takes):
    (takes / "left_30.wav").unlink()
    assert skipped("calibrate takes -o m.npz") == sorted(STRAYS)


def test_files_that_a_table_does_not_list_are_named(takes):
    for name in ("day2/a.wav", "day2/b.wav", "background.wav"):
        soundfile.write(takes / name, talker(30).samples, RATE)
    (takes / "labels.csv").write_text("file,azimuth_deg\nday2/a.wav,30\n")
    unread = {*STRAYS, "day2/b.wav", "left_30.wav"} - {"day2"}
    assert skipped("calibrate takes -o m.npz") == sorted(unread)
    assert skipped("evaluate takes -m kemar") == sorted({*unread, "background.wav"})


def test_a_repeated_impulse_response_is_named(takes):
    (takes / "left_30_take2.wav").touch()
    assert "left_30_take2.wav" in skipped("train takes -o m.npz")


def test_audio_in_a_bags_folder_is_named(tmp_path):
    bag = talker(30).write_bag(tmp_path / "bag")
    assert skipped("localize bag -m kemar") == []
    (bag / "left_30.wav").touch()
    assert skipped("evaluate bag -m kemar") == ["left_30.wav"]
