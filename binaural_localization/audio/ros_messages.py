"""ROS messages made by type name, so that one description serves live topics and bags."""

import array
import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

Build = Callable[..., Any]
"""`build(type_name, **fields)` makes a message. Arrays are numpy's, in the field's own dtype."""


@cache
def message_class(type_name: str) -> Any:
    """The installed class of `package/msg/Name`, or None."""
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name, None)
    except ImportError:
        return None


def build_live(type_name: str, **fields: Any) -> Any:
    """A `Build` for the installed ROS 2."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            fields[name] = array.array(value.dtype.char, value.tobytes())
    message_type = message_class(type_name)
    if message_type is None:
        raise ModuleNotFoundError(f"No message {type_name}", name=type_name.split("/")[0])
    return message_type(**fields)


def build_time(stamp: float, build: Build = build_live) -> Any:
    """A `builtin_interfaces/Time` of `stamp` seconds."""
    seconds = math.floor(stamp)
    carry, nanoseconds = divmod(round((stamp - seconds) * 1e9), 10**9)
    return build("builtin_interfaces/msg/Time", sec=seconds + carry, nanosec=nanoseconds)


def build_header(stamp: float, frame_id: str, build: Build = build_live) -> Any:
    """A `std_msgs/Header` of `stamp` seconds."""
    return build("std_msgs/msg/Header", stamp=build_time(stamp, build), frame_id=frame_id)
