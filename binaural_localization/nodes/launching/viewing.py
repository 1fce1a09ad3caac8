"""rviz, for the launch files that draw."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

import yaml

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.launching.processes import Note, RosNode
from binaural_localization.shipped import shipped_path

RVIZ = "rviz2"
NOT_DRAWN = Note("rviz2 is not installed, so nothing is drawn.")
DEFAULT_FRAME = "head_link"


def rviz(namespace: str, frame: str) -> RosNode:
    view = str(shipped_path("config", "hearing.rviz"))
    arguments = ["--display-config", view, "--fixed-frame", frame]
    return RosNode(RVIZ, namespace, arguments=arguments, package=RVIZ, name="rviz")


def localizer_frame(files: Sequence[str]) -> str:
    """The localizer's `frame_id`, from the last of these parameter files that sets it."""
    frame = DEFAULT_FRAME
    for file in files:
        try:
            for nodes, section in (yaml.safe_load(Path(file).read_bytes()) or {}).items():
                if posixpath.basename(nodes) in ("localizer", "*", "**"):
                    frame = section.get("ros__parameters", {}).get("frame_id", frame)
        except (yaml.YAMLError, AttributeError, TypeError) as error:
            raise BinauralError(
                f"{file} is not a parameter file. It needs a node's name, `ros__parameters:` "
                f"below that, and then `name: value` lines. ({error})"
            ) from None
    return str(frame)
