import pytest
from hypothesis import given
from hypothesis import strategies as st

from binaural_localization import BinauralError
from binaural_localization.io.table import csv_cell, read_table


def read(folder, data):
    (folder / "table.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    rows = read_table(folder / "table.csv", ["file", "azimuth_deg"])
    return [(row.text("file"), row.number("azimuth_deg")) for row in rows]


@pytest.mark.parametrize(
    "data",
    [
        "file,azimuth_deg\na.wav,-22.5\n",
        "\ufefffile,azimuth_deg\r\na.wav,-22.5\r\n,\r\n",
        "file,azimuth_deg\ra.wav,-22.5",
        "sep=;\nFile;Azimuth (deg);Notes\na.wav;-22,500;by the door\n",
        "Session 3\n\nazimuth_deg\tfile\n−22.5°\ta.wav\n",
        '"file", "azimuth_deg",\n# measured with a tape\n"a.wav", "-22,5",\n',
        "Café\nfile,azimuth_deg\na.wav,-2.25E+01\n",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, data):
    assert read(tmp_path, data) == [("a.wav", -22.5)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a.wav,30\n", "no header row"),
        ("file,azimuth_deg\na.wav,30\n".encode("utf-16"), "UTF-8"),
        ("file,azimuth_deg\né.wav,30\n".encode("cp1252"), "is not UTF-8 text"),
        ("file,azimuth_deg\na.wav,22,5\n", "line 2: there are more cells"),
        ('file,azimuth_deg\na.wav,"1,250"\n', "1250 or 1.250"),
        ("file,azimuth_deg\n\na.wav,\n", "line 3: azimuth_deg is empty"),
        ("file,azimuth_deg\na.wav,nan\n", "plain number"),
        ("file,azimuth_deg\na.wav,1e999\n", "plain number"),
        ("file,azimuth_deg,azimuth_deg\n", "two columns"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(tmp_path, data, cause):
    with pytest.raises(BinauralError, match=cause):
        read(tmp_path, data)


@given(st.text('a1,;"\n\r\0.- ', max_size=40))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    try:
        rows = read(tmp_path_factory.mktemp("table"), "file,azimuth_deg\n" + text)
    except BinauralError as error:
        assert "table.csv" in str(error)
    else:
        assert all(isinstance(number, float) for _, number in rows)


def test_a_formula_is_written_as_text():
    cells = [csv_cell(text) for text in ("=1+1", "\t@SUM(A1)", "-30.wav", "a=b")]
    assert cells == ["'=1+1", "'\t@SUM(A1)", "'-30.wav", "a=b"]
