"""Signals that would end the process in the middle of something."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_TERMINATING = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def exiting_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind the stack, unless the program has its own use for them."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    with _handling([one for one in _TERMINATING if signal.getsignal(one) == signal.SIG_DFL], leave):
        yield


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Those and Ctrl-C take effect only when the block ends."""
    # Not a signal mask, which holds only while there is no other thread to take the signal.
    received: list[int] = []
    handled = [one for one in (signal.SIGINT, *_TERMINATING) if callable(signal.getsignal(one))]
    try:
        with _handling(handled, lambda number, frame: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
