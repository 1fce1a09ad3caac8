import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from binaural_localization import Status
from binaural_localization.audio.messages import AUDIO_DATA, CODECS
from binaural_localization.audio.pcm import to_int16
from binaural_localization.bags.writer import BagWriter
from binaural_localization.cli.main import main
from binaural_localization.simulation.scene_assets import read_head
from testbed.recordings import EPOCH, LEAD_IN, RATE, talker


def localize(path, *options, status=0):
    arguments = ["localize", str(path), "--model", "kemar", *map(str, options)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def estimates(path, *options):
    lines = localize(path, "--json", *options).splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def azimuths(path, *options):
    return [one["azimuth_deg"] for one in estimates(path, *options) if one["active"]]


def save(path, samples=None, **options):
    soundfile.write(path, talker().samples if samples is None else samples, RATE, **options)
    return path


def test_the_table_says_who_spoke_when_and_where(tmp_path):
    pause = talker().samples[: RATE // 2]
    samples = np.concatenate([talker(30).samples, pause, pause[::-1], talker(-60).samples])
    lines = localize(save(tmp_path / "two.wav", samples)).splitlines()
    rows = [line for line in lines if line.split()[0].isdigit()]
    first, second = ([float(cell) for cell in row.split()] for row in rows)
    assert first[1:3] == pytest.approx([LEAD_IN, 2], abs=0.5)
    assert second[1:3] == pytest.approx([3 + LEAD_IN, 5], abs=0.3)
    assert [first[3], second[3]] == pytest.approx([30, -60], abs=3)
    assert first[0] != second[0]


def test_claps_get_rows_and_a_steady_tone_the_reason(tmp_path):
    rng = np.random.default_rng(0)
    head = read_head("kemar", tmp_path).resampled(RATE)
    samples = rng.normal(0, 3e-4, (8 * RATE, 2))
    tone = samples + 0.1 * np.sin(0.4 * np.arange(len(samples))[:, None] + [0, 1])
    for number, degrees in enumerate([40, -60, 40, 0]):
        clap = rng.normal(0, 0.3, 480) * np.exp(-np.arange(480) / 80)
        ears = np.transpose([np.convolve(clap, ear) for ear in head.nearest(np.radians(degrees)).T])
        samples[RATE + 25_000 * number :][: len(ears)] += ears
    rows = localize(save(tmp_path / "claps.wav", samples), "--speech-model", "none").splitlines()[
        1:
    ]
    assert [float(row.split()[3]) for row in rows] == pytest.approx([40, -60, 40, 0], abs=5)
    assert "A tone" in localize(save(tmp_path / "tone.wav", tone))


def test_json_csv_and_plot_hold_every_estimate(tmp_path):
    path = save(tmp_path / "costs $5 or ^$6.wav")
    lines = estimates(path, "--csv", tmp_path / "out.csv", "--plot", tmp_path / "out.png")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [one["time"] for one in lines] == pytest.approx(0.04 * np.arange(1, 51))
    assert [float(row["azimuth_deg"]) for row in rows] == [one["azimuth_deg"] for one in lines]
    assert [row["active"] == "1" for row in rows] == [one["active"] for one in lines]
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("WAVEX", "PCM_24"),
        ("RF64", "PCM_16"),
        ("FLAC", "PCM_24"),
        ("OGG", "VORBIS"),
    ],
)
def test_audio_as_people_save_it(tmp_path, container, subtype):
    path = save(tmp_path / "prise de son, été.audio", format=container, subtype=subtype)
    clean = azimuths(save(tmp_path / "clean.wav"))
    assert np.median(azimuths(path)) == pytest.approx(np.median(clean), abs=1)


@pytest.mark.parametrize(
    ("name", "dtype", "scale"),
    [("S16LE", "<i2", 1), ("S32LE", "<i4", 2**16), ("F32BE", ">f4", 2**-15)],
)
def test_headerless_pcm_is_read_in_the_stated_format(tmp_path, name, dtype, scale):
    samples = to_int16(talker().samples)[:, [0, 1, 0]]
    samples[0] = -1  # As an MP3 begins.
    (raw := tmp_path / "mics.raw").write_bytes(
        (samples * float(scale)).astype(dtype).tobytes() + b"0"
    )
    stated = ["--sample-rate", RATE, "--channels", 3, "--sample-format", name]
    assert azimuths(raw, *stated) == azimuths(save(tmp_path / "a.wav", samples), *stated) != []
    assert "ends inside a frame" in localize(raw, *stated)
    assert "--sample-rate and --channels" in localize(raw, status=1)


def test_any_two_of_more_channels(tmp_path):
    left, right = talker().samples.T
    path = save(tmp_path / "four.wav", np.column_stack([left, right, 0 * left, left]))
    assert azimuths(path) == azimuths(path, "--ears", "3,1") == azimuths(save(tmp_path / "two.wav"))
    assert "Of 4 channels, 0 and 1" in localize(path)
    assert "channels 0 to 3" in localize(path, "--ears", "1,4", status=1)
    for wrong in ("1", "1,1", "0,1,", "0,-1", "0,1,2,3,4,5,6,7,8"):
        assert "two different channels" in localize(path, "--ears", wrong, status=2)


@pytest.mark.parametrize("audio_type", CODECS)
def test_every_message_type_gives_the_files_azimuths(tmp_path, audio_type):
    bag = talker().write_bag(tmp_path / "bag", audio_type)
    assert azimuths(bag) == pytest.approx(azimuths(save(tmp_path / "a.wav")), abs=0.2)
    assert estimates(bag)[-1]["stamp"] == pytest.approx(EPOCH + 2, abs=1e-5)


@pytest.mark.parametrize("rate", [8_000, 48_000])
def test_a_rate_that_the_bags_clock_contradicts_is_refused(tmp_path, rate):
    with BagWriter(tmp_path / "bag") as bag:
        for number, chunk in enumerate(np.split(to_int16(talker().samples), 50)):
            message = bag.build(AUDIO_DATA, data=chunk.ravel().view(np.uint8))
            bag.write("/audio", message, EPOCH + 0.04 * number)
    output = localize(tmp_path / "bag", "--json", "--sample-rate", rate, "--channels", 2, status=1)
    assert "about 16000 Hz" in output and "azimuth" not in output
    assert azimuths(tmp_path / "bag", "--sample-rate", RATE, "--channels", 2)


def test_a_higher_activity_threshold_hears_less(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, talker().samples.shape)
    path = save(tmp_path / "noisy.wav", talker().samples + noise)
    assert len(azimuths(path, "--activity-threshold", 30)) < len(azimuths(path))


def test_a_bags_mute_topic_is_obeyed(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/sound/mute", bag.build("std_msgs/msg/Bool", data=True), EPOCH)
        talker().record(bag)
    assert {one["status"] for one in estimates(tmp_path / "bag")} == {"muted"}


def test_the_robots_own_voice_is_not_a_talker(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.speaking(EPOCH, True)
        talker().record(bag)
    assert not azimuths(tmp_path / "bag")


def test_a_bags_neck_is_followed(tmp_path):
    bag = talker(20, 3, 30).write_bag(tmp_path / "bag")
    output = localize(bag)
    assert float(output.splitlines()[1].split()[3]) == pytest.approx(20, abs=3)
    assert "Following the joint head_yaw" in output
    assert not any(one["head_yaw_deg"] for one in estimates(bag, "--neck-joint", ""))
    assert "head_tilt, head_yaw" in localize(bag, "--neck-joint", "neck", status=1)


def test_a_bag_read_with_its_neck_reversed_says_so(tmp_path):
    bag = talker(20, 6, 30).write_bag(tmp_path / "bag")
    assert "--neck-reversed" not in localize(bag)
    assert "--neck-reversed" in localize(bag, "--neck-reversed")


@pytest.mark.parametrize(
    ("mixing", "fault"),
    [
        ([[0, 0], [0, 0]], Status.SILENCE),
        ([[1, 0], [0, 0]], Status.DEAD_RIGHT),
        ([[1, 1], [0, 0]], Status.MONO),
    ],
)
def test_a_channel_fault_is_reported_with_its_cause(tmp_path, mixing, fault):
    path = save(tmp_path / "faulty.wav", talker().samples @ mixing)
    assert not azimuths(path)
    assert fault.advice in localize(path)


def test_inverted_polarity_is_named_and_changes_no_azimuth(tmp_path):
    upright = save(tmp_path / "upright.wav", talker().samples)
    inverted = save(tmp_path / "inverted.wav", talker().samples * [1, -1])
    assert np.mean(azimuths(inverted)) == pytest.approx(np.mean(azimuths(upright)), abs=1)
    assert "polarity" in localize(inverted) and "polarity" not in localize(upright)


def test_mistakes_get_one_message_and_spoil_no_file(tmp_path):
    (kept := tmp_path / "kept.csv").write_text("earlier results")
    mono = save(tmp_path / "mono.wav", talker().samples[:, 0])
    assert "is mono" in localize(mono, "--csv", kept, status=1)
    assert "not audio" in localize(kept, status=1)
    assert "not one bag" in localize(tmp_path, status=1)
    assert "40 ms" in localize(save(tmp_path / "short.wav", np.zeros((99, 2))), status=1)
    assert "overwrite" in localize(mono, "--csv", mono, status=1)
    assert "does not exist" in localize(mono, "--plot", tmp_path / "no" / "a.png", status=2)
    assert kept.read_text() == "earlier results"


def test_a_file_needs_none_of_the_slow_imports(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "binaural_localization", "localize"]
    result = subprocess.run(
        [*command, save(tmp_path / "a.wav"), "--model", "kemar"],
        capture_output=True,
        text=True,
        check=True,
        cwd=Path(__file__).parents[2],
    )
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "soundfile" in imported
    assert not imported & {"scipy.signal", "matplotlib", "h5py", "rosbags", "rich", "rclpy"}


def test_an_output_never_replaces_a_file_of_the_bag(tmp_path):
    bag = talker().write_bag(tmp_path / "bag", next(iter(CODECS)))
    before = {file: file.read_bytes() for file in bag.iterdir()}
    assert len(before) > 1
    for file in before:
        assert "overwrite" in localize(bag, "--csv", file, status=1)
    assert {file: file.read_bytes() for file in bag.iterdir()} == before
