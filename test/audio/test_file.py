import struct
import wave

import numpy as np
import pytest
import soundfile

from binaural_localization import BinauralError
from binaural_localization.audio import file as audio_file
from binaural_localization.audio.file import AudioFile, read_audio

SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (48_000, 2)).astype(np.int16)
FLOATS = SAMPLES / 2**15


def wav_bytes(tmp_path):
    with wave.open(str(tmp_path / "clean.wav"), "wb") as file:
        file.setparams((2, 2, 16_000, 0, "NONE", ""))
        file.writeframes(SAMPLES.tobytes())
    return bytearray((tmp_path / "clean.wav").read_bytes())


@pytest.mark.parametrize(
    ("riff_length", "data_length"),
    [(0, 0), (8, 0), (36, 0), (4036, 4000), (2**31 + 35, 2**31 - 1), (2**32 - 1, 2**32 - 1)],
)
def test_an_unfinished_header_hides_no_audio(tmp_path, riff_length, data_length):
    data = wav_bytes(tmp_path)
    struct.pack_into("<I", data, 4, riff_length)
    struct.pack_into("<I", data, 40, data_length)
    (tmp_path / "killed.wav").write_bytes(data)
    np.testing.assert_array_equal(read_audio(tmp_path / "killed.wav")[0], FLOATS)


@pytest.mark.parametrize("tag", [b"TAG" + b"x" * 125, b"LIST\x04\0\0\0INFO"])
def test_a_tag_after_the_audio_is_not_audio(tmp_path, tag):
    (tmp_path / "tagged.wav").write_bytes(wav_bytes(tmp_path) + tag)
    np.testing.assert_array_equal(read_audio(tmp_path / "tagged.wav")[0], FLOATS)


def test_a_chunk_after_the_audio_of_a_finished_file_is_not_audio(tmp_path):
    data = wav_bytes(tmp_path) + b"cue \x04\0\0\0\0\0\0\0"
    struct.pack_into("<I", data, 4, len(data) - 8)
    (tmp_path / "marked.wav").write_bytes(data)
    np.testing.assert_array_equal(read_audio(tmp_path / "marked.wav")[0], FLOATS)


def test_a_streamed_flac_does_not_know_its_length(tmp_path):
    path = tmp_path / "piped.flac"
    soundfile.write(path, SAMPLES, 16_000)
    data = bytearray(path.read_bytes())
    data[22:42] = bytes(20)  # The count of samples, and their checksum.
    path.write_bytes(data)
    np.testing.assert_array_equal(read_audio(path)[0], FLOATS)


def test_a_cut_off_flac_gives_its_start_and_says_so(tmp_path):
    path = tmp_path / "cut.flac"
    soundfile.write(path, SAMPLES, 16_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with AudioFile(path) as file:
        samples = np.concatenate(list(file.blocks(50_000)))
    assert 24_000 < len(samples) < 36_000
    np.testing.assert_array_equal(samples, FLOATS[: len(samples)])
    assert f"ends at {len(samples) / 16_000:.2f} s" in file.damage
    with pytest.raises(BinauralError, match="cut off"):
        read_audio(path)


@pytest.mark.parametrize(
    ("offset", "layout", "value", "cause"),
    [(22, "<H", 1000, "1000 channels"), (24, "<I", 2 * 10**9, "rate"), (24, "<I", 100, "100 Hz")],
)
def test_a_format_beyond_the_limits_is_refused(tmp_path, offset, layout, value, cause):
    data = wav_bytes(tmp_path)
    struct.pack_into(layout, data, offset, value)
    (tmp_path / "odd.wav").write_bytes(data)
    with pytest.raises(BinauralError, match=cause):
        read_audio(tmp_path / "odd.wav")


def test_a_file_too_long_to_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio_file, "MAX_WHOLE_SAMPLES", 64_000)
    wav_bytes(tmp_path)
    with pytest.raises(BinauralError, match="longer than 2 s"):
        read_audio(tmp_path / "clean.wav")


@pytest.mark.parametrize("length", [0, 3, 20, 44])
def test_a_file_with_no_audio_is_refused(tmp_path, length):
    (tmp_path / "stub.wav").write_bytes(wav_bytes(tmp_path)[:length])
    with pytest.raises(BinauralError, match=r"not audio|no audio"):
        read_audio(tmp_path / "stub.wav")
