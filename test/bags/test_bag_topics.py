"""Which topics of a bag are read, and how they are joined and thinned."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from binaural_localization import BinauralError
from binaural_localization.audio import messages as types
from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.encoding import encode_audio, encode_info
from binaural_localization.audio.recording import Kind
from binaural_localization.bags.reader import Bag
from binaural_localization.bags.thinning import Thinning
from binaural_localization.bags.writer import BagWriter
from binaural_localization.io.recording import open_recording
from testbed.bags import CHUNKS, SAMPLES, assert_whole, read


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
