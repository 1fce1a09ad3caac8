import numpy as np

from binaural_localization.audio.recording import ReadOptions
from binaural_localization.bags.writer import BagWriter
from binaural_localization.calibration.yaw_chunks import recorded_chunks
from binaural_localization.io.recording import open_recording
from binaural_localization.localization.stream_settings import StreamSettings


def test_what_the_robot_says_in_a_bag_is_not_taken_for_the_source(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for tenth in range(9):
            stamp = 100 + tenth / 10
            bag.speaking(stamp + 0.01, 3 <= tenth < 6)
            bag.joint_state(stamp + 0.01, {"neck_yaw": 0.0})
            bag.audio(np.full((1600, 2), tenth / 16, np.float32), 16_000, stamp)
    with open_recording(tmp_path / "bag", ReadOptions()) as recording:
        chunks = list(recorded_chunks(recording, StreamSettings()))
    assert [round(16 * chunk.audio[0, 0]) for chunk in chunks] == [0, 1, 2, 6, 7, 8]
