"""The wave function of the `paper` recipe, equations 4 and 5 of the landscape paper:

    Ψ(x) = (1 + π P̂) Σ_P U_P f(Px) exp(−Σ (r_ij/b_ij)^(3/2)).

f is a complex number for each channel, from four residual tanh layers that see the Jacobi vectors and the distances.
"""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian
from multiquark.solvers.neural import jet
from multiquark.solvers.neural.jet import Jet, add_up, combine, dense
from multiquark.solvers.neural.network import Constraints, Layers, Network, Parameters, Walkers, signs, single
from multiquark.solvers.papers.cuspless import pair_images

DEPTH = 4
LENGTH = 5.0
"""The first b_ij."""
UNIT = 3.0
"""Each input is weighted by the root of its reduced mass and divided by this, so that heavy quarks are resolved too."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ResidualAnsatz(Network):
    """An image is a permutation, with or without the inversion of space."""

    kind: ClassVar[str] = "paper"
    turns: Float[Array, "jacobi images jacobi"]
    """From x to each image's x."""

    def evaluate(self, layers: Layers, x: Walkers, derivatives: bool) -> tuple[Jet, Float[Array, " walkers"]]:
        r = jet.distances(self.forms, x, derivatives)
        vectors = dense(self.turns, jet.coordinates(x, derivatives)).linear(lambda part: part.swapaxes(1, 2)).merged()
        weighted = r.scaled(1 / jnp.linalg.norm(self.forms, axis=1))
        hidden = combine(jnp.concatenate, [vectors, weighted[self.images]]) * (1 / UNIT)
        for depth in range(DEPTH):
            change = layers.affine(f"hidden{depth}", hidden).tanh()
            hidden = change + _padded(hidden, len(change.value))
        # The parameters are ln b. What the layer notes as its inputs are the exponent's slopes in them.
        powers = r.power(1.5)[self.images].scaled(jnp.exp(-1.5 * layers.parameters["envelope"][0]))
        exponent = layers.noted("envelope", 1.5 * powers.value, powers.linear(lambda part: -add_up(part, 0)[None]))
        scale = jax.lax.stop_gradient(exponent.value.max(axis=(0, 1)))
        outputs = layers.affine("output", hidden) * (exponent + -scale).exp()
        by_image = outputs.linear(lambda part: part.reshape(-1, 2, *part.shape[1:]).swapaxes(1, 2))
        return dense(self.signs, by_image.merged()), scale


def _padded(inputs: Jet, width: int) -> Jet:
    """The first layer has fewer inputs than units, so its skip fills the rest with zeros."""
    return inputs.linear(lambda part: jnp.pad(part, [(0, width - len(part))] + [(0, 0)] * (part.ndim - 1)))


@dataclass(frozen=True, eq=False)
class ResidualLayout:
    """A random start, which knows nothing of the splits."""

    hamiltonian: Hamiltonian

    def ansatz(self) -> ResidualAnsatz:
        h = self.hamiltonian
        turns = [side * h.rearrangement(p.order) for side in (1, -1) for p in h.group]
        matrices = [side**h.orbital * p.matrix for side in (1, -1) for p in h.group]
        return ResidualAnsatz(
            single(h.pair_forms), jnp.tile(pair_images(h), 2), signs(matrices), single(np.stack(turns, 1))
        )

    def constraints(self) -> Constraints:
        free = np.ones((1, len(self.hamiltonian.pairs)))
        return Constraints(single(free), single(free * np.inf))

    def parameters(self, width: int, level: int, rng: np.random.Generator) -> Parameters:
        h = self.hamiltonian
        sizes = [3 * len(h.jacobi) + len(h.pairs), *[width] * DEPTH, 2 * h.channels]
        names = [*(f"hidden{depth}" for depth in range(DEPTH)), "output"]
        tables = {name: rng.normal(size=(sizes[k + 1], sizes[k] + 1)) / sizes[k] ** 0.5 for k, name in enumerate(names)}
        tables["envelope"] = np.full((1, len(h.pairs)), np.log(LENGTH))
        return {name: single(table) for name, table in tables.items()}

    def walkers(self, count: int, rng: np.random.Generator) -> Float[np.ndarray, "jacobi 3 walkers"]:
        jacobi = self.hamiltonian.jacobi
        return single(np.tensordot(jacobi, LENGTH / 4 * rng.normal(size=(jacobi.shape[1], 3, count)), 1))
