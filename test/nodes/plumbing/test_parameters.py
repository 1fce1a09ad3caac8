from dataclasses import dataclass

import pytest

from binaural_localization.errors import BinauralError
from binaural_localization.nodes.plumbing.parameters import ConfigurableNode, Parameters, overrides
from binaural_localization.settings import setting


@dataclass(frozen=True)
class Limits:
    low_deg: float = setting("Lowest.", -10.0, unit="degrees", limits=(-90, 90), live=True)
    high_deg: float = setting("Highest.", 10.0, unit="degrees", limits=(-90, 90), live=True)

    def __post_init__(self):
        if self.low_deg >= self.high_deg:
            raise BinauralError("low_deg must be below high_deg.")


@dataclass(frozen=True)
class Example:
    limits: Limits
    device: str = setting("Which device.")
    channels: tuple[int, ...] = setting("Which channels.", (0, 1), limits=(0, 63))
    joints: tuple[str, ...] = setting("Which joints.", ())
    rate: int | None = setting("The rate.", None, limits=(8000, 96000))
    kind: str = setting("Which kind.", "a", choices=("a", "b"))


class ExampleNode(ConfigurableNode):
    def __init__(self, **options):
        super().__init__("example", **options)
        self.changes = []
        self.parameters = Parameters(self, Example, self.changes.append)


def test_values_take_the_declared_type_and_the_rest_their_defaults(ros):
    node = ros.add(ExampleNode, device=2, low_deg=-20, channels=[3, 1])
    assert node.parameters.current == Example(Limits(-20.0, 10.0), "2", (3, 1), (), None, "a")
    assert node.get_parameter("device").value == "2"
    descriptor = node.describe_parameter("low_deg")
    assert descriptor.description == "Lowest. [degrees]"
    assert descriptor.floating_point_range[0].to_value == 90


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"device": ""}, "'device' must be set. Which device."),
        ({"low_deg": 100}, r"'low_deg' must be a number from -90 to 90 \(degrees\), not 100"),
        ({"low_deg": float("nan")}, "not nan"),
        ({"low_deg": True}, "not True"),
        ({"low_deg": 50}, "must be below high_deg"),
        ({"channels": 1}, "'channels' must be a list"),
        ({"channels": [0, 64]}, "from 0 to 63, not 64"),
        ({"rate": 44.1}, "a whole number"),
        ({"kind": "c"}, "one of 'a', 'b'"),
    ],
)
def test_bad_values_are_refused_at_start(ros, given, message):
    with pytest.raises(BinauralError, match=message):
        ros.add(ExampleNode, **{"device": "usb", **given})


def test_only_good_values_of_live_parameters_change_a_running_node(ros):
    node = ros.add(ExampleNode, device="usb")
    for bad in ({"low_deg": 100}, {"low_deg": 50.0}, {"low_deg": "x"}, {"device": "other"}):
        (result,) = node.set_parameters(overrides(**bad))
        assert not result.successful and next(iter(bad)) in result.reason
    assert node.changes == []

    assert node.set_parameters(overrides(high_deg=45))[0].successful
    assert node.parameters.current.limits == Limits(-10.0, 45.0)
    assert node.changes == [node.parameters.current]


def test_a_misspelt_parameter_is_pointed_out(ros, capfd):
    ros.add(ExampleNode, device="usb", chanels=[2, 3], something_else=1)
    log = capfd.readouterr().err
    assert "Did you mean 'channels'?" in log
    assert "Ignoring parameter 'something_else'" in log


def test_a_file_from_ros2_param_dump_is_read_back(ros, tmp_path):
    dump = tmp_path / "dump.yaml"
    dump.write_text("/example: {ros__parameters: {device: 'null', rate: null, joints: null}}")
    node = ros.add(lambda **_: ExampleNode(cli_args=["--ros-args", "--params-file", str(dump)]))
    assert node.parameters.current == Example(Limits(), "null")


def test_an_empty_list_is_the_default(ros):
    localizer = ros.start("localizer", model="kemar", ears=[])
    ros.diagnosis("localizer")
    assert localizer.stop() == 0
