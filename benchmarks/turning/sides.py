"""The closed-loop benchmark's parts on front and back, and on wiring that confuses the two."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from benchmarks.command_line import share
from benchmarks.turning import scenes
from benchmarks.turning.plan import FACING_DEG, Plan
from benchmarks.turning.scenes import FIRST_WORD
from binaural_localization import angles
from binaural_localization.behaviour.state import State
from binaural_localization.evaluation.scores import errors_deg, is_front_back_error
from binaural_localization.simulation.closed_loop import Driver, Step, run_closed_loop
from binaural_localization.simulation.scene import Course, Scene
from binaural_localization.training.mirroring import corrected

TURN = (FIRST_WORD + 0.5, FIRST_WORD + 0.75)
AFTER_TURN = (0.5, 1.5)
SECTORS = {"in front": (-70, 70), "all round": (-180, 180), "all behind": (110, 250)}
STOPS = (State.WRONG_WAY, State.IN_DOUBT)


def azimuth_at(steps: list[Step], time: float) -> float:
    """The latest active estimate up to `time`, as a bearing in the room."""
    heard = [one.estimate for step in steps for one in step.estimates if one.stamp <= time + 1e-6]
    estimate = next((one for one in reversed(heard) if one.active), heard[-1])
    return estimate.azimuth + estimate.head_yaw


def front_and_back(plan: Plan) -> None:
    """A talker anywhere. After 0.5 s the neck turns 30° either way, and the talker goes on."""
    seconds = TURN[1] - FIRST_WORD + max(AFTER_TURN)
    for name in plan.heads:
        still, turned = [], []
        for rng in plan.draws(0, 5 * plan.scenes):
            bearing = rng.uniform(-math.pi, math.pi)
            scene = scenes.with_talker(rng, name, plan.split, Course.fixed(bearing), seconds)
            still.append(confuses_sides(plan, scene, 0))
            turned.append(confuses_sides(plan, scene, rng.choice([-1, 1]) * math.pi / 6))
        for index, after in enumerate(AFTER_TURN):
            print(
                f"Front/back errors, {name}, {after} s after a 30° turn: "
                f"{share(np.array(turned)[:, index])}; "
                f"still head {share(np.array(still)[:, index])}"
            )


def confuses_sides(plan: Plan, scene: Scene, turn: float) -> list[bool]:
    """At each time after the turn."""
    turned = replace(scene, neck=replace(scene.neck, course=Course(TURN, (0, turn))))
    steps = list(run_closed_loop(turned, plan.model, turn_head=False))
    found = [azimuth_at(steps, TURN[1] + after) for after in AFTER_TURN]
    bearing = scene.bearings(FIRST_WORD)[0]
    # About the ears' axis as it was, or as it is.
    wrong = [any(is_front_back_error(x - yaw, bearing - yaw) for yaw in (0, turn)) for x in found]
    if turn and any(wrong):
        talker, by, *places = np.degrees([bearing, turn, *found]).round().astype(int).tolist()
        plan.note(f"talker {talker}, turn {by}: {places}")
    return wrong


def looks_at(yaw: float, bearing: float) -> bool:
    """Whether the head faces a talker within reach, or is at the nearer limit for one beyond it."""
    beyond = abs(bearing) - scenes.NECK.highest
    if beyond <= 0:
        return bool(errors_deg(yaw, bearing) <= FACING_DEG)
    at_limit = errors_deg(abs(yaw), scenes.NECK.highest) <= FACING_DEG
    return bool(at_limit and angles.distance(yaw, bearing) - beyond < math.radians(30))


def behind(plan: Plan) -> None:
    """A talker out of reach: the head should end at the nearer limit, with the bearing known."""
    for name in plan.heads:
        right, stops = [], []
        for rng in plan.draws(2):
            bearing = rng.choice([-1, 1]) * math.radians(rng.uniform(100, 180))
            scene = scenes.with_talker(rng, name, plan.split, Course.fixed(bearing), 3)
            steps = list(run_closed_loop(scene, plan.model))
            right.append(looks_at(steps[-1].block.yaw, bearing))
            stops.append(steps[-1].state in STOPS)
            if not right[-1]:
                course = [round(math.degrees(step.block.yaw)) for step in steps[25::6]]
                plan.note(f"talker {math.degrees(bearing):.0f}: {course} {steps[-1].state.name}")
        print(f"Behind, {name}: at the limit by 3 s {share(right)}, false stops {sum(stops)}")


def visitors(plan: Plan) -> None:
    """Five talkers in turn. The head looks at one if it is as near to them as the neck allows."""
    for name in plan.heads:
        for part, (label, sector) in enumerate(SECTORS.items(), 7):
            looked, stops = [], []
            for rng in plan.draws(part, max(4, plan.scenes // 3)):
                scene = scenes.with_visitors(rng, name, plan.split, sector)
                steps = list(run_closed_loop(scene, plan.model))
                stops.append(stopped(scene, steps))
                for talker in scene.talkers:
                    yaw = next(x.block.yaw for x in steps if x.block.end > talker.end - 0.02)
                    looked.append(looks_at(yaw, angles.wrap(talker.course.angles[0])))
            print(f"Visitors {label}, {name}: looked at by 3 s {share(looked)}; {tally(stops)}")


def miswired(plan: Plan) -> None:
    """Five talkers in front, in turn, with swapped ears or a reversed neck."""
    for name in plan.heads:
        stops = []
        for index, rng in enumerate(plan.draws(6, max(4, plan.scenes // 2))):
            scene, driver = scenes.with_visitors(rng, name, plan.split, SECTORS["in front"]), None
            if index % 2:
                scene = replace(scene, head=corrected(scene.head, swap_channels=True))
            else:
                driver = Driver(neck_sign=-1)
            stops.append(stopped(scene, run_closed_loop(scene, plan.model, driver=driver)))
        print(f"Miswired, {name}: {tally(stops)}")


def stopped(scene: Scene, steps: Iterable[Step]) -> list[bool]:
    """Whether it stops before the second talker, at all, and until enabled again."""
    first = math.inf
    for step in steps:
        if step.state in STOPS:
            first = min(first, step.block.end)
        if step.state is State.WRONG_WAY:
            break
    return [first < scene.talkers[1].start, first < math.inf, step.state is State.WRONG_WAY]


def tally(stops: list[list[bool]]) -> str:
    first, at_all, for_good = np.sum(stops, axis=0)
    return (
        f"of {len(stops)} scenes, {first} stop at the first talker, {at_all} by the fifth, "
        f"{for_good} for good"
    )
