"""Keeping a demo, a test or a benchmark off the network and away from any real robot."""

import os
import random
import socket
from functools import cache

from binaural_localization.errors import BinauralError

# DDS gives domain d the UDP ports from 7400 + 250 d; its first participant takes the tenth.
_FIRST_PORT, _PORTS_PER_DOMAIN, _FIRST_PARTICIPANT = 7400, 250, 10
_DOMAINS = range(30, 100)


def isolate() -> int:
    """Confine this process and its children to loopback and to an unused domain, which it returns.

    Call it before rclpy starts.
    """
    domain, _ = _reserve_domain()
    for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(variable, None)
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    os.environ.update(loopback_variables())
    return domain


def loopback_variables() -> dict[str, str]:
    """The environment in which ROS stays on this machine."""
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if os.environ.get("ROS_DISTRO") == "humble":  # Later releases warn about this variable.
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables


@cache
def _reserve_domain() -> tuple[int, socket.socket]:
    """A free domain, and a socket on its last port that reserves it while this process lives."""
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        first = _FIRST_PORT + _PORTS_PER_DOMAIN * domain
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            with socket.socket(type=socket.SOCK_DGRAM) as unused:
                unused.bind(("127.0.0.1", first + _FIRST_PARTICIPANT))
            reservation.bind(("127.0.0.1", first + _PORTS_PER_DOMAIN - 1))
        except OSError:
            reservation.close()
        else:
            return domain, reservation
    raise BinauralError("No ROS domain is free on 127.0.0.1. Is the loopback interface up?")
