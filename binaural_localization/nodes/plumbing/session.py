"""Running nodes in this process, until they are done or a signal asks them to stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from binaural_localization.errors import BinauralError

AnyNode = TypeVar("AnyNode", bound=Node)


class Session(ExitStack):
    """Owns rclpy, one executor and the nodes added to it. Use it in a `with` statement."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        """`arguments` is a command line, which may hold `--ros-args`."""
        try:
            # rclpy's own handlers shut the context down under a callback that is still publishing.
            rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise BinauralError(
                f"ROS could not start. Check its arguments and parameter files: {error}"
            ) from error
        super().__init__()
        self.callback(rclpy.shutdown)
        self.executor = SingleThreadedExecutor()
        self.callback(self.executor.shutdown)
        self.interrupted = False

    def add(self, node: AnyNode) -> AnyNode:
        """Spin this node too, and call its `destroy_node` when the session ends."""
        self.callback(node.destroy_node)
        self.executor.add_node(node)
        return node

    def spin(self, until: Callable[[], bool] = lambda: False) -> None:
        """Run callbacks until Ctrl-C, SIGTERM, or `until()` is true after one of them."""
        with self._stopping_on_signals():
            while not self.interrupted and not until():
                self.executor.spin_once()

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            self.interrupted = True

        def wake_on_signal() -> None:
            # Python runs a handler only once the executor's wait returns, and `spin_once`
            # returns only once it has run something.
            while os.read(reader, 1):
                self.executor.create_task(lambda: None)

        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        waker = threading.Thread(target=wake_on_signal, daemon=True)
        waker.start()
        with ExitStack() as restore:
            restore.callback(os.close, reader)
            restore.callback(waker.join)
            restore.callback(os.close, writer)
            restore.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer))
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, interrupt))
            yield
