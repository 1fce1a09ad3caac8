"""The real localizer and the turner on a simulated robot, without ROS."""

import math
from dataclasses import replace

import numpy as np
import pytest

from binaural_localization import Localizer, load_model
from binaural_localization.behaviour.state import State
from binaural_localization.errors import BinauralError
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.simulation.closed_loop import Driver, run_closed_loop
from binaural_localization.simulation.scene_file import read_scene

ROOM = "room: {}\nservo: {}\ndiffuse_noise_db: -45\n"


@pytest.fixture
def play(tmp_path):
    def play(text, model="kemar", swap=False, room=ROOM, **options):
        (tmp_path / "scene.yaml").write_text(room + text)
        scene = read_scene(tmp_path / "scene.yaml")
        if swap:
            head = replace(scene.head, impulses=scene.head.impulses[:, :, ::-1])
            scene = replace(scene, head=head)
        return list(run_closed_loop(scene, load_model(model), **options))

    return play


def talkers(*bearings):
    entries = (
        f"{{sound: reader, azimuth_deg: {bearing}, start_s: {1 + 4 * turn}, duration_s: 3}}"
        for turn, bearing in enumerate(bearings)
    )
    return f"talkers: [{', '.join(entries)}]\n"


def yaw_deg(steps, time):
    return math.degrees(next(step.block.yaw for step in steps if step.block.end >= time))


@pytest.mark.parametrize("driver", [Driver(), Driver(0.17, (0.01, 0.05))], ids=["plain", "naoqi"])
def test_the_head_faces_each_talker_in_turn(play, driver):
    steps = play(talkers(45, -60, 0), driver=driver)
    assert [yaw_deg(steps, time) for time in (3.5, 7.5, 11.5)] == pytest.approx([45, -60, 0], abs=6)
    # The second talker passes from behind an ear to before it, which says nothing of the wiring.
    assert max(one.estimate.miswiring for step in steps for one in step.estimates) < 1.5


@pytest.mark.parametrize(("bearing", "yaw"), [(10, 10), (170, 90)])
def test_two_bare_microphones_tell_front_from_back_by_turning(play, bearing, yaw):
    steps = play("head: pair:0.15\n" + talkers(bearing), "pair:0.15")
    assert State.PROBING in {step.state for step in steps}
    assert yaw_deg(steps, 4) == pytest.approx(yaw, abs=5)


@pytest.mark.parametrize("seed", range(6))
def test_a_fan_causes_no_turn_after_another_client_has_moved_the_neck(play, seed):
    steps = play(
        f"duration_s: 20\nseed: {seed}\nfan: {{azimuth_deg: 100, level_db: -40}}\n"
        "neck: {yaw_deg: {0: 0, 4: 0, 5: 60, 9: 60, 10.5: -60, 14: -60, 15: 0}}\n",
        room="room: {rt60_s: 0.4}\nservo: {level_db: -32}\n",
    )
    assert not any(step.commanded for step in steps)


def test_a_fan_clicks_and_the_servo_cause_no_turn(play):
    steps = play(
        "duration_s: 20\nfan: {azimuth_deg: 50, level_db: -38}\nclicks: {per_minute: 30}\n"
        "neck: {yaw_deg: {3: 0, 4: 80, 9: 80, 11: -70, 15: -70, 18: 0}}"
    )
    assert np.ptp([step.block.yaw for step in steps]) > 2
    assert not any(step.commanded for step in steps)


@pytest.mark.parametrize("kind", ["trajectory", "forward"])
@pytest.mark.parametrize(("lag", "delay"), [(0.03, 0.15), (0.1, 0.1)])
def test_late_audio_does_not_make_a_lagging_head_hunt(play, kind, lag, delay):
    late = f"neck: {{lag_s: {lag}}}\naudio_delay_s: {delay}\n"
    steps = play(late + talkers(60), driver=Driver(command_type=kind))
    assert math.degrees(max(step.block.yaw for step in steps)) < 65
    assert [yaw_deg(steps, time) for time in (2.5, 3, 4)] == pytest.approx([60] * 3, abs=5)


def test_microphones_on_the_body_lead_the_head_to_each_talker(play):
    steps = play("microphones_on: body\n" + talkers(50, -30, 10))
    assert [yaw_deg(steps, time) for time in (3.5, 7.5, 11.5)] == pytest.approx(
        [50, -30, 10], abs=5
    )
    assert {step.state for step in steps[20:]} == {State.IDLE, State.TURNING, State.FACING}


@pytest.mark.parametrize("bearing", [50, -30])
@pytest.mark.parametrize(("truly", "told"), [("body", "head"), ("head", "body")])
def test_the_wrong_place_of_the_microphones_stops_the_head(play, truly, told, bearing):
    stream = StreamSettings(microphones_on=told)
    steps = play(f"microphones_on: {truly}\n" + talkers(bearing), stream=stream)
    assert f"microphones_on: {truly}" in steps[-1].state
    assert max(abs(math.degrees(step.block.yaw)) for step in steps) < abs(bearing) + 8


@pytest.mark.parametrize("bearing", [30, -50])
@pytest.mark.parametrize("fault", ["swapped ears", "reversed neck"])
def test_a_miswired_head_is_stopped_at_the_first_talker(play, fault, bearing):
    driver = Driver(neck_sign=-1 if fault == "reversed neck" else 1)
    steps = play(talkers(bearing), driver=driver, swap=fault == "swapped ears")
    assert steps[-1].state in (State.IN_DOUBT, State.WRONG_WAY)
    # The other has by then slid to an ear, where only a further turn tells their side.
    assert abs(yaw_deg(steps, 4)) < 80 or abs(bearing) > 45


@pytest.mark.parametrize("bearings", [(150, -130, 170, -155), (30, -50, 10, 60)])
def test_a_head_that_is_wired_rightly_is_not(play, bearings):
    steps = play(talkers(*bearings))
    assert not {State.IN_DOUBT, State.WRONG_WAY} & {step.state for step in steps}
    assert steps[-1].estimates[-1].estimate.miswiring < -3


def test_miswiring_outlasts_the_talkers_and_follows_the_wiring_when_it_changes(play):
    sweeps = ", ".join(
        f"{2 + 4 * turn}: {20 * (-1) ** turn}, {2.5 + 4 * turn}: {-20 * (-1) ** turn}"
        for turn in range(6)
    )
    scene = f"duration_s: 36\nneck: {{yaw_deg: {{{sweeps}}}}}\n"
    steps = play(scene + talkers(30, -45, 10, -35, 45, -10), turn_head=False)
    localizer = Localizer(load_model("kemar"), 16_000)
    for sign in (1, -1, 1):
        last = [localizer.process(x.block.audio, sign * x.block.yaw) for x in steps][-1][-1]
        assert not last.sources
        assert last.miswiring == pytest.approx(-6 if sign > 0 else 12, abs=2)


def test_two_bare_microphones_that_are_miswired_are_stopped_by_the_third_talker(play):
    steps = play("head: pair:0.15\n" + talkers(40, -15, 65), "pair:0.15", swap=True)
    assert steps[-1].state is State.WRONG_WAY
    assert abs(steps[-1].estimates[-1].estimate.miswiring) < 0.2


@pytest.mark.parametrize("model", ["kemar", "pair:0.15"])
def test_someone_walking_round_the_robot_does_not_stop_it(play, model):
    walk = "azimuth_deg: {1: 0, 25: 720}, start_s: 1, duration_s: 24"
    steps = play(f"head: {model}\ntalkers: [{{sound: reader, {walk}}}]", model)
    assert steps[-1].state is not State.WRONG_WAY


@pytest.mark.parametrize(("kind", "within"), [("forward", 10), ("trajectory", 15)])
def test_the_head_follows_a_walker(play, kind, within):
    steps = play(
        "talkers: [{sound: reader, azimuth_deg: {1: -60, 5: 60}, start_s: 1, duration_s: 4}]",
        driver=Driver(command_type=kind),
    )
    errors = [
        math.degrees(one.estimate.azimuth + one.estimate.head_yaw) - 30 * (one.stamp - 3)
        for step in steps
        for one in step.estimates
        if one.estimate.active and 2 < one.stamp < 5
    ]
    assert len(errors) > 30 and np.abs(errors).mean() < 6
    assert yaw_deg(steps, 4.8) == pytest.approx(54, abs=within)


ARRAY = "array:respeaker_usb"
TILTING = f"head: {ARRAY}\nneck: {{limits_deg: [-170, 170], tilt_limits_deg: [-30, 50]}}\n"
HIGH_BEHIND = "talkers: [{sound: reader, azimuth_deg: 140, elevation_deg: 40, start_s: 0.5}]\n"


@pytest.mark.parametrize("kind", ["trajectory", "forward"])
def test_an_array_faces_a_talker_behind_and_above_without_probing(play, kind):
    steps = play(TILTING + HIGH_BEHIND + "duration_s: 5", ARRAY, driver=Driver(command_type=kind))
    assert State.PROBING not in {step.state for step in steps}
    assert math.degrees(steps[-1].block.yaw) == pytest.approx(140, abs=6)
    assert math.degrees(steps[-1].block.tilt) == pytest.approx(40, abs=12)


def test_the_head_goes_on_turning_to_talkers_when_a_microphone_dies(play):
    dead = "dead_microphones: [{microphone: 2, start_s: 2}]\n"
    steps = play(TILTING + dead + talkers(45, -120), ARRAY)
    assert yaw_deg(steps, 7.5) == pytest.approx(-120, abs=6)
    assert list(steps[-1].estimates[-1].estimate.left_out) == [2]


def test_the_head_turns_to_a_person_and_not_to_its_own_voice(play):
    voice = (
        "loudspeaker: {fixed_to: body, azimuth_deg: 60, says: [{sound: cards, level_db: -26}]}\n"
    )
    person = "talkers: [{sound: reader, azimuth_deg: -50, start_s: 4}]\n"
    steps = play(voice + person + "duration_s: 7")
    assert not any(step.commanded for step in steps if step.block.end < 4)
    assert steps[-1].block.speaking
    assert yaw_deg(steps, 6.9) == pytest.approx(-50, abs=8)


def test_a_model_of_other_microphones_is_refused(play):
    with pytest.raises(BinauralError, match="has 4 microphones, and the model 2"):
        play(TILTING + talkers(0))
