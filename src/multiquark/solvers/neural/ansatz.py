"""The wave function of the `fast` recipe:

    Ψ(x) = C(x) G(x) Σ_P U_P Σ_k exp(L_k) Y_k v_k,   with L_k, Y_k and v_k taken at Px.

One tanh layer sees only distances, and gives each head k a number L_k and a channel vector v_k; L_k also holds
an envelope. Y_k is 1, or a polynomial that carries orbital momentum. G = 1 + Σ g_M(r_ij) M_ij has a learned
function for each channel matrix M of the potential, and the fixed C = 1 + Σ exp(−r_ij/b) Γ_ij has its cusps.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from math import log
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from multiquark.solvers.harmonics import solid_harmonics
from multiquark.solvers.neural import jet
from multiquark.solvers.neural.jet import Jet, add_up, combine, dense
from multiquark.solvers.neural.network import Layers, Network, Parameters, Walkers

GAP_CORE = 4.0
"""The distance R between clusters enters as √(R² + GAP_CORE²), which is smooth at R = 0."""
BUMP_WIDTHS = (0.5, 1.0, 2.0)
"""g_M is a sum of Gaussians of these widths, in units of the pair's range, and of the pair's network input."""


@dataclass(frozen=True)
class Heads(Network):
    """The sum over heads and permutations. A subclass adds the pairs' correlations."""

    envelope_images: Int[Array, "features group"]
    envelope_sources: Int[Array, "group features"]
    """The inverse of `envelope_images`."""
    cores: Float[Array, " pairs"]
    """b, the length over which a pair's cusp heals."""
    peaks: Float[Array, " pairs"]
    """γ, the strongest eigenvalue of Γ. A pair's distance enters as q = r + b (1 + 1/γ) ln(1 + γ exp(−r/b)), which is
    flat at r = 0, and with which C exp(−μκq) is exactly the Coulomb exp(−μκr)."""
    ranges: Float[Array, " pairs"]
    power: Float[Array, ""]
    """A cluster's wave function falls as exp(−a r^power)."""
    operators: Array
    """M, in the form that the subclass needs."""
    orbits: Float[Array, "orbits pairs"]
    """1 where a pair belongs to a set that the group interchanges; these share their g_M."""
    well: Float[Array, "1 pairs"]
    """Σ well × r² = −½ ω x², the trap's own Gaussian."""
    scalars: Float[Array, "heads group pairs"] | None
    constants: Float[Array, "heads 1 1"] | None
    """Y_k has the factor Σ c r_ij² + constant: (u·x)·(w·x) for a P-wave threshold, else 1."""
    turns: Float[Array, "jacobi group jacobi"]
    """The permutations, as maps of x."""
    orbital: int = field(metadata={"static": True})

    def rescaled(self, parameters: Parameters, factor: float) -> Parameters:
        biases = jnp.asarray(parameters["output"]).at[: len(parameters["envelope"]), -1]
        return parameters | {"output": biases.add(log(factor))}

    def uses(self, layer: str) -> int:
        group = super().uses(layer)
        return {"direction": 3 * group, "correlation": len(self.cores)}.get(layer, group)

    def evaluate(self, layers: Layers, x: Walkers, derivatives: bool) -> tuple[Jet, Float[Array, " walkers"]]:
        features = _features(self, distances := jet.distances(self.forms, x, derivatives))
        heads, inputs = len(layers.parameters["envelope"]), features.inputs[self.images]
        outputs = layers.affine("output", combine(jnp.concatenate, [layers.affine("hidden", inputs).tanh(), inputs]))
        # The envelope has few outputs, so permuting its weights is cheaper than permuting its inputs.
        envelope = dense(layers.parameters["envelope"][:, self.envelope_sources], features.envelope)
        envelope = layers.noted("envelope", features.envelope.value[self.envelope_images], envelope)
        exponent = outputs[:heads] + envelope + dense(self.well, features.squares)[None]
        scale = jax.lax.stop_gradient(exponent.value.max(axis=(0, 1)))
        weights = _with_polynomials(self, layers, (exponent + -scale).exp(), features.squares, x)
        vectors = outputs[heads:].linear(lambda part: part.reshape(heads, -1, *part.shape[1:]))
        images = (weights[:, None] * vectors[:, :, :, None]).linear(partial(add_up, axis=0))
        strengths = layers.linear("correlation", features.bumps)
        return self.correlated(dense(self.signs, images.merged()), strengths, distances[: len(self.cores)]), scale

    @abstractmethod
    def correlated(self, amplitudes: Jet, strengths: Jet, r: Jet) -> Jet:
        """`strengths` are the g_M of each pair, with derivatives in that pair's own distance."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Ansatz(Heads):
    kind: ClassVar[str] = "fast"
    cusps: Float[Array, "channels pairs*channels"]
    """Γ."""

    def correlated(self, amplitudes: Jet, strengths: Jet, r: Jet) -> Jet:
        amplitudes = _correlated(self.operators, strengths.of(r).merged(), amplitudes)
        return _correlated(self.cusps, jet.variable(r).scaled(-1 / self.cores).exp().of(r), amplitudes)


class Features(NamedTuple):
    """Functions of the distances."""

    squares: Jet
    inputs: Jet
    """1.5 ln(s/6), where s is q + 2 for a pair and √(R² + GAP_CORE²) for a gap."""
    envelope: Jet
    """(r² + 1)^(power/2) and a Gaussian for each pair, and every s."""
    bumps: Jet
    """With derivatives in each pair's own distance."""


def _features(ansatz: Heads, distances: Jet) -> Features:
    pairs, distance = len(ansatz.cores), jet.variable(distances)
    r, squares, own = distance[:pairs], distance * distance, distances[:pairs]
    decays = r.scaled(-1 / ansatz.cores).exp()
    gaps = (squares[pairs:] + GAP_CORE**2).power(0.5)
    q = r + (decays.scaled(ansatz.peaks) + 1.0).log().scaled(ansatz.cores * (1 + 1 / ansatz.peaks))
    smooth = combine(jnp.concatenate, [q + 2.0, gaps])
    inputs, squares = (smooth * (1 / 6)).log() * 1.5, squares[:pairs]
    widths = jnp.array(BUMP_WIDTHS, jnp.float32)[:, None] * ansatz.ranges
    gaussians = squares[None].scaled(-1 / widths**2).exp()
    tails, middle = (squares + 1.0).power(ansatz.power / 2), gaussians[BUMP_WIDTHS.index(1.0)]
    envelope = combine(jnp.concatenate, [tails.of(own), middle.of(own), smooth.of(distances)])
    bumps = combine(jnp.concatenate, [gaussians, inputs[None, :pairs]])[:, None].scaled(ansatz.orbits[None])
    return Features(squares.of(own), inputs.of(distances), envelope, bumps.merged())


def _with_polynomials(ansatz: Heads, layers: Layers, weights: Jet, squares: Jet, x: Walkers) -> Jet:
    """exp(L_k) Y_k, with axes (head, permutation, orbital component, walker)."""
    if ansatz.scalars is not None and ansatz.constants is not None:
        weights = weights * (dense(ansatz.scalars, squares) + ansatz.constants)
    if not ansatz.orbital:
        return weights[:, :, None]
    along = layers.linear("direction", dense(ansatz.turns, jet.coordinates(x, bool(weights.derivatives))))
    harmonics = solid_harmonics(ansatz.orbital, *(along[:, :, axis] for axis in range(3)))
    return weights[:, :, None] * combine(partial(jnp.stack, axis=2), harmonics)


def _correlated(matrices: Float[Array, "channels terms*channels"], strengths: Jet, amplitudes: Jet) -> Jet:
    """(1 + Σ strength × matrix) Ψ."""
    return amplitudes + dense(matrices, (strengths[:, None, None] * amplitudes[None]).merged())
