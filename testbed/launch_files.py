"""What a launch file would start, found without `launch`."""

from xml.etree import ElementTree

from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.plans import PLANS
from testbed.prefix import NAME, REPOSITORY


def defaults(name):
    """Each argument's default, or None where it is required."""
    text = (REPOSITORY / "launch" / f"{name}.launch.xml").read_text(encoding="utf-8")
    root = ElementTree.fromstring(text.replace(f"$(find-pkg-share {NAME})", str(REPOSITORY)))
    return {one.get("name"): one.get("default") for one in root.iter("arg")}


def planned(name, packages=(), **arguments):
    """The steps of that file with these arguments, by executable, name or text."""
    values = defaults(name) | {key: str(value) for key, value in arguments.items()}
    steps = PLANS[name](Arguments(values, packages))
    return {next(iter(vars(step).values())): step for step in steps}
