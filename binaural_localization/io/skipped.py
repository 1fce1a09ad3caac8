"""Names what is in an input folder and is not read."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from binaural_localization.audio.file import AUDIO_SUFFIXES
from binaural_localization.bags.files import INDEX, bag_files

_log = logging.getLogger(__name__)


def warn_of_skipped(folder: Path, used: Iterable[Path], reason: str) -> None:
    """Log each entry that is not `used`, at once, since it may explain an error that follows.

    `reason` is the one for audio that could have been read.
    """
    read = set(used)
    # In a subfolder that is partly read, the rest is named file by file.
    above = {
        one for path in read if ".." not in path.parts[len(folder.parts) :] for one in path.parents
    }
    folders = {folder, *(one for one in above if folder in one.parents)}
    names: dict[str, list[Path]] = {}
    for entry in sorted({entry for one in folders for entry in one.iterdir()} - read - folders):
        names.setdefault(_reason(entry) or reason, []).append(entry)
    for why, own in names.items():
        warn_of(folder, own, why)


def skipped_in_bag(folder: Path) -> list[str]:
    """A note on what else a bag's folder holds, if anything."""
    own = {*bag_files(folder), folder / INDEX}
    # sqlite keeps its logs beside a database, and they are read with it.
    others = [one for one in sorted(folder.iterdir()) if one not in own and ".db3-" not in one.name]
    return [_note(folder, others, "not part of the bag")] if others else []


def warn_of(folder: Path, files: Iterable[Path], reason: str) -> None:
    """Log that these files are skipped."""
    _log.warning(_note(folder, files, reason))


def _note(folder: Path, files: Iterable[Path], reason: str) -> str:
    names = ", ".join(os.path.relpath(file, folder) for file in files)
    return f"Skipped in {folder} ({reason}): {names}"


def _reason(entry: Path) -> str:
    if entry.name.startswith("."):
        return "hidden"
    if entry.is_dir():
        return "subfolders"
    if not entry.is_file():
        return "broken links or special files"
    if entry.suffix.lower() not in AUDIO_SUFFIXES:
        return "not WAV, FLAC or Ogg; convert any audio"
    return ""
