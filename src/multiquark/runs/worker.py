"""A task on its way to a Dask worker, which must have the very same code as the scan."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from multiquark import threads
from multiquark.cache import source_digest
from multiquark.errors import SolverError


class _Call(NamedTuple):
    digest: str
    task: bytes

    def __reduce__(self) -> tuple[object, ...]:
        return _run, (self.digest, self.task)


def parcel(function: Callable[[Any], Any], task: object) -> bytes:
    """Unpickling this runs the task, and gives its pickled result.

    So Dask itself handles only bytes, and a worker without the package fails with an `ImportError`.
    """
    if (digest := source_digest()) is None:
        raise SolverError("The source of multiquark has changed since it was imported: start Python again.")
    return pickle.dumps(_Call(digest, cloudpickle.dumps((function, task))))


def _run(digest: str, task: bytes) -> bytes:
    if source_digest() != digest:
        raise ImportError("its multiquark has another source")
    function, argument = pickle.loads(task)
    with threads.one_core():
        return bytes(cloudpickle.dumps(function(argument)))
