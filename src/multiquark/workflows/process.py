"""Settings for a whole process. The command line and a scan's workers make them, and a Python call never does."""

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


def configure(one_thread: bool = False) -> None:
    os.environ.update(environment(one_thread))


def collect_garbage_rarely() -> None:
    """The libraries' objects need no search for cycles as they are imported, nor again at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def deferring_interrupt() -> Iterator[Callable[[], bool]]:
    """A first Ctrl-C only makes the yielded function true, and is raised at the end. A second one acts at once."""
    asked, usual = threading.Event(), signal.getsignal(signal.SIGINT)
    ours = usual is signal.default_int_handler and threading.current_thread() is threading.main_thread()

    def note(number: int, frame: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, usual)

    if ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield asked.is_set
    finally:
        if ours:
            signal.signal(signal.SIGINT, usual)
    if asked.is_set():
        raise KeyboardInterrupt
