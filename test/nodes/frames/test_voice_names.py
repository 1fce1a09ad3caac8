import random

from rclpy.validate_full_topic_name import validate_full_topic_name

from binaural_localization.nodes.frames.voice_names import NUMBERS, RESTING, VoiceNames
from binaural_localization.tracking.talkers import MOST_TALKERS


def test_weeks_of_talkers_beside_a_television_use_a_small_stock_of_names():
    names, rng = VoiceNames(), random.Random(0)
    television, present, ever = names.take(7), [], set()
    for track in range(8, 100_000):
        present.append(name := names.take(track))
        assert len({television, *present}) == len(present) + 1
        assert int(name[1:]) == track % NUMBERS
        ever.add(name)
        if len(present) == MOST_TALKERS - 1:
            names.give_back(present.pop(rng.randrange(len(present))))
    assert len(ever) <= NUMBERS + 10
    assert all(validate_full_topic_name(f"/humans/voices/{name}/audio") for name in ever)


def test_a_stream_that_keeps_starting_again_never_hands_a_name_straight_on():
    names, given = VoiceNames(), []
    for _ in range(200):
        given.append(names.take(1))
        names.give_back(given[-1])
    assert all(name not in given[:place][-RESTING:] for place, name in enumerate(given))
    assert len(set(given)) == RESTING + 1
