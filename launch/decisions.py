"""What the XML launch files cannot work out by themselves.

They hand over arguments as BINAURAL_* variables, so that a user's text is never run.
"""

import inspect
import os
import posixpath
import re
from pathlib import Path


def decide(name: str) -> object:
    """Call that function, with each argument from its variable."""
    function = globals()[name]
    names = inspect.signature(function).parameters
    return function(*(os.environ[f"BINAURAL_{one.upper()}"] for one in names))


def namespace_to_push(namespace: str, pushed: str) -> str:
    """A parent file's own `namespace` argument reaches ours too, and it may have pushed it."""
    return "" if pushed.rstrip("/").endswith(f"/{namespace.rstrip('/')}") else namespace


def recorded_topics(pushed: str, audio: str, joints: str, odom: str) -> str:
    """A regular expression for this robot's topics, and no other's."""
    own = [audio, f"{audio}/../audio_info", joints, odom, "tf", "tf_static"]
    own += ["sound/mute", "sound/active", "sound/direction", "/diagnostics", "/tf", "/tf_static"]
    names = {posixpath.normpath(posixpath.join(pushed or "/", name)) for name in own}
    return f"^({'|'.join(map(re.escape, sorted(names)))})$"


def fixed_frame(frame: str, profile: str, params: str) -> str:
    """`frame` if given, or else the localizer's frame_id in the last file that sets it."""
    import yaml

    found = "head_link"
    for file in (profile, params):
        for nodes, section in (yaml.safe_load(Path(file).read_bytes()) or {}).items():
            if posixpath.basename(nodes) in ("localizer", "*", "**"):
                found = section.get("ros__parameters", {}).get("frame_id", found)
    return frame or found


def player_delay(delay: str) -> float:
    """rosbag2 refuses zero."""
    return float(delay) or 0.001


def has_rviz() -> bool:
    from ament_index_python import get_packages_with_prefixes

    return "rviz2" in get_packages_with_prefixes()
