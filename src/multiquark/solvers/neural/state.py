"""A finished level: a combination of trained networks."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from jaxtyping import Float

from multiquark.solution import Amplitudes, Arrays
from multiquark.solvers.neural.devices import numerics
from multiquark.solvers.neural.network import Network, Parameters, compiled_amplitudes
from multiquark.solvers.neural.training import Trainer

CHUNK = 1024
"""A wave function is evaluated on this many points at a time, so that it is compiled once."""


@dataclass(frozen=True, eq=False)
class NeuralState:
    ansatz: Network
    networks: list[Parameters]
    combination: Float[np.ndarray, " networks"]
    device: str | None = None
    """The kind on which it is evaluated."""
    trainers: list[Trainer] = field(default_factory=list, repr=False)
    """To go on from; a stored state has none."""

    def __call__(self, x: Float[np.ndarray, "points jacobi 3"]) -> Amplitudes:
        size = min(CHUNK, max(128, 1 << (len(x) - 1).bit_length()))
        padded = np.resize(np.asarray(x, dtype=np.float32), (-(-len(x) // size), size, *x.shape[1:]))
        return np.concatenate([self._chunk(np.moveaxis(chunk, 0, -1)) for chunk in padded])[: len(x)]

    def _chunk(self, x: np.ndarray) -> Amplitudes:
        with numerics(self.device):
            results = [compiled_amplitudes(self.ansatz, parameters, x) for parameters in self.networks]
        values, scales = (np.array(part, dtype=np.float64) for part in zip(*results, strict=True))
        return np.einsum("k,kw,kdmw->wmd", self.combination, np.exp(scales), values)

    def arrays(self) -> Arrays:
        tables = {f"ansatz.{name}": table for name, table in vars(self.ansatz).items() if table is not None}
        layers = {f"layer.{name}": [network[name] for network in self.networks] for name in self.networks[0]}
        named = {"kind": self.ansatz.kind, "combination": self.combination} | tables | layers
        return {name: np.asarray(value) for name, value in named.items()}

    @classmethod
    def restore(cls, kind: type[Network], arrays: Arrays, device: str | None = None) -> NeuralState:
        """From `arrays()`, whose entry `kind` is the `kind` of this class of network."""
        tables: dict[str, Any] = {table.name: arrays.get(f"ansatz.{table.name}") for table in fields(kind)}
        tables |= {table.name: tables[table.name].item() for table in fields(kind) if table.metadata.get("static")}
        layers: Any = {
            name.removeprefix("layer."): stack for name, stack in arrays.items() if name.startswith("layer.")
        }
        networks = [{name: stack[k] for name, stack in layers.items()} for k in range(len(arrays["combination"]))]
        return cls(kind(**tables), networks, arrays["combination"], device)
