"""Declared settings from a YAML file, with the line in every complaint.

A field may also be a `Section`, a `tuple[...]` of them or a `dict[float, float]`. Of a union such
as `str | SomeSection`, a YAML mapping is read as the last type, and anything else as the first.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import yaml

from binaural_localization.errors import BinauralError
from binaural_localization.settings import Declaration


@dataclass(frozen=True, kw_only=True)
class Section:
    """A mapping in the file. An error from its `__post_init__` is given the mapping's line."""

    nodes: Mapping[str, yaml.Node] = field(default_factory=dict, compare=False, repr=False)
    """The values that were written in the file, by name."""

    @contextmanager
    def using(self, name: str) -> Iterator[None]:
        """Give that field's name and line to any BinauralError that is raised inside."""
        with _at(self.nodes.get(name), f"{name} cannot be used. "):
            yield


Top = TypeVar("Top", bound=Section)


def parse_settings(top: type[Top], content: str, path: Path) -> Top:
    """Values are read from their text, so that YAML cannot take `045` for octal."""
    try:
        loader = yaml.BaseLoader(content)
        loader.name = str(path)
        node = loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BinauralError(
            f"{path}, line {line}: this is not YAML ({error.problem}). "
            "Write `name: value`, and indent with spaces, not tabs."
        ) from None
    except yaml.YAMLError:
        raise BinauralError(f"{path} has control characters. Save it as UTF-8.") from None
    except RecursionError:
        raise BinauralError(f"{path} is nested too deeply. Write `name: value` lines.") from None
    if node is None:
        raise BinauralError(f"{path} is empty. Write `name: value` lines in it.")
    return _section(node, top, "the file")


def _section(node: yaml.Node, section: type[Top], name: str) -> Top:
    declared = {
        one.name: Declaration(one.name, str, False, one.default, **one.metadata)
        for one in fields(section)
        if one.metadata
    }
    nodes: dict[str, yaml.Node] = {}
    with _at(node):
        if not isinstance(node, yaml.MappingNode):
            raise BinauralError(f"{name} must hold `name: value` entries, or {{}} for none.")
    for key, value in node.value:
        with _at(key):
            text = _text(key, f"A key of {name}")
            if text not in declared:
                meant = get_close_matches(text[:40].lower(), declared, n=1) or declared
                raise BinauralError(f"{text[:40]!r} is unknown in {name}. Use {', '.join(meant)}.")
            if text in nodes:
                raise BinauralError(f"A key of {name} is given twice: {text}. Keep one.")
        nodes[text] = value
    hints = get_type_hints(section)
    values = {key: _value(value, hints[key], declared[key]) for key, value in nodes.items()}
    with _at(node):
        defaults = {key: one.checked(None) for key, one in declared.items() if key not in values}
        return section(nodes=nodes, **values, **defaults)


def _value(node: yaml.Node, hint: Any, declared: Declaration) -> Any:
    if isinstance(hint, UnionType):
        options = [option for option in get_args(hint) if option is not NoneType]
        hint = options[-1 if isinstance(node, yaml.MappingNode) else 0]
    if get_origin(hint) is tuple:
        with _at(node):
            if not isinstance(node, yaml.SequenceNode):
                raise BinauralError(f"{declared.name} must be a list: [a, b], or lines of `- a`.")
            declared.check_count(len(node.value))
        return tuple(_value(entry, get_args(hint)[0], declared) for entry in node.value)
    if get_origin(hint) is dict:
        return _numbers_by_number(node, replace(declared, limits=None))
    if issubclass(hint, Section):
        return _section(node, hint, declared.name)
    with _at(node):
        return replace(declared, kind=hint).parsed(_text(node, declared.name))


def _numbers_by_number(node: yaml.Node, declared: Declaration) -> dict[float, float]:
    with _at(node):
        declared.check_count(len(node.value))
    numbers = {_value(k, float, declared): _value(v, float, declared) for k, v in node.value}
    with _at(node):
        if len(numbers) < len(node.value):
            raise BinauralError(f"A key of {declared.name} is given twice. Keep one.")
    return numbers


def _text(node: yaml.Node, name: str) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise BinauralError(f"{name} needs one value.")
    return str(node.value).strip()


@contextmanager
def _at(node: yaml.Node | None, preamble: str = "") -> Iterator[None]:
    try:
        yield
    except BinauralError as error:
        place = f"{node.start_mark.name}, line {node.start_mark.line + 1}: " if node else ""
        raise BinauralError(f"{place}{preamble}{error}") from None
