import math
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter, oaconvolve, resample_poly

from binaural_localization import Localizer, load_model
from binaural_localization.model.file import read_model
from testbed.sounds import MODEL
from testbed.speech import RATE, heard, source_at, words

ARRAY = "array:respeaker_usb"
BLOCK = RATE // 25


def localizer_for(name=MODEL, rate=RATE, **keywords):
    return Localizer(load_model(name), rate, **{"speech_model": None, "voice": True, **keywords})


def voice_of(estimates):
    """In step with the audio."""
    return np.concatenate([e.voice for e in estimates[1:]])


def fidelity_db(stream, talker, start, end, rate=RATE):
    """The talker over all else in `stream`, as the microphone that it is most like has them."""
    part = slice(round(start * rate), round(end * rate))
    cosines = [np.corrcoef(stream[part], each[part])[0, 1] for each in talker.T]
    return 10 * math.log10(max(cosines) ** 2 / (1 - max(cosines) ** 2))


def fan(azimuth_deg, seconds, **where):
    noise = lfilter([1], [1, -0.8], np.random.default_rng(1).standard_normal(seconds * RATE))
    return heard(noise / noise.std(), azimuth_deg, 0.4, seconds + 0.4, **where)[round(0.4 * RATE) :]


@pytest.mark.parametrize("rate", [8_000, 16_000, 22_050, 48_000])
def test_a_lone_talker_comes_through_whole_one_block_later(rate):
    audio = resample_poly(heard(words(1), 30, 1, 2.2), rate, RATE)
    localizer = localizer_for(rate=rate)
    estimates = localizer.process(audio)
    assert {(e.voice.shape, e.voice.dtype.name) for e in estimates} == {((rate // 25,), "float32")}
    assert localizer.voice_delay == rate // 25
    voice = voice_of(estimates)
    assert fidelity_db(voice, audio, 1, 2, rate) > 18
    assert fidelity_db(voice, audio, 1, 1.1, rate) > 12, "the first word's start"
    assert voice[rate : 2 * rate].std() == pytest.approx(audio[rate : 2 * rate].std(), rel=0.1)


def test_it_is_computed_only_while_it_is_asked_for():
    localizer, audio = localizer_for(voice=False), heard(words(2), 30, 1, 3)
    before = localizer.process(audio[: 2 * RATE])[-1]
    assert before.voice is before.voices is None
    localizer.voice = True
    estimates = localizer.process(audio[2 * RATE :])
    assert estimates[-1].voices is None and estimates[-1].sources[0].id == before.sources[0].id
    assert fidelity_db(voice_of(estimates), audio[2 * RATE :], 0.1, 0.9) > 15


def test_chunking_does_not_change_it():
    audio = heard(words(2), 30, 1, 3) + heard(words(1, "cards"), -40, 1.8, 3)
    whole, pieces = (localizer_for(speech_model="auto", voices=True) for _ in range(2))
    cuts = np.sort(np.random.default_rng(0).integers(len(audio), size=60))
    chunked = [e for chunk in np.split(audio, cuts) for e in pieces.process(chunk)]
    for one, other in zip(whole.process(audio), chunked, strict=True):
        assert one.speech == pytest.approx(other.speech, abs=1e-3)
        np.testing.assert_allclose(one.voice, other.voice, atol=1e-5)
        assert one.voices.keys() == other.voices.keys()


@pytest.mark.parametrize("fault", [None, "inverted", "dead"])
def test_an_array_suppresses_a_fan_whatever_is_wrong_with_one_microphone(fault):
    where = {"positions": load_model(ARRAY).array.positions}
    talker = heard(words(3), 130, 2, 5, elevation_deg=20, **where)
    audio = talker + fan(-20, 5, **where)
    audio[:, 2] *= {None: 1, "inverted": -1, "dead": 0}[fault]
    voice = voice_of(localizer_for(ARRAY).process(audio))
    assert fidelity_db(voice, talker, 3.5, 4.9) > fidelity_db(audio[:, 0], talker, 3.5, 4.9) + 10


@pytest.mark.parametrize("towards_deg", [0, 90])
def test_it_is_steered_for_the_heads_tilt(towards_deg):
    where = {"positions": load_model(ARRAY).array.positions}
    talker = heard(words(2), towards_deg, 2, 4, **where)
    audio = talker + fan(towards_deg + 60, 4, **where)
    localizer = localizer_for(ARRAY, tilt_towards=math.radians(towards_deg))
    estimates = localizer.process(audio, head_tilt=math.radians(40))
    assert math.degrees(estimates[-1].elevation) == pytest.approx(40, abs=12)
    assert fidelity_db(voice_of(estimates), talker, 2.5, 3.9) > 10


@pytest.mark.parametrize(
    ("name", "least_gain_db"), [("kemar", 8), ("format 1", 2), ("kemar_itld", 2)]
)
def test_every_kind_of_model_gains_beside_a_fan(name, least_gain_db):
    pytest.importorskip("onnxruntime", reason="the papers' cues track the fan too")
    migrated = Path(__file__).parents[1] / "model" / "fixtures" / "format_1.npz"
    model = read_model(migrated) if name == "format 1" else load_model(name)
    directions, impulses = load_model("kemar").measurements

    def through_the_head(sound, azimuth_deg):
        nearest = np.linalg.norm(directions - [math.radians(azimuth_deg), 0], axis=1).argmin()
        return oaconvolve(sound[:, :1], impulses[nearest].astype(float), axes=0)[: len(sound)]

    talker = through_the_head(heard(words(2), 0, 2, 4), 20)
    audio = talker + through_the_head(fan(0, 4), -30) / 2
    audio += np.random.default_rng(0).normal(0, audio.std() / 100, audio.shape)
    voice = voice_of(Localizer(model, RATE, voice=True).process(audio))
    # The papers' cues take most of a second to leave the fan for the talker.
    best_ear = max(fidelity_db(each, talker, 3, 3.9) for each in audio.T)
    assert fidelity_db(voice, talker, 3, 3.9) > best_ear + least_gain_db


def test_two_who_talk_at_once_each_get_their_own_from_their_first_word():
    first, second = heard(words(4), 40, 1, 5), heard(words(3, skip=5), -35, 2, 5)
    estimates = localizer_for(voices=True).process(first + second)
    for azimuth, start, talker in ((40, 1, first), (-35, 2, second)):
        track = source_at(estimates[-1], azimuth).id
        own = [e for e in estimates if track in e.voices]
        assert [track in e.lead_ins for e in own] == [True] + [False] * (len(own) - 1)
        stream = np.concatenate([own[0].lead_ins[track], *(e.voices[track] for e in own)])
        stream = np.pad(stream, (5 * RATE, 0))[BLOCK - 5 * RATE :]
        assert fidelity_db(stream, talker, 3, 4.9) > 6
        assert fidelity_db(stream, talker, start, start + 0.15) > 0
    assert fidelity_db(voice_of(estimates), first, 3, 4.9) > 6, "the first keeps the floor"


def test_a_lead_in_holds_nothing_that_was_muted():
    localizer, audio = localizer_for(voices=True), heard(words(2), 30, 1, 3)
    localizer.process(audio[:RATE])
    localizer.process(audio[RATE : 2 * RATE], muted=True)
    (first,) = [e for e in localizer.process(audio[2 * RATE :]) if e.lead_ins]
    assert 0 < len(first.lead_ins[1]) <= (first.time - 2.08) * RATE + 1


def test_a_reply_is_heard_from_its_start():
    first, second = heard(words(1.5), 40, 1, 4), heard(words(1, "cards"), -35, 2.8, 4)
    voice = voice_of(localizer_for().process(first + second))
    assert fidelity_db(voice, second, 2.8, 3) > 10


def test_it_follows_a_turn_of_the_head_without_a_click():
    sound, yaws = lfilter(np.hanning(17) / 8, 1, words(3)), np.clip(np.arange(100) - 50, 0, 15) * 4
    views = {yaw: heard(sound, 30 - yaw, 1, 4) for yaw in set(yaws)}
    # Each block's view fades into the next one's, so the audio itself has no step.
    centres = (np.arange(100) + 1) * BLOCK
    weights = {yaw: np.interp(np.arange(4 * RATE), centres, yaws == yaw) for yaw in views}
    audio = sum(weights[yaw][:, None] * view for yaw, view in views.items())
    localizer = localizer_for()
    chunks = zip(np.split(audio, 100), np.radians(yaws), strict=True)
    voice = voice_of([e for chunk, yaw in chunks for e in localizer.process(chunk, yaw)])
    assert fidelity_db(voice, audio, 2.8, 3.9) > 15
    assert voice[2 * RATE : 3 * RATE].std() > 0.8 * audio[2 * RATE : 3 * RATE].std()
    assert np.abs(np.diff(voice, 4)).max() < 1.5 * np.abs(np.diff(audio, 4, axis=0)).max()


def test_the_robots_own_voice_is_kept_out():
    own, person = heard(3 * words(4), 0, 1, 5), heard(words(2, skip=5), 60, 3, 5)
    audio, voices = own + person, {}
    for flag in ("muted", "speaking"):
        localizer = localizer_for()
        estimates = localizer.process(audio[:RATE]) + localizer.process(
            audio[RATE:], **{flag: True}
        )
        voices[flag] = voice_of(estimates)
    assert not voices["muted"][RATE:].any()
    assert voices["speaking"][RATE : 3 * RATE].std() < 0.05 * own[RATE : 3 * RATE].std()
    assert fidelity_db(voices["speaking"], person, 3.6, 4.9) > 3


@pytest.mark.parametrize("value", [0, np.nan, 1e30])
def test_it_outlives_bad_samples(value):
    audio = heard(words(3), 30, 1, 4)
    spoilt = audio.copy()
    spoilt[2 * RATE : 2 * RATE + 4000] = value
    voice = voice_of(localizer_for(speech_model="auto", voices=True).process(spoilt))
    assert np.abs(voice).max() < 1
    assert fidelity_db(voice, audio, 3, 3.9) > 15


def test_with_one_ear_dead_it_is_the_other():
    audio = heard(words(1), 30, 1, 2) * [0, 1]
    assert fidelity_db(voice_of(localizer_for().process(audio)), audio[:, 1:], 1, 1.9) > 25
