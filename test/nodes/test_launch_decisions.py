import re
import runpy

import pytest

from testbed.prefix import REPOSITORY


@pytest.fixture
def decide(monkeypatch):
    def call(name, **arguments):
        for key, value in arguments.items():
            monkeypatch.setenv(f"BINAURAL_{key.upper()}", str(value))
        return runpy.run_path(str(REPOSITORY / "launch/decisions.py"))["decide"](name)

    return call


@pytest.mark.parametrize(
    ("namespace", "pushed", "expected"),
    [
        ("desky", "", "desky"),
        ("desky", "/desky", ""),
        ("lab/desky", "/fleet/lab/desky", ""),
        ("desky", "/my_desky", "desky"),
        ("/desky", "/fleet/desky", "/desky"),
    ],
)
def test_a_namespace_is_pushed_once(decide, namespace, pushed, expected):
    assert decide("namespace_to_push", namespace=namespace, pushed=pushed) == expected


@pytest.mark.parametrize("robot", ["", "/desky"])
def test_only_this_robots_topics_are_recorded(decide, robot):
    pattern = decide("recorded_topics", pushed=robot, audio="mic/audio", joints="/js", odom="odom")
    own = [f"{robot}/{name}" for name in ("mic/audio", "mic/audio_info", "odom", "sound/mute")]
    assert all(re.search(pattern, name) for name in [*own, "/js", "/tf", "/diagnostics"])
    assert not any(re.search(pattern, f"/other{name}") for name in [*own, "/mic/audio", "/js"])


def test_rviz_takes_the_frame_that_the_localizer_gets(decide, tmp_path):
    shipped, nao = REPOSITORY / "config/hearing.yaml", REPOSITORY / "config/robots/nao.yaml"
    (mine := tmp_path / "mine.yaml").write_text(
        "/**/localizer: {ros__parameters: {frame_id: mine}}\n"
        "/**/audio_capture: {ros__parameters: {frame_id: other}}\n"
    )
    assert decide("fixed_frame", frame="", profile=shipped, params=shipped) == "head_link"
    assert decide("fixed_frame", profile=nao) == "Head"
    assert decide("fixed_frame", params=mine) == "mine"
    assert decide("fixed_frame", frame="map") == "map"


def test_the_player_is_never_given_a_delay_of_zero(decide):
    assert 0 < decide("player_delay", delay="0") < 0.01
    assert decide("player_delay", delay="2.5") == 2.5
