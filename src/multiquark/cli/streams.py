"""Standard output and error, which may be closed, full, or unable to encode a symbol."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from multiquark.errors import StorageError


def prepare_streams() -> None:
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115 (it lasts as long as the process)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(line: str) -> None:
    """On stderr. A calculation goes on even if nobody is listening."""
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


@contextmanager
def printing() -> Iterator[None]:
    """A reader that has left wants no more, and any other failure is an error."""
    if sys.stdout is None:
        raise StorageError("The standard output is closed, so the result cannot be printed: send it to a file.")
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise StorageError(f"The output cannot be written ({error.strerror}): send it somewhere else.") from None


def discard(stream: TextIO) -> None:
    """Or Python would try to write the rest once more at exit, and complain."""
    with suppress(OSError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
