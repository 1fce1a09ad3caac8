"""From a sound device to the neck, with nothing set up but an array's name and the joints."""

import math
from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray

from binaural_localization.behaviour.state import State
from binaural_localization.nodes.head_simulator import HeadSimulatorNode
from binaural_localization.simulation.robot import JOINT, TILT_JOINT, TRAJECTORY_TOPIC

MODEL, RATE = "array:respeaker_usb", 16_000
SIX_CHANNELS = "front-left,front-right,front-center,lfe,rear-left,rear-right"
AZIMUTH, ELEVATION = 140, 30
TALKER = f"sound: reader, azimuth_deg: {AZIMUTH}, elevation_deg: {ELEVATION}"
# A call, and more once the neck has had time. So the sound server's delay need not be known well.
SCENE = f"""
    head: {MODEL}
    sample_rate: {RATE}
    neck: {{limits_deg: [-170, 170], tilt_limits_deg: [-30, 50]}}
    room: {{}}
    servo: {{}}
    diffuse_noise_db: -50
    talkers:
      - {{{TALKER}, start_s: 1, duration_s: 1}}
      - {{{TALKER}, start_s: 4, duration_s: 300}}
"""
TILT = {"tilt_joint": TILT_JOINT, "tilt_sign": 1}
NECK = {
    **{"neck_joint": JOINT, "neck_min_deg": -170, "neck_max_deg": 170},
    **{"tilt_min_deg": -30, "tilt_max_deg": 50, "command_topic": TRAJECTORY_TOPIC},
}
PLAYBACK_SECONDS = 0.2
"""The sound server's buffer, by which the microphones are behind the simulated neck."""


def degrees_off_axis(truth):
    point = truth.poses[0].position
    return math.degrees(math.atan2(math.hypot(point.y, point.z), point.x))


@pytest.mark.parametrize("sound_server", [SIX_CHANNELS], indirect=True, ids=["six channels"])
def test_the_head_faces_a_talker_behind_and_above_with_no_probing_turn(ros, sound_server, tmp_path):
    (tmp_path / "scene.yaml").write_text(SCENE)
    sound_server.name_inputs("ReSpeaker")
    ros.start("audio_capture", model=MODEL, device="ReSpeaker")
    ros.add("localizer", model=MODEL, audio_latency_s=PLAYBACK_SECONDS, **TILT)
    turner = ros.add("head_turner", stale_after_s=2, **NECK, **TILT).turner
    in_the_air = partial(HeadSimulatorNode, cli_args=["--ros-args", "-r", "audio:=air"])
    ros.add(in_the_air, scene=str(tmp_path / "scene.yaml"), message_type="Float32MultiArray")
    ros.diagnosis("localizer", "digital silence")

    play = sound_server.stream(RATE, PLAYBACK_SECONDS)
    ros.node.create_subscription(
        Float32MultiArray, "air", lambda sound: play(np.reshape(sound.data, (-1, 6))), 50
    )
    joints, truths = ros.listen("joint_states", JointState), ros.listen("truth", PoseArray)
    states = set()

    def hears_them_again():
        states.add(turner.state)
        return len(truths) > 40 and all(one.poses for one in truths[-40:])

    ros.wait_for(hears_them_again)
    yaws, tilts = np.degrees([one.position for one in joints]).T
    assert degrees_off_axis(truths[-1]) < 10
    assert (yaws[-1], tilts[-1]) == pytest.approx((AZIMUTH, ELEVATION), abs=10)
    assert {State.TURNING, State.FACING} <= states and State.PROBING not in states
    # One sweep takes it there: the neck neither rests nor turns back on the way.
    on_the_way = yaws[np.argmax(yaws > 5) : np.argmax(yaws > AZIMUTH - 20)]
    assert np.diff(on_the_way).min() > 0.2
