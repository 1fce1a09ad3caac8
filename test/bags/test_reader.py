"""Every way in which a bag is stored, split or damaged."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from binaural_localization import BinauralError
from binaural_localization.audio import messages as types
from binaural_localization.audio.recording import Kind
from binaural_localization.bags.files import bag_files
from binaural_localization.bags.reader import Bag
from binaural_localization.bags.salvage import scan_ros1
from binaural_localization.bags.writer import BagWriter
from binaural_localization.io.recording import open_recording
from testbed.bags import CHUNKS, SAMPLES, assert_whole, read, write


def write_ros1(path, compression=None):
    """As ROS 1's NAOqi driver does, whose field is spelt channelMap."""
    store = get_typestore(Stores.ROS1_NOETIC)
    fields = "Header header\nuint16 frequency\nuint8[] channelMap\nint16[] data"
    store.register(get_types_from_msg(fields, types.AUDIO_BUFFER))
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 50_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        topic = writer.add_connection("/nao/audio", types.AUDIO_BUFFER, typestore=store)
        for number, chunk in enumerate(CHUNKS):
            stamp = store.types["builtin_interfaces/msg/Time"](100, 0)
            header = store.types["std_msgs/msg/Header"](number, stamp, "")
            channel_map = np.array([0, 2], np.uint8)
            message = store.types[types.AUDIO_BUFFER](header, 16_000, channel_map, chunk.ravel())
            writer.write(topic, 10**11 + number, store.serialize_ros1(message, types.AUDIO_BUFFER))
    return path


def assert_cut_leaves_its_start(file, share):
    file.write_bytes(file.read_bytes()[: round(share * file.stat().st_size)])
    samples, notes = read(file)
    assert len(samples) > (share - 0.3) * len(SAMPLES)
    np.testing.assert_array_equal(samples, SAMPLES[: len(samples)])
    assert "truncated" in notes
    assert f"ends after {len(samples) / 16_000:.2f} s" in notes


STORAGES = [
    *((storage, mode) for storage in ("mcap", "sqlite3") for mode in ("NONE", "FILE", "MESSAGE")),
    ("mcap", "STORAGE"),
]


@pytest.mark.parametrize(("storage", "mode"), STORAGES)
def test_a_folder_or_its_file_in_every_storage(tmp_path, storage, mode):
    folder = write(tmp_path / "my bäg", storage=storage, mode=mode)
    folder = folder.rename(tmp_path / "take #2, 50%25?")
    for path in (folder, folder / "metadata.yaml", *bag_files(folder)):
        assert_whole(path)
    (folder / "metadata.yaml").unlink()
    assert_whole(folder)


@pytest.mark.parametrize("share", [0.4, 0.9])
@pytest.mark.parametrize(("storage", "mode"), STORAGES)
def test_a_truncated_bag_yields_its_start_and_says_where_it_ends(tmp_path, storage, mode, share):
    (file,) = bag_files(write(tmp_path / "bag", storage=storage, mode=mode))
    assert_cut_leaves_its_start(file, share)


def test_a_database_cut_before_its_inner_pages_is_read_and_left_as_it_is(tmp_path):
    chunks = np.tile(CHUNKS, (4, 1, 1))
    (file,) = bag_files(write(tmp_path / "bag", storage="sqlite3", chunks=chunks))
    file.write_bytes(start := file.read_bytes()[: file.stat().st_size // 4 - 1000])
    samples, _ = read(file)
    assert len(samples) > 0.9 * len(SAMPLES)
    np.testing.assert_array_equal(samples, SAMPLES[: len(samples)])
    assert file.read_bytes() == start


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_ros1_bags_whole_and_truncated(tmp_path, compression):
    file = write_ros1(tmp_path / "old.bag", compression)
    assert_whole(file)
    assert_cut_leaves_its_start(file, 0.6)


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mcap.zstd"])
@pytest.mark.parametrize("content", [b"", b"not a bag", b"\x89MCAP0\r\n" + b"\xff" * 99])
def test_a_file_that_is_no_bag(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BinauralError, match="not a bag"):
        read(tmp_path / name)


def test_split_files_are_read_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "split").mkdir()
    for number, part in enumerate(np.array_split(CHUNKS, 12)):
        (file,) = bag_files(write(tmp_path / f"run_{number}", chunks=part))
        file.rename(tmp_path / "split" / file.name)
    assert_whole(tmp_path / "split")
    listing = {"relative_file_paths": [f"run_{number}.mcap" for number in range(13)]}
    metadata = json.dumps({"rosbag2_bagfile_information": listing})
    (tmp_path / "split" / "metadata.yaml").write_text(metadata)
    assert "1 file(s) missing" in read(tmp_path / "split")[1]


@pytest.mark.parametrize(
    "pattern", ["{0}_run_2_2026_06_01-10_{0:02}_00.mcap", "run_2026-06-01-10-{0:02}-00_{0}.mcap"]
)
def test_split_files_with_times_in_their_names_are_one_bag_unless_a_number_repeats(
    tmp_path, pattern
):
    (split := tmp_path / "split").mkdir()
    for number, part in enumerate(np.array_split(CHUNKS, 12)):
        (file,) = bag_files(write(tmp_path / str(number), chunks=part))
        file.rename(split / pattern.format(number))
    assert_whole(split)
    shutil.copy(split / pattern.format(0), split / pattern.format(0).replace("2026", "2027"))
    with pytest.raises(BinauralError, match="not one bag"):
        read(split)


def test_joint_states_as_rclpy_serializes_them_are_read_and_broken_ones_counted(tmp_path):
    serialize = pytest.importorskip("rclpy.serialization").serialize_message
    from sensor_msgs.msg import JointState

    whole = [serialize(JointState(name=["j" * size], position=[0.5])) for size in range(1, 10)]
    with BagWriter(tmp_path / "bag") as bag:
        bag.joint_state(1, {"j": 0.5})
        for number, data in enumerate([*whole, whole[0][:30], b"junk"]):
            bag.writer.write(bag.writer.connections[0], (2 + number) * 10**9, data)
        bag.audio(CHUNKS[0], 16_000, 20)
    with open_recording(tmp_path / "bag") as recording:
        states = [one.message for one in recording.events() if one.kind is Kind.JOINTS]
    assert [one.position.tolist() for one in states] == [[0.5]] * 10
    assert "2 message(s) on /joint_states" in recording.notes[0]


def test_messages_still_in_a_write_ahead_log_are_read(tmp_path):
    (whole,) = bag_files(write(tmp_path / "whole", storage="sqlite3"))
    (begun,) = bag_files(write(tmp_path / "begun", storage="sqlite3", chunks=CHUNKS[:50]))
    with closing(sqlite3.connect(begun)) as database:
        database.execute("ATTACH ? AS whole", [str(whole)])
        database.executescript("PRAGMA main.journal_mode=WAL")
        database.executescript("INSERT OR IGNORE INTO messages SELECT * FROM whole.messages")
        killed = shutil.copytree(begun.parent, tmp_path / "killed")
    assert_whole(killed)


@pytest.mark.parametrize("audio_type", types.CODECS)
def test_every_type_with_and_without_embedded_definitions(tmp_path, audio_type):
    folder = write(tmp_path / "bag", audio_type, "sqlite3")
    assert_whole(folder)
    with closing(sqlite3.connect(folder / "bag.db3")) as database:  # As Humble writes it.
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    assert_whole(folder)


def test_a_time_that_was_zeroed_just_before_damage_does_not_restart_the_bag(tmp_path):
    with BagWriter(tmp_path / "bag", storage="sqlite3") as bag:
        for second in range(8, 208):
            bag.joint_state(second, {"yaw": 0.0})
    (file,) = bag_files(tmp_path / "bag")
    content = bytearray(file.read_bytes())
    # The index has a header of three bytes before each time, and the next entry before that.
    at = content.index(b"\3\5\1" + (108 * 10**9).to_bytes(6, "big")) + 3
    content[at : at + 6], content[at - 14 : at - 4] = bytes(6), bytes(10)
    file.write_bytes(content)
    with Bag(file) as bag:
        times = [recorded for _, recorded, _ in islice(bag.records(bag.counts), 1000)]
        assert bag.damaged and len(set(times)) == len(times) >= 100


@pytest.mark.parametrize("filling", [b"\xff", b"\0"])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_damage_in_the_middle_is_passed_over_and_noted(tmp_path, storage, filling):
    chunks = np.tile(CHUNKS, (10, 1, 1))
    (file,) = bag_files(write(tmp_path / "bag", storage=storage, chunks=chunks))
    with file.open("r+b") as opened:
        opened.seek(file.stat().st_size // 4)
        opened.write(20_000 * filling)
    samples, notes = read(file)
    assert 0.6 < len(samples) / (10 * len(SAMPLES)) < 1
    np.testing.assert_array_equal(samples[-len(SAMPLES) :], SAMPLES)
    assert "damaged" in notes


def test_salvage_reads_a_real_bag_as_rosbags_does(data_dir):
    path = data_dir / "bags" / "julius_ros_wave.bag"
    with rosbag1.Reader(path) as reader, path.open("rb") as file:
        expected = [(one.topic, time, data) for one, time, data in reader.messages()]
        assert [(one.name, time, data) for one, time, data in scan_ros1(file)] == expected


def test_an_existing_bag_is_not_overwritten(tmp_path):
    with pytest.raises(BinauralError, match="exists already"):
        BagWriter(tmp_path)


def test_a_message_that_a_databases_cut_runs_through_is_left_out(tmp_path):
    chunks = CHUNKS.reshape(20, -1, 2)
    (file,) = bag_files(write(tmp_path / "bag", storage="sqlite3", chunks=chunks))
    whole = file.read_bytes()
    for end in range(len(whole) // 2 + 2000, len(whole) // 2 + 40_000, 4096):
        file.write_bytes(whole[:end])
        samples, _ = read(file)
        np.testing.assert_array_equal(samples, SAMPLES[: len(samples)])


def test_the_copy_that_a_player_unpacked_is_not_read_too(tmp_path):
    (packed,) = bag_files(write(tmp_path / "bag", mode="FILE"))
    (plain,) = bag_files(write(tmp_path / "plain"))
    plain.rename(packed.with_suffix(""))
    np.testing.assert_array_equal(read(tmp_path / "bag")[0], SAMPLES)
