"""The head turner in a closed loop, without ROS. docs/benchmarks.md explains each figure.

python -m benchmarks.turning            # the report speakers
python -m benchmarks.turning --quick    # a few scenes, on the tuning speakers and heads
"""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.command_line import share
from benchmarks.turning import scenes
from benchmarks.turning.plan import FACING_DEG, Plan, command
from benchmarks.turning.scenes import FIRST_WORD
from benchmarks.turning.sides import behind, front_and_back, miswired, visitors
from binaural_localization.behaviour.state import State
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.simulation.closed_loop import Driver, run_closed_loop
from binaural_localization.simulation.scene import Course, Scene

NAOQI = Driver(buffer=8192 / 48_000, arrival_delays=(0.01, 0.05))
SWING_DEG = SETTLED_DEG = 5


def swings(yaws_deg: ArrayLike) -> int:
    """How often the neck went back on itself by more than SWING_DEG."""
    count, side, extreme = -1, 0.0, 0.0
    for yaw in np.asarray(yaws_deg):
        if (yaw - extreme) * side > 0:
            extreme = yaw
        elif abs(yaw - extreme) > SWING_DEG:
            count, side, extreme = count + 1, np.sign(yaw - extreme), yaw
    return max(count, 0)


def turning(plan: Plan) -> None:
    """A talker within the neck's reach speaks for 4 s. One swing is allowed: back from a probe."""
    variants = (("", Driver(), 0), (", 30° up", Driver(), 30), (", NAOqi timing", NAOQI, 0))
    for name, (variant, driver, elevation_deg) in itertools.product(plan.heads, variants):
        if elevation_deg and name != scenes.OTHERS and not scenes.head(name).off_plane:
            continue
        label = name + variant
        delays, settled, finals = [], [], []
        for rng in plan.draws(1):
            bearing = rng.uniform(scenes.NECK.lowest, scenes.NECK.highest)
            scene = scenes.with_talker(rng, name, plan.split, Course.fixed(bearing), 4)
            talker = replace(scene.talkers[0], elevation=math.radians(elevation_deg))
            steps = list(
                run_closed_loop(replace(scene, talkers=(talker,)), plan.model, driver=driver)
            )
            times = np.concatenate([step.block.times[1:] for step in steps]) - FIRST_WORD
            yaws = np.concatenate([step.block.yaws[1:] for step in steps])
            errors = errors_deg(yaws, bearing)
            if errors[0] > FACING_DEG:
                towards = np.degrees(yaws) * np.sign(bearing) > 0.5
                delays.append(times[towards].min(initial=math.inf))
            last_off = times[errors > FACING_DEG].max(initial=0)
            steady = errors[-1] <= FACING_DEG and swings(np.degrees(yaws)) <= 1
            settled.append(last_off if steady else math.inf)
            finals.append(errors[-1])
            if settled[-1] > 2:
                course = np.degrees(yaws[times > 0][::25]).round().astype(int).tolist()
                plan.note(f"talker {math.degrees(bearing):.0f}: {course} {steps[-1].state.name}")
        by = ", ".join(f"by {limit} s {share(np.array(settled) <= limit)}" for limit in (2, 3))
        print(
            f"Turning, {label}: begins after {np.median(delays):.2f} s, faces {by}, "
            f"settles after {np.median(settled):.2f} s, ends {np.mean(finals):.1f}° off"
        )


def late(plan: Plan) -> None:
    """The same on a servo 30 to 100 ms behind, with audio up to 150 ms later than its stamps."""
    for name in plan.heads:
        for kind in ("trajectory", "forward"):
            overshoots, settled = [], []
            for rng in plan.draws(10):
                bearing = rng.choice([-1, 1]) * math.radians(rng.uniform(25, 80))
                scene = scenes.with_talker(rng, name, plan.split, Course.fixed(bearing), 4)
                neck = replace(scene.neck, lag=rng.uniform(0.03, 0.1))
                scene = replace(scene, neck=neck, audio_delay=rng.uniform(0, 0.15))
                steps = list(run_closed_loop(scene, plan.model, driver=Driver(command_type=kind)))
                times = np.array([step.block.end for step in steps]) - FIRST_WORD
                past = np.degrees([step.block.yaw - bearing for step in steps]) * np.sign(bearing)
                overshoots.append(max(past.max(), 0))
                last_off = times[np.abs(past) > SETTLED_DEG].max()
                settled.append(last_off if abs(past[-1]) <= SETTLED_DEG else math.inf)
                if overshoots[-1] > SETTLED_DEG:
                    course = past[times > 0][::4].round().astype(int).tolist()
                    plan.note(f"late by {scene.audio_delay:.2f} s: {course} {steps[-1].state.name}")
            print(
                f"Late audio, {name}, {kind}: overshoots by {np.median(overshoots):.1f}°, by at "
                f"most {SETTLED_DEG}° in {share(np.array(overshoots) <= SETTLED_DEG)}, "
                f"settles after {np.median(settled):.2f} s"
            )


def walking(plan: Plan) -> None:
    """A talker crosses 120° of the front at 30°/s. Errors count from 1 s after the first word."""
    for name in plan.heads:
        for label, turn_head in (("still head", False), ("turning", True)):
            tracked: list[float] = []
            faced: list[float] = []
            for rng in plan.draws(3):
                start = rng.choice([-1, 1]) * math.radians(rng.uniform(45, 75))
                end = start - math.copysign(math.radians(120), start)
                course = Course((FIRST_WORD, FIRST_WORD + 4), (start, end))
                scene = scenes.with_talker(rng, name, plan.split, course, 4)
                for step in run_closed_loop(scene, plan.model, turn_head=turn_head):
                    if step.block.end < FIRST_WORD + 1:
                        continue
                    faced.append(float(errors_deg(step.block.yaw, course.at(step.block.end))))
                    for one in step.estimates:
                        if one.estimate.active:
                            found = one.estimate.azimuth + step.block.yaw
                            tracked.append(float(errors_deg(found, course.at(one.stamp))))
            head = f", the head {np.mean(faced):.1f}°" if turn_head else ""
            print(f"Walking, {name}, {label}: the estimate is {np.mean(tracked):.1f}° off{head}")


def count_turns(plan: Plan, scene: Scene) -> tuple[int, float]:
    """Turns commanded with nobody speaking, and the share of estimates that were active."""
    turns, active, last = 0, [], -math.inf
    for step in run_closed_loop(scene, plan.model):
        active += [one.estimate.active for one in step.estimates]
        if step.commanded and step.state is not State.RETURNING:
            if step.block.end - last > 2:
                turns += 1
                plan.note(f"turn at {step.block.end:.2f} s")
            last = step.block.end
    return turns, float(np.mean(active))


def nobody(plan: Plan) -> None:
    """Ten minutes in the full run, as ten rooms: a turn ends the other client's sweep."""
    minutes = max(1, plan.scenes // 10)
    for label, slams in (("clicks", False), ("slammed doors", True)):
        for name in plan.heads:
            draws = plan.draws(4, minutes)
            results = [count_turns(plan, scenes.nobody(r, name, 60, slams)) for r in draws]
            turns, active = np.sum(results, axis=0)
            print(
                f"Fan, servo and {label}, {name}: {turns:.0f} turns in {minutes} min, "
                f"{100 * active / minutes:.1f} % of estimates active"
            )


main = command(__doc__, front_and_back, turning, late, behind, visitors, miswired, walking, nobody)

if __name__ == "__main__":
    main()
