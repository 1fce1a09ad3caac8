from binaural_localization.audio.timebase import BLOCK_SECONDS, blocks_in
from binaural_localization.tracking.source import Source
from binaural_localization.voices.floor import Floor


def holders(*stretches, speech=(0.9, 0.9)):
    """Who holds it in each stretch: its seconds, and the (id, power) whose blocks take turns."""
    floor, spoken, found = Floor(), {1: 0.0, 2: 0.0}, []
    for seconds, *pattern in stretches:
        found.append([])
        for index in range(blocks_in(seconds)):
            track, power = pattern[index % len(pattern)]
            if track:
                spoken[track] += BLOCK_SECONDS
            sources = [Source(t, 0, 1, spoken=s, speech=speech[t - 1]) for t, s in spoken.items()]
            found[-1].append(floor.holder(sources, sources[track - 1], power).id)
    return found


def test_a_reply_gets_it_at_once_and_gives_it_back():
    _, _, reply, resumed = holders((2, (1, 1)), (0.2, (0, 0)), (0.4, (2, 1)), (1, (1, 1)))
    assert set(reply) == {2} and set(resumed) == {1}


def test_an_interruption_gets_it_only_by_being_much_louder():
    assert set(holders((2, (1, 1)), (4, (1, 1), (2, 2)))[1]) == {1}
    assert holders((2, (1, 1)), (4, (1, 1), (2, 10)))[1][-1] == 2


def test_one_who_is_talked_over_keeps_it_while_they_are_hidden_and_until_they_stop():
    both, other = ((1, 1), (2, 1)), (2, 1)
    *going_on, stopped = holders((2, (1, 1)), (2, *both), (1.4, other), (1, *both), (2, other))
    assert [set(each) for each in going_on] == [{1}] * 4
    assert stopped[-1] == 2


def test_saying_more_is_not_being_louder():
    assert set(holders((2, (1, 1)), (1, (1, 1), (2, 1)), (8, (1, 1), *[(2, 1.5)] * 7))[2]) == {1}


def test_in_a_quick_exchange_each_reply_gets_it_at_once():
    exchange = [(1, (1, 1)), (0.2, (0, 0)), (1, (2, 1)), (0.2, (0, 0))] * 3
    assert [set(each) for each in holders(*exchange)[::2]] == [{1}, {2}] * 3


def test_a_voice_that_never_stops_gives_way_to_one_a_little_louder():
    assert holders((40, (1, 1)), (4, (1, 1), (2, 2)))[1][-1] == 2


def test_a_sound_that_is_no_voice_never_gets_it():
    assert set(holders((1, (1, 1)), (4, (2, 10)), speech=(0.9, 0.02))[1]) == {1}
