"""The one way to write files: never over an input, and all of them whole or none at all."""

from __future__ import annotations

import errno
import io
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, BinaryIO, TextIO

from binaural_localization.errors import BinauralError
from binaural_localization.signals import exiting_on_termination, signals_deferred

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Outputs:
    """The files that one call writes. Make it before the slow work, and write in a `with` block.

    Each is drafted in a hidden folder beside its place, and all are moved there when the block ends
    well. A symbolic link is written through. A pipe or a device is written to, never replaced.
    """

    def __init__(
        self, *paths: Path | None, inputs: Iterable[Path] = (), folder: Path | None = None
    ) -> None:
        """Refuse paths that cannot be written, or that are one of `inputs` or of each other.

        `folder` is for files whose names are not known yet, so it must be new or empty.
        """
        taken = {_identity(path): f"the input {path}" for path in inputs}
        if folder:
            _check_empty(folder)
            taken[_identity(folder)] = f"the folder {folder}"
        for path in filter(None, paths):
            if folder and _real(path).parent == _real(folder):
                raise BinauralError(f"{folder} gets files of its own. Write {path.name} elsewhere.")
            with naming_errors(path):
                if path.is_file() or not path.exists():
                    if other := taken.get(_identity(path)):
                        raise BinauralError(
                            f"Writing {path} would overwrite {other}. Choose another name."
                        )
                    taken[_identity(path)] = f"the output {path}"
                _check_writable(path)
        self._handlers, self._folders = ExitStack(), ExitStack()
        self._moves: list[tuple[Path, Path]] = []
        self._copies: list[tuple[Path, Path]] = []

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._publish()
        finally:
            with self._handlers, signals_deferred():
                self._folders.close()

    @contextmanager
    def draft(self, path: Path, *, follow_link: bool = True) -> Iterator[Path]:
        """Where to write the file, or make the folder, that is to become `path`."""
        with naming_errors(path), self._aside(path, follow_link) as draft:
            try:
                yield draft
            except (AssertionError, RuntimeError):
                _check_room(draft)
                raise
            _check_room(draft)

    @contextmanager
    def binary(self, path: Path, *, live: bool = False) -> Iterator[BinaryIO]:
        """A stream is written to at once, and so is a `live` file.

        That is for results that cannot be had again, of which a part is better than none.
        """
        with ExitStack() as stack:
            target = path if live or _is_stream(path) else stack.enter_context(self._aside(path))
            yield stack.enter_context(open_output(target, path))

    @contextmanager
    def text(self, path: Path, *, live: bool = False) -> Iterator[TextIO]:
        """A UTF-8 file. A stream gets each line at once, and so does a `live` file."""
        direct = live or _is_stream(path)
        with (
            self.binary(path, live=live) as file,
            io.TextIOWrapper(file, "utf-8", "backslashreplace", "", direct) as text,
        ):
            yield text

    @contextmanager
    def folder(self, path: Path, *, live: bool = False) -> Iterator[Path]:
        """Where to write the files that are to be in the constructor's `folder`."""
        if live:
            with naming_errors(path):
                _real(path).mkdir(exist_ok=True)
            yield path
        elif not path.exists():
            with self._aside(path) as draft:
                with naming_errors(path):
                    draft.mkdir()
                yield draft
        else:
            # It may be a mount point or someone's working directory, so it is filled, not replaced.
            draft = self._hidden_folder(path, path)
            yield draft
            _sync(draft, path)
            self._moves += ((file, path / file.name) for file in draft.iterdir())

    def _hidden_folder(self, parent: Path | None, output: Path) -> Path:
        self._handlers.enter_context(exiting_on_termination())
        with naming_errors(output), signals_deferred():
            return Path(
                self._folders.enter_context(TemporaryDirectory(prefix=".binaural", dir=parent))
            )

    @contextmanager
    def _aside(self, path: Path, follow_link: bool = True) -> Iterator[Path]:
        with naming_errors(path):
            place = _real(path) if follow_link else path
            in_place = follow_link and (_is_stream(path) or _is_pinned(place))
        draft = self._hidden_folder(None if in_place else place.parent, path) / path.name
        yield draft
        _sync(draft, path)
        if in_place:
            self._copies.append((draft, path))
        else:
            self._moves.append((draft, place))

    def _publish(self) -> None:
        # First what can still fail for want of room.
        for draft, path in self._copies:
            with draft.open("rb") as source, open_output(path, path) as target:
                shutil.copyfileobj(source, target)
        with signals_deferred(), ExitStack() as undo:
            for draft, place in self._moves:
                with naming_errors(place):
                    _move(draft, place, undo)
            undo.pop_all()


def open_output(target: Path, output: Path) -> BinaryIO:
    """Open a draft, or the `output` itself, such that a failure to write names the output."""
    return io.BufferedWriter(_NamedFile(target, output))


def is_stdout(path: Path | None) -> bool:
    """True for `-`, and for any name of where the standard output goes."""
    return path is not None and (path == Path("-") or _standard_stream(path) == 1)


def spare_name(path: Path, content: bytes | None = None, *, first: int = 1) -> Path:
    """For a file that the user did not name: the first of NAME, NAME_2, ... that loses nothing.

    That is one which is free, or which holds `content` already.
    """
    stem, suffix = (path.stem, path.suffix) if content is not None else (path.name, "")
    while True:
        name = path.with_name(f"{stem}_{first}{suffix}") if first > 1 else path
        if not os.path.lexists(name) or (
            suffix and name.is_file() and name.read_bytes() == content
        ):
            return name
        first += 1


class _NamedFile(io.FileIO):
    """Its errors name the output, among whatever else is written meanwhile."""

    def __init__(self, target: Path, output: Path) -> None:
        self._output = output
        with naming_errors(output):
            # Opened anew, a redirected stdout would be emptied, and later written over.
            self._standard = _standard_stream(target)
            super().__init__(os.dup(self._standard) if self._standard else target, "w")

    def seekable(self) -> bool:
        return not self._standard and super().seekable()  # Others write there too.

    def write(self, data: Any) -> int:
        with naming_errors(self._output):
            return super().write(data)


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message with the output's name and the fix."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        fix = (
            "Make room, or write to another disk."
            if error.errno in NO_ROOM
            else "Choose a file in a folder that exists and can be written."
        )
        raise BinauralError(f"Cannot write {path}: {error.strerror or error}. {fix}") from error


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _identity(path: Path) -> object:
    """Equal for all names of one file, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return _real(path)
    return status.st_dev, status.st_ino


def _standard_stream(path: Path) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a file that this process was given open."""
    given = _standard_stream(path) or _real(path.parent) == _real(Path("/dev/fd"))
    return path.exists() and (bool(given) or not path.is_file())


def _is_pinned(place: Path) -> bool:
    """A file whose folder takes no new one, so that it can only be rewritten."""
    return place.is_file() and not os.access(place.parent, os.W_OK)


def _check_writable(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.stat()  # Raises for a name that is too long, or a loop of links.
    if not path.exists():
        TemporaryFile(dir=_real(path).parent).close()
    elif path.is_dir() or not (_standard_stream(path) or os.access(path, os.W_OK)):
        code = errno.EISDIR if path.is_dir() else errno.EACCES
        raise OSError(code, os.strerror(code))


def _check_empty(folder: Path) -> None:
    with naming_errors(folder):
        if not folder.exists():
            _check_writable(folder)
        elif not folder.is_dir() or any(one.name[0] != "." for one in folder.iterdir()):
            raise BinauralError(
                f"{folder} is {'not empty' if folder.is_dir() else 'a file'}, and nothing in it "
                "is to be lost. Name a new or an empty folder."
            )
        else:
            TemporaryFile(dir=folder).close()


def _sync(draft: Path, output: Path) -> None:
    for file in draft.iterdir() if draft.is_dir() else [draft]:
        with naming_errors(output), file.open("rb") as written:
            os.fsync(written.fileno())


def _check_room(draft: Path) -> None:
    """libsndfile hides why a write failed, and at a file's end that it did. One more byte tells."""
    if draft.is_file():
        with draft.open("ab", buffering=0) as file:
            size = file.tell()
            file.write(b"\0")
            file.truncate(size)


def _move(draft: Path, place: Path, undo: ExitStack) -> None:
    if not os.path.lexists(place):
        draft.rename(place)
        undo.callback(place.rename, draft)
        return
    old = spare_name(draft.with_name("replaced"))
    # Each is beyond some file systems and some users.
    with suppress(OSError):
        shutil.copymode(place, draft)
        os.chown(draft, place.stat().st_uid, place.stat().st_gid)
    with suppress(OSError):
        os.link(place, old, follow_symlinks=False)
    try:
        draft.replace(place)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(draft, place)  # A file that is mounted by itself, as into a container.
    if os.path.lexists(old):
        undo.callback(old.replace, place)
