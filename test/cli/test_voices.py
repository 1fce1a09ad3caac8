"""`binaural localize`: speech or not, and the talkers' voices as files."""

import csv
import io
import json
import os
import select
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy.signal import correlate, resample_poly

from binaural_localization.audio.file import read_audio
from binaural_localization.audio.pcm import to_int16
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from binaural_localization.io.array_file import read_array
from binaural_localization.shipped import shipped_path
from binaural_localization.voices import silero
from testbed.disk import contents
from testbed.recordings import EPOCH, LEAD_IN, RATE, talker
from testbed.sounds import array_talker

ARRAY = ["--model", "array:respeaker_usb"]
needs_silero = pytest.mark.skipif(
    silero.open_speech_model(silero.AUTO)[0] is None, reason=f"needs: {silero.INSTALL}"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def localize(path, *options, status=0):
    arguments = ["localize", path, "--model", "kemar", *map(str, options)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def save(samples, rate=RATE):
    soundfile.write("in.wav", samples, rate, "FLOAT")
    return "in.wav"


def likeness(one, other):
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def turns(name="turns"):
    return list(csv.DictReader(Path(name, "talkers.csv").read_text().splitlines()))


@cache
def ahead():
    """Cut off in the middle of a word, and of a block."""
    samples = talker(0, 3).samples
    loud = np.convolve(samples[:, 0] ** 2, np.ones(900), "valid")[2 * RATE + 200 :: 640].argmax()
    return samples[: 2 * RATE + 200 + 640 * loud + 900]


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_the_voice_is_lined_up_with_the_input_to_its_last_sample(rate):
    samples = resample_poly(ahead(), rate, RATE)
    assert localize(save(samples, rate), "--voice", "voice.wav") == localize("in.wav")
    voice, voice_rate = soundfile.read("voice.wav")
    assert (voice.shape, voice_rate) == ((len(samples),), rate)
    assert correlate(voice, samples[:, 0]).argmax() == len(samples) - 1
    for part in (slice(round(LEAD_IN * rate), round(0.75 * rate)), slice(-rate // 100, None)):
        assert likeness(voice[part], samples[part, 0]) > 0.95


def test_a_bags_gap_is_silence_in_the_voice_and_costs_no_more():
    samples, lost = ahead(), slice(20_000, 23_000)
    with BagWriter("bag") as bag:
        for first in range(0, len(samples), 500):
            if not lost.start <= first < lost.stop:
                bag.audio(samples[first : first + 500], RATE, EPOCH + first / RATE)
    localize("bag", "--voice", "voice.wav")
    voice = soundfile.read("voice.wav")[0]
    assert len(voice) == len(samples)
    assert np.std(voice[lost]) < 0.03 * np.std(voice)
    for part in (slice(lost.start - 300, lost.start), slice(lost.stop, None)):
        assert likeness(voice[part], samples[part, 0]) > 0.9


def test_a_change_of_rate_is_refused_and_leaves_no_file(folder):
    with BagWriter("bag") as bag:
        bag.audio(ahead()[:RATE], RATE, EPOCH)
        bag.audio(ahead()[:RATE], RATE // 2, EPOCH + 1)
    before = contents(folder)
    assert "rate changes" in localize("bag", "--voice", "v.wav", "--talkers", "turns", status=1)
    assert contents(folder) == before


def test_the_voice_goes_down_a_pipe_with_nothing_else():
    localize(save(ahead()), "--voice", "voice.wav")
    command = [sys.executable, "-m", "binaural_localization", "localize", Path("in.wav").resolve()]
    piped = subprocess.check_output(
        [*command, "-m", "kemar", "--voice", "-"], cwd=Path(__file__).parents[2]
    )
    assert np.array_equal(soundfile.read(io.BytesIO(piped))[0], soundfile.read("voice.wav")[0])
    assert "to itself" in localize("in.wav", "--voice", "-", "--json", status=2)


def test_a_live_input_is_written_as_it_comes_and_ctrl_c_keeps_it():
    command = [
        sys.executable,
        "-m",
        "binaural_localization",
        "localize",
        "/dev/stdin",
        "-m",
        "kemar",
    ]
    options = f"--sample-rate {RATE} --channels 2 --json --voice voice.wav --talkers turns"
    with subprocess.Popen(
        [*command, *options.split()],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        process.stdin.write(to_int16(talker().samples).tobytes())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        while json.loads(process.stdout.readline())["time"] < 1.79:
            pass
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert soundfile.info("voice.wav").duration > 1.7
    assert soundfile.info(Path("turns", turns()[0]["file"])).duration > 1.2


def speaker(name, azimuth_deg, start, end):
    speech = read_audio(shipped_path("config", "demo", f"{name}.ogg"))[0][:, 0]
    speech = speech[np.argmax(np.abs(speech) > 0.1 * speech.max()) :][: round((end - start) * RATE)]
    sound = np.zeros(6 * RATE)
    sound[round((start - 0.4) * RATE) :][: len(speech)] = speech / speech.std()
    return array_talker(
        read_array("respeaker_usb").positions, azimuth_deg, 0, 6, RATE, int(start), sound
    )


def test_two_who_overlap_each_get_their_own_file_from_the_first_word():
    alone = speaker("reader", 60, 0.6, 4), speaker("cards", -100, 2, 5)
    localize(save(sum(alone)), *ARRAY, "--talkers", "turns")
    rows = turns()
    assert [float(row["azimuth_deg"]) for row in rows] == pytest.approx([60, -100], abs=5)
    assert {one.name for one in Path("turns").iterdir()} == {
        "talkers.csv",
        *(row["file"] for row in rows),
    }
    for row, own, other, onset in zip(rows, alone, alone[::-1], (0.6, 2), strict=True):
        assert float(row["start_s"]) == pytest.approx(onset, abs=0.4)
        start = round(float(row["file_start_s"]) * RATE)
        voice = np.pad(soundfile.read(Path("turns", row["file"]))[0], (start, 0))
        assert start <= onset * RATE
        both, first = (
            slice(2 * RATE, 4 * RATE),
            slice(round(onset * RATE), round((onset + 0.2) * RATE)),
        )
        assert max(likeness(voice[both], one) for one in own[both].T) > 0.85
        assert max(likeness(voice[both], one) for one in other[both].T) < 0.35
        assert max(likeness(voice[first], one) for one in own[first].T) > 0.6


def test_the_turns_of_one_who_walks_join_up_without_a_word_twice():
    samples = talker(0, 4, 40).samples
    localize(save(samples), "--talkers", "turns", "--front-only")
    rows = [row for row in turns() if row["id"] == "1"]
    starts = [round(float(row["file_start_s"]) * RATE) for row in rows]
    lengths = [soundfile.info(Path("turns", row["file"])).frames for row in rows]
    assert len(rows) > 1 and np.diff(starts).tolist() == lengths[:-1]


def test_voices_never_take_the_place_of_what_the_user_has(folder):
    localize(save(ahead()), "--talkers", "turns")
    Path("empty").mkdir()
    before = contents(folder)
    assert "not empty" in localize("in.wav", "--talkers", "turns", status=1)
    assert "is a file" in localize("in.wav", "--talkers", "in.wav", status=1)
    assert "overwrite" in localize("in.wav", "--voice", "in.wav", status=1)
    assert "elsewhere" in localize(
        "in.wav", "--talkers", "empty", "--csv", "empty/talkers.csv", status=1
    )
    assert "ends in .wav" in localize("in.wav", "--voice", "voice.flac", status=2)
    assert contents(folder) == before


@needs_silero
def test_a_sound_that_is_not_speech_is_reported_as_such():
    hiss = np.random.default_rng(0).normal(size=3 * RATE) * (np.arange(3 * RATE) % 6000 < 3000)
    noise = array_talker(read_array("respeaker_usb").positions, -40, 0, 3, RATE, sound=hiss)
    save(np.concatenate([speaker("reader", 60, 0.6, 3)[: 4 * RATE], noise]))
    heading, speech, other = localize("in.wav", *ARRAY, "--talkers", "turns").splitlines()
    assert "Speech" in heading and other.endswith("not speech") and float(speech.split()[-1]) > 0.8
    assert [row["file"].split("_")[1] for row in turns()] == ["talker", "other"]
    assert "peech" not in localize("in.wav", *ARRAY, "--speech-model", "none")


@needs_silero
def test_a_bad_speech_model_is_refused():
    assert "is not Silero VAD" in localize(save(ahead()), "--speech-model", "in.wav", status=1)


def test_a_missing_speech_model_is_said_once_on_stderr(folder):
    (folder / "onnxruntime.py").write_text("raise ImportError")
    for name in ("left_1.wav", "left_2.wav"):
        soundfile.write(name, ahead(), RATE)
    command = [
        sys.executable,
        "-m",
        "binaural_localization",
        "evaluate",
        "left_1.wav",
        "left_2.wav",
    ]
    result = subprocess.run(
        [*command, "--azimuth", "0", "-m", "kemar"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])},
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stderr.count(silero.INSTALL) == 1 and "peech" not in result.stdout
