"""Real nodes, in this process or as executables, on loopback in a domain of their own."""

import itertools
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import TimeoutException
from rclpy.node import Node

from binaural_localization.nodes.executables import node_class
from binaural_localization.nodes.plumbing.isolation import isolate
from binaural_localization.nodes.plumbing.parameters import overrides
from binaural_localization.nodes.plumbing.session import Session
from testbed.prefix import REPOSITORY

PATIENCE = 60.0
_namespaces = (f"/test_{number}" for number in itertools.count())


class Process:
    """A child process and what it has written."""

    def __init__(self, command, log_file, environment):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.popen = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log_file.read_text()

    @property
    def cpu_seconds(self):
        """Of all its threads so far."""
        threads = Path(f"/proc/{self.popen.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) * 1e-9

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def family(self, *words):
        """The ids of it and all that it started, orphans too, that run with any of these words."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getsid(int(folder.name)) == self.popen.pid:
                    command = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")[:-1]
                    if command and (not words or set(words) & set(command)):
                        found.append(int(folder.name))
        return found

    def wait(self):
        """The exit status, once it ends by itself."""
        return self.popen.wait(PATIENCE)

    def stop(self, signal_number=signal.SIGINT):
        """The exit status after a signal."""
        self.popen.send_signal(signal_number)
        return self.wait()

    def close(self):
        try:
            self.stop()
        except subprocess.TimeoutExpired:
            os.killpg(self.popen.pid, signal.SIGKILL)
            raise


class Graph:
    """One test's nodes, all in `namespace`, and a node of its own to talk to them."""

    def __init__(self, session, folder, cleanup):
        self._session, self._cleanup = session, cleanup
        self._files = (folder / f"process_{number}" for number in itertools.count())
        self.namespace = next(_namespaces)
        self.node = session.add(Node("probe", namespace=self.namespace))
        self.processes = []
        self._diagnostics = None

    def add(self, node, **parameters):
        """A node in this process, by class or executable name. It runs during `wait_for`."""
        make = node_class(node) if isinstance(node, str) else node
        return self._session.add(
            make(namespace=self.namespace, parameter_overrides=overrides(**parameters))
        )

    def start(self, executable, *ros_arguments, environment=None, prefix=(), **parameters):
        """An executable in a process of its own, under the command `prefix` if there is one."""
        command = [*prefix, sys.executable, "-m", "binaural_localization.nodes", executable]
        command += ["--ros-args", "-r", f"__ns:={self.namespace}", *ros_arguments]
        if parameters:
            file = next(self._files).with_suffix(".yaml")
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            command += ["--params-file", str(file)]
        return self.run(command, environment)

    def run(self, command, environment=None):
        """Any command, which is stopped when the test ends."""
        environment = {**os.environ, **(environment or {})}
        environment["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(REPOSITORY), environment.get("PYTHONPATH")])
        )
        process = Process(command, next(self._files).with_suffix(".log"), environment)
        self._cleanup.callback(process.close)
        self.processes.append(process)
        return process

    def listen(self, topic, message_type, qos=1000):
        """A list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, topic, message_type, qos=1000, subscribers=1):
        """A publisher, once that many subscribers have found it."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait_for(lambda: publisher.get_subscription_count() >= subscribers)
        return publisher

    def call(self, service, service_type, request):
        """The service's response."""
        client = self.node.create_client(service_type, service)
        self.wait_for(client.service_is_ready)
        response = client.call_async(request)
        self.wait_for(response.done)
        return response.result()

    def diagnosis(self, node_name, containing="", meanwhile=None):
        """The node's next status on /diagnostics whose message has this text.

        `meanwhile` is called ten times a second until then.
        """
        if self._diagnostics is None:
            self._diagnostics = self.listen("/diagnostics", DiagnosticArray, qos=10)
        self._diagnostics.clear()

        def statuses():
            name = f"{self.namespace}/{node_name}"
            return [one for array in self._diagnostics for one in array.status if one.name == name]

        def found():
            if meanwhile:
                meanwhile()
                self.spin(0.1)
            return next((one for one in statuses() if containing in one.message), None)

        return self.wait_for(
            found,
            explain=lambda: f"no {containing!r} among { ({one.message for one in statuses()}) }",
        )

    def wait_for(self, condition, timeout=PATIENCE, explain=lambda: "the condition never held"):
        """Spin until the condition gives something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, f"after {timeout:g} s, {explain()}"
            self._session.executor.spin_once(timeout_sec=0.02)
        return result

    def settle(self):
        """Run all that is ready. Within one process, a message is ready once it is published."""
        worked = True
        while worked:
            worked = False
            # The executor ends each pass over what is ready with this exception.
            with suppress(TimeoutException):
                while True:
                    task, _, _ = self._session.executor.wait_for_ready_callbacks(timeout_sec=0)
                    task()
                    task.result()  # Raises what the callback raised.
                    worked = True

    def spin(self, seconds):
        """Let time pass: for showing that something does not happen."""
        deadline = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > deadline, timeout=seconds + PATIENCE)


def figures(status):
    """The values of a diagnostic status, by name."""
    return {one.key: one.value for one in status.values}


@contextmanager
def isolated_graph(folder):
    """A Graph whose files go in `folder`."""
    isolate()
    os.environ["ROS_LOG_DIR"] = str(folder / "ros_log")
    with Session() as session, ExitStack() as cleanup:
        yield Graph(session, folder, cleanup)
