"""Settings and signals of a whole process. Only the command line and a scan's own workers change settings."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def environment(one_thread: bool = False) -> dict[str, str]:
    """The variables to set before JAX, Numba or NumPy is imported. Whatever the user has set stands."""
    settings = {"OPENBLAS_NUM_THREADS": "1"}
    settings["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or the first process would take most of a shared GPU.
    if one_thread:
        settings |= {"PJRT_NPROC": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
    return {name: value for name, value in settings.items() if name not in os.environ}


def configure() -> None:
    os.environ.update(environment())


def collect_garbage_rarely() -> None:
    """The libraries' objects need no search for cycles as they are imported, nor again at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def deferring_signals(hint: str) -> Iterator[Callable[[], bool]]:
    """A first Ctrl-C or SIGTERM only makes the yielded function true, and acts at the end. A second one acts at once.

    The hint becomes a note of the interrupt, if the block has finished.
    """
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {
        number: handler for number in numbers if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN)
    }

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def note(number: int, frame: object) -> None:
        received.append(number)
        restore()

    for number in usual:
        signal.signal(number, note)
    try:
        yield lambda: bool(received)
    finally:
        restore()
    with noting_interrupt(hint):
        for each in received:
            signal.raise_signal(each)


@contextmanager
def noting_interrupt(hint: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(hint)
        raise
