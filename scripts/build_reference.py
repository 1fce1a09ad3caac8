"""Rewrites the end of docs/nodes.md, and nodes/parameter_list.py, from the declarations."""

import textwrap
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from binaural_localization.nodes.executables import EXECUTABLES, parameters_class
from binaural_localization.settings import declarations

REPOSITORY = Path(__file__).parents[1]
PAGE = REPOSITORY / "docs" / "nodes.md"
LIST = REPOSITORY / "binaural_localization" / "nodes" / "parameter_list.py"
LIST_TEMPLATE = '''"""The parameters of all our nodes. scripts/build_reference.py writes this file.

To find them at run time, each node would have to import all the others, which costs 60 MB.
"""

OURS = frozenset(
    """
{}
    """.split()  # noqa: SIM905
)
'''
MARK = "<!-- scripts/build_reference.py writes the rest of this page. -->\n"
LAUNCH_FILES = [f"{name}.launch.xml" for name in ("hearing", "demo", "replay", "calibrate")]
WIDTH = 100


def tables(headers, rows_by_title):
    """A row that an earlier table has, word for word, is only named below the later one."""
    text, homes = "", {}
    for title, rows in rows_by_title.items():
        lines, repeated = [headers, ["---"] * len(headers)], defaultdict(list)
        for row in rows:
            home = homes.setdefault(tuple(row), title)
            if home == title:
                lines.append(row)
            else:
                repeated[home].append(row[0])
        text += f"\n### {title}\n\n"
        for line in lines:
            text += "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n"
        notes = [f"Also, as for {home}: {', '.join(names)}." for home, names in repeated.items()]
        if notes:
            text += "\n" + textwrap.fill(" ".join(notes), WIDTH) + "\n"
    return text


def launch_rows(name):
    for argument in ElementTree.parse(REPOSITORY / "launch" / name).iter("arg"):
        default = argument.get("default")
        shown = "required" if default is None else default and f"`{default.rpartition(')/')[2]}`"
        yield [f"`{argument.get('name')}`", shown, argument.get("description")]


def as_yaml(value):
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def parameter_rows(executable):
    for one in declarations(parameters_class(executable)):
        if one.required:
            default = "required"
        else:
            default = "" if one.default in (None, "") else f"`{as_yaml(one.default)}`"
        kind = one.kind.__name__ + "[]" * one.is_list
        values = ", ".join(filter(None, [kind, one.unit, one.allowed]))
        yield [f"`{one.name}`" + " (live)" * one.live, default, values, one.description]


def page():
    arguments = {name: launch_rows(name) for name in LAUNCH_FILES}
    parameters = {name: parameter_rows(name) for name in EXECUTABLES}
    return "".join(
        [
            PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK,
            "\n## Launch arguments\n",
            tables(["Argument", "Default", "Meaning"], arguments),
            "\n## Parameters\n",
            tables(["Parameter", "Default", "Values", "Meaning"], parameters),
        ]
    )


def parameter_list():
    names = {one.name for name in EXECUTABLES for one in declarations(parameters_class(name))}
    return LIST_TEMPLATE.format("\n".join(f"    {name}" for name in sorted(names)))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    LIST.write_text(parameter_list(), encoding="utf-8")
