"""The codecs, on messages built by `rosbags` from the drivers' field lists."""

import re
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from binaural_localization import BinauralError
from binaural_localization.audio import messages as types
from binaural_localization.audio.channels import Microphones
from binaural_localization.audio.encoding import encode_audio, encode_info
from binaural_localization.audio.messages import AudioDecoder, DamagedMessageError
from binaural_localization.audio.pcm import pcm_format, to_float, to_int16
from binaural_localization.bags.message_types import typestore_for

STEREO = np.array([[100, -100], [200, -200]], np.int16)


def builder(type_name):
    return lambda name, **fields: typestore_for(type_name).types[name](**fields)


def encoded(type_name, samples=STEREO, rate=16_000, **options):
    return encode_audio(type_name, samples, rate, 12.5, build=builder(type_name), **options)


def raw(data):
    return builder(types.AUDIO_DATA)(types.AUDIO_DATA, data=np.frombuffer(data, np.uint8))


def info(samples=STEREO, rate=16_000, **changes):
    message = encode_info(samples, rate, build=builder(types.AUDIO_DATA))
    for name, value in changes.items():
        setattr(message, name, value)
    return message


@pytest.mark.parametrize("type_name", types.CODECS)
@given(
    samples=arrays(np.int16, st.tuples(st.integers(0, 30), st.integers(2, 8))),
    dtype=st.sampled_from(["int16", "int32", "float32"]),
    rate=st.sampled_from([8000, 16_000, 44_100, 48_000]),
    data=st.data(),
)
def test_any_two_channels_survive_the_wire(type_name, samples, dtype, rate, data):
    ears = tuple(data.draw(st.permutations(range(samples.shape[1])))[:2])
    scale = {"int16": 1, "int32": 2**16, "float32": 2**-15}[dtype]
    sent = (samples.astype(float) * scale).astype(dtype)
    store = typestore_for(type_name)
    wire = store.serialize_cdr(encoded(type_name, sent, rate, stamp_arrays=True), type_name)
    decoder = AudioDecoder(ears)
    decoder.set_info(info(sent, rate))
    arrival = 12.5 + len(samples) / rate if type_name == types.AUDIO_DATA else 99.0
    chunk = decoder.decode(type_name, store.deserialize_cdr(wire, type_name), arrival)
    np.testing.assert_array_equal(to_float(chunk.samples), samples[:, ears] / 2**15)
    assert (chunk.sample_rate, chunk.start) == (rate, pytest.approx(12.5))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("signed_8", b"\xc0\x40"),
        ("unsigned_16", b"\0\x40\0\xc0"),
        ("signed_24", b"\0\0\xc0\0\0\x40"),
        ("signed_padded_24", b"\0\0\xc0\xff\0\0\x40\0"),
        ("double", np.array([-0.5, 0.5], "<f8").tobytes()),
    ],
)
def test_an_audio_frames_own_names_for_formats(name, data):
    message = encoded(types.AUDIO_FRAME)
    message.format, message.data = name, data
    chunk = AudioDecoder().decode(types.AUDIO_FRAME, message, 1.0)
    assert to_float(chunk.samples).tolist() == [[-0.5, 0.5]]


@pytest.mark.parametrize("order", ["LE", "BE"])
@pytest.mark.parametrize("kind", "SU")
@pytest.mark.parametrize(
    ("size", "width"), [("16", 2), ("18", 3), ("20", 3), ("24", 3), ("24_32", 4), ("32", 4)]
)
def test_integer_formats_against_pythons_own_bytes(kind, size, width, order):
    full = 2 ** (int(size[:2]) - 1)
    values = [-full, -full // 4, -1, 0, 3, full // 2]
    data = b"".join(
        (value + full * (kind == "U")).to_bytes(
            width, "big" if order == "BE" else "little", signed=kind == "S"
        )
        for value in values
    )
    decoded = pcm_format(f"{kind}{size}{order}").decode(np.frombuffer(data, np.uint8))
    np.testing.assert_array_equal(to_float(decoded), np.array(values) / full)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("U8", bytes([192, 96])),
        ("S8", struct.pack("2b", 64, -32)),
        ("s16_le", struct.pack("<2h", 16384, -8192)),
        ("F32BE", struct.pack(">2f", 0.5, -0.25)),
        ("F64LE", struct.pack("<2d", 0.5, -0.25)),
    ],
)
def test_other_formats(name, data):
    chunk = AudioDecoder(None, 16_000, 2, name).decode(types.AUDIO_DATA, raw(data), 1.0)
    assert to_float(chunk.samples).tolist() == [[0.5, -0.25]]


@pytest.mark.parametrize(
    ("code", "field", "values"), [(32, "uint8", [192, 96]), (16, "int8", [64, -32])]
)
def test_portaudios_eight_bit_formats(code, field, values):
    message = encoded(types.AUDIO_STAMPED)
    message.audio.info.format = code
    setattr(message.audio.audio_data, f"{field}_data", np.array(values, field))
    chunk = AudioDecoder().decode(types.AUDIO_STAMPED, message, 1.0)
    assert to_float(chunk.samples).tolist() == [[0.5, -0.25]]


@pytest.mark.parametrize(
    ("channel_map", "ears"),
    [([3, 5, 0, 2], [12, 13]), ([0, 2, 1, 4], [10, 11]), ([5, 3], [11, 10])],
)
def test_naoqis_ears_come_from_its_channel_map(channel_map, ears):
    message = encoded(
        types.AUDIO_BUFFER, np.array([[10, 11, 12, 13][: len(channel_map)]], np.int16)
    )
    message.channel_map = np.array(channel_map, np.uint8)
    chunk = AudioDecoder().decode(types.AUDIO_BUFFER, message, 1.0)
    assert chunk.samples.tolist() == [ears]
    assert chunk.on_arrival


@pytest.mark.parametrize("channels", [(0, 1, 2, 3), None])
@pytest.mark.parametrize("channel_map", [[3, 5, 0, 2], [0, 2, 3, 5]])
def test_an_array_gets_naoqis_four_microphones_in_the_drivers_order(channel_map, channels):
    message = encoded(types.AUDIO_BUFFER, np.array([channel_map], np.int16))
    message.channel_map = np.array(channel_map, np.uint8)
    decoder = AudioDecoder(microphones=Microphones(4, channels))
    assert decoder.decode(types.AUDIO_BUFFER, message, 1.0).samples.tolist() == [[3, 5, 0, 2]]


def test_the_format_is_never_guessed_and_may_come_late():
    decoder = AudioDecoder(sample_rate=48_000)
    with pytest.raises(types.UnknownFormatError, match="audio_info"):
        decoder.decode(types.AUDIO_DATA, raw(bytes(8)), 1.0)
    decoder.set_info(info())
    assert decoder.decode(types.AUDIO_DATA, raw(bytes(8)), 1.0).sample_rate == 16_000


@pytest.mark.parametrize(
    ("changes", "fix"),
    [
        ({"coding_format": "mp3", "channels": 1}, "format:=wave channels:=2"),
        ({"channels": 1}, "channels:=2"),
        ({"sample_format": "MULAW"}, "sample_format to S16LE"),
        ({"sample_rate": 4_000_000_000}, "Record at 16000"),
    ],
)
def test_audio_that_cannot_be_used_names_the_drivers_setting(changes, fix):
    decoder = AudioDecoder()
    decoder.set_info(info(**changes))
    with pytest.raises(BinauralError, match=re.escape(fix)):
        decoder.decode(types.AUDIO_DATA, raw(bytes(8)), 1.0)


def test_a_zero_stamp_is_no_stamp():
    message = encoded(types.AUDIO_STAMPED)
    message.header.stamp.sec = message.header.stamp.nanosec = 0
    chunk = AudioDecoder().decode(types.AUDIO_STAMPED, message, 77.0)
    assert (chunk.stamp, chunk.on_arrival) == (77.0, True)


def test_an_array_of_one_channel_after_the_other_is_refused():
    message = encoded(types.FLOAT32_ARRAY)
    message.layout.dim.reverse()
    with pytest.raises(BinauralError, match="Interleave"):
        AudioDecoder().decode(types.FLOAT32_ARRAY, message, 1.0)


@given(st.integers(1, 39).filter(lambda size: size % 4))
def test_an_odd_byte_count_costs_only_its_own_message(size):
    decoder = AudioDecoder(None, 16_000, 2)
    with pytest.raises(DamagedMessageError, match="whole frames"):
        decoder.decode(types.AUDIO_DATA, raw(bytes(size)), 1.0)
    chunk = decoder.decode(types.AUDIO_DATA, raw(STEREO.tobytes()), 1.0)
    np.testing.assert_array_equal(chunk.samples, STEREO)


def test_a_driver_that_keeps_cutting_inside_frames_is_not_believed():
    decoder = AudioDecoder(None, 16_000, 2)
    for size in (6, 6, 6, 8):  # The last is whole, but begins with the right ear.
        with pytest.raises(DamagedMessageError):
            decoder.decode(types.AUDIO_DATA, raw(bytes(size)), 1.0)


def test_a_message_beyond_the_limit_is_refused():
    message = raw(bytes(types.MAX_MESSAGE_BYTES + 4))
    with pytest.raises(BinauralError, match="larger than 32 MB"):
        AudioDecoder(None, 16_000, 2).decode(types.AUDIO_DATA, message, 1.0)


def test_full_scale_and_beyond_do_not_wrap_in_16_bits():
    assert to_int16(np.array([1.0, 7, -1, -7, np.nan])).tolist() == [
        32767,
        32767,
        -32768,
        -32768,
        0,
    ]


def test_an_arrays_padding_is_not_audio():
    message = encoded(types.INT16_ARRAY)
    message.data, message.layout.data_offset = np.insert(message.data, 0, [7, 7]), 2
    chunk = AudioDecoder().decode(types.INT16_ARRAY, message, 1.0)
    np.testing.assert_array_equal(chunk.samples, STEREO)


@pytest.mark.parametrize("ears", [(1, 1), (0, 2), (-1, 0)])
def test_the_ears_are_two_channels_that_exist(ears):
    with pytest.raises(BinauralError, match=r"ears cannot be|two different channels"):
        AudioDecoder(ears).decode(types.INT16_ARRAY, encoded(types.INT16_ARRAY), 1.0)
