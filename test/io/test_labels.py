import time

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from binaural_localization.acoustics.direct_sound import interaural_differences
from binaural_localization.acoustics.sphere import sphere_responses
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.errors import BinauralError
from binaural_localization.io.labels import read_labels
from binaural_localization.io.response_sources import read_responses
from binaural_localization.simulation.scene_assets import read_head
from binaural_localization.training.mirroring import check_labels


def labelled(folder, names, table=None):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    if table:
        (folder / "Labels.CSV").write_bytes(table.encode())
    return {label.path.name: round(np.degrees(label.azimuth), 3) for label in read_labels(folder)}


def test_names_label_a_folder_and_other_files_are_passed_over(tmp_path):
    names = {"-30.wav": -30, "left_30.flac": 30, "Right 45 deg.WAV": -45, "az330.wav": -30}
    assert labelled(tmp_path, [*names, "._-30.wav", "notes.txt", "background.wav"]) == names


def test_the_table_overrules_names_and_forgives_windows(tmp_path):
    table = "file,azimuth_deg\nLEFT_30.WAV,-10\nb,350\nsub\\c.wav,180\nb.wav,-10\n"
    found = labelled(tmp_path, ["left_30.wav", "b.wav", "sub/c.wav", "unlisted.wav"], table)
    assert found == {"left_30.wav": -10, "b.wav": -10, "c.wav": 180}


@pytest.mark.parametrize(
    ("names", "rows", "reason"),
    [
        ([], None, "no audio files"),
        (["0.wav", "30_2.wav"], None, r"30_2\.wav has no clear direction: either 30 or 2"),
        (["rec1.wav", "rec2.wav", "rec3.wav"], None, "count the files"),
        (["0.wav", "labels.xlsx"], None, "Save it as CSV"),
        (["a.wav"], "b.wav,0", "line 2: there is no file 'b.wav'"),
        (["a.wav"], ",0", "no file"),
        (["a.wav"], "a.wav,", "empty"),
        (["a.wav"], "a.wav,900", "not an angle"),
        (["a.wav"], "a.wav,0\na.wav,30", "line 3: a.wav already has another"),
        (["a.wav", "a.flac"], "a,0", "could be a.flac or a.wav"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, names, rows, reason):
    with pytest.raises(BinauralError, match=reason):
        labelled(tmp_path, names, rows and f"file,azimuth_deg\n{rows}")


@given(
    tenths=st.lists(st.integers(-1799, 1800), min_size=1, max_size=5),
    style=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ",")]),
    start=st.sampled_from(["", "\ufeff", "\ufeffMy robot\n\n"]),
    end=st.sampled_from(["\n", "\r\n", "\r\n\r\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, tenths, style, start, end, case
):
    expected = {f"prise é{index}.wav": value / 10 for index, value in enumerate(tenths)}
    rows = [(name, str(angle).replace(".", style[1])) for name, angle in expected.items()]
    lines = [case(style[0].join(row)) + end for row in [("file", "azimuth_deg"), *rows]]
    assert labelled(tmp_path_factory.mktemp("takes"), expected, start + "".join(lines)) == expected


def test_a_folder_of_responses_may_mix_rates_and_repeat_takes(tmp_path):
    head = sphere_responses(0.09).subset([-12, 0, 6])
    names = {"right_60": (0, 48_000), "0": (1, 16_000), "30": (2, 44_100), "30 (2)": (2, 48_000)}
    for name, (index, rate) in names.items():
        soundfile.write(
            tmp_path / f"{name}.wav", head.resampled(rate).impulses[index], rate, "FLOAT"
        )
    read = read_responses(tmp_path)
    np.testing.assert_allclose(read.azimuths, head.azimuths, atol=1e-9)
    np.testing.assert_allclose(
        interaural_differences(read)[0], interaural_differences(head)[0], atol=1e-5
    )


@pytest.mark.parametrize(("channels", "reason"), [(1, "in stereo"), (2, "binaural calibrate")])
def test_recordings_are_not_taken_for_responses(tmp_path, channels, reason):
    speech = speech_like(np.random.default_rng(0), 3, 16_000) / 20
    soundfile.write(tmp_path / "0.wav", np.tile(speech[:, None], channels), 16_000)
    with pytest.raises(BinauralError, match=reason):
        read_responses(tmp_path)


def test_mits_clockwise_right_half_becomes_a_whole_head(tmp_path, caplog):
    head = read_head("kemar", tmp_path)
    for degrees in range(0, 181, 30):
        impulse = head.nearest(np.radians(-degrees))
        soundfile.write(tmp_path / f"H0e{degrees:03}a.wav", impulse, head.sample_rate, "FLOAT")
    read = read_responses(tmp_path)
    assert np.degrees(read.azimuths).round().tolist() == list(range(-150, 181, 30))
    np.testing.assert_array_equal(read.nearest(1.0), read.nearest(-1.0)[:, ::-1])
    check_labels(read)
    assert "mirror image" in caplog.text
    (tmp_path / "H0e030a.wav").rename(tmp_path / "H-10e030a.wav")
    with pytest.raises(BinauralError, match=r"horizontal plane.*labels\.csv"):
        read_responses(tmp_path)


def test_thousands_of_names_with_a_hyphen_take_no_time(tmp_path):
    for tenths in range(3600):
        (tmp_path / f"kemar-{tenths / 10:05.1f}.wav").touch()
    start = time.process_time()
    assert len({label.azimuth for label in read_labels(tmp_path)}) == 3600
    assert time.process_time() - start < 8
