import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from binaural_localization.audio.ros_messages import build_header
from binaural_localization.nodes.frames.tf import Frames

WITHOUT_TF2 = """
import sys
sys.modules["tf2_msgs"] = None
import rclpy
from binaural_localization.audio.ros_messages import build_header
from binaural_localization.nodes.frames.tf import Frames
rclpy.init()
node = rclpy.create_node("alone")
Frames(node).publish(build_header(1.0, "head_link"), {"talker": (1, 0, 0)})
assert "/tf" not in [publisher.topic_name for publisher in node.publishers]
"""


@pytest.fixture
def broadcast(ros, tf_message):
    frames, heard = Frames(ros.node), ros.listen("/tf", tf_message)
    ros.wait_for(lambda: ros.node.count_subscribers("/tf"))

    def publish(parent, positions):
        frames.publish(build_header(12.5, parent), positions)
        ros.settle()
        return heard

    return publish


def test_each_frame_is_at_its_position_and_points_away_from_the_head(broadcast):
    positions = {"ahead": (1, 0, 0), "up_behind": np.float32([-1, 0.5, 2]), "down": (0, -1, -1)}
    (message,) = broadcast("head_link", positions)
    for frame, (name, position) in zip(message.transforms, positions.items(), strict=True):
        assert (frame.header, frame.child_frame_id) == (build_header(12.5, "head_link"), name)
        place, turn = frame.transform.translation, frame.transform.rotation
        assert [place.x, place.y, place.z] == pytest.approx(position)
        x_axis, y_axis, _ = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T
        assert x_axis == pytest.approx(position / np.linalg.norm(position), abs=1e-6)
        assert y_axis[2] == pytest.approx(0)


def test_nothing_is_sent_that_a_listener_would_refuse(broadcast):
    assert not broadcast("", {"orphan": (1, 0, 0)})
    assert not broadcast("head_link", {})


def test_without_tf2_msgs_there_is_no_topic(ros):
    assert ros.run([sys.executable, "-c", WITHOUT_TF2]).wait() == 0
