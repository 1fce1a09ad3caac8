import io
import json
import math
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_localization import BinauralError, Localizer
from binaural_localization.model.file import read_model, save_model
from testbed.sounds import talker

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1.npz"
"""`pair:0.15` in six bands, as the first release wrote it. Never write it again."""


def rewritten(path, metadata=None, **arrays):
    with np.load(FORMAT_1) as stored:
        parts = dict(stored) | arrays
    parts["metadata"] = json.dumps(json.loads(str(parts["metadata"])) | (metadata or {}))
    np.savez(path, **parts)
    return path


def test_a_model_of_format_1_still_localizes():
    model = read_model(FORMAT_1)
    last = Localizer(model, 16_000).process(talker(-35, 2, 16_000))[-1]
    assert (model.origin, len(model.bands), len(model.measured_azimuths)) == ("pair:0.15", 6, 72)
    assert last.active and math.degrees(last.azimuth) == pytest.approx(-35, abs=2)


@given(origin=st.text(), generic=st.booleans(), bands=st.sets(st.integers(0, 5), min_size=1))
def test_a_model_comes_back_whole(tmp_path_factory, origin, generic, bands):
    whole, kept = read_model(FORMAT_1), sorted(bands)
    model = replace(
        whole,
        origin=origin,
        generic=generic,
        expansion=np.eye(72, 144, dtype=np.float32),
        bands=whole.bands[kept],
        mixtures=whole.mixtures.take(kept, 0),
    )
    path = tmp_path_factory.mktemp("model") / "no suffix"
    save_model(model, path)
    back = read_model(path)
    assert (back.origin, back.generic, back.cues) == (origin, generic, model.cues)
    assert back.training == model.training
    for name in ("weights", "means", "variances", "steering"):
        assert np.array_equal(getattr(back.mixtures, name), getattr(model.mixtures, name))
    assert np.array_equal(back.expansion, model.expansion)
    assert np.array_equal(back.bands, model.bands)
    assert np.array_equal(back.measured_azimuths, model.measured_azimuths)


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(tmp_path_factory, data):
    content = bytearray(FORMAT_1.read_bytes())
    place = data.draw(st.integers(0, 2**32)) * 7919 % len(content)
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("model") / "damaged.npz"
    path.write_bytes(content)
    try:
        model = read_model(path)
    except BinauralError as error:
        assert "damaged.npz" in str(error)
    else:
        assert np.array_equal(model.mixtures.means, read_model(FORMAT_1).mixtures.means)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metadata": {"format": 3}}, "newer release"),
        ({"metadata": {"cues": "telepathy"}}, "newer release"),
        ({"metadata": {"bands": [0, 1, 2, 3, 4, 99]}}, "selects bands"),
        ({"metadata": {"cue_settings": {"band_count": 10**9}}}, "over 256 bands"),
        ({"metadata": {"cue_settings": {"sharpness": math.nan}}}, "not finite"),
        ({"metadata": {"cue_settings": {"sharpness": -1}}}, "out of range"),
        ({"metadata": {"cue_settings": {"log_floor": 1000}}}, "out of range"),
        ({"weights": np.zeros((6, 72, 2))}, "all zero"),
        ({"variances": np.zeros((6, 72, 2, 2))}, "negative"),
        ({"means": np.full((6, 72, 2, 2), np.nan)}, "not finite"),
        ({"means": np.zeros((6, 71, 2, 2))}, "shapes"),
    ],
)
def test_a_model_that_cannot_be_scored_is_refused_with_the_reason(tmp_path, change, message):
    with pytest.raises(BinauralError, match=message):
        read_model(rewritten(tmp_path / "model.npz", **change))


def test_a_pickle_in_the_file_is_never_run(tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return Path.touch, (marker,)

    with pytest.raises(BinauralError, match="not a model file"):
        read_model(rewritten(tmp_path / "model.npz", means=np.array([Payload()])))
    assert not marker.exists()


def test_a_file_that_claims_to_be_huge_is_refused_before_it_is_unpacked(tmp_path):
    np.savez_compressed(tmp_path / "big.npz", metadata=np.zeros(40 * 2**20, np.uint8))
    with pytest.raises(BinauralError, match="at most 32 MiB"):
        read_model(tmp_path / "big.npz")
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(tmp_path / "liar.npz", "w") as archive:
        archive.writestr("metadata.npy", header.getvalue())
    with pytest.raises(BinauralError, match="not a model file"):
        read_model(tmp_path / "liar.npz")


def test_a_failed_write_leaves_what_was_there(tmp_path):
    model, path = read_model(FORMAT_1), tmp_path / "model.npz"
    save_model(model, path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="not finite"):
        save_model(replace(model, measured_azimuths=np.array([np.nan])), path)
    with pytest.raises(BinauralError, match="Cannot write"):
        save_model(model, tmp_path / "missing" / "model.npz")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, before)]
