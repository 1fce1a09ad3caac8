"""How the localizer and the head turner are set up for a scene's robot."""

import math
from dataclasses import asdict
from typing import Any

from binaural_localization.behaviour.settings import PanTiltSettings
from binaural_localization.errors import BinauralError
from binaural_localization.localization.stream_settings import StreamSettings
from binaural_localization.model.model import Model
from binaural_localization.simulation.robot import JOINT, TILT_JOINT, TRAJECTORY_TOPIC
from binaural_localization.simulation.scene import Scene


def check_model(scene: Scene, model: Model) -> None:
    """Refuse a model that cannot be of the scene's microphones."""
    if model.microphones != scene.microphones:
        fix = f"Use {scene.array_model}" if scene.array_model else "Use a model of that head"
        raise BinauralError(
            f"The scene's head has {scene.microphones} microphones, and the model "
            f"{model.microphones}. {fix}, or change `head` in the scene."
        )


def stream_settings(scene: Scene) -> StreamSettings:
    """The localizer's defaults, with where the scene's microphones are and what tilts them."""
    return StreamSettings(**_mounting(scene))


def neck_settings(scene: Scene) -> PanTiltSettings:
    """The profile of a scene's neck, which tilts to talkers if it can."""
    neck, tilt = scene.neck, scene.tilt
    lowest, highest = math.degrees(neck.lowest), math.degrees(neck.highest)
    return PanTiltSettings(
        JOINT,
        lowest,
        highest,
        TRAJECTORY_TOPIC,
        command_joints=(JOINT, TILT_JOINT) if tilt else None,
        neck_centre_deg=min(max(0.0, lowest), highest),
        max_speed_deg_s=min(max(math.degrees(neck.speed), 5.0), 720.0),
        tilt_min_deg=math.degrees(tilt.lowest) if tilt else None,
        tilt_max_deg=math.degrees(tilt.highest) if tilt else None,
        **_tilt_joint(scene),
    )


def node_parameters(scene: Scene) -> dict[str, dict[str, Any]]:
    """By the nodes' names."""
    ears = {"ears": list(scene.layout.channels)} if scene.layout else {}
    neck = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(neck_settings(scene)).items()
        if value is not None
    }
    return {"localizer": _mounting(scene) | ears, "head_turner": _mounting(scene) | neck}


def _mounting(scene: Scene) -> dict[str, Any]:
    return {"microphones_on": "head" if scene.on_head else "body", **_tilt_joint(scene)}


def _tilt_joint(scene: Scene) -> dict[str, Any]:
    return {"tilt_joint": TILT_JOINT, "tilt_sign": 1} if scene.tilt else {}
