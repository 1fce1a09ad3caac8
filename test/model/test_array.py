"""An array's shape, its rows of covariance, and its file."""

from dataclasses import replace

import numpy as np
import pytest

from binaural_localization import load_model
from binaural_localization.cues.noise import LOADING, Background
from binaural_localization.cues.pairs import pairs_of
from binaural_localization.model.array import MicrophoneArray
from binaural_localization.model.description import describe
from binaural_localization.model.file import model_bytes, read_model, save_model


@pytest.mark.parametrize(
    ("millimetres", "broadside", "tells_elevation", "lowest_deg"),
    [
        ([[0, 30, 0], [0, -30, 0]], 0, False, 0),
        ([[-20, -20, 0], [0, 1, 0], [30, 30, 0]], -45, False, 0),
        ([[30, 0, 0], [0, 30, 0], [-30, 0, 1]], None, True, 0),
        ([[0, 30, 0], [0, -30, 0], [0, 0, 40]], 0, True, -40),
        ([[30, 0, 0], [0, 30, 0], [-30, 0, 0], [0, 0, 40]], None, True, -40),
    ],
)
def test_what_a_shape_can_tell(millimetres, broadside, tells_elevation, lowest_deg):
    array = MicrophoneArray(np.array(millimetres) / 1000)
    assert (array.broadside, array.tells_elevation) == (broadside, tells_elevation)
    assert np.degrees(array.elevations[0]) == pytest.approx(lowest_deg)


@pytest.mark.parametrize("working", [[1, 1], [1, 1, 1, 1, 1], [1, 0, 1, 1]])
def test_whitening_is_the_trace_over_all_the_working_microphones(working):
    rng, count, kept = np.random.default_rng(0), len(working), np.flatnonzero(working)
    spectra = rng.normal(size=(2, count, 9)) + 1j * rng.normal(size=(2, count, 9))
    noise, frame = (spectra @ spectra.conj().swapaxes(1, 2)).astype(np.complex64)
    rows = [pairs_of(count).rows(matrix[..., None]) for matrix in (noise, frame)]
    whitening = Background(rows[0], np.array(working, np.float32)).whitening
    noise, frame = noise[np.ix_(kept, kept)], frame[np.ix_(kept, kept)]
    loaded = noise + (LOADING - 1) * np.diag(np.diag(noise))
    expected = np.trace(np.linalg.solve(loaded, frame)).real / len(kept)
    assert whitening[:, 0] @ rows[1][:, 0] == pytest.approx(expected, rel=1e-4)


def test_an_arrays_file_keeps_all_of_it(tmp_path):
    model = load_model("array:respeaker_usb")
    model = replace(model, array=replace(model.array, inverted=(2,), heights_known=False))
    save_model(model, tmp_path / "array.npz")
    read = read_model(tmp_path / "array.npz")
    assert np.array_equal(read.array.positions, model.array.positions)
    assert np.array_equal(read.expansion, model.expansion)
    assert (read.array.channels, read.inversions) == ((1, 2, 3, 4), (False, False, True, False))
    assert "give no elevation" in describe(read)


@pytest.mark.parametrize("change", [{"channels": (1, 1, 2, 3)}, {"positions": np.eye(4, 3)}])
def test_an_array_that_does_not_fit_its_mixtures_is_refused(change):
    model = load_model("array:respeaker_usb")
    with pytest.raises(ValueError, match=r"out of range|do not agree"):
        model_bytes(replace(model, array=replace(model.array, **change)))
