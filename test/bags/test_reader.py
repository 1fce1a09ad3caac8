import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from binaural_localization import BinauralError
from binaural_localization.audio import messages as types
from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.encoding import encode_audio, encode_info
from binaural_localization.audio.pcm import to_int16
from binaural_localization.audio.recording import Kind, ReadOptions
from binaural_localization.bags.files import bag_files
from binaural_localization.bags.reader import Bag
from binaural_localization.bags.salvage import scan_ros1
from binaural_localization.bags.thinning import Thinning
from binaural_localization.bags.writer import BagWriter
from binaural_localization.io.recording import open_recording

CHUNKS = np.random.default_rng(0).integers(-9000, 9000, (200, 640, 2)).astype(np.int16)
SAMPLES = CHUNKS.reshape(-1, 2)


def write(path, audio_type=types.AUDIO_DATA_STAMPED, storage="mcap", mode="NONE", chunks=CHUNKS):
    bag = BagWriter(path, audio_type, storage=storage)
    bag.writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with bag:
        for number, chunk in enumerate(chunks):
            bag.audio(chunk, 16_000, 100 + 0.04 * number)
    return path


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


def read(path, **options):
    with open_recording(path, ReadOptions(**options)) as recording:
        chunks = [one.message.samples for one in recording.events() if one.kind is Kind.AUDIO]
    return to_int16(np.concatenate(chunks)), " ".join(recording.notes)


def assert_whole(path, **options):
    samples, notes = read(path, **options)
    np.testing.assert_array_equal(samples, SAMPLES)
    assert not notes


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


def test_audio_commons_two_topics_with_late_info_beside_a_posterior(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for number, chunk in enumerate(CHUNKS):
            stamp = 100 + 0.04 * number
            for topic, kind in [("audio", types.AUDIO_DATA), ("stamped", types.AUDIO_DATA_STAMPED)]:
                message = encode_audio(kind, chunk, 16_000, stamp, build=bag.build)
                bag.write(f"/robot/audio/{topic}", message, stamp)
        bag.write("/robot/audio/audio_info", encode_info(chunk, 16_000, build=bag.build), 200)
        posterior = encode_audio(types.FLOAT32_ARRAY, chunk, 16_000, 1, build=bag.build)
        posterior.layout.dim = []
        bag.write("/robot/sound/posterior", posterior, 200)
        bag.joint_state(200, {"head_yaw": 0.0})
    with open_recording(tmp_path / "bag") as recording:
        assert recording.topics == {
            Kind.AUDIO: "/robot/audio/stamped",
            Kind.JOINTS: "/joint_states",
        }
    assert_whole(tmp_path / "bag")


def test_of_two_microphones_the_user_chooses_one(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for topic, samples in [("/head", SAMPLES), ("/chest", CHUNKS[0])]:
            message = encode_audio(types.INT16_ARRAY, samples, 16_000, 1, build=bag.build)
            bag.write(topic, message, 1)
    with pytest.raises(BinauralError, match=r"/chest, /head.*--topic"):
        read(tmp_path / "bag")
    assert_whole(tmp_path / "bag", audio_topic="head")


@pytest.mark.parametrize("late", [1e-4, 0.015])
def test_mono_topics_are_joined_whatever_each_of_them_lost(tmp_path, late):
    with BagWriter(tmp_path / "bag") as bag:
        for number, chunk in enumerate(CHUNKS):
            for ear in {0: [1], 50: [0], 90: [1]}.get(number, [0, 1]):
                message = bag.build(types.AUDIO_DATA, data=chunk[:, ear].copy().view(np.uint8))
                bag.write(f"/audio/channel{ear}", message, 1 + 0.04 * number + late * ear)
        bag.write("/audio/stopped", message, 1)
    with pytest.raises(BinauralError, match="LEFT,RIGHT"):
        read(tmp_path / "bag")
    samples, _ = read(
        tmp_path / "bag", audio_topic="audio/channel1, audio/channel0", sample_rate=16_000
    )
    np.testing.assert_array_equal(
        samples, np.delete(CHUNKS, [0, 50, 90], 0).reshape(-1, 2)[:, ::-1]
    )
    _, notes = read(
        tmp_path / "bag", audio_topic="audio/channel1,audio/stopped", sample_rate=16_000
    )
    assert "same time and length" in notes


def test_another_microphones_info_is_not_borrowed(tmp_path):
    with BagWriter(tmp_path / "bag", types.AUDIO_DATA) as bag:
        bag.audio(SAMPLES, 16_000, 1)
        bag.write("/head/audio", encode_audio(types.AUDIO_DATA, SAMPLES, 1, 1, build=bag.build), 9)
    with pytest.raises(BinauralError, match="unknown"):
        read(tmp_path / "bag", audio_topic="/head/audio")


@pytest.mark.parametrize("names", [["pan", "yaw"], [f"robot/pan_tilt_unit/head_{n}" for n in "12"]])
def test_fast_joint_states_are_thinned_for_each_publisher(tmp_path, names):
    with BagWriter(tmp_path / "bag") as bag:
        for step in range(800):
            for name in names:
                bag.joint_state(8 + step / 1000, {name: step / 7})
        bag.audio(CHUNKS[0], 16_000, 9)
    with open_recording(tmp_path / "bag") as recording:
        read = [one.message.name[0] for one in recording.events() if one.kind is Kind.JOINTS]
    assert read == names * 100


def test_a_publisher_without_positions_does_not_hide_one_with_them(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.joint_state(8, {"yaw": 0.5})
    with Bag(tmp_path / "bag") as bag:
        ((topic, recorded, data),) = bag.records(bag.counts)
        bare = replace(bag.deserialize(topic, data), position=np.zeros(0))
        bare_data = get_typestore(Stores.LATEST).serialize_cdr(bare, topic.type_name)
        keeps = Thinning(partial(bag.deserialize, topic)).keeps
        assert keeps(recorded, bytes(bare_data)) and keeps(recorded, data)
        assert not keeps(recorded, data)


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


def test_a_bag_without_audio_lists_its_topics(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.joint_state(1, {"head_yaw": 0.0})
    listing = re.escape("/joint_states  (sensor_msgs/msg/JointState, 1 messages)")
    with pytest.raises(BinauralError, match=listing):
        read(tmp_path / "bag")


def test_raw_audio_needs_its_format_stated_and_loses_only_damaged_messages(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for data in [*CHUNKS[:9], CHUNKS[0].ravel()[:7], CHUNKS[0, :0], *CHUNKS[9:]]:
            bag.write("/audio", bag.build(types.AUDIO_DATA, data=data.ravel().view(np.uint8)), 1)
    with pytest.raises(BinauralError, match="--sample-rate and --channels"):
        read(tmp_path / "bag")
    samples, notes = read(tmp_path / "bag", sample_rate=16_000, channels=2)
    np.testing.assert_array_equal(samples, SAMPLES)
    assert "1 of 202 audio messages were left out" in notes


def test_a_real_mono_bag_without_a_format_is_refused(data_dir):
    path = data_dir / "bags" / "julius_ros_wave.bag"
    with pytest.raises(BinauralError, match="unknown"):
        read(path, sample_rate=16_000)
    with pytest.raises(BinauralError, match="mono"):
        read(path, sample_rate=16_000, channels=1)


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


def test_of_several_topics_the_one_nearest_to_the_audio_is_taken(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        message = encode_audio(types.INT16_ARRAY, CHUNKS[0], 16_000, 1, build=bag.build)
        bag.write("/robot/head/audio", message, 1)
        for namespace in ("", "/robot", "/other"):
            bag.write(f"{namespace}/sound/mute", bag.build("std_msgs/msg/Bool", data=False), 1)
    with open_recording(tmp_path / "bag") as recording:
        assert recording.topics[Kind.MUTE] == "/robot/sound/mute"


def test_an_array_is_read_from_one_topic_or_from_one_for_each_channel(tmp_path):
    six = np.tile(CHUNKS[:5], 3) + np.arange(6, dtype=np.int16)
    with BagWriter(tmp_path / "bag") as bag:
        for number, chunk in enumerate(six):
            stamp = 100 + 0.04 * number
            bag.audio(chunk, 16_000, stamp)
            for channel, mono in enumerate(np.hsplit(chunk, 6)):
                message = encode_audio(types.INT16_ARRAY, mono, 16_000, stamp, build=bag.build)
                bag.write(f"/channel{channel}", message, stamp + 0.04)
    for topics in ("audio", ",".join(f"channel{channel}" for channel in range(6))):
        samples, _ = read(
            bag.writer.path, audio_topic=topics, microphones=Microphones(3, (4, 1, 2))
        )
        np.testing.assert_array_equal(samples, np.vstack(six)[:, [4, 1, 2]])


def test_the_localizers_own_voice_is_not_taken_for_microphones(tmp_path):
    with BagWriter(tmp_path / "bag", types.AUDIO_DATA_STAMPED) as bag:
        mono = SAMPLES[:, :1]
        for topic, samples in (("/audio", SAMPLES), ("/sound/voice", mono)):
            message = encode_audio(types.AUDIO_DATA_STAMPED, samples, 16_000, 100, build=bag.build)
            bag.write(topic, message, 108)
        bag.write("/info", encode_info(SAMPLES, 16_000, build=bag.build), 100)
        bag.write("/robot/sound/voice_info", encode_info(mono, 16_000, build=bag.build), 100)
    assert_whole(tmp_path / "bag")
