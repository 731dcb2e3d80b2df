"""Results to and from the store's entries."""

import hashlib
import io
import json
from collections.abc import Callable
from functools import cache, cached_property
from math import inf
from typing import Any
lazy from importlib.metadata import version

import numpy as np
lazy from pydantic import TypeAdapter  # Slow to import, and a plain `solve` does without.

from multiquark.errors import StorageError
from multiquark.hamiltonian import Hamiltonian
from multiquark.models import Model
from multiquark.solution import Arrays, Progress, Trial, WaveFunction
from multiquark.store import Entry, Store
from multiquark.system import System
from multiquark.workflows.options import read_system
from multiquark.workflows.problem import Problem
from multiquark.workflows.results import Distribution, Failure, Resonances, Result
from multiquark.workflows.state import State
lazy from multiquark.solvers.gaussian import GaussianState
lazy from multiquark.solvers.neural import NeuralState

HISTORY = np.dtype(
    [("stage", "U11"), ("trap", "f8"), ("step", "i8"), ("energy", "f8"), ("error", "f8"), ("remaining", "f8")]
)
SECOND = "confirmation."
"""What the names of the second solver's arrays start with."""
RESONANCES = "resonances"
"""The `kind` of a record that holds them."""


def key(system: System, identity: object) -> str:
    """The system, and a hash of everything else that a result depends on."""
    numbers = f"I{float(system.isospin):g}_S{float(system.spin):g}_L{system.orbital}"
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{system.name.replace('~', 'bar')}_{numbers}_{digest[:16]}"


def record(
    key: str, slot: str, model: Model, settings: dict[str, Any], result: dict[str, Any], finished: bool
) -> dict[str, Any]:
    origin = {"key": key, "slot": slot, "release": version("multiquark"), "model": model.to_dict()}
    return origin | {"settings": settings, "finished": finished, "result": result}


def keep(store: Store, entry: Entry, result: object) -> None:
    """If that fails, the error carries the result."""
    try:
        store.write(entry)
    except StorageError as error:
        error.result = result
        raise


def unpack_resonances(entry: Entry) -> Resonances:
    result = entry.record["result"]
    return _reader(Resonances)(
        result | {"window_mev": [inf if edge is None else edge for edge in result["window_mev"]]}
    )


def pack(state: State) -> bytes:
    """The content of an .npz file."""
    arrays = _arrays(state)
    if state.confirmation:
        arrays |= {SECOND + name: array for name, array in _arrays(state.confirmation).items()}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def _arrays(state: State) -> Arrays:
    track = state.track
    arrays = {"history": np.array(list(track.history), dtype=HISTORY)} | track.wave_function.arrays()
    return arrays if track.samples is None else arrays | {"samples": track.samples}


class Track:
    """A stored history, measurement and wave function, each read when it is first needed."""

    def __init__(self, problem: Problem, content: bytes, prefix: str = "") -> None:
        self.problem, self.content, self.prefix = problem, content, prefix

    @cached_property
    def history(self) -> tuple[Progress, ...]:
        with np.load(io.BytesIO(self.content)) as file:
            return tuple(Progress(*row) for row in file[self.prefix + "history"].tolist())

    @property
    def samples(self) -> np.ndarray | None:
        with np.load(io.BytesIO(self.content)) as file:
            return file.get(self.prefix + "samples")

    @cached_property
    def wave_function(self) -> WaveFunction:
        with np.load(io.BytesIO(self.content)) as file:
            arrays = {name.removeprefix(self.prefix): file[name] for name in file if name.startswith(self.prefix)}
        if str(arrays["kind"]) == "gaussian":
            return GaussianState.restore(self.problem.unsplit.trapped(self.history[-1].trap), arrays)
        return NeuralState.restore(arrays)


def unpack(entry: Entry, model: Model | None = None) -> State | Failure:
    """In the stored model, unless the original is at hand: only that has its Python functions."""
    record, result = entry.record, entry.record["result"]
    if not entry.arrays:
        return _reader(Failure)(result)
    problem = _problem(record, model)
    distributions = _reader(dict[str, Distribution])(record["pair_distributions"])
    second = result["confirmation"] and _state(result["confirmation"], Track(problem, entry.arrays, SECOND))
    return _state(result, Track(problem, entry.arrays), confirmation=second, distributions=distributions or None)


def as_trial(entry: Entry, hamiltonian: Hamiltonian) -> Trial:
    """A stored wave function in the coordinates of this Hamiltonian, whose masses may be different."""
    track = Track(_problem(entry.record), entry.arrays)
    change = track.problem.unsplit.jacobi @ hamiltonian.positions
    return lambda x: track.wave_function(change @ x)


def _problem(record: dict[str, Any], model: Model | None = None) -> Problem:
    model, labels = model or Model.from_dict(record["model"]), ("system", "isospin", "spin", "orbital")
    name, isospin, spin, orbital = (record["result"][label] for label in labels)
    return Problem(read_system(name, isospin, spin, orbital, model.masses), model)


def _state(result: dict[str, Any], track: Track, **details: Any) -> State:
    unknown = {key: inf for key in ("error_mev", "remaining_gain_mev") if result[key] is None}  # JSON has no infinity.
    fields = vars(_reader(Result)(result | unknown | {"confirmation": None}))
    return State(**fields | details, problem=track.problem, track=track)


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    return TypeAdapter(kind).validate_python
