"""Rewrites the end of docs/nodes.md, and nodes/parameter_list.py, from the declarations."""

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
LAUNCH_FILES = ("hearing", "demo", "replay", "calibrate")


def table(title, headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    cells = ("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
    return f"\n### {title}\n\n" + "\n".join(cells) + "\n"


def launch_table(name):
    rows = []
    for argument in ElementTree.parse(REPOSITORY / "launch" / f"{name}.launch.xml").iter("arg"):
        default = argument.get("default")
        shown = "required" if default is None else default and f"`{default.rpartition(')/')[2]}`"
        rows.append([f"`{argument.get('name')}`", shown, argument.get("description")])
    return table(f"{name}.launch.xml", ["Argument", "Default", "Meaning"], rows)


def as_yaml(value):
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def parameter_table(executable):
    rows = []
    for one in declarations(parameters_class(executable)):
        if one.required:
            default = "required"
        else:
            default = "" if one.default in (None, "") else f"`{as_yaml(one.default)}`"
        kind = one.kind.__name__ + "[]" * one.is_list
        values = ", ".join(filter(None, [kind, one.unit, one.allowed]))
        rows.append([f"`{one.name}`" + " (live)" * one.live, default, values, one.description])
    return table(executable, ["Parameter", "Default", "Values", "Meaning"], rows)


def page():
    return "".join(
        [
            PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK,
            "\n## Launch arguments\n",
            *map(launch_table, LAUNCH_FILES),
            "\n## Parameters\n",
            *map(parameter_table, EXECUTABLES),
        ]
    )


def parameter_list():
    names = {one.name for name in EXECUTABLES for one in declarations(parameters_class(name))}
    return LIST_TEMPLATE.format("\n".join(f"    {name}" for name in sorted(names)))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    LIST.write_text(parameter_list(), encoding="utf-8")
