"""What the sampler, the local energy and the optimiser need of a trial function, whichever network it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.jet import Jet, dense

type Walkers = Float[Array, "jacobi 3 walkers"]
type Vectors = Float[Array, "channels orbital walkers"]
type Parameters = dict[str, Float[Array, "outputs inputs"]]
"""Every parameter is an entry of a linear layer; a bias is the weight of a last input that is always 1."""


class Layers:
    """Applies the parameters, and notes each layer's inputs. A probe is added to a layer's outputs."""

    def __init__(self, parameters: Parameters, probes: dict[str, Array] | None = None) -> None:
        self.parameters, self.probes = parameters, probes
        self.inputs: dict[str, Float[Array, "inputs images walkers"]] = {}

    def noted(self, name: str, inputs: Array, outputs: Jet) -> Jet:
        self.inputs[name] = inputs.reshape(len(inputs), -1, inputs.shape[-1])
        return outputs + self.probes[name].reshape(outputs.value.shape) if self.probes else outputs

    def linear(self, name: str, inputs: Jet) -> Jet:
        return self.noted(name, inputs.value, dense(self.parameters[name], inputs))

    def affine(self, name: str, inputs: Jet) -> Jet:
        weights, padded = (self.parameters[name], jnp.concatenate([inputs.value, jnp.ones_like(inputs.value[:1])]))
        return self.noted(name, padded, dense(weights[:, :-1], inputs) + weights[:, -1:, None])


@dataclass(frozen=True)
class Network(ABC):
    """Fixed tables. They are arguments of the compiled code, so systems of one shape share it."""

    kind: ClassVar[str]
    forms: Float[Array, "distances jacobi"]
    """The pairs, then any other distances that the network sees."""
    images: Int[Array, "distances images"]
    """Which distance each one becomes under each permutation."""
    signs: Float[Array, "channels channels*images"]
    """U_P."""

    @abstractmethod
    def evaluate(self, layers: Layers, x: Walkers, derivatives: bool) -> tuple[Jet, Float[Array, " walkers"]]:
        """Ψ / exp(scale), with axes (channel, component, walker), and the scale."""

    def uses(self, layer: str) -> int:
        """How often a layer is applied for one walker."""
        return self.images.shape[1]

    def rescaled(self, parameters: Parameters, factor: float) -> Parameters:
        """With Ψ times this factor. By default Ψ is linear in the layer `output`."""
        return parameters | {"output": parameters["output"] * factor}


class Constraints(NamedTuple):
    """On the weights of the layer `envelope`."""

    free: Float[np.ndarray, "heads features"]
    ceiling: Float[np.ndarray, "heads features"]


class Layout(Protocol):
    """A network for one Hamiltonian, and where its training starts."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def hamiltonian(self) -> Hamiltonian: ...

    def ansatz(self) -> Network: ...

    def constraints(self) -> Constraints: ...

    def parameters(self, width: int, level: int, rng: np.random.Generator) -> Parameters: ...

    def walkers(self, count: int, rng: np.random.Generator) -> Float[np.ndarray, "jacobi 3 walkers"]: ...


def single(values: object) -> Any:
    """In float32, whatever JAX's own setting, and ready to pass for a JAX array."""
    return np.asarray(values, dtype=np.float32)


def signs(matrices: Iterable[np.ndarray]) -> Float[Array, "channels channels*images"]:
    """The U_P side by side, so that one product sums Σ_P U_P ψ(Px)."""
    stacked = np.stack(list(matrices), axis=-1)
    return single(stacked.reshape(len(stacked), -1))


def amplitudes(ansatz: Network, parameters: Parameters, x: Walkers) -> tuple[Vectors, Float[Array, " walkers"]]:
    """Ψ / exp(scale), and the scale."""
    values, scale = ansatz.evaluate(Layers(parameters), x, derivatives=False)
    return values.value, scale


compiled_amplitudes = Program(amplitudes)


def parameter_slopes(
    ansatz: Network, parameters: Parameters, x: Walkers, covectors: Float[Array, "rows channels orbital walkers"]
) -> list[dict[str, Float[Array, "walkers outputs inputs"]]]:
    """∂(covector·Ψ)/∂θ at each walker. A layer's is the outer product of its outputs' slope and its inputs."""

    def forward(probes: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
        layers = Layers(parameters, probes)
        return ansatz.evaluate(layers, x, derivatives=False)[0].value, layers.inputs

    probes = {
        name: jnp.zeros((len(weights), ansatz.uses(name), x.shape[-1]), x.dtype) for name, weights in parameters.items()
    }
    _, pull_back, inputs = jax.vjp(forward, probes, has_aux=True)
    (slopes,) = jax.vmap(pull_back)(covectors)
    return [
        {name: jnp.einsum("ogw,igw->woi", slope[row], inputs[name]) for name, slope in slopes.items()}
        for row in range(len(covectors))
    ]
