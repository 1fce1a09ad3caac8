"""Whom the head turns to, in a closed loop without ROS. docs/benchmarks.md explains each figure.

python -m benchmarks.attention                              # two ears, the report half
python -m benchmarks.attention --model array:respeaker_usb
python -m benchmarks.attention --quick                      # a few scenes of the tuning half
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks import corpus
from benchmarks.command_line import share
from benchmarks.corpus import SPEECH_RATE, Split, utterance
from benchmarks.turning.plan import Plan, command
from benchmarks.turning.scenes import FIRST_WORD, TALKER_DB
from benchmarks.voices.sounds import others, sounding_power
from binaural_localization.behaviour.settings import TurningSettings
from binaural_localization.evaluation.scores import errors_deg
from binaural_localization.simulation.closed_loop import Step, run_closed_loop
from binaural_localization.simulation.scene import Course, Scene, Sound

FACING_DEG = 10
APART_DEG = 40
QUIET_DB = TALKER_DB - 30
TELEVISION_DB, TELEVISION_ALONE = TALKER_DB - 6, 30.0
SENTENCES, SENTENCE_SECONDS, PAUSE_SECONDS = 5, (2.5, 6.0), (0.5, 3.0)
STORY_SECONDS, REPLY_SECONDS = 25.0, 3.0
OWN_VOICE_DB = TALKER_DB + 10


def play(plan: Plan, scene: Scene, after: float = 0.0, **turning: str | float) -> list[Step]:
    """Until so long `after` the last sound."""
    sounds = scene.talkers + scene.sounds + scene.own_voice
    scene = replace(scene, duration=max(sound.end for sound in sounds) + after)
    return list(run_closed_loop(scene, plan.model, TurningSettings(**turning)))


def aside(rng: np.random.Generator) -> Course:
    """Within reach, and far enough from straight ahead to need a turn."""
    return Course.fixed(rng.choice([-1, 1]) * math.radians(rng.uniform(25, 80)))


def two_places(rng: np.random.Generator) -> tuple[Course, Course]:
    while abs(np.diff(bearings := rng.uniform(-80, 80, 2))[0]) < APART_DEG:
        pass
    return Course.fixed(math.radians(bearings[0])), Course.fixed(math.radians(bearings[1]))


def reading(rng: np.random.Generator, split: Split, seconds: float) -> NDArray[np.float32]:
    """Whole recordings one after another, with their own pauses."""
    recordings, parts = corpus.speech(split), []
    while sum(map(len, parts)) < seconds * SPEECH_RATE:
        parts.append((one := recordings[rng.integers(len(recordings))]) / one.std())
    return np.concatenate(parts)


def says(
    rng: np.random.Generator, plan: Plan, place: Course, start: float, seconds: float
) -> Sound:
    return Sound(utterance(rng, plan.split, seconds), place, start, seconds, TALKER_DB)


def errors(steps: Sequence[Step], place: Course, start: float, end: float) -> NDArray[np.float64]:
    """Degrees between the head and that place, in each block from `start` to `end`."""
    yaws = [step.block.yaw for step in steps if start <= step.block.end < end]
    return errors_deg(yaws, place.angles[0])


def turn_begins(steps: Sequence[Step], talker: Sound) -> float:
    """Seconds from their first word until the neck has moved 0.5° towards them."""
    times = np.concatenate([step.block.times[1:] for step in steps]) - talker.start
    away = errors_deg(np.concatenate([x.block.yaws[1:] for x in steps]), talker.course.angles[0])
    return float(times[(times > 0) & (away < away[times > 0][0] - 0.5)].min(initial=math.inf))


def household(plan: Plan) -> Iterator[tuple[np.random.Generator, Scene]]:
    """Each household sound and excerpt of music, as loud while it sounds as a talker is."""
    found = others(plan.split)[:: max(1, 100 // plan.scenes)]
    for (kind, signal), (rng, room) in zip(found, plan.rooms(20, len(found)), strict=True):
        speech = utterance(rng, plan.split, 5)
        gaps = np.mean(signal**2) / sounding_power(signal) * sounding_power(speech)
        level = TALKER_DB + 10 * math.log10(gaps)
        sound = Sound(signal, aside(rng), FIRST_WORD, len(signal) / SPEECH_RATE, level, kind)
        yield rng, replace(room, sounds=(sound,))


def sounds(plan: Plan) -> None:
    """Those with the room's noise 30 dB below them and, as elsewhere, 10 dB."""
    turned = defaultdict(list)
    for rng, scene in household(plan):
        sound = replace(scene.sounds[0], start=FIRST_WORD + 1)
        speaking = replace(with_own_voice(rng, plan, scene, (0.5, sound.end)), sounds=(sound,))
        for label, heard, follow in (
            ("in a quiet room", replace(scene, diffuse_noise_db=QUIET_DB), "speech"),
            ("in noise", scene, "speech"),
            ("with follow: sound", scene, "sound"),
            ("while the robot speaks", speaking, "speech"),
        ):
            turned[label].append(any(x.commanded for x in play(plan, heard, 0.6, follow=follow)))
            if turned[label][-1] and follow == "speech":
                plan.note(f"{label}: turned to {sound.name}")
    for label, outcomes in turned.items():
        print(f"{len(outcomes)} sounds, {label}: the head turns for {share(outcomes)}")


def first_word(plan: Plan) -> None:
    """A talker to one side speaks for 2 s."""
    for label, children in (("adults", False), ("children", True)):
        delays = []
        for rng, room in plan.rooms(21):
            speech = utterance(rng, plan.split, 2, children)
            talker = Sound(speech, aside(rng), FIRST_WORD, 2, TALKER_DB)
            delays.append(turn_begins(play(plan, replace(room, talkers=(talker,))), talker))
        print(
            f"First word, {label}: the turn begins after {np.median(delays):.2f} s, "
            f"within 1 s in {share(np.array(delays) <= 1)}"
        )


def with_television(rng: np.random.Generator, plan: Plan, room: Scene) -> Scene:
    """It is on alone for a while. Then a person says some sentences, with pauses between them."""
    place, corner = two_places(rng)
    sentences, time = [], TELEVISION_ALONE
    for _ in range(SENTENCES):
        sentences.append(says(rng, plan, place, time, rng.uniform(*SENTENCE_SECONDS)))
        time = sentences[-1].end + rng.uniform(*PAUSE_SECONDS)
    programme = Sound(reading(rng, plan.split, time), corner, 0, time, TELEVISION_DB)
    return replace(room, talkers=tuple(sentences), televisions=(programme,))


def television(plan: Plan) -> None:
    """The head goes back if, having faced the person, it is ever nearer to the television."""
    faced, went_back = [], []
    for rng, room in plan.rooms(22, max(4, plan.scenes // 3)):
        scene = with_television(rng, plan, room)
        steps, place = play(plan, scene), scene.talkers[0].course
        speaking = np.concatenate([errors(steps, place, x.start, x.end) for x in scene.talkers])
        faced.append(np.mean(speaking <= FACING_DEG))
        person, corner = (
            errors(steps, one, TELEVISION_ALONE, math.inf)
            for one in (place, scene.televisions[0].course)
        )
        went_back.append(bool(any(np.maximum.accumulate(person <= FACING_DEG) & (corner < person))))
        if went_back[-1] or faced[-1] < 0.8:
            plan.note(f"faced {faced[-1]:.2f}: {person[::25].round().astype(int).tolist()}")
    print(
        f"Television: the head faces the person for {100 * np.mean(faced):.1f} % of their speech, "
        f"and goes back in {sum(went_back)} of {len(went_back)} scenes"
    )


def story(plan: Plan) -> None:
    """One person talks until they are background. Another replies, and the first goes on."""
    kept, to_reply, back = [], [], []
    for rng, room in plan.rooms(23, max(4, plan.scenes // 5)):
        place, other = two_places(rng)
        told = Sound(reading(rng, plan.split, STORY_SECONDS), place, 1, STORY_SECONDS, TALKER_DB)
        reply = says(rng, plan, other, told.end + rng.uniform(0.2, 1), REPLY_SECONDS)
        more = says(rng, plan, place, reply.end + rng.uniform(0.2, 1), 8)
        steps = play(plan, replace(room, talkers=(told, reply, more)))
        kept.append(np.mean(errors(steps, place, told.start + 4, told.end) <= FACING_DEG))
        to_reply.append(turn_begins(steps, reply))
        back.append(turn_begins(steps, more))
        plan.note(f"kept {kept[-1]:.2f}, {to_reply[-1]:.2f} s and {back[-1]:.2f} s")
    print(
        f"A long story: faced for {100 * np.mean(kept):.1f} % of it; the turn to a reply begins "
        f"after {np.median(to_reply):.2f} s, and the turn back after {np.median(back):.2f} s, "
        f"within 1.5 s in {sum(x <= 1.5 for x in back)} of {len(back)} scenes"
    )


def with_own_voice(
    rng: np.random.Generator, plan: Plan, room: Scene, *spans: tuple[float, float]
) -> Scene:
    """From a loudspeaker 8 to 40 cm away, below and to any side, on the head or on the body."""
    place = Course.fixed(rng.uniform(-math.pi, math.pi))
    below, near = math.radians(rng.uniform(-45, 0)), rng.uniform(0.08, 0.4)
    said = (says(rng, plan, place, start, end - start) for start, end in spans)
    own = tuple(replace(x, level_db=OWN_VOICE_DB, elevation=below, distance=near) for x in said)
    return replace(room, own_voice=own, loudspeaker_on=str(rng.choice(["head", "body"])))


def own_voice(plan: Plan) -> None:
    """The robot speaks twice, 10 dB above a person who joins in during the second time."""
    turned, attended, begun = [], [], []
    for rng, room in plan.rooms(24):
        person = says(rng, plan, aside(rng), 8.5, 2)
        scene = with_own_voice(rng, plan, room, (FIRST_WORD, 5), (6.5, person.end))
        steps = play(plan, replace(scene, talkers=(person,)))
        turned.append(any(x.commanded for x in steps if x.block.end <= person.start))
        begun.append(math.inf if turned[-1] else turn_begins(steps, person))
        soon = [x for x in steps if person.start < x.block.end <= person.start + 1]
        attended.append(not turned[-1] and any(x.attended for x in soon) and begun[-1] < math.inf)
        if turned[-1]:
            plan.note(
                f"turned, at {scene.own_voice[0].distance:.2f} m on the {scene.loudspeaker_on}"
            )
    print(
        f"Own voice: the head turns to it in {sum(turned)} of {len(turned)} scenes; "
        f"the person is attended within 1 s in {share(attended)}, "
        f"and turned to within 2 s in {share(np.isfinite(begun))}"
    )


main = command(__doc__, sounds, first_word, television, story, own_voice)

if __name__ == "__main__":
    main()
