import sys
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("hri_cases.py")


@pytest.mark.parametrize(
    ("packages", "cases"),
    [(("hri", "tf2", "ros-drivers"), "not other_audio"), (("hri", "mgonzs13"), "other_audio")],
)
def test_the_cases_that_need_other_packages_messages(ros, foreign_messages, packages, cases):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", CASES, "-k", cases]
    process = ros.run(command, foreign_messages(*packages))
    assert process.popen.wait(300) == 0, process.log
