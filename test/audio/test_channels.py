import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binaural_localization.audio.channels import NO_MODEL, Microphones
from binaural_localization.audio.joining import microphone_topics
from binaural_localization.errors import BinauralError

EARS, RESPEAKER, CALIBRATED = Microphones(2), Microphones(4, (1, 2, 3, 4)), Microphones(4)


@pytest.mark.parametrize(
    ("microphones", "available", "named", "chosen"),
    [
        (EARS, 6, None, (0, 1)),
        (EARS, 6, (3, 1), (3, 1)),
        (RESPEAKER, 6, None, (1, 2, 3, 4)),
        (RESPEAKER, 4, None, (0, 1, 2, 3)),
        (RESPEAKER, 8, (7, 6, 5, 4), (7, 6, 5, 4)),
        (Microphones(3, (2, 0, 1)), 3, None, (2, 0, 1)),
        (CALIBRATED, 4, None, (0, 1, 2, 3)),
        (NO_MODEL, 6, None, (0, 1)),
        (NO_MODEL, 6, (1, 2, 3), (1, 2, 3)),
    ],
)
def test_the_user_chooses_and_otherwise_the_model(microphones, available, named, chosen):
    stream = np.arange(available)[None]
    assert microphones.pick(stream, "It", named).tolist() == [list(chosen)]


@pytest.mark.parametrize(
    ("microphones", "available", "named", "message"),
    [
        (RESPEAKER, 2, None, "six-channel firmware"),
        (RESPEAKER, 6, (1, 3), "4 microphones, but 2 channels"),
        (EARS, 6, (1, 2, 3), "2 microphones, but 3 channels"),
        (CALIBRATED, 6, None, "does not say which"),
        (CALIBRATED, 4, (1, 2, 3, 4), "channels 0 to 3"),
        (NO_MODEL, 16, range(9), "up to 8"),
    ],
)
def test_channels_are_never_guessed(microphones, available, named, message):
    with pytest.raises(BinauralError, match=message):
        microphones.among(available, "It", named)


def test_a_device_must_have_the_models_own_channels():
    with pytest.raises(BinauralError, match=r"4 channel.*on \[1, 2, 3, 4\]"):
        RESPEAKER.on_device(4, "It")


@given(st.lists(st.integers(0, 9), min_size=2, max_size=8, unique=True))
def test_picking_at_capture_and_again_from_the_topic_picks_once(channels):
    microphones = Microphones(len(channels), tuple(channels))
    published = microphones.as_stream(microphones.pick(np.arange(10)[None], "The device"))
    assert microphones.pick(published, "The topic").tolist() == [channels]


@pytest.mark.parametrize(
    ("topics", "microphones", "named", "joined"),
    [
        ("012345", RESPEAKER, None, "1234"),
        ("1234", RESPEAKER, None, "1234"),
        ("012345", EARS, (3, 1), "31"),
        ("31", EARS, (3, 1), "31"),
        ("135", NO_MODEL, None, "135"),
    ],
)
def test_mono_topics_are_chosen_like_channels(topics, microphones, named, joined):
    assert microphone_topics(topics, microphones, named) == list(joined)
