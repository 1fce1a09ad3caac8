"""One function a launch file: from its arguments to what it starts."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import replace

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.frames.voice_names import TRACKED
from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.bagging import REPLAY, mono_topics, player, recorder
from binaural_localization.nodes.launching.processes import Note, RosNode, Step, Value
from binaural_localization.nodes.launching.viewing import NOT_DRAWN, RVIZ, fixed_frame, rviz
from binaural_localization.nodes.plumbing.isolation import loopback_variables
from binaural_localization.shipped import shipped_path


def hearing(given: Arguments) -> Iterator[Step]:
    inputs = ("audio", "joint_states", "odom")
    if given.flag("rviz"):
        if RVIZ not in given.packages:
            raise BinauralError("rviz2 is not installed. Install it, or leave out rviz:=true.")
        frame = fixed_frame(given)
        yield replace(rviz(given.namespace(), frame), parameters=given.flags("use_sim_time"))
    if given.flag("capture"):
        yield _on_robot(given, "audio_capture", inputs, **given.texts("model", "device"))
    options = given.texts("model", "speech_model") | given.flags("hri")
    yield _on_robot(given, "localizer", inputs, **options)
    if given.flag("turn_head"):
        yield _on_robot(given, "head_turner", inputs, **given.texts("follow"), **_tilt(given))
    elif unused := given.texts("follow", "tilt_limits_deg"):
        yield Note(f"Ignoring {' and '.join(unused)}: the head moves only with turn_head:=true.")
    if given["record"].lower() not in ("", "false"):
        yield recorder(given)


def calibrate(given: Arguments) -> Iterator[Step]:
    inputs = ("audio", "joint_states")
    if given.flag("capture"):
        # With the file's model, it would choose and order the channels unknown to the calibrator.
        yield _on_robot(given, "audio_capture", inputs, model="", **given.texts("device"))
    rear = {"rear": True} if given.flag("rear") else {}
    yield _on_robot(given, "calibrator", inputs, output=given["output"], **rear)


def replay(given: Arguments) -> Iterator[Step]:
    files, on_bag_time = given.parameter_files(), {"use_sim_time": True}
    apart = {topic: REPLAY + topic for topic in ("/clock", "/tf", "/tf_static", TRACKED)}
    if given.flag("rviz") and RVIZ in given.packages:
        yield replace(rviz(REPLAY, fixed_frame(given)), parameters=on_bag_time, remappings=apart)
    elif given.flag("rviz"):
        yield NOT_DRAWN
    parameters: dict[str, Value] = {"model": given["model"], **on_bag_time}
    if played := list(mono_topics(given)):
        parameters["channel_topics"] = played
    yield RosNode("localizer", REPLAY, files, parameters, apart)
    yield player(given)


def demo(given: Arguments) -> Iterator[Step]:
    # Slow to load, and no other launch file needs them.
    from binaural_localization.simulation.node_settings import node_parameters
    from binaural_localization.simulation.scene_file import read_scene

    namespace = posixpath.join(given.pushed_namespace, "demo")
    own_tf = {"/tf": "tf", "/tf_static": "tf_static"}
    scene = read_scene(given["scene"])
    parameters = {"head_simulator": {"scene": given["scene"]}, **node_parameters(scene)}
    parameters["localizer"]["model"] = given["model"] or scene.array_model or "kemar"
    parameters["head_turner"] |= given.texts("follow")
    if not given.flag("turn_head"):
        del parameters["head_turner"]
    nodes = [RosNode(name, namespace, parameters=own) for name, own in parameters.items()]
    if given.flag("rviz") and RVIZ in given.packages:
        nodes = [_demo_model(namespace), rviz(namespace, "base_link"), *nodes]
    elif given.flag("rviz"):
        yield NOT_DRAWN
    for node in nodes:
        yield replace(node, remappings=own_tf, environment=loopback_variables())


PLANS: dict[str, Callable[[Arguments], Iterator[Step]]] = {
    plan.__name__: plan for plan in (hearing, demo, replay, calibrate)
}


def _on_robot(
    given: Arguments, executable: str, inputs: tuple[str, ...], **parameters: Value
) -> RosNode:
    """One of our nodes, with the namespace, files, clock and topics that the arguments give."""
    return RosNode(
        executable,
        given.namespace(),
        given.parameter_files(),
        parameters | given.flags("use_sim_time"),
        {name: given[f"{name}_topic"] for name in inputs},
    )


def _tilt(given: Arguments) -> dict[str, float]:
    if not given["tilt_limits_deg"]:
        return {}
    return dict(zip(("tilt_min_deg", "tilt_max_deg"), given.limits("tilt_limits_deg"), strict=True))


def _demo_model(namespace: str) -> RosNode:
    urdf = shipped_path("config", "demo", "head.urdf").read_text(encoding="utf-8")
    name = "robot_state_publisher"
    return RosNode(
        name,
        namespace,
        parameters={"robot_description": urdf, "publish_frequency": 50.0},
        package=name,
    )
