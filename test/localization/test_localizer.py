import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binaural_localization import BinauralError, Localizer, Status, load_model
from binaural_localization.acoustics.synthetic import coloured_noise, speech_like
from testbed.sounds import MODEL, SPACING, talker

RATE = 16_000


def localize(audio, rate=RATE, model=MODEL):
    return Localizer(load_model(model), rate).process(audio)


def active_degrees(estimates, since=0.0):
    return [math.degrees(e.azimuth) for e in estimates if e.active and e.time > since]


def from_bearing(source, degrees, rate=RATE):
    delay = SPACING * math.sin(math.radians(degrees)) / 343
    shift = np.exp(-2j * np.pi * np.fft.rfftfreq(len(source), 1 / rate) * delay)
    return np.column_stack([source, np.fft.irfft(np.fft.rfft(source) * shift, len(source))])


def fan(degrees, seconds, seed=3):
    rng = np.random.default_rng(seed)
    sound = from_bearing(coloured_noise(rng, round(seconds * RATE), RATE), degrees)
    return sound + 0.05 * rng.standard_normal(sound.shape)


@pytest.mark.parametrize("model", ["kemar", "kemar_itld", "sphere:0.0875"])
@pytest.mark.parametrize(("early_ear", "sign"), [(0, 1), (1, -1)])
def test_the_side_of_the_ear_that_hears_first_and_left_is_positive(model, early_ear, sign):
    rng = np.random.default_rng(0)
    source = np.concatenate([np.zeros(RATE // 2), speech_like(rng, 1.5, RATE)])
    audio = np.column_stack([0.6 * np.roll(source, 4)] * 2)
    audio[:, early_ear] = source
    estimates = localize(audio + rng.normal(0, 0.003, audio.shape), model=model)
    # Woodworth: 250 µs on a head of 8.75 cm is 29°.
    sine = np.median(np.sin(np.radians(active_degrees(estimates))))
    assert np.degrees(np.arcsin(sine)) == pytest.approx(sign * 29, abs=6)
    # No real head has so flat a level difference, so the side is anyone's guess.
    assert estimates[-1].confidence < 0.8 or model == "kemar_itld"


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 37_801, 44_100, 48_000, 96_000])
def test_any_rate_gives_the_angle_finer_than_the_grid(rate):
    estimates = localize(talker(32.5, 2, rate), rate)
    assert np.median(active_degrees(estimates)) == pytest.approx(32.5, abs=1.5)
    assert np.diff([e.time for e in estimates]) == pytest.approx(0.04, abs=1e-4)


@given(
    cuts=st.lists(st.integers(0, 60_000), max_size=40),
    rate=st.sampled_from([16_000, 22_050, 44_100]),
    degrees=st.integers(-80, 80),
    head_yaw=st.sampled_from([None, 0.7]),
)
def test_chunking_does_not_change_the_estimates(cuts, rate, degrees, head_yaw):
    audio = talker(degrees, 1.4, rate, seed=abs(degrees))
    whole = localize(audio, rate)
    localizer = Localizer(load_model(MODEL), rate)
    pieces = [e for c in np.split(audio, sorted(cuts)) for e in localizer.process(c, head_yaw)]
    assert any(e.active for e in whole)
    for one, other in zip(whole, pieces, strict=True):
        assert (one.time, one.status) == (other.time, other.status)
        assert one.azimuth == pytest.approx(other.azimuth, abs=1e-3)
        assert one.posterior == pytest.approx(other.posterior, abs=1e-3)
        assert [s.id for s in one.sources] == [s.id for s in other.sources]


def test_every_estimate_is_well_formed():
    model = load_model(MODEL)
    for estimate in localize(np.concatenate([np.zeros((RATE, 2)), talker(-70, 2, RATE)])):
        assert -math.pi < estimate.azimuth <= math.pi
        assert 0 <= estimate.confidence <= 1
        assert estimate.posterior.shape == model.azimuths.shape
        assert estimate.posterior.sum() == pytest.approx(1, abs=1e-5)
        assert estimate.active == (estimate.status == "active")


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x * 1e-4,
        lambda x: x * 30_000.0,
        lambda x: x.astype(np.float64) + 0.4,
        lambda x: np.round(x * 2**15).astype(np.int16),
        lambda x: np.round(x * 2**23).astype(np.int32),
        lambda x: np.round(x * 2**15 + 2**15).astype(np.uint16),
        lambda x: x * [1.0, 1.41],
        lambda x: np.clip(x, -0.05, 0.05),
        np.asfortranarray,
        np.ndarray.tolist,
    ],
    ids=["faint", "huge", "offset", "i16", "i32", "u16", "unequal", "clipped", "fortran", "list"],
)
def test_gain_and_sample_type_do_not_matter(convert):
    audio = talker(-40, 2, RATE)
    clean, changed = active_degrees(localize(audio)), active_degrees(localize(convert(audio)))
    assert len(changed) == pytest.approx(len(clean), abs=2)
    assert np.median(changed) == pytest.approx(np.median(clean), abs=0.7)


@pytest.mark.parametrize("level", [1e-4, 0.3])
def test_a_fan_is_learnt_also_when_it_starts_or_moves(level):
    quiet = np.random.default_rng(0).normal(0, 0.01, (2 * RATE, 2))
    estimates = localize(level * np.concatenate([quiet, fan(40, 5), 3 * fan(-20, 5)]))
    times = np.array([e.time for e in estimates if e.active])
    assert np.all(((times > 2) & (times < 5)) | ((times > 7) & (times < 10)))
    assert not active_degrees(localize(level * fan(40, 5)))


def test_a_talker_is_found_beside_a_louder_fan():
    speech = talker(-35, 3, RATE)
    heard = active_degrees(localize(speech + 2 * speech.std() * fan(50, 3)), since=1)
    assert len(heard) > 20
    assert heard == pytest.approx([-35] * len(heard), abs=5)


def test_a_monologue_is_heard_from_mid_word_to_its_end():
    estimates = localize(talker(20, 30, RATE)[RATE:])
    assert next(e.time for e in estimates if e.active) < 1
    assert np.mean([e.active for e in estimates[-250:]]) > 0.9


def test_activity_begins_and_ends_with_the_speech():
    audio = talker(10, 3, RATE)
    audio[round(1.6 * RATE) :] = np.random.default_rng(1).normal(0, 0.0005, (round(1.4 * RATE), 2))
    estimates = localize(audio)
    times = [e.time for e in estimates if e.active]
    assert 0.4 < times[0] <= 0.6 and 1.5 < times[-1] <= 2.1
    assert estimates[-1].status is Status.QUIET


def test_bursts_of_noise_between_digital_silence_are_sources():
    bursts = np.random.default_rng(0).normal(0, 0.1, 3 * RATE) * (np.arange(3 * RATE) // 4800 % 2)
    heard = active_degrees(localize(np.column_stack([bursts, np.roll(bursts, 4)])))
    assert len(heard) > 25
    assert np.median(heard) == pytest.approx(math.degrees(math.asin(343 / 4000 / SPACING)), abs=1)


def test_a_click_is_active_only_for_an_instant():
    audio = np.random.default_rng(0).normal(0, 0.001, (2 * RATE, 2))
    audio[RATE + 300, 0] = audio[RATE + 303, 1] = 0.8
    assert 1 <= len(active_degrees(localize(audio))) <= 3


def test_the_threshold_can_be_raised_in_mid_stream():
    localizer, audio = Localizer(load_model(MODEL), RATE), talker(0, 4, RATE)
    assert active_degrees(localizer.process(audio[: 2 * RATE]))
    localizer.activity_threshold = 100
    assert not active_degrees(localizer.process(audio[2 * RATE :]), since=2.5)


def test_nothing_is_heard_or_remembered_while_muted():
    localizer = Localizer(load_model(MODEL), RATE)
    estimates = localizer.process(talker(60, 2, RATE), muted=True)
    assert {(e.status, e.active, e.sources) for e in estimates} == {(Status.MUTED, False, ())}
    heard = active_degrees(localizer.process(talker(-10, 2, RATE)))
    assert heard and heard == pytest.approx([-10] * len(heard), abs=3)


def test_lost_audio_counts_as_time_and_reset_starts_afresh():
    localizer, audio = Localizer(load_model(MODEL), RATE), talker(25, 2, RATE)
    first = localizer.process(audio)
    localizer.skip(3600 * RATE)
    after = localizer.process(audio[:640])[0]
    assert (after.time, after.active, after.sources) == (pytest.approx(3602.04), False, ())
    localizer.reset()
    assert [(e.time, e.azimuth) for e in localizer.process(audio)] == [
        (e.time, e.azimuth) for e in first
    ]


@pytest.mark.parametrize(
    ("chunk", "advice"),
    [
        (np.zeros(640), "mono"),
        (np.zeros((640, 1)), "mono"),
        (np.zeros((2, 640)), "Transpose"),
        (np.zeros((640, 4)), "choose channels"),
        (b"\0\1" * 640, "frombuffer"),
    ],
)
def test_what_is_not_stereo_is_refused_with_the_fix(chunk, advice):
    with pytest.raises(BinauralError, match=advice):
        localize(chunk)


def test_bad_arguments_are_refused_with_the_fix():
    with pytest.raises(BinauralError, match="8000 to 96000"):
        Localizer(load_model(MODEL), 48)
    with pytest.raises(BinauralError, match="load_model"):
        Localizer("kemar", RATE)
    with pytest.raises(BinauralError, match="head_yaw is nan"):
        Localizer(load_model(MODEL), RATE).process(np.zeros((640, 2)), math.nan)
