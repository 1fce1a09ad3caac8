"""rviz, for the launch files that draw."""

from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.processes import Note, RosNode
from binaural_localization.shipped import shipped_path

RVIZ = "rviz2"
NOT_DRAWN = Note("rviz2 is not installed, so nothing is drawn.")
DEFAULT_FRAME = "head_link"


def rviz(namespace: str, frame: str) -> RosNode:
    view = str(shipped_path("config", "hearing.rviz"))
    arguments = ["--display-config", view, "--fixed-frame", frame]
    return RosNode(RVIZ, namespace, arguments=arguments, package=RVIZ, name="rviz")


def fixed_frame(given: Arguments) -> str:
    return given["rviz_frame"] or str(given.localizer_parameter("frame_id", DEFAULT_FRAME))
