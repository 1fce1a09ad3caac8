"""ROS4HRI's voices. test_hri.py runs these in a process that has the messages."""

import gc
import math

import numpy as np
import pytest
from rclpy.node import Node
from scipy.signal import correlate

from binaural_localization import Estimate, Source, Status
from binaural_localization.nodes.frames.hri import HriVoices
from binaural_localization.nodes.frames.voice_names import NUMBERS, TRACKED
from testbed.feed import Feed
from testbed.recordings import LEAD_IN, talker

RATE, BLOCK = 16_000, 640


@pytest.fixture
def listener(ros):
    from testbed.voice_listener import VoiceListener

    return ros.add(VoiceListener)


class Script:
    """Gives `HriVoices` estimates. Each track's sound is the number of the estimate, from 1."""

    def __init__(self, ros, **options):
        self.ros, self.count = ros, 0
        node = ros.add(lambda **given: Node("publisher", **given, **options))
        self.voices = HriVoices(node, "head_link")

    def hear(self, *sources, times=1, seconds=0.04, **fields):
        for _ in range(times):
            self.count += 1
            sounds = {one.id: np.full(BLOCK, self.count / 2**15, np.float32) for one in sources}
            estimate = Estimate(0, 0, True, Status.ACTIVE, 1, [], sources, voices=sounds, **fields)
            self.voices.publish(estimate, 1000 + self.count * seconds, RATE)
            self.ros.settle()


def samples(voice):
    return np.frombuffer(voice.audio, "<i2")


def place(frame):
    return [getattr(frame.transform.translation, axis) for axis in "xyz"]


def test_a_real_talker_is_listed_placed_and_heard_from_the_first_word(ros, listener):
    ears = talker(40.0).samples
    feed = Feed(ros, model="kemar", hri=True, frame_id="skull", front_only=True)
    feed.play(np.concatenate([ears, *[ears[: RATE // 5]] * 5]))

    (voice,) = listener.voices.values()
    assert True in voice.is_speaking and voice.is_speaking[-1] is False
    frame = listener.frames[f"voice_{voice.id}"]
    x, y, _ = place(frame)
    assert frame.header.frame_id == "skull"
    assert math.degrees(math.atan2(y, x)) == pytest.approx(40, abs=3)
    info = voice.info
    assert (info.channels, info.sample_rate, info.sample_format) == (1, RATE, "S16LE")
    heard, near_ear = samples(voice).astype(float), np.pad(ears[:, 0], 2 * RATE)
    likeness = np.abs(correlate(near_ear, heard, "valid"))
    assert likeness.max() > 0.7 * np.linalg.norm(near_ear) * np.linalg.norm(heard)
    assert likeness.argmax() - 2 * RATE <= LEAD_IN * RATE

    # The audio has stopped.
    ros.wait_for(lambda: listener.lost == [voice] and listener.topics() == {TRACKED})


def test_a_track_is_a_voice_from_when_it_is_speech_and_keeps_its_earlier_sound(ros, listener):
    script, bell = Script(ros), Source(1, 0.0, 1.0, speech=0.1)
    script.hear(bell, Source(2, 1.0, 1.0, speech=0.2), lead_ins={2: np.zeros(2 * BLOCK)})
    script.hear(bell, Source(2, 1.0, 1.0, speech=0.4), times=9)
    assert not listener.voices and not listener.frames
    script.hear(bell, Source(2, 1.0, 1.0, speech=0.9), times=10)
    script.hear(bell, Source(2, 1.0, 1.0, speech=0.3), times=10)

    assert (list(listener.voices), list(listener.frames)) == (["a2"], ["voice_a2"])
    voice = listener.voices["a2"]
    assert list(samples(voice)[::BLOCK]) == [0, 0, *range(1, 31)]
    assert (voice.is_speaking[0], voice.is_speaking[-1]) == (True, False)


def test_a_listener_that_starts_late_learns_of_a_voice_that_does_not_change(ros, request):
    script = Script(ros)
    script.hear(Source(5, 0.0, 1.0), times=200)
    listener = request.getfixturevalue("listener")
    script.hear(Source(5, 0.0, 1.0), times=15)
    assert listener.voices["a5"].is_speaking[-1] is True
    assert len(samples(listener.voices["a5"])) < 4 * RATE


def test_a_frame_is_in_the_tilted_head(ros, listener):
    Script(ros).hear(Source(1, 0.0, 1.0, elevation=0.7), Source(2, math.pi / 2, 1.0), head_tilt=0.2)
    assert place(listener.frames["voice_a1"]) == pytest.approx([math.cos(0.5), 0, math.sin(0.5)])
    assert place(listener.frames["voice_a2"]) == pytest.approx([0, 1, 0])


def test_the_voices_follow_the_list_when_it_is_remapped(ros, listener):
    script = Script(ros, cli_args=["--ros-args", "-r", f"{TRACKED}:=/desky/voices/tracked"])
    script.hear(Source(1, 0.0, 1.0))
    ros.wait_for(lambda: ros.node.count_publishers("/desky/voices/a1/audio"))
    assert listener.topics() == {TRACKED} and not listener.voices


def test_an_hour_of_changing_talkers_leaves_topics_frames_and_memory_flat(ros, listener):
    script, objects = Script(ros), []
    for track in range(1, 151):
        script.hear(Source(track, 0.0, 1.0), times=2, seconds=12.0)
        assert len(listener.topics()) <= 4 and len(listener.lost) == (track > 1)
        listener.lost.clear()
        # From when the listener has seen every frame's name.
        if track in (NUMBERS, 150):
            gc.collect()
            objects.append(len(gc.get_objects()))
    assert len(listener.frames) == NUMBERS
    assert objects[1] - objects[0] < 25
    script.voices.fall_silent()
    ros.wait_for(lambda: listener.topics() == {TRACKED})


def test_the_other_audio_common_gets_its_own_message(ros):
    from audio_common_msgs.msg import AudioData

    heard = ros.listen("/humans/voices/a1/audio", AudioData)
    Script(ros).hear(Source(1, 0.0, 1.0), times=3)
    assert [one for message in heard for one in message.int16_data][::BLOCK] == [1, 2, 3]
