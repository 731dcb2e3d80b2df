"""How many threads a solve uses, and what it may do in a forked process. No result depends on either."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
lazy from concurrent.futures import ThreadPoolExecutor, wait

lazy from threadpoolctl import threadpool_limits

from multiquark.errors import InputError

_one_core = ContextVar("one_core", default=False)
_blas_limits = ExitStack()
_blas_users: list[int] = []
"""The thread of each `one_blas_thread` that is open."""
_jax_is_inherited = False


@contextmanager
def one_core() -> Iterator[None]:
    """Solves that this thread starts inside it share out no work. Other threads are not affected.

    XLA may still use its own pool within a program. Only PJRT_NPROC sizes that, once, as JAX starts.
    """
    with _one_core.set(True):
        yield


def usable(wanted: int) -> int:
    """So many threads, or as many as the cores that this process may use, or one inside `one_core`."""
    return 1 if _one_core.get() else max(1, min(wanted, os.process_cpu_count() or 1))


@contextmanager
def in_background(work: Callable[[], object], abandoned: threading.Event) -> Iterator[Callable[[], bool]]:
    """Start the work on a second core. The yielded function waits a moment, and says whether that has finished.

    With one core it does the work itself. On leaving, the event is set, which should make unfinished work stop.
    """
    if usable(2) < 2:

        def finish() -> bool:
            work()
            return True

        yield finish
        return
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)

        def is_done() -> bool:
            for finished in wait([future], 0.5).done:
                finished.result()  # It raises what the work raised.
                return True
            return False

        try:
            yield is_done
        finally:
            abandoned.set()


def fork_safe_lock() -> threading.Lock:
    """For a module to keep. A fork waits for it, since the child would lack the thread that is to release it."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


_blas_lock = fork_safe_lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More threads only slow small matrices, and they round differently.

    OpenBLAS has one limit for the whole process, which is lifted when the last of the solves that overlap has ended.
    MKL has one for each thread, which the inner limit sets.
    """
    import scipy.linalg  # noqa: F401 (JAX and Numba take their BLAS from there, and a limit reaches only what is loaded)

    with _blas_lock:
        if not _blas_users:
            _in_new_thread(lambda: _blas_limits.enter_context(threadpool_limits(1, "blas")))
        _blas_users.append(threading.get_ident())
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        with _blas_lock:
            _blas_users.remove(threading.get_ident())
            if not _blas_users:
                _in_new_thread(_blas_limits.close)


def _in_new_thread(action: Callable[[], object]) -> None:
    """While the thread that set OpenBLAS's limit lives, threadpoolctl lets no other one lift it."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(action).result()


def refuse_inherited_jax() -> None:
    """A fork copies JAX's thread pools without their threads, so any work for them would wait for ever."""
    if _jax_is_inherited:
        raise InputError(
            "The network cannot run in a process that was forked after JAX had started: "
            'make the pool with multiprocessing.get_context("spawn"), or use multiquark.scan.'
        )


def _after_fork() -> None:
    """JAX has no public way to tell whether it has started, and the user's own code may have started it."""
    global _jax_is_inherited
    _jax_is_inherited = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))
    _blas_users[:] = [user for user in _blas_users if user == threading.get_ident()]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
