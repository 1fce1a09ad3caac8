import numpy as np
import pytest

from binaural_localization import BinauralError, load_model
from binaural_localization.calibration.output import write
from binaural_localization.calibration.take_folder import TakeWriter
from binaural_localization.calibration.takes import Take
from testbed.disk import contents, file_size_limit


def test_every_model_that_was_replaced_is_kept_once(tmp_path):
    path, model = tmp_path / "m.npz", load_model("kemar")
    for text in ("first", "second", "third", "third"):
        path.write_text(text)
        write(model, path)
    assert contents(tmp_path) == {
        "m.npz": path.read_bytes(),
        "m.previous.npz": b"third",
        "m.previous_2.npz": b"first",
        "m.previous_3.npz": b"second",
    }


def test_a_backup_is_not_written_through_a_link(tmp_path):
    (tmp_path / "m.npz").write_text("old")
    (tmp_path / "best.npz").write_text("best")
    (tmp_path / "m.previous.npz").symlink_to("best.npz")
    write(load_model("kemar"), tmp_path / "m.npz")
    assert (tmp_path / "best.npz").read_text() == "best"


def test_without_room_the_model_and_its_backup_stay(tmp_path):
    (tmp_path / "m.npz").write_text("old")
    (tmp_path / "m.previous.npz").write_text("older")
    before = contents(tmp_path)
    with pytest.raises(BinauralError, match=r"Cannot write \S+m\.npz"), file_size_limit(1000):
        write(load_model("kemar"), tmp_path / "m.npz")
    assert contents(tmp_path) == before


def test_without_room_the_takes_so_far_stay_usable(tmp_path):
    writer = TakeWriter(tmp_path / "m.npz")
    writer.keep(Take("", 0.0, np.zeros((8000, 2)), 8000))
    before = contents(tmp_path)
    with pytest.raises(BinauralError, match=r"Cannot write \S+take02"), file_size_limit(1000):
        writer.keep(Take("", 1.0, np.zeros((8000, 2)), 8000))
    assert contents(tmp_path) == before
