import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization.cli.main import main
from binaural_localization.shipped import shipped_path
from testbed.disk import contents, file_size_limit
from testbed.recordings import RATE, talker

SCENE = "duration_s: {}\ntalkers: [{{sound: reader, azimuth_deg: {}}}]\n"
TRUTH = "start_s,end_s,azimuth_deg\n0.5,2,30\n"
COMMAND = [sys.executable, "-m", "binaural_localization"]


def run(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    return result.exit_code, result.output


def start(line, **streams):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([*COMMAND, *line.split()], env=environment, **streams)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("talk.wav", talker(30).samples, RATE)
    Path("talk.truth.csv").write_text(TRUTH)
    Path("s.yaml").write_text(SCENE.format(1, 50))
    shutil.copy(shipped_path("models", "kemar.npz"), "m.npz")
    Path("takes/more").mkdir(parents=True)
    shutil.copy("talk.wav", "takes/more/a.wav")
    Path("takes/Labels.csv").write_text("file,azimuth_deg\nmore/a.wav,30\n")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "localize talk.wav -m m.npz --csv m.npz",
        "localize talk.wav -m m.npz --plot model.png",
        "localize talk.wav -m m.npz --csv talk.truth.csv",
        "localize talk.wav -m m.npz --csv a.png --plot takes/../a.png",
        "localize bag/metadata.yaml -m m.npz --csv bag/bag.mcap",
        "localize bag/bag.mcap -m m.npz --csv bag/metadata.yaml",
        "evaluate talk.wav -m kemar -m m.npz --report m.npz",
        "evaluate talk.wav -m m.npz --csv talk.truth.csv",
        "evaluate bag -m m.npz --truth talk.truth.csv --csv talk.truth.csv",
        "evaluate takes -m m.npz --csv takes/Labels.csv",
        "evaluate takes -m m.npz --report takes/more/a.wav",
        "evaluate . -m m.npz --azimuth 0 --report bag/bag.mcap",
        "info m.npz --plot model.png",
        "demo -m m.npz --plot model.png",
        "train takes -o take.npz",
        "calibrate takes -o take.npz",
        "simulate s.yaml -o model.wav --turn-head -m m.npz",
        "simulate s.yaml -o talk.flac",
        "simulate s.yaml -o talk.wav",
    ],
)
def test_an_output_never_takes_the_place_of_what_the_user_has(folder, line):
    talker(30).write_bag(folder / "bag")
    Path("model.png").symlink_to("m.npz")
    os.link("m.npz", "model.wav")
    os.link("takes/more/a.wav", "take.npz")
    before = contents(folder)
    status, output = run(line)
    assert (status, "would overwrite" in output) == (1, True), output
    assert contents(folder) == before


def test_the_head_that_a_scene_names_is_an_input(folder):
    Path("head").mkdir()
    for degrees in (-90, 0, 90):
        soundfile.write(f"head/{degrees}.wav", [[0.5, 0.5]] + [[0, 0]] * 63, RATE)
    Path("s.yaml").write_text(SCENE.format(1, 0) + "head: head\n")
    assert "would overwrite the input" in run("simulate s.yaml -o head/90.wav")[1]


def test_scores_kept_in_the_input_folder_can_be_renewed():
    for _ in range(2):
        assert run("evaluate takes -m kemar --csv takes/scores.csv")[0] == 0


@pytest.mark.parametrize("name", ["new.wav", "new.FLAC"])
def test_simulating_again_renews_the_truth_unless_it_was_edited(name):
    truth = Path("new.truth.csv")
    for degrees in (50, -20):
        Path("s.yaml").write_text(SCENE.format(1, degrees))
        assert run(f"simulate s.yaml -o {name}")[0] == 0
        assert f",{degrees}.0," in truth.read_text()
    assert soundfile.info(name).frames == 16_000
    truth.write_bytes(edited := truth.read_bytes().replace(b"-20", b"-21"))
    assert "was edited" in run(f"simulate s.yaml -o {name}")[1]
    assert truth.read_bytes() == edited


def test_a_scene_and_its_sound_may_share_their_name_with_the_output():
    shutil.copy(shipped_path("config", "demo", "reader.ogg"), "s.ogg")
    Path("s.yaml").write_text(SCENE.format(1, 0).replace("reader", "s.ogg"))
    assert [run("simulate s.yaml -o s.wav")[0] for _ in range(2)] == [0, 0]


def test_a_plot_with_no_name_leaves_another_picture_alone():
    Path("model.png").write_text("mine")
    assert "Wrote model_2.png" in run("info kemar --plot")[1]
    assert Path("model.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "room"),
    [
        ("simulate s.yaml -o out.wav", 20_000),
        ("simulate s.yaml -o out.flac", 20_000),
        ("simulate s.yaml -o out", 20_000),
        ("localize talk.wav -m kemar --csv out.csv", 500),
        ("localize talk.wav -m kemar --csv old.csv --plot out.png", 10_000),
        ("evaluate talk.wav -m kemar --csv old.csv --report out.html", 10_000),
    ],
)
def test_without_room_the_file_is_named_and_nothing_changes(folder, line, room):
    import matplotlib.font_manager  # noqa: F401  It writes its cache on first import.

    Path("old.csv").write_text("old")
    before = contents(folder)
    with file_size_limit(room):
        status, output = run(line)
    assert (status, f"Cannot write {line.split()[-1]}: " in output) == (1, True), output
    assert contents(folder) == before


def test_a_flac_that_lacks_room_for_its_last_bytes_is_not_passed_as_whole():
    run("simulate s.yaml -o a.flac")
    with file_size_limit(Path("a.flac").stat().st_size - 10):
        assert "Cannot write b.flac" in run("simulate s.yaml -o b.flac")[1]


def test_a_full_standard_output_is_one_message():
    with Path("/dev/full").open("w") as full:
        process = start("localize talk.wav -m kemar --json", stdout=full, stderr=subprocess.PIPE)
    (line,) = process.communicate()[1].decode().splitlines()
    assert (process.returncode, "Cannot write the standard output" in line) == (1, True)


def test_dev_stdout_joins_what_else_goes_there():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert start("localize talk.wav -m kemar --csv /dev/stdout", stdout=log).wait() == 0
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[1][:5], lines[-2][:6]) == ("earlier", "time,", "Talker")


def test_sigterm_leaves_nothing_behind(folder):
    Path("s.yaml").write_text(SCENE.format(80_000, 0))
    before = contents(folder)
    process = start("simulate s.yaml -o long.wav")
    try:
        wait_until(lambda: any(folder.glob(".*/long.wav")))
    finally:
        process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM
    assert contents(folder) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_what_was_heard_from_a_pipe_is_kept_when_it_is_stopped(number):
    soundfile.write("long.wav", talker(30, 30).samples, RATE)
    rows = Path("live.csv")
    line = "localize /dev/stdin -m kemar --csv live.csv --plot live.png"
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with start(line, stdin=subprocess.PIPE) as process:
        signal.signal(signal.SIGINT, inherited)
        process.stdin.write(Path("long.wav").read_bytes()[:-1000])
        wait_until(lambda: rows.exists() and rows.read_text().count("\n") > 100)
        process.send_signal(number)
        if number == signal.SIGTERM:
            process.wait(30)  # Although the pipe is open and silent.
    assert rows.read_text().count("\n") > 100
    assert Path("live.png").exists() == (number == signal.SIGINT)
