"""Settings declared once, as dataclass fields with a description, a unit and a range.

Node parameters, the fields of YAML files and the checks of both come from these declarations.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass
from math import isfinite
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from binaural_localization.errors import BinauralError

Settings = TypeVar("Settings")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    description: str,
    default: Any = MISSING,
    *,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: Sequence[Any] = (),
    entries: tuple[int, int] | None = None,
    live: bool = False,
) -> Any:
    """A dataclass field. Without a default it is required; `live` lets it change while running.

    Its type is bool, int, float or str, a `tuple[X, ...]` of those, or any of them `| None`.
    `entries` is the fewest and the most that a list may hold.
    """
    allowed = {"limits": limits, "choices": tuple(choices), "entries": entries}
    facts = {"description": description, "unit": unit, "live": live, **allowed}
    return dataclasses.field(default=default, metadata=facts)


@dataclass(frozen=True)
class Declaration:
    """All that is known about one setting."""

    name: str
    kind: type[Any]
    """The type of the value or, in a list, of each entry."""
    is_list: bool
    default: Any
    description: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[Any, ...]
    entries: tuple[int, int] | None
    live: bool

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def allowed(self) -> str:
        """The range or the choices, in words; empty where any value of the type will do."""
        if self.choices:
            return "one of " + ", ".join(repr(choice) for choice in self.choices)
        return "from {:.10g} to {:.10g}".format(*self.limits) if self.limits else ""

    def checked(self, value: Any) -> Any:
        """The value in the declared type. None stands for a value that was not given."""
        if value is None or (value == "" and self.required):
            if self.required:
                raise BinauralError(f"'{self.name}' must be set. {self.description}")
            return self.default
        if not self.is_list:
            return self._checked_entry(value)
        if isinstance(value, str) or not isinstance(value, Sequence):
            raise self._refusal(value)
        self.check_count(len(value))
        return tuple(self._checked_entry(entry) for entry in value)

    def parsed(self, text: str) -> Any:
        """One value, or one entry of a list, from the text that somebody typed."""
        if self.kind is str:
            return self._checked_entry(text)
        if self.kind is bool:
            return self._checked_entry({"true": True, "false": False}.get(text.lower(), text))
        try:
            number = float(text.replace("−", "-"))
        except ValueError:
            raise self._refusal(text, ", with a decimal point and no unit") from None
        return self._checked_entry(int(number) if number.is_integer() else number)

    def check_count(self, count: int) -> None:
        fewest, most = self.entries or (count, count)
        if not fewest <= count <= most:
            wanted = most if fewest == most else f"from {fewest} to {most}"
            raise BinauralError(f"'{self.name}' has {count} entries. Give {wanted}.")

    def _checked_entry(self, value: Any) -> Any:
        # YAML and launch guess a type from the text: `device:=2` and `speed: 90` arrive as int.
        if type(value) is int and self.kind in (float, str):
            value = self.kind(value)
        if (
            type(value) is not self.kind
            or (self.kind is float and not isfinite(value))
            or (self.limits and not self.limits[0] <= value <= self.limits[1])
            or (self.choices and value not in self.choices)
        ):
            raise self._refusal(value)
        return value

    def _refusal(self, value: Any, advice: str = "") -> BinauralError:
        kind = "" if self.choices else _KINDS[self.kind]
        wanted = " ".join(filter(None, [kind, self.allowed, self.unit and f"({self.unit})"]))
        wanted += advice
        if self.is_list:
            wanted = f"a list, each entry {wanted}"
        return BinauralError(
            f"'{self.name}' must be {wanted}, not {value!r:.80}. {self.description}"
        )


def declarations(settings_type: type[Any]) -> list[Declaration]:
    """The settings of a dataclass. A field that is itself such a dataclass adds its own."""
    hints = get_type_hints(settings_type)
    found = []
    for field in dataclasses.fields(settings_type):
        hint = hints[field.name]
        if dataclasses.is_dataclass(hint):
            found += declarations(hints[field.name])
        elif field.metadata:
            if NoneType in get_args(hint):
                hint = get_args(hint)[0]
            is_list = get_origin(hint) is tuple
            kind = get_args(hint)[0] if is_list else hint
            found.append(Declaration(field.name, kind, is_list, field.default, **field.metadata))
    return found


def build(settings_type: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Checked settings from values by name, with defaults for those left out."""
    checked = {one.name: one.checked(values.get(one.name)) for one in declarations(settings_type)}
    arguments = {}
    for name, hint in get_type_hints(settings_type).items():
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            arguments[name] = build(hint, checked)
        elif name in checked:
            arguments[name] = checked[name]
    return settings_type(**arguments)
