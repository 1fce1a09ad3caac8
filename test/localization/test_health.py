import math

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt

from binaural_localization import Localizer, Status, load_model
from testbed.sounds import MODEL, talker

RATE = 16_000
pytestmark = pytest.mark.filterwarnings("error")


def localize(audio):
    return Localizer(load_model(MODEL), RATE).process(audio)


def hiss(like, level):
    return level * like.std() * np.random.default_rng(7).standard_normal(len(like))


def pcm(audio):
    return np.round(audio * 2**15).astype(np.int16)


FAULTS = {
    "zeros": (lambda left: (0 * left, 0 * left), Status.SILENCE),
    "constant": (lambda left: (0 * left + 0.1, 0 * left - 0.2), Status.SILENCE),
    "left zeros": (lambda left: (0 * left, left), Status.DEAD_LEFT),
    "right zeros": (lambda left: (left, 0 * left), Status.DEAD_RIGHT),
    "faint hiss": (lambda left: (left, hiss(left, 0.01)), Status.DEAD_RIGHT),
    "loud hiss": (lambda left: (hiss(left, 1), left), Status.DEAD_LEFT),
    "crosstalk": (lambda left: (left, 0.002 * left + hiss(left, 1e-4)), Status.DEAD_RIGHT),
    "copy": (lambda left: (left, left), Status.MONO),
    "scaled copy": (lambda left: (left, 0.7 * left), Status.MONO),
    "inverted copy": (lambda left: (left, -left), Status.MONO),
    "nan": (lambda left: (left, left * np.nan), Status.CORRUPT),
}


@pytest.mark.parametrize(("damage", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_never_active_and_is_named(damage, cause):
    estimates = localize(np.column_stack(damage(talker(30, 4, RATE)[:, 0])))
    assert not any(e.active or e.sources for e in estimates)
    assert {e.status for e in estimates[-40:]} == {cause}
    assert all(math.isfinite(e.azimuth) and np.isfinite(e.posterior).all() for e in estimates)


@pytest.mark.parametrize(("damage", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_in_mid_run_stops_the_azimuths_until_it_is_over(damage, cause):
    audio = talker(-50, 8, RATE, seed=3)
    audio[2 * RATE : 5 * RATE] = np.column_stack(damage(audio[2 * RATE : 5 * RATE, 0]))
    estimates = localize(audio)
    assert not any(e.active for e in estimates[75:125])
    assert cause in {e.status for e in estimates[50:75]}
    after = [math.degrees(e.azimuth) for e in estimates[150:] if e.active]
    assert len(after) > 35 and after == pytest.approx([-50] * len(after), abs=3)


def test_a_scaled_copy_saved_in_16_bits_is_still_a_copy():
    left = talker(0, 3, RATE)[:, 0]
    estimates = localize(pcm(np.column_stack([left, 0.5 * left])))
    assert not any(e.active for e in estimates)
    assert estimates[-1].status is Status.MONO


def test_different_talkers_in_the_two_channels_are_not_a_head():
    estimates = localize(np.column_stack([talker(0, 6, RATE, seed)[:, 0] for seed in (1, 2)]))
    assert not any(e.active for e in estimates)
    assert estimates[-1].status.is_fault


@pytest.mark.parametrize("snr_db", [20, 40, 60, 80])
@pytest.mark.parametrize("convert", [np.float32, pcm])
def test_a_talker_straight_ahead_is_not_a_copy(snr_db, convert):
    voice = talker(0, 3, RATE)[:, :1]
    noise = np.random.default_rng(1).standard_normal((len(voice), 2))
    estimates = localize(convert(3 * (voice + noise * voice.std() * 10 ** (-snr_db / 20))))
    assert not any(e.status.is_fault for e in estimates)
    assert np.mean([e.active for e in estimates[15:]]) > 0.9


def test_pauses_with_only_microphone_noise_are_quiet():
    audio = np.concatenate([talker(70, 1.5, RATE), talker(0, 0.4, RATE)] * 4)
    assert {e.status for e in localize(audio)} == {Status.ACTIVE, Status.QUIET}


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30, 1e6])
def test_one_wild_sample_is_forgotten_within_a_second(value):
    audio = talker(40, 4, RATE)
    audio[2 * RATE + 123] = value
    after = [math.degrees(e.azimuth) for e in localize(audio)[75:] if e.active]
    assert len(after) > 20 and after == pytest.approx([40] * len(after), abs=3)


def test_a_dropout_in_steady_noise_does_not_make_the_noise_a_source():
    noise = np.random.default_rng(0).standard_normal(5 * RATE)
    audio = 0.05 * np.column_stack([noise, np.roll(noise, 3)]) + hiss(noise, 0.002)[:, None] * [
        1,
        -1,
    ]
    audio[3 * RATE + 100 : 3 * RATE + 2500] = 0
    assert not any(e.active for e in localize(audio))


def gusts(rng, hertz, order):
    """Independent in the two ears, low-passed, and coming and going."""
    noise = sosfilt(butter(order, hertz, fs=RATE, output="sos"), rng.normal(size=(2, 5 * RATE)))
    knots = np.exp(rng.normal(size=(2, 16)))
    swell = [np.interp(np.linspace(0, 15, 5 * RATE), np.arange(16), one) for one in knots]
    return (noise * swell / noise.std()).T


def through_a_room(rng, source):
    """Each ear gets each frequency at a level and phase of its own."""
    echoes = rng.normal(size=(2, 400)) * np.exp(-np.arange(400) / 100) / 7
    return np.column_stack([np.convolve(source, one)[: len(source)] for one in echoes])


def with_automatic_gain(audio):
    power = lfilter([2e-4], [1, 2e-4 - 1], audio**2, axis=0)
    return audio / np.sqrt(power + 1e-3 * power.mean())


TIME = np.arange(5 * RATE) / RATE
NUISANCES = {
    "rumble": lambda rng: gusts(rng, 200, 8) * [1, 0.1],
    "wind": lambda rng: gusts(rng, 400, 2),
    "wind on one ear": lambda rng: gusts(rng, 300, 4) * [0, 3],
    "whistle": lambda rng: through_a_room(rng, np.sin(9000 * TIME + 40 * np.sin(20 * TIME))),
    "beeps": lambda rng: through_a_room(rng, np.sign(np.sin(4000 * TIME)) * (TIME % 0.5 < 0.2)),
    "automatic gain": lambda rng: with_automatic_gain(
        talker(40, 5, RATE) * (TIME % 2.5 < 1)[:, None] + rng.normal(0, [3e-4, 1e-3], (5 * RATE, 2))
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("nuisance", NUISANCES.values(), ids=NUISANCES)
def test_sound_that_is_no_voice_is_not_blamed_on_an_ear(nuisance, seed):
    rng = np.random.default_rng(seed)
    audio = 0.03 * np.pad(nuisance(rng), ((RATE, 0), (0, 0)))
    estimates = localize(audio + rng.normal(0, 3e-4, audio.shape))
    assert not any(e.status.is_fault or e.inverted for e in estimates)


def test_a_talker_is_located_through_wind():
    audio = talker(-30, 5, RATE) + 0.02 * gusts(np.random.default_rng(0), 300, 2)
    estimates = localize(audio)
    heard = [math.degrees(e.azimuth) for e in estimates if e.active]
    assert len(heard) > 80 and np.median(heard) == pytest.approx(-30, abs=2)
    assert not any(e.status.is_fault for e in estimates)
