import wave

import numpy as np
import pytest
import soundfile

from binaural_localization.io.wav_writer import WavWriter


@pytest.mark.parametrize("finished", [True, False])
def test_samples_land_at_their_frame_even_if_the_file_is_never_finished(tmp_path, finished):
    with (tmp_path / "a.wav").open("wb") as file:
        writer = WavWriter(file, 8000, start=10)
        writer.place(7, np.array([1, 1, 1, 0.5, -2], np.float32))
        writer.place(20_000, np.array([0.25], np.float32))
        if finished:
            writer.finish()
    samples, rate = soundfile.read(tmp_path / "a.wav")
    assert (rate, samples.tolist()) == (8000, [0.5, -1, *[0] * 19_988, 0.25])
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert (file.getnframes() == len(samples)) == finished
