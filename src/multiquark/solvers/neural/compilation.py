"""Compiled programs that are kept between runs, so that a warm run traces nothing.

JAX's own cache finds a program by its traced text, and tracing takes about as long as a small solve's training.
It is also a setting of the user's whole process, and `jax.export` keeps no machine code without it.
A program that holds a user's code is never stored: nothing tells whether that code still does the same. Its traced text
does not, since JAX leaves constants of over 1 kB out of it. JAX's experimental interfaces are used in this file alone.
"""

import gc
import pickle
import platform
import threading
from collections.abc import Callable
from compression import zstd
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import jax
import jaxlib.version
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.extend.backend import get_compile_options
from jax.stages import Compiled

from multiquark.cache import read_bytes, write_bytes
from multiquark.solvers.neural.devices import find_devices, numerics_on

SIGNATURES = 8
"""A program stays in memory for this many shapes of its arguments."""
CPU_OPTIONS: dict[str, Any] = {"xla_backend_optimization_level": 1, "xla_cpu_prefer_vector_width": 512}
"""The first takes a sixth off the time to compile. The second wins back what that costs a run, given AVX-512."""
_with_users_code: list[dict[Any, Compiled]] = []
"""The entries in memory that `forget_users_code` empties."""


class Program[Result]:
    """`jax.jit`, for a function of arrays that is not called from compiled code. It runs on the default device."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__qualname__}"
        self.loaded = lru_cache(SIGNATURES)(lambda signature: dict[Any, Compiled]())
        self.lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Result:
        leaves, tree = jax.tree.flatten(arguments)
        signature = (tree, *[(leaf.shape, leaf.dtype) for leaf in leaves], tuple(_settings().values()))
        device = jax.config.jax_default_device or find_devices(None)[0]
        with self.lock:
            codes = self.loaded(signature)
            if (code := codes.get(device)) is None:
                with numerics_on(device):
                    if is_users_code(arguments):
                        code = self._compile(device, arguments)
                        _with_users_code.append(codes)
                    else:
                        code = self._stored(signature, device, arguments)
                codes[device] = code
        return code(*arguments)

    def _compile(self, device: Any, arguments: tuple[Any, ...]) -> Compiled:
        return jax.jit(self.function).lower(*arguments).compile(CPU_OPTIONS if device.platform == "cpu" else None)

    def _stored(self, signature: tuple[Any, ...], device: Any, arguments: tuple[Any, ...]) -> Compiled:
        """From the cache folder; or else compiled, and put there."""
        name = repr((self.name, signature[:-1], sorted(_settings().items()), _build(device)))
        if content := read_bytes(name):
            with suppress(Exception):  # JAX may refuse it, as after a change of the GPU's driver.
                stored, outputs = pickle.loads(zstd.decompress(content))
                _load_linear_algebra(device)
                inputs = jax.tree.structure((arguments, {}))
                return deserialize_and_load(stored, inputs, outputs, device.client, [device])
        code = self._compile(device, arguments)
        if jax.config.values["jax_compilation_cache_dir"]:  # What JAX loads from there cannot be stored again whole.
            return code
        with suppress(Exception):  # Not every device's code can be stored.
            stored, _, outputs = serialize(code)
            write_bytes(name, zstd.compress(pickle.dumps((stored, outputs))))
        return code


def is_users_code(tree: object) -> bool:
    """Whether a function or radial form anywhere in it is a user's own. Ours are tuples of numbers, and so are data."""

    def is_foreign(node: object) -> bool:
        return callable(node) and not type(node).__module__.startswith("multiquark.")

    return any(map(is_foreign, jax.tree.leaves(tree, is_leaf=is_foreign)))


def forget_users_code() -> None:
    """Make the next call trace a user's code afresh, with the variables and tables that it reads then.

    JAX remembers the trace of each function that the user's own one calls. It also reuses its float32 copy of a NumPy
    table, even after the table has changed, for as long as any trace or program holds that copy.
    """
    while _with_users_code:
        _with_users_code.pop().clear()
    jax.clear_caches()
    gc.collect()


def _settings() -> dict[str, Any]:
    """All of JAX's, since many of them alter code and no public list says which."""
    return jax.config.values | {"jax_default_device": None}


def _build(device: Any) -> tuple[object, ...]:
    """All else on which compiled code depends. A cluster's nodes may share a folder and differ in their processors."""
    machine = platform.node(), np.show_config("dicts")["SIMD Extensions"], device.id, device.device_kind
    versions = platform.python_version(), jax.__version__, jaxlib.version.__version__, device.client.platform_version
    options = get_compile_options(1, 1).SerializeAsString()  # With XLA_FLAGS as they were when JAX read them.
    return machine, versions, np.__version__, options, CPU_OPTIONS


@cache
def _load_linear_algebra(device: object) -> None:
    """JAX finds LAPACK when it first lowers a call of it, and a stored program is never lowered."""
    jax.jit(jax.lax.linalg.cholesky).lower(np.eye(1, dtype=np.float32))
