import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from binaural_localization import BinauralError, load_model
from binaural_localization.model.file import save_model
from binaural_localization.shipped import shipped_path
from testbed.sounds import MODEL


@pytest.mark.parametrize("name", ["kemar", "kemar_itld", " KEMAR "])
def test_shipped_models_cover_the_circle_with_selected_bands(name):
    model = load_model(name)
    assert model.azimuths % (2 * np.pi) == pytest.approx(np.radians(np.arange(0, 360, 5)))
    assert len(model.bands) < len(model.cues.centres)


@pytest.mark.parametrize("name", [None, "", "my_robot.npz", "kemra", ".", "~old.npz"])
def test_a_missing_model_lists_the_choices(name):
    with pytest.raises(BinauralError, match=r"(?s)calibrate.*pair:.*sphere:.*kemar"):
        load_model(name)


@pytest.mark.parametrize("name", ["pair:58", "pair:0,058", "sphere:9cm", "sphere", "pair:nan"])
def test_a_geometry_must_be_in_metres(name):
    with pytest.raises(BinauralError, match="in metres"):
        load_model(name)


def test_a_path_names_a_model_file(tmp_path):
    save_model(load_model("kemar"), tmp_path / "pair:0.1")
    assert load_model(tmp_path / "pair:0.1").origin == load_model("kemar").origin


def test_a_geometry_is_built_once_and_again_if_its_cache_is_damaged():
    built = load_model(MODEL)
    (cached,) = Path(os.environ["XDG_CACHE_HOME"]).glob("*/pair_0.15_*.npz")
    written = cached.stat().st_mtime_ns
    load_model(MODEL, on_build=(said := []).append)
    assert cached.stat().st_mtime_ns == written and not said
    cached.write_bytes(b"half a file")
    again = load_model(MODEL, on_build=said.append)
    assert np.array_equal(again.mixtures.means, built.mixtures.means)
    assert len(said) == 1 and MODEL in said[0]


def test_a_geometry_is_built_again_after_an_upgrade_that_changes_training(tmp_path):
    load_model(MODEL)
    for name in ("binaural_localization", "models"):
        shutil.copytree(shipped_path(name), tmp_path / name)
    shutil.copy(shipped_path("package.xml"), tmp_path)
    script = f"import binaural_localization; binaural_localization.load_model({MODEL!r})"
    load = partial(subprocess.call, [sys.executable, "-c", script], cwd=tmp_path)
    assert load() == 0
    (tmp_path / "binaural_localization/training/arrays.py").write_text("raise SystemExit(7)")
    assert load() == 7


def test_a_model_that_is_built_apart_leaves_no_training_in_this_process(tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('the working folder was imported from')")
    script = (
        "import os, sys; from binaural_localization import load_model; os.chdir(sys.argv[1]); "
        "model = load_model('pair:0.1', build_apart=True); "
        "print(model.microphones, 'binaural_localization.training.trainer' in sys.modules)"
    )
    (tmp_path / "scripts").mkdir()
    (file := tmp_path / "scripts" / "load.py").write_text(script)
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    output = subprocess.check_output([sys.executable, file, tmp_path], env=environment, text=True)
    assert output.split() == ["2", "False"]
