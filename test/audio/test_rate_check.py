import numpy as np
import pytest

from binaural_localization import BinauralError
from binaural_localization.audio.rate_check import RateCheck

TIMES = 0.04 * np.arange(150)


def feed(stamps, stated=16_000, frames=640):
    check = RateCheck(stated)
    for stamp in stamps:
        check.add(1.7e9 + stamp, frames)


@pytest.mark.parametrize("jitter", [0, 0.001])
@pytest.mark.parametrize(
    ("true", "stated"), [(16_000, 8_000), (16_000, 48_000), (44_100, 48_000), (48_000, 44_100)]
)
def test_another_rate_is_refused_within_two_seconds_and_named(true, stated, jitter):
    stamps = TIMES[:50] + np.random.default_rng(0).exponential(jitter, 50)
    with pytest.raises(BinauralError, match=rf"{stated} Hz.*about {true // 1000}\d00 Hz"):
        feed(stamps, stated, true // 25)


def test_a_driver_that_publishes_in_bursts_does_not_hide_it():
    with pytest.raises(BinauralError, match="48000 Hz"):
        feed(np.arange(300) // 4 * 0.04, 48_000, 160)


def test_jitter_losses_backlogs_and_coarse_or_stopped_clocks_refute_nothing():
    rng = np.random.default_rng(0)
    for _ in range(100):
        late = np.maximum.accumulate(TIMES + rng.exponential(rng.uniform(0, 0.1), len(TIMES)))
        feed(late)
        feed(np.maximum(late, rng.uniform(0, 4)))
        for stamps in (TIMES, late):
            feed(stamps[rng.random(len(TIMES)) > rng.uniform(0, 0.4)])
    for stamps in (TIMES // 0.1 * 0.1, 0 * TIMES, 1e-6 * TIMES, TIMES.repeat(2)):
        feed(stamps)
