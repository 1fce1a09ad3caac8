"""The localizer node's speech decision, its voice, and the robot's own."""

import importlib.util
import math
import sys

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Float32MultiArray
from visualization_msgs.msg import Marker, MarkerArray

from binaural_localization.audio.file import read_audio
from binaural_localization.audio.messages import FLOAT32_ARRAY, AudioDecoder
from binaural_localization.nodes.plumbing import talker_cloud
from binaural_localization.shipped import shipped_path
from binaural_localization.simulation import household
from binaural_localization.voices.silero import INSTALL
from testbed.driver import Driver
from testbed.feed import RATE, START, Feed
from testbed.graph import figures
from testbed.sounds import EARS, MODEL, array_talker, talker

LISTENER = """
import rclpy
from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from binaural_localization.nodes.plumbing.qos import LATCHED
rclpy.init()
node = rclpy.create_node("recognizer")
def first(kind, topic, qos):
    future = rclpy.Future()
    node.create_subscription(kind, topic, future.set_result, qos)
    rclpy.spin_until_future_complete(node, future)
    return future.result()
info = first(AudioInfo, "sound/voice_info", LATCHED)
voice = first(AudioDataStamped, "sound/voice", 1)
print(info.channels, info.sample_rate, info.sample_format, len(voice.audio.data))
"""


def heard(sound, azimuth_deg, seconds):
    return array_talker(EARS, azimuth_deg, 0, seconds, RATE, sound=sound / sound.std())


def reader():
    return read_audio(shipped_path("config", "demo", "reader.ogg"))[0][:, 0]


def test_a_person_and_music_are_each_shown_as_such(ros):
    if not importlib.util.find_spec("silero_vad"):
        pytest.skip("needs the speech model")
    clouds = ros.listen("sound/talkers", PointCloud2)
    markers = ros.listen("sound/markers", MarkerArray)
    feed = Feed(ros)
    feed.play(heard(household.music(np.random.default_rng(0), RATE), -40, 2))
    feed.play(heard(reader(), 40, 2))

    sources = talker_cloud.sources_in(clouds[-1])
    music, person = sorted(sources, key=lambda source: math.sin(source.azimuth))
    assert music.speech < 0.2 and person.speech > 0.8
    shown = {(one.ns, one.id): one for one in markers[-1].markers}
    assert shown["talkers", person.id].type == Marker.SPHERE
    assert shown["talkers", music.id].type == Marker.CUBE
    assert shown["ids", music.id].text == f"{music.id} (not speech)"
    assert "speech model" not in figures(ros.diagnosis("localizer"))


def test_with_no_speech_model_nothing_is_decided_and_nothing_said(ros, capfd):
    clouds = ros.listen("sound/talkers", PointCloud2)
    Feed(ros, speech_model="None").play(heard(reader(), 40, 2))
    assert [one.speech for one in talker_cloud.sources_in(clouds[-1])] == [None]
    assert INSTALL not in capfd.readouterr().err


def test_a_speech_model_that_does_not_load_is_said_once_and_hearing_goes_on(ros, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('broken')")
    localizer = ros.start("localizer", model=MODEL, environment={"PYTHONPATH": str(tmp_path)})
    ros.add(lambda **options: Driver("array", 25, **options))
    status = ros.diagnosis("localizer", "being heard")
    assert status.level == DiagnosticStatus.OK and INSTALL in figures(status)["speech model"]
    assert localizer.log.count(INSTALL) == 1


def test_the_voice_starts_with_its_first_subscriber_and_is_stamped_as_it_was_captured(ros):
    clouds = ros.listen("sound/talkers", PointCloud2)
    feed, sound = Feed(ros), heard(reader(), 0, 3)
    feed.play(sound[:RATE])
    messages = ros.listen("sound/voice", Float32MultiArray)
    feed.play(sound[RATE:])

    chunks = [AudioDecoder(mono=True).decode(FLOAT32_ARRAY, one, 0.0) for one in messages]
    assert len(chunks) == 50 and {chunk.sample_rate for chunk in chunks} == {RATE}
    first = round((chunks[0].stamp - START) * RATE)
    voice = np.concatenate([chunk.samples[:, 0] for chunk in chunks])
    assert np.corrcoef(voice, sound[first : first + len(voice), 0])[0, 1] > 0.97
    assert len({one.id for cloud in clouds for one in talker_cloud.sources_in(cloud)}) == 1


def test_the_voices_format_is_there_before_anyone_subscribes(ros, foreign_messages):
    environment = foreign_messages("ros-drivers")
    ros.start("localizer", model=MODEL, environment=environment)
    ros.add(lambda **options: Driver("array", 25, **options))
    command = [sys.executable, "-c", LISTENER, "--ros-args", "-r", f"__ns:={ros.namespace}"]
    listener = ros.run(command, environment)
    ros.wait_for(lambda: listener.popen.poll() is not None)
    assert "1 48000 S16LE 3840" in listener.log


def test_the_robots_own_voice_is_ignored_until_its_echo_is_over_or_its_speaker_is_gone(ros):
    feed = Feed(ros, speaking_tail_s=0.6)
    speaking, own = ros.publisher("sound/speaking", Bool), talker(-60, 6, RATE)

    def say(flag):
        speaking.publish(Bool(data=flag))
        ros.settle()

    say(True)
    feed.play(own[: 2 * RATE])
    say(False)
    feed.play(own[2 * RATE : 3 * RATE])
    assert not feed.degrees(0, 2.6) and feed.degrees(2.6, 3)

    say(True)
    feed.play(own[3 * RATE : 5 * RATE] + talker(30, 2, RATE, seed=1) / 2)
    assert np.sin(np.radians(feed.degrees(4.5, 5))).mean() == pytest.approx(0.5, abs=0.1)
    ros.node.destroy_publisher(speaking)
    ros.spin(0.5)
    feed.play(talker(-60, 2, RATE))
    assert math.sin(math.radians(feed.degrees(6, 7)[-1])) == pytest.approx(-0.87, abs=0.1)
