"""Walkers in equal batches, dealt out over the devices or the cores.

Time and memory then grow in proportion to the walkers, one compiled program serves any number of them, and no result
depends on how many devices or cores there are.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import numpy as np
from threadpoolctl import threadpool_limits

from multiquark.errors import InputError

BATCHES = {"cpu": 128, "gpu": 1024}
"""The most walkers in a batch. A CPU's should fit its cache, and a GPU's should fill it."""


def find_devices(kind: str | None) -> list[Any]:
    """Of one kind, or of JAX's default kind."""
    try:
        return list(jax.local_devices(backend=kind))
    except RuntimeError:
        raise InputError(
            f"JAX finds no {str(kind).upper()}: install multiquark[cuda] on a machine with one, or use --device cpu."
        ) from None


@contextmanager
def solving(kind: str | None) -> Iterator[None]:
    """`numerics`, with one thread for BLAS. More only slow small matrices, and they round differently."""
    import scipy.linalg  # noqa: F401 (JAX takes its BLAS from there, and a limit reaches only what is loaded)

    with numerics(kind), threadpool_limits(1, "blas"):
        yield


def numerics(kind: str | None = None) -> AbstractContextManager[None]:
    """The settings under which the network runs, whatever the user's own are."""
    return numerics_on(find_devices(kind)[0])


@contextmanager
def numerics_on(device: Any) -> Iterator[None]:
    """They hold for one thread. A GPU's default products have ten bits."""
    with (
        jax.default_device(device),
        jax.default_matmul_precision("highest"),
        jax.enable_x64(False),
        jax.numpy_rank_promotion("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.debug_nans(False),
    ):
        yield


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor()


@dataclass(frozen=True)
class Batches:
    lanes: list[Any]
    """A device for each batch that may run at one time. A lone CPU device has as many lanes as cores."""
    count: int
    size: int

    @classmethod
    def of(cls, kind: str | None, walkers: int | None) -> Batches:
        """By default one full batch for each device. Otherwise the walkers are rounded up to make equal batches."""
        devices = find_devices(kind)
        largest = BATCHES.get(devices[0].platform, BATCHES["gpu"])
        walkers = walkers or largest * len(devices)
        count, cores = -(-walkers // largest), int(os.environ.get("PJRT_NPROC") or os.process_cpu_count() or 1)
        lone_cpu = len(devices) == 1 and devices[0].platform == "cpu"
        return cls(devices * cores if lone_cpu else devices, count, -(-walkers // count))

    def _halved(self) -> Batches:
        """So that a CPU's one full batch keeps two cores busy."""
        full = self.lanes[0].platform == "cpu" and self.size == BATCHES["cpu"]
        return Batches(self.lanes, 2 * self.count, self.size // 2) if full else self

    @property
    def walkers(self) -> int:
        return self.count * self.size

    def map[Result](self, function: Callable[[slice], Result]) -> list[Result]:
        """A compiled function on each batch. JAX runs one thread's calls in turn, so each lane has a thread."""
        parts = [slice(k * self.size, (k + 1) * self.size) for k in range(self.count)]
        lanes = min(len(self.lanes), self.count)

        def run(lane: int) -> list[Result]:
            with numerics_on(self.lanes[lane]):
                return [function(part) for part in parts[lane::lanes]]

        others = [_helpers().submit(run, lane) for lane in range(1, lanes)]
        results = [run(0), *(other.result() for other in others)]
        return [results[k % lanes][k // lanes] for k in range(self.count)]

    def joined(self, function: Callable[[slice], Any]) -> Any:
        """The arrays that a function of single walkers returns, on the host, with the walkers in their last axis."""
        results = self._halved().map(lambda part: jax.tree.map(np.asarray, function(part)))
        return jax.tree.map(lambda *parts: np.concatenate(parts, axis=-1), *results)
