"""Every launch file and parameter file, checked as data against what the nodes declare."""

import re
import runpy
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest
import yaml

from binaural_localization.nodes.executables import EXECUTABLES, parameters_class
from binaural_localization.nodes.launching.arguments import Arguments
from binaural_localization.nodes.launching.plans import PLANS
from binaural_localization.nodes.launching.processes import RosNode
from binaural_localization.settings import declarations
from testbed.launch_files import defaults
from testbed.prefix import NAME, REPOSITORY

LAUNCH_FILES = sorted((REPOSITORY / "launch").glob("*.xml"))
PARAMETER_FILES = [REPOSITORY / "config/hearing.yaml", *REPOSITORY.glob("config/robots/*.yaml")]
OPTIONAL_PACKAGES = {"rviz2"}
EVERYTHING_ON = {
    **dict.fromkeys(["turn_head", "rviz", "rear", "loop", "use_sim_time", "hri"], "true"),
    **{"model": "kemar", "device": "2", "robot": "tiago", "scene": "array"},
    **{"follow": "sound", "tilt_limits_deg": "-30,40", "speech_model": "none"},
    **{"bag": "in", "record": "out", "output": "head.npz"},
}

each_launch_file = pytest.mark.parametrize("file", LAUNCH_FILES, ids=lambda file: file.name)


def declared(*executables):
    return {one.name: one for name in executables for one in declarations(parameters_class(name))}


class Watched(dict):
    """Arguments that note which of them are read."""

    def __init__(self, values):
        super().__init__(values)
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


def everything(file):
    """The arguments that the file declares, and the nodes that it starts with all switched on."""
    name = ElementTree.parse(file).find("group/let[@name='plan']").get("value")
    values = Watched({key: EVERYTHING_ON.get(key, x) for key, x in defaults(name).items()})
    steps = PLANS[name](Arguments(values, OPTIONAL_PACKAGES))
    return values, [step for step in steps if isinstance(step, RosNode)]


@each_launch_file
def test_every_executable_exists_and_other_packages_are_dependencies(file):
    _, nodes = everything(file)
    assert set() < {node.executable for node in nodes if node.package == NAME} <= set(EXECUTABLES)
    depended_on = {
        one.text for one in ElementTree.parse(REPOSITORY / "package.xml").iter("exec_depend")
    }
    assert {node.package for node in nodes} - {NAME} - OPTIONAL_PACKAGES <= depended_on


def test_every_executable_is_installed():
    scripts = [one for one in entry_points(group="console_scripts") if one.module.startswith(NAME)]
    if not scripts:
        pytest.skip("the package is not installed")
    assert {one.name for one in scripts} == {"binaural", *EXECUTABLES}
    assert all(callable(one.load()) for one in scripts)


@each_launch_file
def test_every_parameter_is_declared_and_has_the_right_type(file):
    for node in everything(file)[1]:
        for name, value in node.parameters.items():
            if node.package == NAME and name != "use_sim_time":
                declared(node.executable)[name].checked(value)


@each_launch_file
def test_every_argument_is_declared_once_described_and_used(file):
    arguments = list(ElementTree.parse(file).iter("arg"))
    assert sorted(everything(file)[0].read) == sorted(one.get("name") for one in arguments)
    assert all(one.get("description") for one in arguments)


@each_launch_file
def test_it_holds_only_arguments_and_its_own_plan_in_a_scope_of_their_own(file):
    (group,) = ElementTree.parse(file).getroot()
    *arguments, plan, include = group
    assert (group.tag, group.attrib, {one.tag for one in arguments}) == ("group", {}, {"arg"})
    assert file.name == f"{plan.get('value')}.launch.xml"
    assert include.get("file") == f"$(find-pkg-share {NAME})/launch/description.py"
    assert set(re.findall(r"\$\(([\w-]+)", file.read_text())) == {"find-pkg-share"}


@pytest.mark.parametrize("file", PARAMETER_FILES, ids=lambda file: file.name)
def test_parameter_files_hold_only_good_values_even_in_their_examples(file):
    # Examples are the comments that look like YAML.
    text = re.sub(r"(?m)^( *)# (/\*\*:| *[a-z_]+:( .*)?)$", r"\1\2", file.read_text())
    if file.name != "hearing.yaml":
        text = file.read_text()
    for nodes, section in yaml.safe_load(text).items():
        known = declared(*EXECUTABLES) if nodes == "/**" else declared(nodes.removeprefix("/**/"))
        for name, value in section["ros__parameters"].items():
            known[name].checked(value)


def test_the_shipped_parameter_file_changes_nothing():
    for nodes, section in yaml.safe_load(PARAMETER_FILES[0].read_text()).items():
        known = declared(nodes.removeprefix("/**/"))
        for name, value in section["ros__parameters"].items():
            assert known[name].checked(value) == known[name].default


def test_the_reference_in_the_docs_is_current():
    script = runpy.run_path(REPOSITORY / "scripts/build_reference.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), (
        "run: python scripts/build_reference.py"
    )
