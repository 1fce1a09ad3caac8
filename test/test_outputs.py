import os
import signal
import threading

import pytest

from binaural_localization import BinauralError
from binaural_localization.outputs import Outputs, spare_name
from testbed.disk import contents, file_size_limit


def write(outputs, path, text):
    with outputs.text(path) as file:
        file.write(text)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    return tmp_path / "old.txt"


def test_every_name_of_an_input_or_another_output_is_refused(old, tmp_path):
    (tmp_path / "soft").symlink_to(old)
    (tmp_path / "here").symlink_to(tmp_path)
    os.link(old, tmp_path / "hard")
    for name in ("old.txt", "soft", "hard", "here/old.txt", f"../{tmp_path.name}/old.txt"):
        with pytest.raises(BinauralError, match="overwrite the input"):
            Outputs(tmp_path / name, inputs=[old])
        with pytest.raises(BinauralError, match="overwrite the output"):
            Outputs(old, tmp_path / name)
    with pytest.raises(BinauralError, match="overwrite the output"):
        Outputs(tmp_path / "new", tmp_path / "here" / "new")


@pytest.mark.parametrize("name", ["missing/a", "loop", "x" * 300, ".", "old.txt/a"])
def test_what_cannot_be_written_is_refused_at_once(old, tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(BinauralError, match="Cannot write"):
        Outputs(tmp_path / name)


def test_a_link_is_written_through_and_the_mode_stays(old, tmp_path):
    old.chmod(0o640)
    (link := tmp_path / "link").symlink_to(old)
    with Outputs(link) as outputs:
        write(outputs, link, "new")
        assert old.read_text() == "old"
    assert link.is_symlink()
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o640)


def test_when_one_output_has_no_room_none_is_written(old, tmp_path):
    before = contents(tmp_path)
    refused = pytest.raises(BinauralError, match=r"Cannot write \S+/big: .* Make room")
    with refused, file_size_limit(1000), Outputs() as outputs:
        write(outputs, old, "new")
        write(outputs, tmp_path / "big", "x" * 2000)
    assert contents(tmp_path) == before


def test_a_move_that_fails_takes_back_those_before_it(old, tmp_path):
    with pytest.raises(BinauralError, match="last"), Outputs() as outputs:
        for name in ("old.txt", "new.txt", "last"):
            write(outputs, tmp_path / name, "new")
        (tmp_path / "last").mkdir()
    assert contents(tmp_path) == {"old.txt": b"old", "last": None}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_things_as_they_were(old, tmp_path, number):
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    inherited = signal.signal(number, default)
    with pytest.raises((KeyboardInterrupt, SystemExit)), Outputs(old) as outputs:
        write(outputs, old, "new")
        signal.raise_signal(number)
    assert signal.signal(number, inherited) == default
    assert contents(tmp_path) == {"old.txt": b"old"}


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def draw():
        with Outputs(pipe) as outputs, outputs.draft(pipe) as draft:
            draft.write_text("picture")

    threading.Thread(target=draw, daemon=True).start()
    assert pipe.read_text() == "picture"
    assert pipe.is_fifo()


def test_a_spare_name_is_free_or_holds_the_same(old):
    assert spare_name(old, b"old") == old
    assert spare_name(old, b"new").name == "old_2.txt"


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_gets_all_its_files_or_none(tmp_path, exists):
    folder = tmp_path / "turns"
    if exists:
        folder.mkdir()
        (folder / ".gitkeep").touch()
    before, inode = contents(tmp_path), exists and folder.stat().st_ino

    def fill(*names):
        with Outputs(folder=folder) as outputs, outputs.folder(folder) as draft:
            for name in names:
                (draft / name).write_text(name)

    with pytest.raises(FileNotFoundError):
        fill("a", "missing/b")
    assert contents(tmp_path) == before
    fill("a", "b")
    assert sorted(one.name for one in folder.iterdir()) == [".gitkeep", "a", "b"][not exists :]
    assert inode in (False, folder.stat().st_ino)
    with pytest.raises(BinauralError, match="not empty"):
        fill("c")


def test_a_folder_is_neither_a_file_nor_another_output(old, tmp_path):
    with pytest.raises(BinauralError, match="is a file"):
        Outputs(folder=old)
    with pytest.raises(BinauralError, match="overwrite the folder"):
        Outputs(tmp_path / "new", folder=tmp_path / "new")
