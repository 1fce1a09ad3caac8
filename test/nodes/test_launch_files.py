"""Every launch file and parameter file, checked as data against what the nodes declare."""

import re
import runpy
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest
import yaml

from binaural_localization.nodes.executables import EXECUTABLES, parameters_class
from binaural_localization.settings import declarations
from testbed.prefix import NAME, REPOSITORY

LAUNCH_FILES = sorted((REPOSITORY / "launch").glob("*.xml"))
PARAMETER_FILES = [REPOSITORY / "config/hearing.yaml", *REPOSITORY.glob("config/robots/*.yaml")]
HUMBLE_SUBSTITUTIONS = {"var", "env", "eval", "find-pkg-share", "not", "and", "or", "command"}
OPTIONAL_PACKAGES = {"rviz2"}

each_launch_file = pytest.mark.parametrize("file", LAUNCH_FILES, ids=lambda file: file.name)


def declared(*executables):
    return {one.name: one for name in executables for one in declarations(parameters_class(name))}


def our_nodes(file):
    return ElementTree.parse(file).findall(f".//node[@pkg='{NAME}']")


@each_launch_file
def test_every_executable_exists_and_other_packages_are_dependencies(file):
    assert our_nodes(file)
    assert {node.get("exec") for node in our_nodes(file)} <= set(EXECUTABLES)
    depended_on = {
        one.text for one in ElementTree.parse(REPOSITORY / "package.xml").iter("exec_depend")
    }
    used = {node.get("pkg") for node in ElementTree.parse(file).iter("node")}
    assert used - {NAME} - OPTIONAL_PACKAGES <= depended_on


def test_every_executable_is_installed():
    scripts = [one for one in entry_points(group="console_scripts") if one.module.startswith(NAME)]
    if not scripts:
        pytest.skip("the package is not installed")
    assert {one.name for one in scripts} == {"binaural", *EXECUTABLES}
    assert all(callable(one.load()) for one in scripts)


@each_launch_file
def test_every_parameter_is_declared_and_has_the_right_type(file):
    for node in our_nodes(file):
        known = declared(node.get("exec"))
        for parameter in node.findall("param[@name]"):
            name, value = parameter.get("name"), parameter.get("value")
            if name == "use_sim_time":
                continue
            if "$(" not in value:
                known[name].checked(yaml.safe_load(value))
            elif known[name].kind is str:
                assert parameter.get("type") == "str", f"launch would guess the type of {name}"
    everywhere = declared(*(node.get("exec") for node in our_nodes(file))).keys() | {"use_sim_time"}
    assert {one.get("name") for one in ElementTree.parse(file).iter("set_parameter")} <= everywhere


@each_launch_file
def test_every_variable_is_defined_before_use_and_every_argument_is_used(file):
    defined, used = set(), set()
    for element in ElementTree.parse(file).iter():
        text = " ".join(element.attrib.values())
        variables = set(re.findall(r"\$\(var ([\w.]+)\)", text))
        # "$(var given:$(var robot) true)" looks up every variable whose name begins "given:".
        for prefix in re.findall(r"\$\(var (\w+:)\$", text):
            variables |= {prefix} | {name for name in defined if name.startswith(prefix)}
        assert variables <= defined
        assert set(re.findall(r"\$\(([\w-]+)", text)) <= HUMBLE_SUBSTITUTIONS
        used |= variables
        if element.tag in ("arg", "let"):
            defined.add(element.get("name"))
    assert used == defined


@each_launch_file
def test_nothing_that_a_user_types_is_evaluated(file):
    values = (value for one in ElementTree.parse(file).iter() for value in one.attrib.values())
    for expression in (value for value in values if "$(eval" in value):
        assert set(re.findall(r"\$\(var (\w+)", expression)) <= {"share"}


@each_launch_file
def test_every_file_that_is_named_is_in_an_installed_folder(file):
    paths = re.findall(
        rf"(?:\$\(var share\)|{NAME}\))/((?:[\w./]|\$\(var \w+\))+)", file.read_text()
    )
    for path in paths:
        assert path.partition("/")[0] in ("launch", "config", "models")
        assert list(REPOSITORY.glob(re.sub(r"\$\(var \w+\)", "*", path))), path


@each_launch_file
def test_every_process_is_tethered_in_a_way_that_humble_reads(file):
    tree = ElementTree.parse(file)
    for process in (*tree.iter("node"), *tree.iter("executable")):
        role = "essential" if process.get("pkg") == NAME else "optional"
        assert process.get("launch-prefix") == f"$(var {role})"
        assert "on_exit" not in process.attrib
        assert process.get("exec_name") == process.get("exec"), "the log would call it python3"


def test_nothing_turns_a_real_head_unless_asked():
    hearing = ElementTree.parse(REPOSITORY / "launch/hearing.launch.xml")
    assert hearing.find("arg[@name='turn_head']").get("default") == "false"
    assert [one.get("if") for one in hearing.findall(".//node[@exec='head_turner']")] == [
        "$(var turn_head)"
    ]
    assert all(declared("head_turner")[name].required for name in ("neck_joint", "command_topic"))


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
