from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from binaural_localization.audio.channels import NO_MODEL, Microphones
from binaural_localization.audio.clock import CaptureClock
from binaural_localization.audio.device import CaptureSettings, Microphone, list_inputs
from binaural_localization.audio.device_choice import DeviceChoice, InputDevice
from binaural_localization.errors import BinauralError


def inputs(*names):
    return [InputDevice(at, name, 2, 48_000, name == "default") for at, name in enumerate(names)]


USB, WEBCAM = "USB Ears: Audio (hw:1,0)", "USB Webcam: Audio (hw:2,0)"


@pytest.mark.parametrize(
    ("wanted", "name"),
    [("ears", USB), (" hw:2,0 ", WEBCAM), ("1", WEBCAM), ("", "default"), ("Default", "default")],
)
def test_a_device_is_found_by_part_of_its_name_by_index_or_as_the_default(wanted, name):
    assert DeviceChoice(wanted).pick(inputs(USB, WEBCAM, "sysdefault", "default")).name == name


def test_an_ambiguous_or_unknown_name_lists_the_inputs():
    with pytest.raises(BinauralError, match=r"Several inputs.*USB Ears.*USB Webcam"):
        DeviceChoice("usb").pick(inputs(USB, WEBCAM))
    with pytest.raises(BinauralError, match=r"No input matches 'i2s'.*USB Ears"):
        DeviceChoice("i2s").pick(inputs(USB))


@pytest.mark.parametrize("wanted", ["USB", "0", "hw:1"])
def test_a_device_is_followed_to_another_card_and_none_takes_its_place(wanted):
    choice = DeviceChoice(wanted)
    choice.pick(inputs(USB))
    usurper = "USB Webcam: Audio (hw:1,0)"
    with pytest.raises(BinauralError, match="unplugged"):
        choice.pick(inputs(usurper, "default"))
    assert choice.pick(inputs(usurper, "USB Ears: Audio (hw:3,0)")).index == 1


def test_an_identical_microphone_does_not_take_its_place():
    choice, twin = DeviceChoice("hw:1"), "USB Ears: Audio (hw:2,0)"
    choice.pick(inputs(USB, twin))
    with pytest.raises(BinauralError, match="unplugged"):
        choice.pick(inputs(twin))


def first_sound(ears, microphones=NO_MODEL):
    microphone = Microphone(CaptureSettings("fakemic", ears, 48_000), microphones)
    with closing(microphone.chunks()) as chunks:
        return next(one.samples[-1] >> 16 for one in islice(chunks, 200) if one.samples.any())


@pytest.mark.parametrize(
    "sound_server",
    [
        "front-left,front-right,rear-left,rear-right,front-center,lfe",
        "front-left,front-right,front-center,lfe,rear-left,rear-right",
        "aux0,aux1,aux2,aux3,aux4,aux5",
    ],
    indirect=True,
)
def test_a_sound_server_neither_mixes_nor_reorders_six_channels(sound_server):
    levels = 100 * 2 ** np.arange(6)
    sound_server.play(np.tile(levels / 32767, (48_000, 1)), range(6), repeats=20)
    assert first_sound((3, 1)).tolist() == levels[[3, 1]].tolist()
    assert first_sound((), Microphones(4, (1, 2, 3, 4))).tolist() == levels[1:5].tolist()


@pytest.mark.parametrize(
    ("sound_server", "message"),
    [("mono", "is mono"), ("front-left,front-right,top-front-left", "would mix")],
    indirect=["sound_server"],
)
def test_channels_that_a_sound_server_would_make_up_are_refused(sound_server, message):
    with pytest.raises(BinauralError, match=message):
        first_sound((0, 1))


def test_an_arrays_channels_are_not_guessed_among_a_sources(sound_server):
    with pytest.raises(BinauralError, match=r"has 4 channels.*which are its 3"):
        first_sound((), Microphones(3))


def test_portaudio_that_cannot_start_gives_its_reason_and_the_fix(tmp_path, monkeypatch):
    # Only some builds of PortAudio fail so.
    (tmp_path / "sounddevice.py").write_text("raise Exception('PulseAudio_Initialize: no server')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(BinauralError, match=r"PulseAudio_Initialize: no server.*pipewire-pulse"):
        list_inputs()


def stamped(true_times, delays, overflows=()):
    clock = CaptureClock(0.04)
    observed = enumerate(true_times + delays)
    return np.array([clock.stamp(time, index in overflows) for index, time in observed]).T


@pytest.mark.parametrize("parts_per_million", [-500, 0, 500])
def test_stamps_are_even_and_do_not_drift_in_an_hour(parts_per_million):
    true = 100 + np.arange(90_000) * 0.04 * (1 + parts_per_million * 1e-6)
    stamps, lost = stamped(true, np.random.default_rng(0).exponential(0.005, len(true)))
    assert np.abs(stamps - true)[100:].max() < 0.004
    assert np.abs(np.diff(stamps) - 0.04).max() < 0.00041
    assert not lost.any()


def test_a_stall_that_loses_nothing_is_no_gap():
    true = np.arange(200) * 0.04
    stamps, lost = stamped(true, np.where((true > 2) & (true < 2.7), 2.7 - true, 0))
    assert stamps == pytest.approx(true) and not lost.any()


@pytest.mark.parametrize(("overflows", "found_at"), [([100], 100), ([], 124)])
def test_lost_audio_is_a_gap_whether_or_not_it_is_reported(overflows, found_at):
    true = np.arange(200) * 0.04 + 0.3 * (np.arange(200) >= 100)
    stamps, lost = stamped(true, 0, overflows)
    assert np.flatnonzero(lost).tolist() == [found_at] and lost.sum() == pytest.approx(0.3)
    assert stamps[found_at:] == pytest.approx(true[found_at:])
