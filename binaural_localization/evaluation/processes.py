"""Work in other processes, which end when this one does."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from binaural_localization.errors import BinauralError
from binaural_localization.outputs import exiting_on_termination

Item = TypeVar("Item")


def ahead(
    produce: Callable[..., Generator[Item, None, None]], *arguments: Any
) -> Generator[Item, None, None]:
    """What `produce(*arguments)` yields or raises, worked out one item ahead on another core."""
    context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send, args=(sender, produce, arguments), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            while not isinstance(item := receiver.recv(), Exception):
                yield item
        except (EOFError, OSError):
            item = BinauralError("A second process ended early. Try again with --jobs 1.")
        finally:
            receiver.close()
            process.terminate()
            process.join()
    if not isinstance(item, StopIteration):
        raise item


def _send(sender: Connection, produce: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on.
    # With the parent gone, the next item meets a broken pipe.
    with suppress(BrokenPipeError), exiting_on_termination():
        try:
            with closing(produce(*arguments)) as items:
                while True:
                    sender.send(next(items))
        except Exception as error:
            sender.send(error)


@cache
def end_with_parent() -> None:
    """joblib's workers outlive a parent that is killed."""

    def watch(parent: int | None) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # Where joblib cannot start processes, it runs the jobs in the caller's own.
    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent.pid], daemon=True).start()
