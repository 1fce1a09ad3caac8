"""A node's ROS parameters, from a dataclass of settings."""

from collections.abc import Callable
from typing import Any, Generic

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.plumbing.parameter_names import check_names
from binaural_localization.settings import Declaration, Settings, build, declarations


class ConfigurableNode(Node):
    """A node that keeps in `given` the parameters that it was started with, declared or not."""

    def __init__(self, name: str, **options: Any) -> None:
        self.given: dict[str, Any] = {}
        self._constructed = False
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self._constructed = True

    def declare_parameters(
        self, namespace: str, parameters: Any, ignore_override: bool = False
    ) -> Any:
        # rclpy shows what was given only by declaring it all. Letting it do so would fix each
        # type as YAML guessed it, and fail on an empty list, which has none.
        if ignore_override and not self._constructed:
            self.given = {name: value for name, value, _ in parameters}
            return []
        return super().declare_parameters(namespace, parameters, ignore_override)


class Parameters(Generic[Settings]):
    """Declares the settings on a node, and keeps `current` equal to what the node was last told.

    Bad values are refused, at start with a BinauralError and later with a reason. So is whatever
    makes the dataclass's `__post_init__`, or `on_change`, raise a BinauralError.
    """

    def __init__(
        self,
        node: ConfigurableNode,
        settings_type: type[Settings],
        on_change: Callable[[Settings], None] | None = None,
    ) -> None:
        self._on_change = on_change
        declared = {one.name: one for one in declarations(settings_type)}
        given = node.given
        joints = (given.get(name, "") for name in ("neck_joint", "tilt_joint"))
        for warning in check_names(given, declared, *joints):
            node.get_logger().warning(warning)

        self._values = {name: _initial(one, given.get(name)) for name, one in declared.items()}
        self.current = build(settings_type, self._values)
        for name, value in self._values.items():
            node.declare_parameter(name, value, _descriptor(declared[name]), ignore_override=True)
        node.add_on_set_parameters_callback(self._set)

    def _set(self, changes: list[Any]) -> Any:
        values = self._values | {change.name: change.value for change in changes}
        try:
            settings = build(type(self.current), values)
            if self._on_change and settings != self.current:
                self._on_change(settings)
        except BinauralError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values, self.current = values, settings
        return SetParametersResult(successful=True)


def overrides(**values: Any) -> list[Any]:
    """The `parameter_overrides` for a node that is made in this process."""
    return [Parameter(name, value=value) for name, value in values.items()]


def _initial(declared: Declaration, value: Any) -> Any:
    # `ros2 param dump` writes null for what is unset, and rcl reads that back as text.
    is_text = declared.kind is str and not declared.is_list
    return declared.checked(None if value == "null" and not is_text else value)


def _descriptor(declared: Declaration) -> Any:
    descriptor = ParameterDescriptor(
        description=declared.description + (f" [{declared.unit}]" if declared.unit else ""),
        additional_constraints=declared.allowed,
        read_only=not declared.live,
        # Types are checked by the declaration, which takes 5 for 5.0.
        dynamic_typing=True,
    )
    if declared.limits and not declared.is_list:
        low, high = map(declared.kind, declared.limits)
        if declared.kind is float:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor
