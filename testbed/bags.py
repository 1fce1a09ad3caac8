"""Known audio, written to a bag and read back."""

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from binaural_localization.audio import messages as types
from binaural_localization.audio.pcm import to_int16
from binaural_localization.audio.recording import Kind, ReadOptions
from binaural_localization.bags.writer import BagWriter
from binaural_localization.io.recording import open_recording

CHUNKS = np.random.default_rng(0).integers(-9000, 9000, (200, 640, 2)).astype(np.int16)
SAMPLES = CHUNKS.reshape(-1, 2)


def write(path, audio_type=types.AUDIO_DATA_STAMPED, storage="mcap", mode="NONE", chunks=CHUNKS):
    bag = BagWriter(path, audio_type, storage=storage)
    bag.writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with bag:
        for number, chunk in enumerate(chunks):
            bag.audio(chunk, 16_000, 100 + 0.04 * number)
    return path


def read(path, **options):
    with open_recording(path, ReadOptions(**options)) as recording:
        chunks = [one.message.samples for one in recording.events() if one.kind is Kind.AUDIO]
    return to_int16(np.concatenate(chunks)), " ".join(recording.notes)


def assert_whole(path, **options):
    samples, notes = read(path, **options)
    np.testing.assert_array_equal(samples, SAMPLES)
    assert not notes
