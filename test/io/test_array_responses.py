from dataclasses import replace

import h5py
import numpy as np
import pytest
import soundfile

from binaural_localization.acoustics.direct_sound import pair_differences
from binaural_localization.angles import unit_vectors
from binaural_localization.errors import BinauralError
from binaural_localization.io.response_sources import read_responses
from binaural_localization.training.mirroring import check_labels, corrected
from testbed.takes import RATE, SHELL_PLACES, SHELL_RADIUS, shell, write_sofa

PLACES = SHELL_RADIUS * SHELL_PLACES


def by_azimuth(head):
    return head.subset(np.argsort(head.azimuths))


def test_receivers_are_chosen_with_their_own_delays(tmp_path):
    path = write_sofa(tmp_path / "a.sofa", shell())
    np.testing.assert_allclose(read_responses(path).impulses, by_azimuth(shell()).impulses)
    with h5py.File(path, "a") as file:
        file["Data.Delay"] = [[8, 0, 0, 0]]
    delays, _ = pair_differences(read_responses(path, (3, 0, 1)))
    plain, _ = pair_differences(by_azimuth(shell()).transformed(lambda one: one[..., [3, 0, 1]]))
    assert np.median(delays - plain, axis=0) * RATE == pytest.approx([8, 0, -8], abs=0.1)
    with pytest.raises(BinauralError, match="receivers 0 to 3, so it has no 4"):
        read_responses(path, (0, 1, 4))


def test_stated_positions_show_clockwise_labels(tmp_path, caplog):
    read_responses(write_sofa(tmp_path / "a.sofa", shell(), PLACES))
    assert not caplog.text
    read_responses(write_sofa(tmp_path / "b.sofa", shell().reflected(), PLACES))
    assert "--clockwise" in caplog.text


@pytest.mark.parametrize("time_factor", [1j, -1j])
def test_bare_microphones_spectra_are_read_at_either_sign_of_time(tmp_path, time_factor):
    head, hertz = by_azimuth(shell()), np.linspace(0, 8000, 65)
    leads = unit_vectors(head.azimuths) @ PLACES.T / 343
    spectra = np.exp(2 * np.pi * time_factor * leads[..., None] * hertz)
    with h5py.File(write_sofa(tmp_path / "a.sofa", head, PLACES), "a") as file:
        del file["Data.IR"]
        file.attrs["DataType"] = "TF"
        file["Data.Real"], file["Data.Imag"], file["N"] = spectra.real, spectra.imag, hertz
    delays, _ = pair_differences(read_responses(tmp_path / "a.sofa"))
    np.testing.assert_allclose(delays[:, :3], leads[:, :1] - leads[:, 1:], atol=1e-5)


def test_one_side_of_an_array_is_not_mirrored_and_channel_counts_must_agree(tmp_path):
    for degrees in (0, 45, 90):
        impulse = shell().nearest(np.radians(degrees)) / 4
        soundfile.write(tmp_path / f"{degrees}.wav", impulse, RATE, "FLOAT")
    assert read_responses(tmp_path).impulses.shape == (3, 128, 4)
    soundfile.write(tmp_path / "135.wav", impulse[:, :3], RATE, "FLOAT")
    with pytest.raises(BinauralError, match=r"135\.wav has 3 channels, and 0\.wav has 4"):
        read_responses(tmp_path)
    assert read_responses(tmp_path, (2, 1, 0)).impulses.shape == (4, 128, 3)


def test_an_arrays_labels_must_follow_its_delays():
    head = shell()
    check_labels(head.transformed(lambda impulses: impulses[..., ::-1] * [1, -1, 1, 1]))
    shuffled = np.random.default_rng(0).permutation(head.azimuths)
    for azimuths in (shuffled, 2 * head.azimuths):
        with pytest.raises(BinauralError, match="do not follow the labels"):
            check_labels(replace(head, azimuths=azimuths))
    with pytest.raises(BinauralError, match="the same in every direction"):
        check_labels(head.transformed(lambda impulses: impulses[..., [0, 0, 0]]))
    with pytest.raises(BinauralError, match="is for two ears"):
        corrected(head, swap_channels=True)
