"""What commands show: results on stdout, notes and progress on stderr. Text stays text."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with the characters that would steer a terminal written as escapes."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def note(text: str) -> None:
    """Tell the user something that is not the result."""
    sys.stdout.flush()  # Where both go to one place, the note would land inside a line.
    click.echo(printable(text), err=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Show what the package logs, each text once."""
    once = cache(note)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            once(record.getMessage())

    log, handler = logging.getLogger("binaural_localization"), Handler(logging.WARNING)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], *, left: int = 0) -> None:
    """Aligned columns, never cut or wrapped. The first `left` are text, the rest numbers."""
    lines = [[printable(cell) for cell in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        click.secho("  ".join(cells).rstrip(), bold=number == 0)


@contextmanager
def progress_bar(label: str, *, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done, 0 to 1. Drawn only on a terminal."""
    if not (show and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.percentage:3.0f} %"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(printable(label), total=1.0)
        yield lambda done: bar.update(task, completed=done)
