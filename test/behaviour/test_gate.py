"""Whatever the behaviour is told, no command is outside the limits."""

import math

import numpy as np
import pytest

from binaural_localization.behaviour.neck import Neck
from binaural_localization.behaviour.settings import NeckSettings, PanTiltSettings
from binaural_localization.behaviour.turner import HeadTurner
from binaural_localization.localization.yaw import HeadYaw
from testbed.controller import STARTS, Controller
from testbed.robot import DEGREES, peak

STEP = 0.02
KINDS = ("trajectory", "forward", "naoqi")
EVENTS = ("talker", "talker", "talker", "walker", "quiet", "noise", "gap", "clock", "toggle")
EVENTS += ("stray", "hand", "absurd", "wrapped")


def play(controller, motion):
    first, *rest = motion.waypoints
    if rest:
        controller.follow([(time - first.time, x, v) for time, x, v in rest])
    else:
        controller.hold(first.position)


def wired(kind, controller, **limits):
    settings = NeckSettings("pan", -80, 60, "commands", kind, command_rate_hz=1 / STEP, **limits)
    return Neck(settings, lambda: controller.time, lambda motion: play(controller, motion))


def run(neck, controller, seconds, meanwhile=lambda: None):
    for _ in range(round(seconds / STEP)):
        controller.advance(STEP)
        neck.observe({"pan": controller.position})
        meanwhile()
        neck.gate.stream(controller.time)


def assert_within(limits, controller):
    lowest, highest, speed, acceleration = controller.extremes()
    assert limits.lowest - 1e-9 <= lowest and highest <= limits.highest + 1e-9
    assert speed <= 1.01 * limits.speed
    assert acceleration <= 1.05 * limits.acceleration


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(12))
def test_limits_hold_through_random_joint_states_gaps_clock_jumps_and_posteriors(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    controller = Controller(lag=rng.uniform(0.005, 0.1), start=STARTS[seed % 3])
    speed, acceleration = rng.uniform(40, 200), rng.uniform(200, 2000)
    neck = wired(kind, controller, max_speed_deg_s=speed, max_acceleration_deg_s2=acceleration)
    head = HeadYaw()
    turner = HeadTurner(neck, head)
    offset, bearing, travelled = 1000.0, 0.0, 0.0
    for event in rng.choice(EVENTS, 50):
        bearing = rng.uniform(-180, 180) if event == "talker" else bearing
        offset += rng.uniform(-20, 20) * (event == "clock")
        turner.enable(event != "toggle")
        by_hand = event == "hand"
        for step in range(rng.integers(30 if by_hand else 3, 100)):
            controller.advance(STEP)
            if by_hand and step == 15 and not neck.is_moving:
                assert_within(neck.settings.limits, controller)
                controller.setpoints.clear()
                controller.put(math.radians(rng.uniform(-80, 60)))
            now, travelled = controller.time + offset, travelled + abs(controller.velocity) * STEP
            reports = [controller.position] * (event != "gap" and not by_hand)
            if event == "stray" and step % 5 == 0:
                reports.append(0.0)
            elif event == "absurd" and step == 0:
                reports.append(rng.choice([math.nan, math.inf, 1e30, 100.0]))
            elif event == "wrapped":
                reports = [controller.position % math.tau]
            for position in reports:
                head.neck.add(now, position)
                neck.observe({"pan": position})
            bearing += 30 * STEP * (event == "walker")
            if step % 2 and event != "quiet":
                heard = peak(bearing - math.degrees(controller.position))
                posterior = rng.random(72) ** 40 if event == "noise" else heard
                turner.hear_posterior(now, now, posterior, np.radians(DEGREES))
            turner.step(now)
            neck.gate.stream(controller.time)
    assert travelled > 0.5
    assert_within(neck.settings.limits, controller)


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("tilts", [(None, None), (-20, 35)])
def test_limits_hold_whatever_is_asked_of_the_gate(kind, start, tilts):
    tilt = {"tilt_joint": "nod", "tilt_sign": 1, "tilt_min_deg": tilts[0], "tilt_max_deg": tilts[1]}
    settings = PanTiltSettings("pan", -80, 60, "commands", kind, ("pan", "nod"), 1 / STEP, **tilt)
    joints = {name: Controller(lag=0.1, start=start) for name in settings.axes}
    pan, rng = joints["pan"], np.random.default_rng(0)
    neck = Neck(settings, lambda: pan.time, lambda *moves: list(map(play, joints.values(), moves)))
    for _ in range(round(60 / STEP)):
        for joint in joints.values():
            joint.advance(STEP)
        neck.observe({name: joint.position for name, joint in joints.items()})
        if rng.random() < 0.02:
            neck.gate.stop(pan.time)
        elif rng.random() < 0.1:
            goals = rng.choice([math.nan, -math.inf, 1e9, *rng.uniform(-2, 2, 9)], len(joints))
            neck.gate.go(pan.time, goals, rng.choice([math.nan, -1, 0, 0.5, 1, 7]))
        neck.gate.stream(pan.time)
    for name, joint in joints.items():
        assert len(joint.splines or joint.setpoints) > 20
        assert_within(settings.axes[name].limits, joint)


@pytest.mark.parametrize("lag", [0.03, 0.1])
def test_a_correction_never_steps_back_on_a_controller_that_starts_where_the_neck_is(lag):
    controller, setpoints = Controller(lag=lag), []
    neck = wired("trajectory", controller)

    def creep():
        setpoints.append(controller.setpoint()[0])
        if abs(neck.pan.destination - (goal := min(0.5 + controller.time / 5, 1.0))) > 0.02:
            neck.go(goal)

    run(neck, controller, 5, creep)
    assert controller.position == pytest.approx(1, abs=0.02)
    assert math.degrees(np.diff(setpoints).min()) > -1
    assert math.degrees(np.diff(setpoints).max()) / STEP <= 120.1


@pytest.mark.parametrize("kind", KINDS[:2])
def test_a_neck_just_outside_its_limits_is_brought_back_smoothly(kind):
    controller = Controller(math.radians(75))
    neck = wired(kind, controller)
    run(neck, controller, 0.5)
    assert neck.go(9.0)
    run(neck, controller, 2)
    _, highest, speed, acceleration = np.degrees(controller.extremes())
    assert math.degrees(controller.position) == pytest.approx(60)
    assert highest <= 75 and speed <= 120.1 and acceleration <= 601


@pytest.mark.parametrize("kind", KINDS[:2])
def test_a_turn_that_began_outside_the_limits_can_be_stopped(kind):
    controller = Controller(math.radians(-80.2))
    neck = wired(kind, controller)
    run(neck, controller, 0.5)
    assert neck.go(9.0)
    run(neck, controller, 0.3)
    run(neck, controller, 2, neck.stop)
    assert -80 < math.degrees(controller.position) < -30
    assert np.degrees(controller.extremes())[3] <= 630


def test_after_a_stall_streaming_starts_again_from_rest():
    controller = Controller()
    neck = wired("forward", controller)
    run(neck, controller, 0.5)
    neck.go(1.0)
    run(neck, controller, 0.3)
    controller.advance(2)
    del controller.setpoints[:-1]
    run(neck, controller, 1.5)
    assert controller.position == pytest.approx(1)
    assert_within(neck.settings.limits, controller)
