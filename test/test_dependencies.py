import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
DISTRIBUTIONS = {"backports": "backports.zstd", "sklearn": "scikit-learn", "yaml": "PyYAML"}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_what_the_scripts_can_do_without_is_not_required_by_an_extra():
    scripts = "".join((ROOT / "scripts" / name).read_text() for name in ("setup", "test"))
    optional = set(" ".join(re.findall(r'^ *optional "\S+" (.*)', scripts, re.MULTILINE)).split())
    assert {"pocketsphinx", "silero-vad"} <= optional
    assert not optional & set(re.findall(r'"([\w.-]+)', (ROOT / "setup.py").read_text()))


def test_every_import_is_a_declared_dependency():
    setup = ast.walk(ast.parse((ROOT / "setup.py").read_bytes()))
    (required,) = (node.value for node in setup if getattr(node, "arg", "") == "install_requires")
    declared = {re.match(r"[\w.-]+", line)[0] for line in ast.literal_eval(required)}
    declared |= {each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    package = ROOT / "binaural_localization"
    modules = {name.partition(".")[0] for file in package.rglob("*.py") for name in imported(file)}
    assert {"numpy", "rclpy", "sklearn"} <= modules
    others = modules - sys.stdlib_module_names - {package.name}
    assert {DISTRIBUTIONS.get(name, name) for name in others} - declared == set()
