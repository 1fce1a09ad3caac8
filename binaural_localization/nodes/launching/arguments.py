"""A launch file's arguments, from the text that `launch` holds them in."""

import math
import posixpath
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from binaural_localization.errors import BinauralError
from binaural_localization.shipped import shipped_path

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
"""As `launch` reads a condition."""


@dataclass(frozen=True)
class Arguments:
    values: Mapping[str, str]
    """The launch configurations, which include those of any file that includes ours."""
    packages: Collection[str] = ()
    """The ROS packages that are installed."""

    def __getitem__(self, name: str) -> str:
        return self.values[name]

    def flag(self, name: str) -> bool:
        if (flag := _FLAGS.get(self[name].strip().lower())) is None:
            raise BinauralError(f"The argument {name} must be true or false, not {self[name]!r}.")
        return flag

    def number(self, name: str) -> float:
        with suppress(ValueError):
            if 0 <= (number := float(self[name])) < math.inf:
                return number
        raise BinauralError(f"The argument {name} must be a number from 0 up, not {self[name]!r}.")

    def texts(self, *names: str) -> dict[str, str]:
        """Those that were given, as parameters. One left empty must not override a user's file."""
        return {name: self[name] for name in names if self[name]}

    def flags(self, *names: str) -> dict[str, bool]:
        """As `texts`, for those that are true or false."""
        return {name: self.flag(name) for name in self.texts(*names)}

    def limits(self, name: str) -> tuple[float, float]:
        """Two numbers, the lower first: `-30,40` or `[-30, 40]`."""
        with suppress(ValueError):
            lowest, highest = map(float, self[name].strip(" []").split(","))
            if -math.inf < lowest < highest < math.inf:
                return lowest, highest
        raise BinauralError(
            f"The argument {name} must be two numbers, the lower first, such as -30,40. "
            f"It is {self[name]!r}."
        )

    @property
    def pushed_namespace(self) -> str:
        """That in which an including file has put ours, or the root."""
        return self.values.get("ros_namespace") or "/"

    def namespace(self) -> str:
        """`namespace`, absolute. An including file's own reaches us too, and may be pushed."""
        pushed, own = self.pushed_namespace, self["namespace"]
        if pushed.rstrip("/").endswith(f"/{own.rstrip('/')}"):
            return pushed
        return posixpath.normpath(posixpath.join(pushed, own))

    def parameter_files(self) -> list[str]:
        """The profile of `robot`, if any, and then `params_file`."""
        if not Path(own := self["params_file"]).is_file():
            raise BinauralError(
                f"params_file {own!r} is not a file. "
                f"Start from a copy of {shipped_path('config', 'hearing.yaml')}."
            )
        if not (robot := self["robot"]):
            return [own]
        profiles = shipped_path("config", "robots")
        if not (profile := Path(f"{profiles}/{robot}.yaml")).is_file():
            names = ", ".join(sorted(file.stem for file in profiles.glob("*.yaml")))
            raise BinauralError(
                f"There is no profile for robot {robot!r}. Choose among {names}, "
                "or leave it out and describe your robot in params_file."
            )
        return [str(profile), own]

    def localizer_parameter(self, name: str, default: Any) -> Any:
        """From the last of the parameter files that sets it."""
        value = default
        for file in self.parameter_files():
            try:
                for nodes, section in (yaml.safe_load(Path(file).read_bytes()) or {}).items():
                    if posixpath.basename(nodes) in ("localizer", "*", "**"):
                        value = section.get("ros__parameters", {}).get(name, value)
            except (yaml.YAMLError, AttributeError, TypeError) as error:
                raise BinauralError(
                    f"{file} is not a parameter file. It needs a node's name, `ros__parameters:` "
                    f"below that, and then `name: value` lines. ({error})"
                ) from None
        return value
