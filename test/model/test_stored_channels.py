import subprocess
import sys
from dataclasses import replace

import pytest

from binaural_localization import load_model
from binaural_localization.audio.channels import NO_MODEL
from binaural_localization.localization.mounting import microphones_of
from binaural_localization.model.channels import stored_microphones
from binaural_localization.model.file import save_model
from binaural_localization.shipped import shipped_path


@pytest.mark.parametrize("channels", [(4, 1, 2, 3), None])
def test_an_array_file_gives_what_the_whole_model_does(tmp_path, channels):
    model = load_model("array:respeaker_usb")
    model = replace(model, array=replace(model.array, channels=channels))
    save_model(model, tmp_path / "mine.npz")
    assert stored_microphones(tmp_path / "mine.npz") == microphones_of(model)


def test_two_ears_and_damaged_files_choose_nothing(tmp_path):
    whole = shipped_path("models", "kemar.npz").read_bytes()
    for content in (whole, whole[:5000], b"microphones: []", b""):
        (tmp_path / "mine.npz").write_bytes(content)
        assert stored_microphones(tmp_path / "mine.npz") == NO_MODEL


def test_capture_does_not_load_the_models_code():
    pytest.importorskip("rclpy")
    script = "import sys, binaural_localization.nodes.audio_capture; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
