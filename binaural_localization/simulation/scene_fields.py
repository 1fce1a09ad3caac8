"""The fields of a YAML file, checked one by one, with the line in every complaint."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import yaml

from binaural_localization.errors import BinauralError


@dataclass(frozen=True)
class Field:
    """One value. It is read from its text, so that YAML cannot take `045` for octal."""

    node: yaml.Node
    name: str
    path: Path

    @classmethod
    def parse(cls, content: bytes, name: str, path: Path) -> Field:
        try:
            node = yaml.compose(content, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise BinauralError(
                f"{path}, line {line}: this is not YAML ({error.problem}). "
                "Write `name: value`, and indent with spaces, not tabs."
            ) from None
        except yaml.YAMLError:
            raise BinauralError(f"{path} is not YAML text. Save it as UTF-8.") from None
        except RecursionError:
            raise BinauralError(f"{path} is nested too deeply to be {name}.") from None
        if node is None:
            raise BinauralError(f"{path} is empty. Write {name} in it.")
        return cls(node, name, path)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def reading(self, text: str) -> Field:
        """A part of this field's text, as a field on the same line."""
        node = yaml.ScalarNode(self.node.tag, text, self.node.start_mark)
        return Field(node, self.name, self.path)

    def error(self, problem: str) -> BinauralError:
        return BinauralError(
            f"{self.path}, line {self.node.start_mark.line + 1}: {self.name} {problem}"
        )

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self.error("needs one value.")
        return str(self.node.value).strip()

    def number(self, lowest: float, highest: float) -> float:
        text = self.text()
        try:
            value = float(text.replace("−", "-"))
        except ValueError:
            value = math.nan
        if not lowest <= value <= highest:
            raise self.error(
                f"is {text[:40]!r}. Give a number from {lowest:.10g} to {highest:.10g}, "
                "with a decimal point and no unit."
            )
        return value

    def items(self, fewest: int, most: int) -> list[Field]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error("must be a list: [a, b], or lines that begin with `- `.")
        if not fewest <= len(self.node.value) <= most:
            wanted = most if fewest == most else f"at most {most}"
            raise self.error(f"has {len(self.node.value)} entries. Give {wanted}.")
        return [Field(node, f"an entry of {self.name}", self.path) for node in self.node.value]

    def pairs(self) -> list[tuple[Field, Field]]:
        if not self.is_mapping:
            raise self.error("must hold `name: value` entries, or {} for none.")
        return [
            (Field(key, f"a key of {self.name}", self.path), Field(value, self.name, self.path))
            for key, value in self.node.value
        ]

    def section(self, known: Collection[str]) -> Section:
        fields: dict[str, Field] = {}
        for key, value in self.pairs():
            name = key.text()
            if name not in known:
                choices = get_close_matches(name[:40].lower(), known, n=1) or known
                raise key.error(f"is {name[:40]!r}, which is unknown. Use {', '.join(choices)}.")
            if name in fields:
                raise key.error(f"is given twice: {name}. Keep one.")
            fields[name] = Field(value.node, name, self.path)
        return Section(self, fields)


@dataclass(frozen=True)
class Section:
    """A mapping whose keys are all known."""

    field: Field
    fields: dict[str, Field]

    def get(self, name: str) -> Field | None:
        return self.fields.get(name)

    def require(self, name: str) -> Field:
        if name not in self.fields:
            raise self.field.error(f"has no {name}. Add it.")
        return self.fields[name]

    def number(self, name: str, default: float, lowest: float, highest: float) -> float:
        return self.fields[name].number(lowest, highest) if name in self.fields else default
