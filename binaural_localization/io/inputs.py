"""The files that make up an input, which no output may replace."""

from collections.abc import Iterator
from pathlib import Path

from binaural_localization.audio.file import AUDIO_SUFFIXES
from binaural_localization.bags.files import INDEX, is_bag
from binaural_localization.io.labels import TABLE, listed_files
from binaural_localization.io.truth import truth_path


def input_files(*paths: Path | None, truth: bool = True) -> Iterator[Path]:
    """Each path, with its `truth` table and with a bag's or a folder's recordings and labels.

    Tables count even before they exist, since the next call would read them. A folder's other
    files do not, so that a report can be kept there and renewed.
    """
    for path in filter(None, paths):
        yield path
        if truth and path.resolve().name:
            yield truth_path(path)
        if path.name == INDEX:
            yield from input_files(path.parent)
        elif path.is_dir():
            yield from (path / TABLE, *listed_files(path))
            for entry in path.iterdir():
                if entry.is_file() and (is_bag(entry) or entry.suffix.lower() in AUDIO_SUFFIXES):
                    yield from (entry, truth_path(entry))
            if is_bag(path):
                yield from _bag_files(path)
        elif is_bag(path):
            yield from _bag_files(path.parent)


def _bag_files(folder: Path) -> Iterator[Path]:
    yield folder / INDEX
    # With sqlite's logs, and the unpacked copies that a player leaves.
    for pattern in ("*.mcap", "*.db3", "*.db3-*", "*.bag", "*.zstd"):
        yield from folder.glob(pattern)
