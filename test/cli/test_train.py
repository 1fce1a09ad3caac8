import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from matplotlib.image import imread

from binaural_localization.acoustics.sphere import sphere_responses
from binaural_localization.acoustics.synthetic import speech_like
from binaural_localization.cli.main import main
from binaural_localization.model.file import read_model

QUICK = ("--interpolate", "parameters", "--jobs", "1")


def binaural(*arguments):
    return CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)


@pytest.fixture
def clockwise(tmp_path):
    """A folder of frontal responses whose names count to the right."""
    head, folder = sphere_responses(0.09), tmp_path / "my head"
    folder.mkdir()
    for degrees in range(-60, 61, 15):
        impulse = head.nearest(np.radians(-degrees)) / 3
        soundfile.write(folder / f"{degrees}.wav", impulse, head.sample_rate, "FLOAT")
    return folder


def test_mirrored_labels_stop_training_and_leave_the_old_model(clockwise, tmp_path):
    (tmp_path / "m.npz").write_text("old")
    result = binaural("train", clockwise, "-o", tmp_path / "m.npz")
    assert result.exit_code == 1
    assert "--clockwise" in result.output
    assert "--swap-channels" in result.output
    assert (tmp_path / "m.npz").read_text() == "old"


def test_a_folder_becomes_a_model_that_info_describes_and_draws(clockwise, tmp_path):
    path, voice = tmp_path / "m.npz", tmp_path / "voice.flac"
    soundfile.write(voice, speech_like(np.random.default_rng(0), 5, 22_050) / 30, 22_050)
    chosen = ("--clockwise", "--every", 30, "--bands", 20, "--speech", voice)
    path.write_text("old")
    trained = binaural("train", clockwise, "-o", path, *chosen, *QUICK)
    assert (tmp_path / "m.previous.npz").read_text() == "old"
    assert "Held-out error" in trained.output
    held_out = read_model(path).training["held_out"]
    assert (held_out["directions"], held_out["untrained_directions"]) == (9, 4)
    assert held_out["mean_deg"] < 2
    described = binaural("info", path, "--plot", tmp_path / "m.png").output
    for fact in ("my head", "5 directions from -60° to +60°", "20 of", "recorded speech"):
        assert fact in described
    assert imread(tmp_path / "m.png").std() > 0.1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--bands", "many"], "not a number of bands"),
        (["--azimuths", "0,30,33"], "Nothing was measured at 33°"),
        (["--azimuths", "0,30"], "too few"),
        (["--azimuths", "left"], "not a valid"),
        (["--every", "30", "--azimuths", "0"], "not both"),
    ],
)
def test_mistakes_get_their_reason(clockwise, tmp_path, arguments, reason):
    result = binaural("train", clockwise, "-o", tmp_path / "m.npz", "--clockwise", *arguments)
    assert result.exit_code != 0
    assert reason in result.output


def test_the_output_never_replaces_a_measurement(clockwise):
    assert ".npz" in binaural("train", clockwise, "--clockwise", "-o", clockwise / "0.wav").output
    assert soundfile.info(clockwise / "0.wav").channels == 2


def test_info_describes_the_shipped_classifier_and_explains_a_missing_model():
    assert "itld: ITD (ms), ILD (dB)" in binaural("info", "kemar_itld").output
    assert "pair:0.058" in binaural("info").output
