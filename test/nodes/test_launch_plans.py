"""What each launch file starts, for the arguments that it is given."""

import re
import subprocess
import sys

import pytest

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.launching.viewing import DEFAULT_FRAME, NOT_DRAWN
from binaural_localization.nodes.localizer import LocalizerParameters
from testbed.launch_files import planned
from testbed.prefix import REPOSITORY

REQUIRED = {"demo": {}, "replay": {"bag": "my bag", "model": "kemar"}}
ASKING_FOR_ALL = {"turn_head": "true", "robot": "tiago", "namespace": "/", "capture": "true"}


def after(option, words):
    return words[words.index(option) + 1]


def test_nothing_turns_a_real_head_or_records_unless_asked():
    assert list(planned("hearing", robot="tiago")) == ["audio_capture", "localizer"]
    assert "head_turner" in planned("hearing", turn_head="True")
    assert list(planned("hearing", capture="0", record="False")) == ["localizer"]
    steps = planned("replay", **REQUIRED["replay"], **ASKING_FOR_ALL, rviz="false")
    assert list(steps) == ["localizer", "player"]


def test_no_default_overrides_the_users_file():
    assert not any(one.parameters for one in planned("hearing", turn_head="true").values())
    assert planned("calibrate", output="a.npz")["calibrator"].parameters == {"output": "a.npz"}


def test_the_model_in_use_does_not_choose_the_channels_of_a_calibration():
    assert planned("calibrate", output="head.npz")["audio_capture"].parameters == {"model": ""}


def test_each_option_reaches_the_nodes_that_need_it():
    model = {"model": "array:respeaker_usb"}
    options = {"follow": "sound", "hri": "false", "speech_model": "none", "device": "ReSpeaker"}
    steps = planned("hearing", turn_head="true", tilt_limits_deg="[-30, 40]", **model, **options)
    assert {name: node.parameters for name, node in steps.items()} == {
        "audio_capture": {**model, "device": "ReSpeaker"},
        "localizer": {**model, "speech_model": "none", "hri": False},
        "head_turner": {"follow": "sound", "tilt_min_deg": -30, "tilt_max_deg": 40},
    }


def test_asking_to_tilt_does_not_start_the_head_turner_and_says_so():
    *nodes, note = planned("hearing", robot="tiago", tilt_limits_deg="-30,40")
    assert nodes == ["audio_capture", "localizer"]
    assert "tilt_limits_deg" in note and "turn_head:=true" in note


def test_the_users_file_follows_the_profile_for_every_node(tmp_path):
    (mine := tmp_path / "mine.yaml").touch()
    for node in planned("hearing", robot="nao", params_file=mine, turn_head="true").values():
        assert node.files == [str(REPOSITORY / "config/robots/nao.yaml"), str(mine)]


@pytest.mark.parametrize("text", ["2", "true", 'Jo\'s "USB" $(env HOME)', "[a"])
def test_text_stays_text(text):
    assert planned("hearing", device=text)["audio_capture"].parameters == {"device": text}
    assert after("--output", planned("hearing", record=text)["record"].words) == text


@pytest.mark.parametrize("on", [True, False])
def test_every_process_gets_the_clock(on):
    options = {"turn_head": "true", "rviz": "true", "record": "bag", "output": "head.npz"}
    steps = planned("hearing", ["rviz2"], use_sim_time=on, **options)
    assert ("--use-sim-time" in steps.pop("record").words) == on
    nodes = [*steps.values(), *planned("calibrate", use_sim_time=on, **options).values()]
    assert [node.parameters["use_sim_time"] for node in nodes] == [on] * 6


@pytest.mark.parametrize(
    ("namespace", "pushed", "expected"),
    [
        ("", "", "/"),
        ("", "/fleet", "/fleet"),
        ("desky", "", "/desky"),
        ("desky/", "/desky", "/desky"),
        ("lab/desky", "/fleet/lab/desky", "/fleet/lab/desky"),
        ("desky", "/my_desky", "/my_desky/desky"),
        ("/desky", "/fleet/desky", "/desky"),
        ("/", "/", "/"),
    ],
)
def test_a_namespace_is_pushed_once(namespace, pushed, expected):
    steps = planned("hearing", namespace=namespace, ros_namespace=pushed)
    assert {node.namespace for node in steps.values()} == {expected}


@pytest.mark.parametrize("robot", ["", "/desky"])
def test_only_this_robots_topics_are_recorded(robot):
    topics = {"audio_topic": "mic/audio", "joint_states_topic": "/js"}
    words = planned("hearing", record="bag", namespace=robot, **topics)["record"].words
    pattern = after("--regex", words)
    names = ("mic/audio", "mic/audio_info", "odom", "sound/mute", "sound/speaking")
    own = [f"{robot}/{name}" for name in names]
    assert all(re.search(pattern, name) for name in [*own, "/js", "/tf", "/diagnostics"])
    assert not any(re.search(pattern, f"/other{name}") for name in [*own, "/mic/audio", "/js"])


def test_the_player_moves_every_topic_that_it_plays_away_from_the_robot():
    steps = planned("replay", **REQUIRED["replay"], audio_topic="robot/audio", delay="0")
    words = steps["player"].words
    played = words[words.index("--topics") + 1 : words.index("--remap")]
    moved = dict(word.split(":=") for word in words[words.index("--remap") + 1 :])
    assert moved["/robot/audio"] == "/replay/audio"
    assert moved["/robot/audio_info"] == "/replay/audio_info"
    assert all(moved[topic].startswith("/replay/") for topic in [*played, "/clock"])
    assert 0 < float(after("--delay", words)) < 0.01
    assert "my bag" in words and "--loop" not in words


def test_a_mono_topic_for_each_microphone_is_recorded_and_played_apart(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("/**: {ros__parameters: {channel_topics: [/mic/right, /mic/left]}}")
    pattern = after("--regex", planned("hearing", record="bag", params_file=mine)["record"].words)
    assert re.search(pattern, "/mic/left") and re.search(pattern, "/mic/right")
    steps = planned("replay", **REQUIRED["replay"], params_file=mine)
    first, second = steps["localizer"].parameters["channel_topics"]
    moved = {f"/mic/right:=/replay/{first}", f"/mic/left:=/replay/{second}"}
    assert moved <= set(steps["player"].words)


def test_a_replay_keeps_its_voices_and_frames_from_the_robot():
    moved = planned("replay", **REQUIRED["replay"])["localizer"].remappings
    assert moved["/humans/voices/tracked"] == "/replay/humans/voices/tracked"
    assert moved["/tf"] == "/replay/tf"


def test_the_demo_takes_its_model_and_neck_from_the_scene():
    plain, array = planned("demo"), planned("demo", scene="array")
    assert plain["localizer"].parameters["model"] == "kemar"
    assert plain["head_turner"].parameters["neck_max_deg"] == pytest.approx(120)
    assert re.fullmatch("array:.*respeaker_usb.*", array["localizer"].parameters["model"])
    assert array["head_turner"].parameters["tilt_max_deg"] == pytest.approx(50)
    mine = planned("demo", model="sphere:0.09", turn_head="false")
    assert mine["localizer"].parameters["model"] == "sphere:0.09" and "head_turner" not in mine


def test_rviz_takes_the_frame_that_the_localizer_gets(tmp_path):
    def frame(**arguments):
        rviz = planned("hearing", ["rviz2"], rviz="true", **arguments)["rviz2"]
        return after("--fixed-frame", rviz.arguments)

    (mine := tmp_path / "mine.yaml").write_text(
        "/**/localizer: {ros__parameters: {frame_id: mine}}\n"
        "/**/audio_capture: {ros__parameters: {frame_id: other}}\n"
    )
    assert frame() == DEFAULT_FRAME == LocalizerParameters.frame_id
    assert frame(robot="nao") == "Head"
    assert frame(robot="nao", params_file=mine) == "mine"
    assert frame(params_file=mine, rviz_frame="map") == "map"
    mine.write_text("localizer: frame_id: mine")
    with pytest.raises(BinauralError, match=r"mine\.yaml is not a parameter file"):
        frame(params_file=mine)


@pytest.mark.parametrize("name", REQUIRED)
def test_a_file_that_draws_by_default_does_so_where_it_can(name):
    assert "rviz2" in planned(name, ["rviz2"], **REQUIRED[name])
    assert {NOT_DRAWN.text, "localizer"} <= planned(name, **REQUIRED[name]).keys()


def test_the_demo_stays_on_this_machine_and_off_the_robots_tf():
    for node in planned("demo", ["rviz2"], ros_namespace="/desky").values():
        assert (node.namespace, node.remappings["/tf"]) == ("/desky/demo", "tf")
        assert node.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


@pytest.mark.parametrize(
    ("name", "mistake", "message"),
    [
        ("hearing", {"robot": "tigao"}, "'tigao'. Choose among nao, .*tiago"),
        ("hearing", {"params_file": "nowhere.yaml"}, "'nowhere.yaml' is not a file"),
        ("hearing", {"turn_head": "yes"}, "turn_head must be true or false, not 'yes'"),
        ("hearing", {"rviz": "true"}, "rviz2 is not installed"),
        *(
            ("hearing", {"turn_head": "true", "tilt_limits_deg": text}, "must be two numbers")
            for text in ("true", "40", "40,-30", "nan,40", "-inf,40", "1,2,3")
        ),
        ("demo", {"scene": "nowhere.yaml"}, "Cannot read the scene nowhere.yaml"),
        ("replay", {"delay": "soon"}, "delay must be a number"),
        ("replay", {"rate": "-1"}, "rate must be a number"),
    ],
)
def test_a_mistake_is_named(name, mistake, message):
    with pytest.raises(BinauralError, match=message):
        planned(name, **REQUIRED["replay"], **mistake)


def test_planning_loads_neither_numpy_nor_ros():
    code = "import sys, binaural_localization.nodes.launching.plans; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY, text=True)
    assert not {"numpy", "rclpy"} & set(loaded.split())
