"""A flat array on a head that turns and tilts, in a closed loop. See docs/benchmarks.md.

python -m benchmarks.turning.tilting
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.corpus import utterance
from benchmarks.turning.plan import Plan, command
from benchmarks.turning.scenes import FIRST_WORD, TALKER_DB
from binaural_localization.behaviour.state import State
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.simulation.closed_loop import Driver, Step, run_closed_loop
from binaural_localization.simulation.scene import Course, NeckJoint, Scene, Sound, Wall

PAN = NeckJoint(math.radians(-170), math.radians(170))
TILT = NeckJoint(math.radians(-30), math.radians(70))
FLOOR = Wall(distance_m=1.0, elevation_deg=-90, absorption=0.2)
SECONDS = 5.0
"""Of each turn to speak."""
NECK_STOPS = (State.REVERSED, State.WRONG_WAY, State.IN_DOUBT, State.NOT_ON_HEAD)


def hear_in_turn(
    rng: np.random.Generator,
    plan: Plan,
    room: Scene,
    places_deg: ArrayLike,
    driver: Driver | None = None,
) -> list[list[Step]]:
    """The steps during each turn to speak, from rows of bearing and elevation."""
    talkers = tuple(
        Sound(
            utterance(rng, plan.split, SECONDS),
            Course.fixed(bearing),
            FIRST_WORD + turn * (SECONDS + 0.5),
            SECONDS,
            TALKER_DB,
            elevation=elevation,
        )
        for turn, (bearing, elevation) in enumerate(np.radians(places_deg))
    )
    robot = replace(room, duration=talkers[-1].end, neck=PAN, tilt=TILT, walls=(FLOOR,))
    steps = list(run_closed_loop(replace(robot, talkers=talkers), plan.model, driver=driver))
    return [[x for x in steps if one.start < x.block.end <= one.end] for one in talkers]


def tilts_deg(turns: list[list[Step]]) -> list[float]:
    """At the end of each turn."""
    return [round(math.degrees(turn[-1].block.tilt), 1) for turn in turns]


def facing(plan: Plan) -> None:
    """One talker anywhere, 0 to 45° up, who speaks for three turns on end."""
    rows, probes = [], 0
    for rng, room in plan.rooms(30, max(4, plan.scenes // 3)):
        bearing, elevation = rng.uniform(-165, 165), rng.uniform(0, 45)
        turns = hear_in_turn(rng, plan, room, [(bearing, elevation)] * 3)
        probes += any(step.state is State.PROBING for turn in turns for step in turn)
        aside = errors_deg(turns[0][-1].block.yaw, math.radians(bearing))
        rows.append([aside, *(np.array(tilts_deg(turns)) - elevation)])
        plan.note(f"{elevation:.0f}° up: {tilts_deg(turns)}, {aside:.0f}° aside")
    aside, first, _, last = np.transpose(rows)
    print(
        f"Facing, {len(rows)} scenes, {probes} with a probe: after {SECONDS:g} s the yaw is "
        f"{aside.mean():.1f}° off and the tilt {abs(first).mean():.1f}°. The tilt is too high by "
        f"{first.mean():.1f}° then, and 11 s later by {last.mean():.1f}°, at most {last.max():.1f}°"
    )


def lower(plan: Plan) -> None:
    """After a talker 30° to 45° up, one at the head's height or below it."""
    cases = (("elsewhere", 90, 0), ("in the same place", 0, 0), ("elsewhere and 20° down", 90, -20))
    for label, apart, elevation in cases:
        ends = []
        for rng, room in plan.rooms(31, max(4, plan.scenes // 5)):
            bearing = rng.uniform(-70, 70)
            places = [
                (bearing, rng.uniform(30, 45)),
                (bearing + rng.choice([-1, 1]) * apart, elevation),
            ]
            tilts = tilts_deg(hear_in_turn(rng, plan, room, places))
            ends.append(tilts[1])
            plan.note(f"{tilts}")
        print(
            f"A lower talker {label}, {len(ends)} scenes: the head ends {np.mean(ends):.1f}° up, "
            f"at most {max(ends):.1f}°"
        )


def reversed_joints(plan: Plan) -> None:
    """Four talkers in turn, anywhere and 15° to 45° up."""
    drivers = {"neither": Driver(), "neck": Driver(neck_sign=-1), "tilt": Driver(tilt_sign=-1)}
    for label, driver in drivers.items():
        counts: Counter[str] = Counter()
        for rng, room in plan.rooms(32, max(4, plan.scenes // 5)):
            places = np.column_stack([rng.uniform(-165, 165, 4), rng.uniform(15, 45, 4)])
            turns = hear_in_turn(rng, plan, room, places, driver)
            stops = [any(step.state in NECK_STOPS for step in turn) for turn in turns]
            doubts = [any(step.tilt_problem for step in turn) for turn in turns]
            last = turns[-1][-1]
            counts["scenes"] += 1
            counts["stop at the first talker"] += stops[0]
            counts["by the fourth"] += any(stops)
            counts["doubt the tilt at the first"] += doubts[0]
            counts["at any"] += any(doubts)
            counts["stop tilting for good"] += last.tilt_problem is State.WRONG_TILT
            plan.note(
                f"{places[:, 1].round()}: {tilts_deg(turns)} {stops} {doubts} {last.state.name}"
            )
        print(f"Reversed {label}:", ", ".join(f"{count} {what}" for what, count in counts.items()))


main = command(__doc__, facing, lower, reversed_joints, model="array:respeaker_usb")

if __name__ == "__main__":
    main()
