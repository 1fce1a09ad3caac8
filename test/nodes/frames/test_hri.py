import importlib.util
import sys
from pathlib import Path

import pytest

from binaural_localization.errors import BinauralError
from testbed.sounds import MODEL

CASES = Path(__file__).with_name("hri_cases.py")


@pytest.mark.parametrize(
    ("packages", "cases"),
    [(("hri", "tf2", "ros-drivers"), "not other_audio"), (("hri", "mgonzs13"), "other_audio")],
)
def test_the_cases_that_need_other_packages_messages(ros, foreign_messages, packages, cases):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", CASES, "-k", cases]
    process = ros.run(command, foreign_messages(*packages))
    assert process.popen.wait(300) == 0, process.log


@pytest.mark.skipif(bool(importlib.util.find_spec("hri_msgs")), reason="hri_msgs is installed")
def test_asking_without_hri_msgs_is_an_error_with_the_fix(ros):
    with pytest.raises(BinauralError, match=r"hri_msgs is not installed.*hri-msgs"):
        ros.add("localizer", model=MODEL, hri=True)
