"""The paths and the text files that users bring."""

import os
from pathlib import Path

from binaural_localization.errors import BinauralError


def user_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a name such as `~old.wav`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8, with or without a byte order mark."""
    with path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise BinauralError(f"{path} is larger than {max_bytes >> 10:,} KiB. Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BinauralError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
