"""A Dask cluster: an existing one, or worker processes on this machine."""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, Future, LocalCluster

from multiquark import process
from multiquark.errors import InputError, SolverError
from multiquark.runs.worker import parcel

LOOPBACK, CONNECT_SECONDS = "127.0.0.1", 10


@dataclass(frozen=True)
class Cluster:
    client: Client
    local: subprocess.Popen[bytes] | None

    @property
    def size(self) -> int:
        """The number of workers now."""
        return len(self.client.nthreads()) if self.client.status == "running" else 0

    def run(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], tick: Callable[[], None]
    ) -> Iterator[tuple[int, Any]]:
        """Each task's place with its result, or the exception that it raised, as it ends. The first start first."""
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        places = {}
        for place, task in enumerate(tasks):
            future = self.client.submit(pickle.loads, parcel(function, task), priority=-place, pure=False)
            places[future] = place
            future.add_done_callback(ended.put)
        while places:
            future = self._next(ended, tick)
            if isinstance(error := future.exception(), ImportError):
                raise SolverError(
                    f"A worker does not run this code ({error}): install the same multiquark there, and restart it."
                )
            yield places.pop(future), error or pickle.loads(future.result())
            future.release()

    def _next(self, ended: SimpleQueue[Future[Any]], tick: Callable[[], None]) -> Future[Any]:
        while self.client.status == "running":
            if self.local and self.local.poll() is not None:
                raise SolverError("The workers have stopped: check the free memory, and that `dask worker` runs.")
            try:
                future = ended.get(timeout=1.0)
            except Empty:
                tick()
                continue
            if future.cancelled():
                break
            return future
        raise SolverError("The scheduler has gone: start it again, and the same command resumes.")


@contextmanager
def connect(scheduler: str | Client | None, workers: int | None, tasks: int) -> Iterator[Cluster]:
    """By default one worker for each core that this process may use. They listen on the loopback address alone."""
    with ExitStack() as stack:
        local = None
        if scheduler is None:
            scratch = stack.enter_context(_scratch_folder())
            addresses = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
            settings = addresses | {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
            with dask.config.set({"temporary-directory": scratch}):
                scheduler = stack.enter_context(LocalCluster(n_workers=0, **settings)).scheduler_address
            local = stack.enter_context(_workers(str(scheduler), min(workers or CPU_COUNT, tasks), scratch))
        client = scheduler if isinstance(scheduler, Client) else stack.enter_context(_client(scheduler))
        yield Cluster(client, local)


def _scratch_folder() -> TemporaryDirectory[str]:
    """Our own, since the one in Dask's settings may be unwritable."""
    try:
        return TemporaryDirectory(ignore_cleanup_errors=True)
    except OSError:
        raise InputError("Dask needs a temporary folder, and none can be written: set TMPDIR to one.") from None


@contextmanager
def _workers(address: str, count: int, scratch: str) -> Iterator[subprocess.Popen[bytes]]:
    """From `dask worker`, whose nanny starts a dead one again. Those of `LocalCluster` would rerun a user's script."""
    options = [f"--nworkers={count}", "--nthreads=1", "--no-dashboard", "--memory-limit=0", "--death-timeout=30"]
    addresses = [address, f"--host={LOOPBACK}", f"--dashboard-address={LOOPBACK}:0"]
    environment = os.environ | process.environment(one_thread=True)
    environment |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "DASK_TEMPORARY_DIRECTORY": scratch}
    # By default the nanny has malloc return every freed block to the system, which slows a scan by a fifth.
    environment |= {"DASK_DISTRIBUTED__NANNY__PRE_SPAWN_ENVIRON": repr({"MALLOC_TRIM_THRESHOLD_": None})}
    line, quiet = [sys.executable, "-P", "-m", "dask", "worker", *addresses, *options], subprocess.DEVNULL
    with subprocess.Popen(line, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0) as nanny:
        try:
            yield nanny
        finally:
            with suppress(ProcessLookupError):
                os.killpg(nanny.pid, signal.SIGKILL)


def _client(address: Any) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise InputError(
            f"No Dask scheduler answers at {str(address)[:80]!r}: start one, and give its address as tcp://HOST:PORT."
        ) from None
