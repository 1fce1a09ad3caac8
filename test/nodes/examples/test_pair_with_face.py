"""examples/pair_with_face.py."""

import math
import runpy
import sys

import numpy as np
from geometry_msgs.msg import Point, PointStamped, Pose, PoseArray

from binaural_localization.audio.ros_messages import build_header
from testbed.feed import Feed
from testbed.prefix import REPOSITORY
from testbed.recordings import talker

FILE = REPOSITORY / "examples" / "pair_with_face.py"
EXAMPLE = runpy.run_path(FILE)


def test_voices_and_faces_pair_off_by_bearing():
    def pairs(voices, faces):
        return EXAMPLE["pairs"](np.radians(voices), np.radians(faces))

    assert pairs([10, 20], [22, 14]) == [(0, 1), (1, 0)]
    assert pairs([179], [0, -178]) == [(0, 1)]
    assert pairs([100, 20], [21, -10]) == [(1, 0)]
    assert pairs([], [0]) == pairs([40], [0]) == []


def test_only_the_talkers_face_is_published_and_only_if_fresh_and_in_the_heads_frame(ros, capfd):
    ros.add(EXAMPLE["PairWithFace"])
    feed = Feed(ros, model="kemar", front_only=True)
    faces, found = ros.publisher("faces", PoseArray), ros.listen("speaking_face", PointStamped)
    places = [Point(x=2 * math.cos(x), y=2 * math.sin(x)) for x in np.radians([-30, 0, 33])]

    def play(frame, age=0.0):
        for message in feed.messages(talker(30.0).samples):
            header = build_header(feed.time - age, frame)
            faces.publish(PoseArray(header=header, poses=[Pose(position=x) for x in places]))
            feed.send([message])

    play("camera")
    play("head_link", age=1.0)
    assert not found and "from 'camera' to 'head_link'" in capfd.readouterr().err
    play("head_link")
    assert len(found) > 10 and all(one.point == places[2] for one in found)


def test_the_program_starts(ros):
    ros.run([sys.executable, FILE, "--ros-args", "-r", f"__ns:={ros.namespace}"])
    ros.wait_for(lambda: ros.node.count_subscribers(f"{ros.namespace}/sound/talkers"))
