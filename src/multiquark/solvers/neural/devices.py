"""Walkers in equal batches, dealt out over the devices or the cores.

Time and memory then grow in proportion to the walkers, one compiled program serves any number of them, and no result
depends on how many devices or cores there are.
"""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import numpy as np

from multiquark import threads
from multiquark.errors import InputError

BATCHES = {"cpu": 128, "gpu": 1024}
"""The most walkers in a batch. A CPU's should fit its cache, and a GPU's should fill it."""
MAX_THREADS = 1024


def find_devices(kind: str | None) -> list[Any]:
    """Of one kind, or of JAX's default kind."""
    threads.refuse_inherited_jax()
    _threads_asked()  # JAX reads that setting as it starts, and a bad one can end the process.
    try:
        return list(jax.local_devices(backend=kind))
    except (RuntimeError, AssertionError) as error:  # The second, if JAX skips every platform that it was given.
        raise InputError(_why_no_device(kind, error)) from None


def _why_no_device(kind: str | None, error: Exception) -> str:
    for setting in ("jax_platforms", "jax_platform_name"):
        if (platforms := jax.config.values.get(setting)) and not (kind and setting == "jax_platform_name"):
            return (
                f"JAX finds no {kind.upper() if kind else 'device'} with {setting.upper()}={platforms}: unset that "
                "variable, or list only what works here (cpu always does, and cuda needs a GPU and multiquark[cuda])."
            )
    if kind == "gpu":
        return "JAX finds no GPU: install multiquark[cuda] on a machine with one, or use --device cpu."
    return f"JAX cannot start ({error}): mend its installation, or set JAX_PLATFORMS=cpu."


def _threads_asked() -> int:
    """The user's limit on JAX's threads, which holds for ours too."""
    text = os.environ.get("PJRT_NPROC", "").strip() or str(MAX_THREADS)
    if not (re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= MAX_THREADS):
        raise InputError(f"PJRT_NPROC={text} is no number of threads from 1 to {MAX_THREADS}: correct it, or unset it.")
    return int(text)


@contextmanager
def solving(kind: str | None) -> Iterator[None]:
    """`numerics`, with one thread for BLAS."""
    with numerics(kind), threads.one_blas_thread():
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
    devices: list[Any]
    count: int
    size: int

    @classmethod
    def of(cls, kind: str | None, walkers: int | None) -> Batches:
        """By default one full batch for each device. Otherwise the walkers are rounded up to make equal batches."""
        devices = find_devices(kind)
        largest = BATCHES.get(devices[0].platform, BATCHES["gpu"])
        walkers = walkers or largest * len(devices)
        count = -(-walkers // largest)
        return cls(devices, count, -(-walkers // count))

    def _halved(self) -> Batches:
        """So that a CPU's one full batch keeps two cores busy."""
        full = self.devices[0].platform == "cpu" and self.size == BATCHES["cpu"]
        return Batches(self.devices, 2 * self.count, self.size // 2) if full else self

    @property
    def walkers(self) -> int:
        return self.count * self.size

    def map[Result](self, function: Callable[[slice], Result]) -> list[Result]:
        """A compiled function on each batch. JAX runs one thread's calls in turn, so each lane has a thread."""
        parts = [slice(k * self.size, (k + 1) * self.size) for k in range(self.count)]
        at_once = threads.usable(_threads_asked()) if self.devices[0].platform == "cpu" else len(self.devices)
        lanes = min(at_once, self.count)

        def on_its_device(k: int) -> Result:
            with numerics_on(self.devices[k % len(self.devices)]):
                return function(parts[k])

        def run(lane: int) -> list[Result]:
            return [on_its_device(k) for k in range(lane, self.count, lanes)]

        others = [_helpers().submit(run, lane) for lane in range(1, lanes)]
        results = [run(0), *(other.result() for other in others)]
        return [results[k % lanes][k // lanes] for k in range(self.count)]

    def joined(self, function: Callable[[slice], Any]) -> Any:
        """The arrays that a function of single walkers returns, on the host, with the walkers in their last axis."""
        results = self._halved().map(lambda part: jax.tree.map(np.asarray, function(part)))
        return jax.tree.map(lambda *parts: np.concatenate(parts, axis=-1), *results)
