"""A Dask cluster: an existing one, or worker processes on this machine."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client, Future, LocalCluster

from multiquark.errors import InputError, SolverError
from multiquark.workflows import process

LOOPBACK, CONNECT_SECONDS = "127.0.0.1", 10
RESTARTS = 12
"""For each worker, with no task finished in between. Dask gives up on a task once it has killed four."""


class Workers:
    """Local workers, started again if they die.

    They are `dask worker` processes, since those of `multiprocessing` would run a user's script once more.
    """

    def __init__(self, address: str, count: int) -> None:
        options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--memory-limit=0", "--death-timeout=30"]
        addresses = [address, f"--host={LOOPBACK}", f"--dashboard-address={LOOPBACK}:0"]
        self.command = [sys.executable, "-P", "-m", "dask", "worker", *addresses, *options]
        paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self.environment = os.environ | process.environment(one_thread=True) | paths
        self.processes, self.deaths = [self._start() for _ in range(count)], 0

    def _start(self) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        return subprocess.Popen(self.command, env=self.environment, stdin=quiet, stdout=quiet, stderr=quiet)

    def revive(self) -> None:
        for place, worker in enumerate(self.processes):
            if worker.poll() is not None:
                self.deaths += 1
                if self.deaths > RESTARTS * len(self.processes):
                    raise SolverError("The workers keep dying: check the free memory, and that `dask worker` runs.")
                self.processes[place] = self._start()

    def stop(self) -> None:
        for worker in self.processes:
            worker.kill()
            worker.wait()


class Cluster:
    def __init__(self, client: Client, local: Workers | None) -> None:
        self.client, self.local = client, local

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
            future = self.client.submit(function, task, priority=-place, pure=False)
            places[future] = place
            future.add_done_callback(ended.put)
        while places:
            if self.local:
                self.local.revive()
            try:
                future = ended.get(timeout=1.0)
            except Empty:
                if self.client.status == "running":
                    tick()
                    continue
            if self.client.status != "running" or future.cancelled():
                raise SolverError("The scheduler has gone: start it again, and the same command resumes.")
            if self.local:
                self.local.deaths = 0
            yield places.pop(future), future.exception() or future.result()
            future.release()


@contextmanager
def connect(scheduler: str | Client | None, workers: int | None, tasks: int) -> Iterator[Cluster]:
    """By default one worker for each core that this process may use. They listen on the loopback address alone."""
    with ExitStack() as stack:
        local = None
        if scheduler is None:
            addresses = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
            settings = addresses | {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
            scheduler = stack.enter_context(LocalCluster(n_workers=0, **settings)).scheduler_address
            local = Workers(str(scheduler), min(workers or CPU_COUNT, tasks))
            stack.callback(local.stop)
        client = scheduler if isinstance(scheduler, Client) else stack.enter_context(_client(scheduler))
        yield Cluster(client, local)


def _client(address: Any) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise InputError(
            f"No Dask scheduler answers at {str(address)[:80]!r}: start one, and give its address as tcp://HOST:PORT."
        ) from None
