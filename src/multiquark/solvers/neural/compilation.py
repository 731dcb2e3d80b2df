"""Compiled programs that are kept between runs, so that a warm run traces nothing.

JAX's own cache finds a program by its traced text, and tracing takes about as long as a small solve's training.
"""

import hashlib
import os
import pickle
import platform
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jax
import jaxlib.version
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.stages import Compiled

from multiquark.cache import cache_folder
from multiquark.files import write_whole
from multiquark.solvers.neural.devices import find_devices, numerics_on

SIGNATURES = 8
"""A program stays in memory for this many shapes of its arguments."""


class Program[Result]:
    """`jax.jit`, for a function of arrays that is not called from compiled code. It runs on the default device."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__qualname__}"
        self.loaded = lru_cache(SIGNATURES)(lambda signature: dict[Any, Compiled]())
        self.lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Result:
        leaves, tree = jax.tree.flatten(arguments)
        signature = (tree, *[(leaf.shape, leaf.dtype) for leaf in leaves])
        device = jax.config.jax_default_device or find_devices(None)[0]
        with self.lock:
            if device not in (codes := self.loaded(signature)):
                with numerics_on(device):
                    codes[device] = self._find(signature, device, arguments)
        return codes[device](*arguments)

    def _find(self, signature: tuple[Any, ...], device: Any, arguments: tuple[Any, ...]) -> Compiled:
        lower = cache(lambda: jax.jit(self.function).lower(*arguments))
        # A user's code is no part of our source, so only its trace says what it does.
        parts = jax.tree.leaves(arguments, is_leaf=_is_foreign)
        content = lower().as_text() if any(map(_is_foreign, parts)) else signature
        identity = (self.name, content, device.id, device.device_kind, device.client.platform_version, _build())
        path = cache_folder() / "jax" / hashlib.sha256(repr(identity).encode()).hexdigest()
        with suppress(Exception):  # The file may be missing or damaged, which zlib's checksum shows.
            stored, outputs = pickle.loads(zlib.decompress(path.read_bytes()))
            _load_linear_algebra(device)
            return deserialize_and_load(stored, jax.tree.structure((arguments, {})), outputs, device.client, [device])
        code = lower().compile(_options())
        if jax.config.values["jax_compilation_cache_dir"]:  # What JAX loads from there cannot be stored again whole.
            return code
        with suppress(Exception):  # The folder may be read-only, and a user's function may call back into Python.
            stored, _, outputs = serialize(code)
            write_whole(path, zlib.compress(pickle.dumps((stored, outputs)), 1))
        return code


def _is_foreign(node: object) -> bool:
    """A user's function or radial form."""
    return callable(node) and not type(node).__module__.startswith("multiquark.")


def _options() -> dict[str, Any]:
    """With the first, JAX 0.10 compiles in two thirds of the time. The second keeps short sums from a library that is
    slow at them. Later versions lack the first.
    """
    options = {
        "xla_cpu_use_fusion_emitters": False,
        "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    }
    return options if jax.__version__.startswith("0.10.") else {}


@cache
def _build() -> tuple[object, ...]:
    """All else on which compiled code depends. A cluster's nodes may share a folder and differ in their processors."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[2].rglob("*.py")))
    machine = platform.node(), np.show_config("dicts")["SIMD Extensions"]
    versions = platform.python_version(), jax.__version__, jaxlib.version.__version__
    return hashlib.sha256(source).hexdigest(), machine, versions, os.environ.get("XLA_FLAGS")


@cache
def _load_linear_algebra(device: object) -> None:
    """JAX finds LAPACK when it first lowers a call of it, and a stored program is never lowered."""
    jax.jit(jax.lax.linalg.cholesky).lower(np.eye(1, dtype=np.float32))
