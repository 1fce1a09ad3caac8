"""Other packages' audio messages, live and in their real generated types."""

import importlib.util
import math
import sys
import time
from array import array

import numpy as np
import pytest
from std_msgs.msg import Float32, Int16MultiArray

from binaural_localization import Localizer, load_model
from binaural_localization.audio.pcm import to_int16
from testbed.driver import KINDS, RATE
from testbed.graph import figures
from testbed.sounds import MODEL, talker

AZIMUTH_DEG = 25


def start_driver(ros, kind, environment):
    command = [sys.executable, "-m", "testbed.driver", kind, str(AZIMUTH_DEG), "--ros-args"]
    return ros.run([*command, "-r", f"__ns:={ros.namespace}/driver"], environment)


def assert_same_as_offline(ros, azimuths):
    ros.wait_for(lambda: len(azimuths) >= 25)
    offline = Localizer(load_model(MODEL), RATE).process(talker(AZIMUTH_DEG, 4, RATE))
    expected = math.degrees(np.median([one.azimuth for one in offline if one.active]))
    assert expected == pytest.approx(AZIMUTH_DEG, abs=2)
    live = math.degrees(np.median([one.data for one in azimuths]))
    assert live == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mp3"])
def test_each_drivers_messages_give_the_same_azimuth(ros, foreign_messages, kind):
    environment = foreign_messages(KINDS[kind])
    azimuths = ros.listen("sound/azimuth", Float32)
    start_driver(ros, kind, environment)
    ros.start("localizer", "-r", "audio:=driver/audio", model=MODEL, environment=environment)
    assert_same_as_offline(ros, azimuths)


def test_a_mono_topic_for_each_microphone_gives_the_same_azimuth(ros):
    azimuths = ros.listen("sound/azimuth", Float32)
    ros.start("localizer", model=MODEL, channel_topics=["one", "three"], sample_rate=RATE)
    ros.diagnosis("localizer", f"Nobody publishes on {ros.namespace}/one")
    ears = [ros.node.create_publisher(Int16MultiArray, name, 10) for name in ("one", "three")]
    ros.wait_for(lambda: all(ear.get_subscription_count() for ear in ears))
    began = time.monotonic()
    for number, chunk in enumerate(np.split(to_int16(talker(AZIMUTH_DEG, 4, RATE)), 50)):
        time.sleep(max(0, began + 0.08 * number - time.monotonic()))
        for ear, samples in list(zip(ears, chunk.T, strict=True))[number in (0, 20) :]:
            ear.publish(Int16MultiArray(data=array("h", samples.tobytes())))
    assert_same_as_offline(ros, azimuths)


def test_mp3_is_refused_with_the_drivers_setting(ros, foreign_messages):
    environment = foreign_messages("ros-drivers")
    start_driver(ros, "mp3", environment)
    ros.start("localizer", "-r", "audio:=driver/audio", model="kemar", environment=environment)
    ros.diagnosis("localizer", "format:=wave channels:=2")


def test_a_type_that_is_not_installed_is_named(ros, foreign_messages):
    if importlib.util.find_spec("naoqi_bridge_msgs"):
        pytest.skip("naoqi_bridge_msgs is installed")
    start_driver(ros, "naoqi", foreign_messages("naoqi"))
    ros.start("localizer", "-r", "audio:=driver/audio", model="kemar")
    ros.diagnosis("localizer", "AudioBuffer, which is not installed")


@pytest.mark.parametrize(
    ("package", "type_name"), [("ros-drivers", "AudioDataStamped"), ("mgonzs13", "AudioStamped")]
)
def test_capture_publishes_the_best_type_that_is_installed(
    ros, foreign_messages, sound_server, package, type_name
):
    environment = foreign_messages(package)
    azimuths = ros.listen("sound/azimuth", Float32)
    ros.start("audio_capture", device="fakemic", environment=environment)
    ros.start("localizer", model=MODEL, environment=environment)
    status = ros.diagnosis("localizer", "digital silence")
    assert figures(status)["audio type"] == f"audio_common_msgs/msg/{type_name}"
    sound_server.play(talker(AZIMUTH_DEG, 4, RATE), repeats=10)
    assert_same_as_offline(ros, azimuths)
