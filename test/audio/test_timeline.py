import numpy as np
import pytest

from binaural_localization.audio.timeline import AudioChunk, StreamCounts, Timeline

RATE = 16_000
EPOCH = 1.7e9


def chunk(stamp, frames=640, content=None, rate=RATE, on_arrival=False):
    samples = np.full((frames, 2), stamp if content is None else content)
    return AudioChunk(samples, rate, EPOCH + stamp, on_arrival)


def place(chunks):
    timeline = Timeline()
    return [timeline.place(one) for one in chunks], timeline.counts


def test_a_gap_in_a_sample_clocks_stamps_is_believed_at_once():
    placements, counts = place(chunk(0.04 * n) for n in (0, 1, 2, 3, 6, 7, 9))
    assert [one.lost for one in placements] == pytest.approx([0, 0, 0, 0, 0.08, 0, 0.04], abs=1e-6)
    assert counts.gaps == 2


def test_duplicates_stragglers_and_empty_chunks_are_dropped():
    chunks = [chunk(0.04 * n) for n in (0, 1, 2, 2, 4, 3, 1, 5)] + [chunk(0.24, 0), chunk(0.24)]
    placements, counts = place(chunks)
    assert [one is not None for one in placements] == [1, 1, 1, 0, 1, 0, 0, 1, 0, 1]
    assert (counts.duplicates, counts.late, counts.restarts) == (2, 1, 0)


@pytest.mark.parametrize("on_arrival", [True, False])
@pytest.mark.parametrize("frames", [160, 640, 2730])
def test_jitter_and_stalls_are_not_gaps(on_arrival, frames):
    duration = frames / RATE
    captured = np.arange(0, 60, duration)
    delays = np.random.default_rng(0).exponential(0.015, len(captured))
    delays[len(delays) // 5 :: len(delays) // 7] = 1.2  # A stall, and then a burst.
    stamps = np.maximum.accumulate(captured + delays) + duration * on_arrival
    placements, counts = place(
        chunk(stamp, frames, n, on_arrival=on_arrival) for n, stamp in enumerate(stamps)
    )
    assert counts == StreamCounts()
    errors = np.array([one.start for one in placements]) - EPOCH - captured
    assert np.median(np.abs(errors)) < 0.005
    assert np.abs(errors).max() < 0.04


def test_a_stall_on_an_otherwise_idle_machine_is_not_a_gap():
    stamps = 0.04 * np.arange(100) + np.random.default_rng(0).uniform(0, 3e-4, 100)
    stamps[50] += 0.13
    _, counts = place(chunk(one, content=n) for n, one in enumerate(np.maximum.accumulate(stamps)))
    assert counts == StreamCounts()


def test_slewed_stamps_have_only_their_real_gaps():
    stamps = 0.0404 * np.arange(100)
    stamps[40:] += 0.08  # Two chunks lost on the network.
    stamps[70:] += 0.013  # An overflow in the driver.
    placements, counts = place(map(chunk, stamps))
    assert [number for number, one in enumerate(placements) if one.lost] == [40, 71]
    assert counts.lost_seconds == pytest.approx(0.093, abs=0.002)


def test_a_coarse_clock_gives_neither_duplicates_nor_gaps():
    placements, counts = place(chunk(n * 0.04 // 0.1 * 0.1, content=n) for n in range(200))
    assert counts == StreamCounts()
    assert None not in placements


def test_unstamped_audio_that_is_really_lost_is_found_within_a_second_or_so():
    numbers = [n for n in range(150) if n not in range(50, 55)]
    placements, counts = place(chunk(0.04 * (n + 1), on_arrival=True) for n in numbers)
    assert (counts.gaps, counts.lost_seconds) == (1, pytest.approx(0.2, abs=1e-3))
    assert placements[80].start - EPOCH == pytest.approx(0.04 * numbers[80], abs=1e-3)


@pytest.mark.parametrize("drift", [-5e-4, 5e-4])
@pytest.mark.parametrize("on_arrival", [True, False])
def test_a_sound_card_that_runs_fast_or_slow_is_followed(drift, on_arrival):
    chunks = [chunk(0.04 * n * (1 + drift), on_arrival=on_arrival) for n in range(5000)]
    placements, counts = place(chunks)
    assert counts == StreamCounts()
    assert placements[-1].start == pytest.approx(chunks[-1].start, abs=1e-3)


@pytest.mark.parametrize("following", [chunk(0), chunk(1e6), chunk(4, rate=48_000)])
def test_a_jump_or_a_new_rate_starts_a_new_stream(following):
    placements, counts = place([*(chunk(0.04 * n) for n in range(100)), following])
    assert placements[-1].restart
    assert (counts.restarts, counts.gaps) == (1, 0)


def test_a_short_loop_is_not_dropped_for_ever():
    placements, counts = place(chunk(0.04 * (n % 20)) for n in range(60))
    assert counts.restarts == 2
    assert None not in placements[-10:]


def test_a_long_silence_between_unstamped_chunks_is_a_gap_at_once():
    placements, _ = place(chunk(0.04 * n, on_arrival=True) for n in (1, 2, 3, 104))
    assert placements[-1].lost == pytest.approx(4, abs=1e-3)
