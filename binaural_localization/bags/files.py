"""Which files make up a bag. Known without importing `rosbags`."""

import re
from pathlib import Path

INDEX = "metadata.yaml"
"""Of a ROS 2 bag's folder."""
_STORAGE = re.compile(r"[^.].*\.(mcap|db3|bag)(\.zstd|\.active)?")
_ROS1_TIME, _ROS2_TIME = r"\d{4}(?:-\d\d){5}", r"\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d"


def is_bag(path: Path) -> bool:
    """True for a storage file, and for a folder of one recording's storage files."""
    if not path.is_dir():
        return bool(_STORAGE.fullmatch(path.name))
    parts = [_part(file) for file in bag_files(path)]
    is_one = len({name for name, _ in parts}) == 1 and len(set(parts)) == len(parts)
    return is_one or (bool(parts) and (path / INDEX).exists())


def bag_files(path: Path) -> list[Path]:
    """The storage files in order, found without metadata.yaml: a killed recorder writes none."""
    if not path.is_dir():
        return [path]
    files = {file for file in path.iterdir() if file.is_file() and _STORAGE.fullmatch(file.name)}
    # Playing a compressed bag leaves unpacked copies beside its files.
    files -= {file.with_name(f"{file.name}.zstd") for file in files}
    return sorted(files, key=_natural_order)


def missing_files(path: Path) -> int:
    """How many more files a folder's metadata.yaml lists than the folder holds."""
    import yaml

    try:
        metadata = yaml.safe_load((path / INDEX).read_bytes())
        listed = len(metadata["rosbag2_bagfile_information"]["relative_file_paths"])
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return 0
    return max(0, listed - len(bag_files(path)))


def _part(file: Path) -> tuple[str, str]:
    """The recording's name, less any times, and this file's number in it."""
    stem = re.sub(r"\.(mcap|db3|bag).*", "", file.name)
    if match := re.fullmatch(rf"(\d+)_(.*)_{_ROS2_TIME}", stem):  # From Lyrical on.
        return match[2], match[1]
    match = re.fullmatch(rf"(.*?)(?:{_ROS1_TIME})?_(\d+)", stem)
    return (match[1], match[2]) if match else (stem, "")


def _natural_order(file: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)
