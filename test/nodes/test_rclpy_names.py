"""Only rclpy's public names are used, since the others change between releases."""

import ast
import re

import pytest
from rclpy.executors import SingleThreadedExecutor

from testbed.prefix import NAME, REPOSITORY

FOLDERS = (f"{NAME}/nodes", f"{NAME}/cli", "testbed", "benchmarks", "test/nodes")
TAKES_MESSAGES = REPOSITORY / NAME / "nodes/plumbing/polling.py"


@pytest.fixture
def inherited(ros):
    """The private names that a subclass could use, or overwrite by accident."""
    names = {*dir(ros.node), *dir(SingleThreadedExecutor())}
    return {name for name in names if is_private(name)}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names(source, inherited):
    tree = ast.parse(source)
    for one in ast.walk(tree):
        if isinstance(one, ast.Import | ast.ImportFrom):
            paths = (f"{getattr(one, 'module', '')}.{alias.name}" for alias in one.names)
            yield from (path for path in paths if re.search(r"\brclpy\b.*\.(impl\b|_)", path))
        elif isinstance(one, ast.Attribute):
            foreign = is_private(one.attr) and ast.unparse(one.value) != "self"
            if foreign or one.attr == "handle":
                yield one.attr
        elif isinstance(one, ast.ClassDef) and any(
            ast.unparse(base).endswith(("Node", "Executor")) for base in one.bases
        ):
            used = {getattr(part, "attr", getattr(part, "name", "")) for part in ast.walk(one)}
            yield from used & inherited


def test_no_private_name_is_used_and_one_file_takes_messages_itself(inherited):
    files = [file for folder in FOLDERS for file in (REPOSITORY / folder).rglob("*.py")]
    found = {
        (file, name)
        for file in files
        for name in private_names(file.read_text(encoding="utf-8"), inherited)
    }
    assert found == {(TAKES_MESSAGES, "handle")}


@pytest.mark.parametrize(
    "source",
    [
        "from rclpy.impl.implementation_singleton import rclpy_implementation",
        "import rclpy._rclpy_pybind11",
        "node._parameter_overrides",
        "class Mine(Node):\n def f(self): self._clock = 1",
        "class Mine(SingleThreadedExecutor):\n def f(self): return self._guard",
    ],
)
def test_each_way_to_a_private_name_is_noticed(inherited, source):
    assert list(private_names(source, inherited))
