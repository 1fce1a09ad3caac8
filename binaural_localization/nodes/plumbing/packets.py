"""Getting audio across a lossy network."""

import os
from contextlib import suppress
from importlib import metadata

from binaural_localization.shipped import shipped_path

_UP_TO_JAZZY, _SINCE_KILTED = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_KILTED_RCLPY = 9


def send_small_packets() -> None:
    """Have Fast DDS cut messages to the size of a packet. Call it before rclpy starts.

    Left to IP, a chunk is a dozen fragments. Losing one loses them all, and the remains fill the
    receiving kernel's buffer until nothing gets through for half a minute.
    """
    if _UP_TO_JAZZY in os.environ or _SINCE_KILTED in os.environ:
        return
    with suppress(metadata.PackageNotFoundError):
        recent = int(metadata.version("rclpy").partition(".")[0]) >= _KILTED_RCLPY
        profile = shipped_path("config", "small_packets.xml")
        os.environ[_SINCE_KILTED if recent else _UP_TO_JAZZY] = str(profile)
