import os
import subprocess
import sys

from binaural_localization.nodes.plumbing.isolation import isolate

PROGRAM = """
import os
from binaural_localization.nodes.plumbing.isolation import isolate
print(isolate(), *(os.environ.get(f"ROS_{name}") for name in
    ("DOMAIN_ID", "AUTOMATIC_DISCOVERY_RANGE", "STATIC_PEERS", "LOCALHOST_ONLY")))
"""


def test_a_robots_settings_are_replaced_by_loopback_and_an_unused_domain():
    ours = isolate()
    robot = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "localhost"}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM],
        env=os.environ | robot | {"ROS_DISTRO": "humble"},
        text=True,
    )
    domain, *settings = output.split()
    assert settings == [domain, "LOCALHOST", "None", "1"]
    assert int(domain) not in (0, ours)
