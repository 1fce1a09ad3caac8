import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from binaural_localization import BinauralError, Localizer, load_model
from binaural_localization.voices.silero import INSTALL
from testbed.sounds import MODEL
from testbed.speech import RATE, heard, words

pytest.importorskip("onnxruntime", reason="needs the speech model: run scripts/setup")
FILES = Path(metadata.distribution("silero-vad").locate_file("silero_vad/data"))


def localizer_with(speech_model):
    return Localizer(load_model(MODEL), RATE, speech_model=speech_model)


def test_a_path_chooses_another_file():
    audio = heard(words(1), 20, 1, 2)
    named, installed = (localizer_with(each) for each in (FILES / "silero_vad.onnx", "auto"))
    assert named.speech_note is None and installed.speech_note is None
    chances = [[e.speech for e in each.process(audio)] for each in (named, installed)]
    assert chances[0][-1] > 0.9
    np.testing.assert_allclose(*chances, atol=0.01)


@pytest.mark.parametrize(
    ("content", "fault"),
    [(None, "is not a file"), (b"", "damaged"), (b"<html>", "damaged"), (100_000, "damaged")],
)
def test_a_bad_file_gets_its_cause_and_a_fix(tmp_path, capfd, content, fault):
    path = tmp_path / "model.onnx"
    if isinstance(content, int):
        content = (FILES / "silero_vad.onnx").read_bytes()[:content]
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(BinauralError, match=f"model.onnx.*{fault}.*{INSTALL}"):
        localizer_with(path)
    assert capfd.readouterr().err == ""


def test_what_is_no_path_is_refused():
    with pytest.raises(BinauralError, match="a path, or None"):
        localizer_with(True)


def run_python(code):
    """In a process that has not imported onnxruntime, with no word on its telemetry."""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    start = "import os, sys; from binaural_localization import Localizer, load_model\n"
    return subprocess.check_output([sys.executable, "-c", start + code], env=environment, text=True)


def test_without_the_runtime_it_says_what_to_install_and_goes_on():
    said = run_python(
        "sys.modules['onnxruntime'] = None\n"
        "localizer = Localizer(load_model('kemar'), 16000)\n"
        "print(localizer.speech_note, localizer.process([[0, 0]] * 640)[0].speech)"
    )
    assert "needs onnxruntime" in said and said.endswith(f"{INSTALL} None\n")


def test_the_runtime_is_loaded_only_if_wanted_and_with_telemetry_off():
    said = run_python(
        "for choice in (None, 'auto'):\n"
        "    Localizer(load_model('kemar'), 16000, speech_model=choice)\n"
        "    print('onnxruntime' in sys.modules, os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
        "print('torch' in sys.modules)"
    )
    assert said.split() == ["False", "None", "True", "1", "False"]
