"""Work in other processes, which end when this one does."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from binaural_localization.errors import BinauralError
from binaural_localization.signals import exiting_on_termination

Item = TypeVar("Item")


def ahead(
    produce: Callable[..., Generator[Item, None, None]], *arguments: Any
) -> Generator[Item, None, None]:
    """What `produce(*arguments)` yields or raises, worked out one item ahead on another core."""
    context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send, args=(sender, produce, arguments), daemon=True)
    with receiver:
        try:
            with sender, _interrupts_held():
                process.start()
            while not isinstance(item := receiver.recv(), Exception):
                yield item
        except (EOFError, OSError):
            item = BinauralError("A second process ended early. Try again with --jobs 1.")
        finally:
            receiver.close()
            if process.pid:
                process.terminate()
                process.join()
    if not isinstance(item, StopIteration):
        raise item


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that is started meanwhile never gets Ctrl-C, which is this one's to act on."""
    resource_tracker.ensure_running()  # Its own start would lift the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _send(sender: Connection, produce: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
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
