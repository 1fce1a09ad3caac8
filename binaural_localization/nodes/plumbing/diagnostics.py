"""A node's state on /diagnostics every second, and in its log when it changes."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from binaural_localization.nodes.plumbing.clock import steady_timer

TOPIC = "/diagnostics"
OK: bytes = DiagnosticStatus.OK
WARN: bytes = DiagnosticStatus.WARN
ERROR: bytes = DiagnosticStatus.ERROR


@dataclass(frozen=True)
class Report:
    """A state. Figures that change go in `values`, so that `message` is logged only once."""

    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)


def node_of(endpoint: Any) -> str:
    """The full name, under which it also reports, of the node that has this end of a topic."""
    return str(posixpath.join(endpoint.node_namespace, endpoint.node_name))


class Diagnostics:
    """Asks `report` for the node's state once a second, even while simulated time stands still."""

    def __init__(self, node: Node, report: Callable[[], Report], hardware_id: str = "") -> None:
        self._node, self._report, self._hardware_id = node, report, hardware_id
        self._logged: set[str] = set()
        self._level = OK
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 10)
        steady_timer(node, 1.0, self.publish)

    def publish(self) -> None:
        """Report now, without waiting for the next second."""
        report = self._report()
        self._log(report)
        status = DiagnosticStatus(
            level=report.level,
            name=self._node.get_fully_qualified_name(),
            message=report.message,
            hardware_id=self._hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in report.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _log(self, report: Report) -> None:
        # States of one level alternate (quiet, active, quiet); each is news only once.
        if report.level != self._level:
            self._level = report.level
            self._logged.clear()
        if report.message in self._logged:
            return
        self._logged.add(report.message)
        # rclpy ties a severity to a line of source, so these cannot be one call.
        logger = self._node.get_logger()
        if report.level == OK:
            logger.info(report.message)
        elif report.level == WARN:
            logger.warning(report.message)
        else:
            logger.error(report.message)
