"""The launch description under each of the .launch.xml files, which declare its arguments.

What they start is decided in binaural_localization/nodes/launching/plans.py.
"""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import ExecuteProcess, LogInfo, OpaqueFunction
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile, ParameterValue

from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.plans import PLANS
from binaural_localization.nodes.launching.processes import Command, Note, Step

TETHER = Path(__file__).with_name("tether.py")


def generate_launch_description() -> Any:
    return LaunchDescription([OpaqueFunction(function=actions)])


def actions(context: Any) -> list[Any]:
    """A whole list, so that nothing has started when an argument is refused."""
    given = Arguments(context.launch_configurations, get_packages_with_prefixes())
    users_prefix = given.values.get("launch-prefix", "")
    return [action(step, users_prefix) for step in PLANS[given["plan"]](given)]


def action(step: Step, users_prefix: str) -> Any:
    if isinstance(step, Note):
        return LogInfo(msg=step.text)
    if isinstance(step, Command):
        prefix = tethered("optional", users_prefix)
        return ExecuteProcess(cmd=list(step.words), name=step.name, output="screen", prefix=prefix)
    return Node(
        package=step.package,
        executable=step.executable,
        exec_name=step.executable,  # Or else the log would name it after the prefix.
        name=step.name or step.executable,
        namespace=step.namespace,
        parameters=[
            *(ParameterFile(file, allow_substs=True) for file in step.files),
            # Or else launch would read text as YAML, and device:=2 would be a number.
            {name: ParameterValue(value) for name, value in step.parameters.items()},
        ],
        remappings=list(step.remappings.items()),
        arguments=list(step.arguments),
        additional_env=dict(step.environment),
        output="screen" if step.is_essential else "log",
        prefix=tethered("essential" if step.is_essential else "optional", users_prefix),
    )


def tethered(role: str, users_prefix: str) -> str:
    """Nothing outlives the launch, which ends with any essential process. See tether.py."""
    tether = [sys.executable, "-I", "-S", str(TETHER), str(os.getpid()), role]
    return f"{shlex.join(tether)} {users_prefix}"
