"""audio_capture on a real PortAudio device."""

import math
import signal
import time

import numpy as np
import pytest
from std_msgs.msg import Float32, Float32MultiArray

from binaural_localization.audio.messages import FLOAT32_ARRAY, AudioDecoder
from testbed.graph import figures
from testbed.sounds import MODEL, talker

RATE = 48_000


def start_capture(ros, **parameters):
    """The process, and a function that gives the chunks published so far."""
    messages = ros.listen("audio", Float32MultiArray)
    defaults = {"device": "fakem", "message_type": "Float32MultiArray", "sample_rate": RATE}
    process = ros.start("audio_capture", stamp_arrays=True, **defaults | parameters)
    return process, lambda: [AudioDecoder().decode(FLOAT32_ARRAY, one, 0.0) for one in messages]


def test_sound_in_the_device_comes_out_as_its_azimuth(ros, sound_server):
    azimuths = ros.listen("sound/azimuth", Float32)
    capture = ros.start("audio_capture", device="fakemic")
    localizer = ros.start("localizer", model=MODEL)
    ros.diagnosis("localizer", "digital silence")
    assert not azimuths
    sound_server.play(talker(40, 20, RATE))
    ros.wait_for(lambda: len(azimuths) >= 25)

    assert math.degrees(np.median([one.data for one in azimuths])) == pytest.approx(40, abs=3)
    assert (capture.stop(signal.SIGINT), localizer.stop(signal.SIGTERM)) == (0, 0)
    assert "Traceback" not in capture.log + localizer.log


def test_any_two_channels_arrive_bit_exact_and_stamped_at_capture(ros, sound_server):
    ramp = np.arange(30 * RATE) % 30_000 + 1
    sound_server.play(np.column_stack([ramp, -ramp]) / 32767, channels=(3, 1))
    began = time.time()
    _, chunks = start_capture(ros, channels=[3, 1])
    ros.wait_for(lambda: sum(chunk.samples.all() for chunk in chunks()) >= 25)
    ended = time.time()

    last = chunks()[-20:]
    samples = np.concatenate([chunk.samples for chunk in last]) * 32768
    assert samples.shape == (20 * 1920, 2)
    assert set(np.diff(samples[:, 0])) <= {1, -29_999}
    assert np.array_equal(samples[:, 1], -samples[:, 0])
    stamps = [chunk.stamp for chunk in last]
    assert began < stamps[0] and stamps[-1] < ended
    assert np.median(np.diff(stamps)) == pytest.approx(0.04, abs=0.0005)


def test_an_array_out_of_order_and_without_its_model_is_warned_of(ros, sound_server, capfd):
    for model in ("array:respeaker_hat", ""):
        assert "put in order twice" not in capfd.readouterr().err
        ros.add("audio_capture", device="fakemic", channels=[3, 2, 1, 0], model=model)
    assert "put in order twice" in capfd.readouterr().err


def test_a_device_that_is_absent_then_unplugged_is_found_under_any_index(ros, sound_server):
    sound_server.name_inputs("other")
    capture, chunks = start_capture(ros)
    ros.diagnosis("audio_capture", "No input matches 'fakem'")
    ros.diagnosis("audio_capture", "'other'")
    assert not chunks()
    assert capture.log.count("No input matches") == 1

    sound_server.name_inputs("fakemic")
    ros.diagnosis("audio_capture", "Capturing 'fakemic'")

    # Another device that also matches the name comes first. It must not be taken.
    sound_server.stop()
    sound_server.name_inputs("fakem2")
    sound_server.start()
    ros.diagnosis("audio_capture", "'fakem2'")
    before = len(chunks())
    ros.spin(0.3)
    assert len(chunks()) == before

    sound_server.name_inputs("fakem2", "fakemic")
    status = ros.diagnosis("audio_capture", "Capturing 'fakemic'")
    assert figures(status)["times opened"] == "2"
    ros.wait_for(lambda: len(chunks()) > before)


def test_a_busy_device_is_captured_once_it_is_free(ros, sound_server):
    with sound_server.occupied():
        _, chunks = start_capture(ros)
        ros.diagnosis("audio_capture", "busy in another program")
        assert not chunks()
    ros.wait_for(chunks)


def test_a_frozen_device_is_reported_and_blocks_neither_recovery_nor_exit(ros, sound_server):
    capture, chunks = start_capture(ros)
    ros.wait_for(chunks)
    sound_server.freeze()
    ros.diagnosis("audio_capture", "frozen")
    before = len(chunks())
    sound_server.thaw()
    ros.wait_for(lambda: len(chunks()) > before)
    assert chunks()[before].stamp - chunks()[before - 1].stamp > 2

    sound_server.freeze()
    assert capture.stop(signal.SIGTERM) == 0


def test_an_overflow_is_counted_and_is_a_gap_in_the_stamps(ros, sound_server):
    capture, chunks = start_capture(ros)
    ros.wait_for(chunks)
    capture.popen.send_signal(signal.SIGSTOP)
    time.sleep(3)
    capture.popen.send_signal(signal.SIGCONT)
    counted = figures(ros.diagnosis("audio_capture", "overflowed"))
    ros.wait_for(lambda: time.time() - chunks()[-1].stamp < 0.2)

    assert int(counted["overflows"]) >= 1
    gap = np.diff([chunk.stamp for chunk in chunks()]).max() - 0.04
    assert gap > 0.5
    assert float(counted["lost seconds"]) == pytest.approx(gap, abs=0.3)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"channels": [1, 1]}, "two different channels"),
        ({"message_type": "Image"}, "not an installed audio message type"),
    ],
)
def test_bad_parameters_end_it_with_one_message(ros, parameters, message):
    capture = ros.start("audio_capture", **parameters)
    assert capture.wait() == 1
    assert message in capture.log and len(capture.log.splitlines()) == 1
